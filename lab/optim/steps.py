"""The record of a search's steps, and the rewards that they earn."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd
from numpy.typing import NDArray

from lab.optim.grouping import STRATEGIES


@dataclass
class Step:
    """One decision and what came of it: a pass over all groups."""

    features: NDArray  # what the selector saw
    probabilities: NDArray  # of each strategy
    strategy: str
    groups: NDArray  # each variable's group
    variances: NDArray  # that they were grouped by
    before: float  # the best value, infinite while every evaluation has failed
    best: float
    evaluations: int  # spent by its end
    sigma: float

    def reached(self, best: float, evaluations: int, sigma: float) -> None:
        """Note how far the step has come."""
        self.best, self.evaluations, self.sigma = best, evaluations, sigma

    @property
    def fall(self) -> float:
        """How far the best value fell."""
        return self.before - self.best if math.isfinite(self.before) else 0.0

    @property
    def gain(self) -> float:
        """The fall as a share of the value before; of the larger in size, since values may be negative."""
        return share(self.fall, max(abs(self.before), abs(self.best)))


def history(steps: Sequence[Step]) -> pd.DataFrame:
    """Return a row for each step: its strategy, where it ended, and the probability that each strategy had."""
    columns = ["step", "strategy", "evaluations", "best", "sigma", *STRATEGIES]
    rows = [(n, s.strategy, s.evaluations, s.best, s.sigma, *s.probabilities) for n, s in enumerate(steps, 1)]
    return pd.DataFrame(rows, columns=columns).replace(math.inf, math.nan)


def share(part: float, whole: float) -> float:
    """Divide, giving 0 where there is no finite share."""
    return part / whole if whole > 0 and math.isfinite(part / whole) else 0.0


# Each takes a step and the first value less the least possible one.
REWARDS: dict[str, Callable[[Step, float], float]] = {
    "paper": lambda step, height: share(step.fall, height),
    "reward1": lambda step, height: 1 - share(step.best, height),
    "reward2": lambda step, height: step.gain,
}
