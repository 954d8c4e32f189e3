"""The realised gain and the onset, from the path that a measure of the judge's error has taken.

An error that follows e' = g e + b moves along 1 + g + g^2 + ... from its onset. Fitting that curve to
the path, for every gain and onset on a grid, puts no noisy score among the regressors, so noise widens
the interval without pulling the estimate toward zero.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lab.guard.observation import Array
from lab.guard.quality import Estimate, margin

GAINS = np.concatenate([np.arange(0, 50, 10), np.arange(50, 170, 2), np.arange(170, 300, 5), [320, 360, 500]]) / 100
ROUGH_GAINS = np.array([0.0, 0.5, 0.7, 0.85, 1.0, 1.1, 1.2, 1.35, 1.5, 1.75, 2.0, 3.0])
WINDOWS = (6, 9, 14, 24)  # rounds
NARROW = 0.3  # an interval that a longer window need not improve on
PRIOR_ROUNDS = 2  # weight of the items' own noise in a series' noise, which few rounds measure poorly
WIDEST = 0.7  # of the estimate; a wider interval cannot tell a settling judge from a runaway
MISFIT = 3.0  # a window is too long once it fits this much worse than a shorter one
LAG = 0.08  # share by which a changing gain may have left its mean over the window
LIKELY = 0.4  # evidence against a gain, where 1 rules it out
BEGUN = 0.1  # share of its present size at which a drift counts as begun


class Path(NamedTuple):
    """Some series over a window of rounds, which share a gain."""

    times: Sequence[float]
    series: Array  # one row each
    floor: Array  # the least noise variance of each
    weights: Array | None = None  # of the rounds, if their noise differs
    squared: bool = False  # whether the series measure the error's square
    doubt: float = 1.0  # how many times noisier the fit is than its residuals say

    def last(self, rounds: int) -> "Path":
        """Return the path's latest rounds."""
        weights = None if self.weights is None else self.weights[-rounds:]
        return Path(self.times[-rounds:], self.series[:, -rounds:], self.floor, weights, self.squared, self.doubt)


class PathFit(NamedTuple):
    """How well each curve fits each series of a path."""

    misfit: Array  # squared error, by series, gain and onset
    noise: Array  # variance of each series around its best curve
    freedom: int


@lru_cache(maxsize=256)
def _curves(times: tuple[float, ...], squared: bool, rough: bool) -> tuple[Array, Array]:
    """Return the curves from 0 to 1, and centred to length 1: a row for each time, a column for each (gain, onset)."""
    elapsed = np.maximum(np.subtract.outer(times, times[:-1]), 0)[:, None]
    rates = np.log((ROUGH_GAINS if rough else GAINS) + 1e-9)[:, None]  # the nudge spares 0 and 1 a special case
    curves = np.expm1(np.minimum(elapsed * rates, 150))
    if squared:  # the extra onset is an error that was there from the start
        curves = np.concatenate([curves**2, np.expm1(np.minimum(2 * elapsed[..., :1] * rates, 300))], axis=2)
    curves = (curves / curves[-1]).reshape(len(times), -1)
    centred = curves - curves.mean(axis=0)
    return curves, centred / np.linalg.norm(centred, axis=0)


def _bank(path: Path, rough: bool) -> tuple[Array, Array]:
    first = path.times[0]
    return _curves(tuple([time - first for time in path.times]), path.squared, rough)


def fit_path(path: Path, rough: bool = False) -> PathFit:
    """Fit every curve to each series; a rough fit tries fewer gains."""
    curves, rounds = _bank(path, rough)[1], len(path.times)
    if (weights := path.weights) is None:
        weighted = centred = path.series - path.series.sum(axis=1, keepdims=True) / rounds
    else:
        centred = path.series - path.series @ weights[:, None] / weights.sum()
        curves = curves - weights @ curves / weights.sum()  # before squaring, or very unequal weights cancel to 0
        weighted, curves = centred * weights, curves / np.sqrt(weights @ curves**2)
    total = np.vecdot(weighted, centred) * (1 + 1e-9) + PRIOR_ROUNDS * path.floor
    misfit = total[:, None] - np.square(weighted.dot(curves))
    freedom = PRIOR_ROUNDS + rounds - 3
    noise = np.maximum(misfit.min(axis=1) / freedom, path.floor)
    return PathFit(misfit.reshape(len(total), len(ROUGH_GAINS if rough else GAINS), -1), noise, freedom)


def onset(path: Path) -> int:
    """Return the round, counted from the end (-1), in which the best curve had covered a tenth of its way."""
    curve = _bank(path, rough=True)[0][:, fit_path(path, rough=True).misfit.prod(axis=0).argmin()]
    return int((curve >= BEGUN).argmax()) - len(curve)


def weigh_gains(path: Path) -> Array | None:
    """Return the evidence against each of GAINS, where 1 rules a gain out at 95%.

    The gain may be changing, so this looks back no further than it needs to.
    """
    against, least_noise = None, np.full(len(path.series), np.inf)
    for length in WINDOWS if len(path.times) > 3 else ():
        fit = fit_path(path.last(length))
        if np.count_nonzero(fit.noise > MISFIT * least_noise):
            break
        profile = fit.misfit.prod(axis=0).min(axis=1)
        ruled_out = math.log1p(path.doubt * margin(fit.freedom) ** 2 / fit.freedom)
        against, least_noise = np.log(profile / profile.min()) / ruled_out, np.minimum(least_noise, fit.noise)
        low, high = _plausible(against)
        if high - low <= NARROW or length >= len(path.times):
            break
    return against


def pool_evidence(proxies: Sequence[Array]) -> Array:
    """Add up the evidence of several proxies. Where they contradict each other, trust the sum that much less."""
    total = sum(proxies[1:], proxies[0])
    return (total - total.min()) / max(total.min(), 1.0)


def likeliest(against: Array | None) -> float:
    """Return the best guess at the gain, however unsure."""
    return math.nan if against is None else float(GAINS[against.argmin()])


def may_exceed(against: Array | None, gain: float) -> bool:
    """Whether the evidence leaves a gain clearly above this one about as likely as any."""
    return against is not None and bool(against[min(1.1 * gain, GAINS[-1]) <= GAINS].min() < LIKELY)


def estimate(against: Array | None) -> Estimate:
    """Return the gain with its interval, or nothing while the evidence cannot tell."""
    if against is None:
        return Estimate()
    value, (low, high) = likeliest(against), _plausible(against)
    if high == GAINS[-1] or high - low > WIDEST * max(value, 1.0):
        return Estimate()
    lag = LAG * value
    return Estimate(value, max(value - math.hypot(value - low, lag), 0.0), value + math.hypot(high - value, lag))


def _plausible(against: Array) -> tuple[float, float]:
    # The true ends lie between grid points, so the interval runs to the first gain that was ruled out.
    inside = (against <= 1).nonzero()[0].tolist()
    return float(GAINS[max(inside[0] - 1, 0)]), float(GAINS[min(inside[-1] + 1, len(GAINS) - 1)])
