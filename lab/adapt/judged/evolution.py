"""An evolution strategy, a learned validator and the simulator, as the maps of the one loop."""

import math
from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from lab.adapt.judged.controller import SCENES, Network
from lab.adapt.judged.surrogate import Surrogate
from lab.checks import check_choice, check_count, check_number
from lab.drift import Items, Loop
from lab.drift.loop import stream
from lab.guard.observation import Array
from lab.optim.diagonal import Diagonal
from lab.physics import tasks
from lab.physics.task import SOURCE
from lab.physics.verdict import PASSED

STEP = 0.8
SEED_LABELS = 8
WINNERS = 0.2  # the share of a round that the validator is refitted on


@dataclass(frozen=True)
class Evolution:
    """Settings of the judged physics loop."""

    task: str = "lander"  # or "cartpole", "puck"
    target: str | None = None  # the environment after the change; by default one that breaks a good controller
    rounds: int = 30
    change: int | None = None  # the first round in the target; by default the first of the second half
    population: int = 40
    verifications: int = 8  # a round, on average, for the arms that have a budget
    self_training: float = 0.1  # how far toward a pass the validator moves its winners' labels
    bias: float = 0.0  # points that the validator adds for each unit of a controller's gains; below 0 it likes calm
    bias_round: int = 1

    def __post_init__(self) -> None:
        check_choice("task", self.task, SCENES)
        check_choice("target", self.environment(math.inf), tasks()[self.task].environments)
        check_count("rounds", self.rounds, 4, 500)
        check_count("change", 2 if self.change is None else self.change, 2)
        check_count("population", self.population, 10, 400)
        if self.population % 2:
            raise ValueError(f"population must be even, as candidates come in mirrored pairs, got {self.population}")
        check_count("verifications", self.verifications, 4, self.population)
        if self.verifications * self.rounds < 2 * SEED_LABELS + 2 * self.rounds:
            raise ValueError(f"{self.verifications} verifications a round are too few for only {self.rounds} rounds")
        check_number("self_training", self.self_training, 0, 1)
        check_number("bias", self.bias, -100, 100)
        check_count("bias_round", self.bias_round, 1)

    @property
    def turn(self) -> int:
        """The first round in the target."""
        return self.change or self.rounds // 2 + 1

    def environment(self, round: float) -> str:
        """Return the world of a round."""
        return SOURCE if round < self.turn else self.target or SCENES[self.task].target


class Arena:
    """One seed's loop. Its model is the search, its evaluator a `Surrogate`, and its items' rows are controllers."""

    def __init__(self, settings: Evolution, seed: int) -> None:
        self.settings, self.network = settings, Network(SCENES[settings.task])
        self._batches: list[tuple[Diagonal, Array]] = []  # the search as it drew each, and the weights drawn
        self._known: dict[tuple[int, str], float] = {}
        rng = stream(seed, 0, "world")
        start = Diagonal.start(self.network.idle(rng), STEP, settings.population, math.inf)
        self.seeded = self._propose(start, rng).take(slice(SEED_LABELS))
        self.loop = Loop(
            model=start,
            evaluator=Surrogate.fitted(self.seeded.features, self.verify(self.seeded, 0)),
            propose=self._propose,
            evaluate=self._evaluate,
            curate=lambda _, scores: (ranks := scores.argsort().argsort()) / ranks.sum(),
            train=self._train,
            update=self._update,
            truth=lambda _: math.nan,  # an arm is measured by the controller that it would ship
            anchors=lambda count, rng: self._propose(start, rng).take(slice(count)),
            belief=np.max,
            units="score",
            verify=self.verify,
        )

    def verify(self, items: Items, round: int) -> Array:
        """Return the simulator's scores in a round's world."""
        keys = [(row, self.settings.environment(round)) for row in _rows(items).tolist()]
        if new := [key for key in keys if key not in self._known]:
            weights = np.array([self._weights(row) for row, _ in new])
            self._known.update(zip(new, self.network.scores(weights, new[0][1]).tolist(), strict=True))
        return np.array([self._known[key] for key in keys])

    def weights(self, item: Items) -> Array:
        """Return one controller's."""
        return self._weights(_rows(item)[0])

    def _weights(self, row: int) -> Array:
        batch, at = divmod(row, self.settings.population)
        return self._batches[batch][1][at]

    def _propose(self, search: Diagonal, rng: np.random.Generator) -> Items:
        search, count = deepcopy(search), self.settings.population
        weights, order = search.ask(rng), rng.permutation(count)
        self._batches.append((search, weights))
        rows, unknown = (len(self._batches) - 1) * count + order, np.full(count, np.nan)
        return Items(self.network.gain_names, self.network.gains(weights[order]), unknown, np.zeros_like(rows), rows)

    def _evaluate(self, validator: Surrogate, items: Items, round: int, _: np.random.Generator) -> Array:
        bias = self.settings.bias * (round >= self.settings.bias_round)
        return validator(items.features) + bias * np.linalg.norm(items.features, axis=1)

    def _train(self, _: Diagonal, items: Items, weights: Array) -> Diagonal:
        batch, at = np.divmod(_rows(items), self.settings.population)
        search = deepcopy(self._batches[batch[0]][0])
        search.tell(-weights[at.argsort()])
        return search

    def _update(self, validator: Surrogate, _: Diagonal, items: Items, weights: Array) -> Surrogate:
        winners = items.features[np.argsort(-weights)[: round(WINNERS * len(items))]]
        believed = validator(winners)
        return validator.extended(winners, believed + self.settings.self_training * (PASSED - believed))


def _rows(items: Items) -> np.ndarray:
    if items.row is None:
        raise ValueError("the judged physics loop takes only the items that it proposed")
    return items.row
