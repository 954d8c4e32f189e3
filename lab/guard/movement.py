"""Tests of whether the anchors have left their baseline, against the judge's own noise."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc, stdtr

from lab.guard.noise import Noise
from lab.guard.observation import Array

CALM = 0.02  # a p-value above this is no sign of movement


class Change(NamedTuple):
    """A measured change, and the chance that noise alone gives one as large."""

    size: float
    error: float
    p_value: float

    @property
    def high(self) -> float:
        """The most that the change can be."""
        return self.size + 2 * self.error


def confirmed(changes: list[Change], alpha: float) -> float:
    """Return the largest significant change less its standard error, or 0."""
    return max([0.0, *(change.size - change.error for change in changes if change.p_value < alpha)])


def suspected(changes: list[Change], alpha: float) -> float:
    """Return the largest significant change at face value, or 0."""
    return max([0.0, *(change.size for change in changes if change.p_value < alpha)])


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
