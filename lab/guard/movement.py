"""Tests of whether scores have left their baseline, against the judge's own noise."""

import math
from typing import NamedTuple

from scipy.special.cython_special import fdtrc, stdtr  # quicker on single numbers than the ufuncs

from lab.guard.noise import Noise

CALM = 0.02  # a p-value above this is no sign of movement
NAMING = 0.1  # a p-value that is enough to name a trip, though not to cause one
MOVING = 10  # times less significance than a trip needs is enough to estimate a gain
EARLY_LOOKS = 10
SUREST = 500  # anchors; more make a test no surer, as the model of their noise is itself off by a few percent


class Change(NamedTuple):
    """A measured change, and the chance that noise alone gives one as large."""

    size: float
    error: float
    p_value: float

    @property
    def high(self) -> float:
        """The most that the change can be."""
        return self.size + 2 * self.error


class Looks:
    """Counts a watch's looks at the data, and asks more of each, so that all add up to a finite risk."""

    def __init__(self, alpha: float) -> None:
        self.count, self._alpha = 0, alpha

    @property
    def alpha(self) -> float:
        """The significance that the present look must reach."""
        return self._alpha * (EARLY_LOOKS / (EARLY_LOOKS + self.count)) ** 1.5

    def confirmed(self, changes: list[Change]) -> float:
        """Return the largest significant change, less what the luckiest of so many looks would add; or 0."""
        luck, alpha = 0.6 * math.log(1 + self.count / EARLY_LOOKS), self.alpha
        return max([0.0] + [size - luck * error for size, error, p_value in changes if p_value < alpha])


def suspected(changes: list[Change], p_value: float) -> float:
    """Return the largest change that is this significant, at face value; or 0."""
    return max([0.0] + [change.size for change in changes if change.p_value < p_value])


def series_change(size: float, variance: float, freedom: float) -> Change:
    """Test a change of one number, such as the anchors' mean."""
    error = math.sqrt(variance)
    return Change(size, error, 2 * stdtr(float(freedom), -size / error))


def scatter_change(squares: float, count: int, variance: float, noise: Noise, measured_on: int) -> Change:
    """Test the summed squares of `count` anchors' moves from the common level, when noise gives each `variance`."""
    energy, each = max(squares, 0.0) / (count - 1), 2 / (noise.kurtosis - 1)
    count, measured_on = min(count, SUREST), min(measured_on, SUREST)
    freedom = each * (count - 1)
    p_value = fdtrc(freedom, each * (measured_on - 1) * (2 * noise.rounds + 1) / 3, energy / variance)
    return Change(math.sqrt(max(energy - variance, 0.0)), math.sqrt(variance / freedom), p_value)
