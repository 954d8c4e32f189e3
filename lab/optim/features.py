"""The 58 numbers from which the policy picks a strategy. Lengths are in half widths of the box."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from lab.optim.grouping import STRATEGIES
from lab.optim.steps import Step, share

FEATURES = 58
PARTS = {"GO": slice(0, 12), "SD": slice(12, 52), "AH": slice(52, 58)}  # global, subgroups, action history
SLOTS = 10  # other numbers of groups are interpolated to this many
OUTERMOST = 64  # the farthest pair of samples nearly always has one among this many farthest from their centre


@dataclass
class Observer:
    """Gathers the features as a search goes on."""

    subgroups: list[list[float]] = field(default_factory=list)  # four numbers for each group of this step
    last: NDArray = field(default_factory=lambda: np.zeros((4, SLOTS)))  # those of the step before
    choices: NDArray = field(default_factory=lambda: np.zeros((3, len(STRATEGIES))))  # times, change of fall, distance
    first: float = math.inf  # the first best value
    fall: float = 0.0
    gain: float = 0.0

    def saw_group(self, samples: NDArray, covariance: NDArray, variables: int) -> None:
        """Take a group's samples, shaped (generation, sample, variable), and its final covariance."""
        flat = samples.reshape(len(samples), -1)
        means = flat.mean(axis=1)
        shift = float(means[-1] - means[0])
        variance = float(np.vecdot(flat, flat).sum() / flat.size - means.dot(means) / len(means))
        width = diameter(samples.reshape(-1, samples.shape[2])) / math.sqrt(variables)
        self.subgroups.append([correlations(covariance)[1], shift, variance, width])

    def saw_step(self, step: Step, moved: float) -> None:
        """Take a finished step, and how far it moved the best point."""
        slots, count = np.linspace(0, 1, SLOTS), len(self.subgroups)
        self.last = np.array([np.interp(slots, np.linspace(0, 1, count), row) for row in np.transpose(self.subgroups)])
        self.first = self.first if math.isfinite(self.first) else step.before
        self.subgroups, column = [], STRATEGIES.index(step.strategy)
        with np.errstate(all="ignore"):  # values may be as large as floats go
            self.choices[:, column] += 1, step.fall - self.fall, moved / 2
        self.fall, self.gain = step.fall, step.gain

    def features(
        self, mean: NDArray, covariance: NDArray, sigma: float, point: NDArray, best: float, left: float
    ) -> NDArray:
        """Return the state, given the best point and its value, and the share of the budget that is left."""
        times, changes, moved = self.choices
        height = self.first - min(best, 0)  # the least possible value is unknown: 0, unless the search is below it
        rewards = np.array([share(change, height) for change in changes.tolist()])
        whole = [*_range(mean), *correlations(covariance), sigma, *_range(point), 1 - self.gain, left]
        return np.concatenate([whole, self.last.ravel(), rewards / times.clip(min=1), moved / times.clip(min=1)])


def correlations(covariance: NDArray) -> tuple[float, float, float]:
    """Return the largest, mean and least correlation between two different variables."""
    count = len(covariance)
    scale, most, total, least = np.abs(covariance.diagonal()).clip(min=1e-100) ** -0.5, -1.0, 0.0, 1.0
    for start in range(0, count, 64):  # a few rows at a time stay in the cache; those left of the diagonal repeat
        rows = covariance[start : start + 64, start:] * scale[start:]
        rows *= scale[start : start + 64, None]
        rows.clip(-1, 1, out=rows)  # stale blocks can pass 1
        square = rows[:, : len(rows)]
        for part in (square[np.tri(len(rows), k=-1, dtype=bool)], rows[:, len(rows) :]):
            most, total, least = part.max(initial=most), total + part.sum(), part.min(initial=least)
    return (float(most), 2 * total / (count * (count - 1)), float(least)) if count > 1 else (0.0, 0.0, 0.0)


def diameter(samples: NDArray) -> float:
    """Return the largest distance from one of the outermost samples to any other."""
    centred = (samples - np.full(len(samples), 1 / len(samples)) @ samples).astype(np.float32)
    squares = np.vecdot(centred, centred)
    outer = squares.argsort()[-OUTERMOST:]
    distances = (-2 * centred[outer]) @ centred.T
    distances += squares
    return math.sqrt(max((distances.max(axis=1) + squares[outer]).max(), 0))


def _range(values: NDArray) -> tuple[float, float, float]:
    return values.max(), values.mean(), values.min()
