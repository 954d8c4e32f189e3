"""The record of a search's steps, and the rewards that they earn."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd
from numpy.typing import NDArray


@dataclass
class Step:
    """One decision and what came of it."""

    features: NDArray  # what the selector saw
    probabilities: NDArray  # of each strategy
    strategy: str
    before: float  # the best value, infinite while every evaluation has failed
    best: float
    evaluations: int  # spent by its end

    @property
    def fall(self) -> float:
        """How far the best value fell."""
        return self.before - self.best if math.isfinite(self.before) else 0.0

    @property
    def gain(self) -> float:
        """The fall as a share of the value before."""
        return gain(self.before, self.best)


@dataclass
class Pass(Step):
    """A step of LCC, which passes over all groups."""

    groups: NDArray  # each variable's group
    variances: NDArray  # that they were grouped by
    sigma: float


class Steps(tuple[Step, ...]):
    """The steps of a result, which would fill the screen if printed."""

    def __repr__(self) -> str:
        return f"({len(self)} steps)"


def history(steps: Sequence[Step], strategies: Sequence[str]) -> pd.DataFrame:
    """Return a row for each step: its strategy, where it ended, and the probability that each strategy had."""
    rows = [(n, s.strategy, s.evaluations, s.best, *s.probabilities) for n, s in enumerate(steps, 1)]
    columns = ["step", "strategy", "evaluations", "best", *strategies]
    return pd.DataFrame(rows, columns=columns).replace(math.inf, math.nan)


def gain(before: float, after: float) -> float:
    """Return a fall as a share of the value before; of the larger in size, since values may be negative."""
    return share(before - after, max(abs(before), abs(after)))


def folds(before: float, after: float) -> float:
    """Return the fall of a value's logarithm, which for values of any sign is that of its share that is left."""
    return -math.log1p(-min(gain(before, after), 1 - 1e-12))


def share(part: float, whole: float) -> float:
    """Divide, giving 0 where there is no finite share."""
    return part / whole if whole > 0 and math.isfinite(part / whole) else 0.0


# Each takes a step and the first value less the least possible one.
REWARDS: dict[str, Callable[[Step, float], float]] = {
    "paper": lambda step, height: share(step.fall, height),
    "reward1": lambda step, height: 1 - share(step.best, height),
    "reward2": lambda step, height: step.gain,
}
