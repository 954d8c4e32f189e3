"""What each method's policy is trained on, and what it is rewarded for."""

import math
from dataclasses import dataclass
from functools import partial
from os import PathLike
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from lab.checks import check_choice, check_count, check_number
from lab.optim.driver import METHODS, minimize
from lab.optim.features import FEATURES, PARTS
from lab.optim.grouping import STRATEGIES
from lab.optim.moves import MOVES
from lab.optim.moves.signals import NEVER, SIGNALS
from lab.optim.policy import Policy, logits, visible
from lab.optim.ppo import LEAN, Experience, discounted
from lab.optim.settings import Settings
from lab.optim.steps import REWARDS, Step
from lab.optim.suites.cec import cec2013, lookalike
from lab.optim.suites.generated import generated
from lab.optim.suites.problem import Problem

TRAINING_FUNCTIONS = (1, 4, 5, 8, 9, 12, 13)
SOLVED = 1e-8
GENERATED = 32  # problems in an epoch of `auto`
Episode = list[Step]


@dataclass(frozen=True)
class Training:
    """The paper's settings."""

    method: str = "lcc"
    budget: int = 200_000  # of an episode on a training function
    generations: int = 50  # lcc: for each group in each step
    episodes: int = 4  # on each problem in each epoch
    rate: float = 6e-4  # the first learning rate; each epoch's is 0.99 of the last
    reward: str = "paper"  # lcc: or reward1, reward2
    without: str | None = None  # lcc: GO, SD or AH, features that the networks do not see
    lookalikes: int | None = None  # train on look-alikes of this dimension, and not on the official functions
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        check_count("budget", self.budget, 100)
        Settings(generations=self.generations)
        check_count("episodes", self.episodes, 2 if self.method == "auto" else 1)
        check_count("seed", self.seed, 0)
        check_number("rate", self.rate, 0, 1)
        check_choice("reward", self.reward, REWARDS)
        if self.without is not None:
            check_choice("part of the features", self.without, PARTS)
        for name in ("generations", "reward", "without") if self.method == "auto" else ():
            if getattr(self, name) != getattr(Training, name):
                raise ValueError(f"{name} is a setting of method lcc alone")


class Paper:
    """LCC's course: every training function in every epoch, with a reward for each step."""

    features: ClassVar[int] = FEATURES
    strategies: ClassVar[tuple[str, ...]] = STRATEGIES

    def __init__(self, settings: Training, data_dir: str | PathLike[str] | None) -> None:
        self.settings, size = settings, settings.lookalikes
        self.functions = [cec2013(k, data_dir) if size is None else lookalike(k, size) for k in TRAINING_FUNCTIONS]

    def problems(self, epoch: int) -> list[tuple[Problem, int]]:
        """Return an epoch's problems with their budgets."""
        return [(problem, self.settings.budget) for problem in self.functions]

    def options(self, policy: Policy, seeds: list[int]) -> list[dict[str, Any]]:
        """Return the arguments of `minimize` for each episode on a problem."""
        settings = Settings(generations=self.settings.generations)
        return [{"selector": policy, "settings": settings, "seed": seed} for seed in seeds]

    def experience(self, episodes: list[Episode], policy: Policy, seeds: list[int]) -> Experience:
        """Return what a problem's episodes teach."""
        steps, reward = [step for episode in episodes for step in episode], REWARDS[self.settings.reward]
        actions = np.array([STRATEGIES.index(step.strategy) for step in steps])
        return Experience(
            visible(np.array([step.features for step in steps]), self.settings.without),
            actions,
            np.array([step.probabilities for step in steps])[range(len(steps)), actions],
            np.concatenate([discounted([reward(step, own[0].before) for step in own]) for own in episodes]),
        )


class Varied(Paper):
    """The course of `auto`: new generated problems in each epoch, and one training function.

    An evolution strategy pays only after many steps, which dice thrown anew at each step would never give it. So an
    episode leans one way throughout, and its twin the opposite way. Each is rewarded by how it ends beside the others.
    """

    features, strategies = SIGNALS, MOVES

    def problems(self, epoch: int) -> list[tuple[Problem, int]]:
        first = 2**32 * (self.settings.seed + 1) + GENERATED * epoch  # lower seeds are left for comparisons
        return [super().problems(epoch)[epoch % len(self.functions)], *map(generated, range(first, first + GENERATED))]

    def options(self, policy: Policy, seeds: list[int]) -> list[dict[str, Any]]:
        leans = zip(seeds, _leans(seeds), strict=True)
        return [{"selector": partial(_leaning, policy, lean), "seed": seed} for seed, lean in leans]

    def experience(self, episodes: list[Episode], policy: Policy, seeds: list[int]) -> Experience:
        features = np.array([step.features for episode in episodes for step in episode])
        counts = list(map(len, episodes))
        leans = np.repeat(_leans(seeds), counts, axis=0) * (features[:, SIGNALS:] > NEVER)
        # Of two that solve their problem, the quicker is better.
        ends = np.log([max(episode[-1].best, SOLVED) * episode[-1].evaluations for episode in episodes])
        returns = np.repeat((ends.mean() - ends) / (ends.std() + 0.3), counts)
        chances = np.exp(np.square(leans / LEAN).sum(axis=1) / -2)
        return Experience(features, logits(policy.actor, features) + leans, chances, returns)


COURSES = {"lcc": Paper, "auto": Varied}


def play(problem: Problem, budget: int, method: str, options: dict[str, Any]) -> Episode:
    """Return the steps of one search."""
    common: dict[str, Any] = {"budget": budget, "vectorized": True, "method": method, "target": SOLVED}
    return list(minimize(problem, problem.lower, problem.upper, **common | options).steps)


def _leans(seeds: list[int]) -> NDArray:
    draws = np.random.default_rng(seeds).normal(0, LEAN, (math.ceil(len(seeds) / 2), len(MOVES)))
    return np.concatenate([draws, -draws])[: len(seeds)]


def _leaning(policy: Policy, lean: NDArray, features: NDArray, steps: Episode) -> NDArray:
    return softmax(logits(policy.actor, features) + lean)
