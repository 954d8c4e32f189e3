"""The realised gain, from the path that the anchors' scores have taken.

An error that follows e' = g e + b moves along 1 + g + g^2 + ... from its onset. Fitting that curve to
the path, for every gain and onset on a grid, puts no noisy score among the regressors, so noise widens
the interval without pulling the estimate toward zero.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from lab.guard.observation import Array

GAINS = np.concatenate([np.arange(0, 50, 10), np.arange(50, 170, 2), np.arange(170, 300, 5), [320, 360, 500]]) / 100
WINDOWS = (6, 9, 14, 24)  # rounds
NARROW = 0.35  # an interval that a longer window need not improve on
PRIOR_ROUNDS = 2  # weight of the items' own noise in a series' noise, which few rounds measure poorly
WIDEST = 1.25  # a wider interval cannot tell a settling judge from a runaway
MISFIT = 3.0  # a window is too long once it fits this much worse than a shorter one


class Gain(NamedTuple):
    """An estimate with its 95% interval."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan


class PathFit(NamedTuple):
    """How well each curve fits each series of a window."""

    misfit: Array  # squared error, by series, gain and onset
    noise: Array  # variance of each series around its best curve
    freedom: int


@lru_cache(maxsize=64)
def _curves(times: tuple[float, ...]) -> Array:
    """Return the curves, centred and of length 1, with a row for each time and a column for each (gain, onset)."""
    elapsed = np.maximum(np.subtract.outer(times, times[:-1]), 0)
    rates = np.log(GAINS + 1e-9)  # the nudge keeps gains of 0 and 1 from being special cases
    curves = np.expm1(np.minimum(elapsed[:, None] * rates[:, None], 300)).reshape(len(times), -1)
    curves -= curves.mean(axis=0)
    return curves / np.linalg.norm(curves, axis=0)


def fit_paths(times: list[float], series: Array, floor: Array) -> PathFit:
    """Fit every curve to each row of `series`, whose noise variance is at least `floor`."""
    centred = series - series.sum(axis=1, keepdims=True) / len(times)
    explained = (centred @ _curves(tuple(time - times[0] for time in times))) ** 2
    total = (centred * centred).sum(axis=1) * (1 + 1e-12) + PRIOR_ROUNDS * floor
    misfit = total[:, None] - explained
    freedom = PRIOR_ROUNDS + len(times) - 3
    noise = np.maximum(misfit.min(axis=1) / freedom, floor)
    return PathFit(misfit.reshape(len(series), len(GAINS), -1), noise, freedom)


def estimate_gain(times: list[float], series: Array, floor: Array) -> Gain:
    """Return the gain that the series share. It may be changing, so look back no further than needed."""
    gain, least_noise = Gain(), np.full(len(series), np.inf)
    for length in WINDOWS if len(times) > 3 else ():
        fit = fit_paths(times[-length:], series[:, -length:], floor)
        if (fit.noise > MISFIT * least_noise).any():
            break
        gain, least_noise = _best_gain(fit), np.minimum(least_noise, fit.noise)
        if gain.high - gain.low <= NARROW or length >= len(times):
            break
    return gain


def _best_gain(fit: PathFit) -> Gain:
    profile = fit.misfit.prod(axis=0).min(axis=1)
    best = int(profile.argmin())
    plausible = np.flatnonzero(profile <= profile[best] * (1 + stdtrit(fit.freedom, 0.975) ** 2 / fit.freedom))
    # The true ends lie between grid points, so the interval runs to the first gain that was ruled out.
    low, high = GAINS[max(plausible[0] - 1, 0)], GAINS[min(plausible[-1] + 1, len(GAINS) - 1)]
    return Gain(GAINS[best], low, high) if high < GAINS[-1] and high - low <= WIDEST else Gain()
