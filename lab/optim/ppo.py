"""Proximal policy optimization of the actor and the critic, with the paper's constants."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from lab.optim.policy import forward, logits

HIDDEN = (64, 64)
DISCOUNT, CLIP, PASSES, STEEPEST = 0.999, 0.2, 3, 0.1
LEAN = 2.5  # the standard deviation of an action that is itself a set of logits


class Experience(NamedTuple):
    """Some decisions, with an entry in each array for each."""

    features: NDArray
    actions: NDArray  # the number of a strategy; or a row of logits, drawn around the actor's
    chances: NDArray  # that the action had when it was taken
    returns: NDArray


def discounted(rewards: list[float]) -> NDArray:
    """Return each step's return."""
    factors = DISCOUNT ** np.arange(len(rewards))
    return np.cumsum((rewards * factors)[::-1])[::-1] / factors


def likelihood(odds: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
    """Return each action's chance under these logits, up to a constant factor."""
    if actions.ndim == 1:
        return odds.softmax(1)[range(len(actions)), actions]
    return (((actions - odds) / LEAN).square().sum(1) / -2).exp()


def untrained(features: int, strategies: int, random: np.random.Generator) -> dict[str, Any]:
    """Return the state of a new learner, with layers drawn as torch draws them."""

    def network(outputs: int) -> list[NDArray]:
        sizes = pairwise((features, *HIDDEN, outputs))
        return [random.uniform(-1, 1, shape) / ins**0.5 for ins, outs in sizes for shape in ((ins, outs), outs)]

    return {"actor": network(strategies), "critic": network(1), "moments": []}


class Learner:
    """The two networks and their optimizer."""

    def __init__(self, state: dict[str, Any]) -> None:
        self._actor, self._critic = (
            [torch.tensor(layer, requires_grad=True) for layer in state[name]] for name in ("actor", "critic")
        )
        self._adam = torch.optim.Adam(self._actor + self._critic)
        for layer, moments in zip(self._actor + self._critic, state["moments"], strict=False):
            self._adam.state[layer] = {name: torch.tensor(value) for name, value in moments.items()}

    def state(self) -> dict[str, Any]:
        """Return all that is needed to go on, as arrays."""
        actor, critic = ([layer.detach().numpy().copy() for layer in net] for net in (self._actor, self._critic))
        moments = [{name: value.numpy() for name, value in own.items()} for own in self._adam.state.values()]
        return {"actor": actor, "critic": critic, "moments": moments}

    def learn(self, batch: Experience, rate: float) -> float:
        """Take a few steps on one batch, and return the critic's squared error before them."""
        features, actions, chances, returns = map(torch.tensor, batch)
        self._adam.param_groups[0]["lr"] = rate
        advantages = returns - forward(self._critic, features).detach()[:, 0]
        for _ in range(PASSES):
            ratio = likelihood(logits(self._actor, features), actions) / chances
            merit = torch.minimum(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages).mean()
            error = (forward(self._critic, features)[:, 0] - returns).square().mean()
            self._adam.zero_grad()
            (error - merit).backward()
            for network in (self._actor, self._critic):
                torch.nn.utils.clip_grad_norm_(network, STEEPEST)
            self._adam.step()
        return float(advantages.square().mean())
