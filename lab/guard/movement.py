"""Tests of whether the anchors have left their baseline, against the judge's own noise."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc, stdtr

from lab.guard.noise import Noise
from lab.guard.observation import Array


class Change(NamedTuple):
    """A measured change, and the chance that noise alone gives one as large."""

    size: float
    error: float
    p_value: float

    def confirmed(self, alpha: float) -> float:
        """Return a cautious size if the change is significant, else 0."""
        return max(self.size - self.error, 0.0) if self.p_value < alpha else 0.0

    @property
    def high(self) -> float:
        """The most that the change can be."""
        return self.size + 2 * self.error


def series_change(size: float, variance: float, freedom: float) -> Change:
    """Test a change of one number, such as the anchors' mean."""
    error = math.sqrt(variance)
    return Change(size, error, 2 * stdtr(freedom, -size / error))


def scatter_change(deviation: Array, variance: float, noise: Noise, rounds: int) -> Change:
    """Test how far the anchors have moved against each other, when noise gives each deviation `variance`."""
    count = len(deviation)
    squares = (deviation - deviation.sum() / count) ** 2
    # The largest few count as the next largest, so that one wild score is not a trend.
    rank = count - 2 - count // 40
    energy = float(np.minimum(squares, np.partition(squares, rank)[rank]).sum()) / (count - 1)
    freedom = 2 * (count - 1) / (noise.kurtosis - 1)
    p_value = fdtrc(freedom, freedom * (rounds - 2), energy / variance)
    return Change(math.sqrt(max(energy - variance, 0.0)), math.sqrt(variance / freedom), p_value)


def correlation(first: Array, second: Array) -> float:
    """Return Pearson's correlation, or 0 if either side is constant."""
    first, second = first - first.sum() / len(first), second - second.sum() / len(second)
    size = math.sqrt((first @ first) * (second @ second))
    return float(first @ second) / size if size > 1e-9 else 0.0
