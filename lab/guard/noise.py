"""The judge's noise, measured on how each anchor's score jumps from round to round."""

import math
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

import numpy as np

from lab.guard.observation import Array

LEAST_VARIANCE = 1e-8  # in squared spreads; keeps a deterministic judge from dividing by zero
MOST_LINGERING = 0.9
UNSEEN_FLIPS = 2
STRAY = 1.5  # upper quartiles of a jump that one score may stray; about 2.4 standard deviations
ODD_ROUND = 3  # a round whose squared jumps are this many times the median round's is movement, not noise


class Noise(NamedTuple):
    """The noise of one anchor's score."""

    variance: float
    lingering: float  # correlation between one round's noise and the next
    kurtosis: float  # large for rare flips and heavy tails
    rounds: int  # that it was measured on

    def of_change(self, first: int, between: int, last: int) -> float:
        """Return the variance of the mean of the `last` rounds less that of the `first`, some rounds apart."""
        (before, out), (after, into) = self._mean(first), self._mean(last)
        return self.variance * (before + after - 2 * self.lingering ** (between + 1) * out * into)

    def at_most(self, variance: float) -> "Noise":
        """Return noise with the same jumps that lingers so much less that its variance stays within a bound."""
        fresh = self.variance * (1 - self.lingering)
        variance = min(max(variance, fresh), self.variance)
        return self._replace(variance=variance, lingering=1 - fresh / variance)

    def _mean(self, rounds: int) -> tuple[float, float]:
        """Return the variance of a mean over rounds, and its covariance with the round at its edge."""
        kept = self.lingering
        edge = (1 - kept**rounds) / (1 - kept) / rounds
        return (1 + kept - 2 * kept * edge) / (1 - kept) / rounds, edge


def grade_step(scores: Array) -> float:
    """Return the smallest difference between two unequal scores."""
    ordered = np.sort(scores)
    steps = ordered[1:] - ordered[:-1]
    return float(steps.min(where=steps > 1e-6, initial=ordered[-1] - ordered[0]))


def tame(rows: Array, step: float) -> Array:
    """Pull in each score of a rounds-by-anchors table that strays alone, and for one round only."""
    common, reach = _common_jumps(rows)
    reach = np.maximum(reach, 1.2 * step)[:, None]
    centred = rows - common[:, None]
    # The median of each three rounds. With many anchors a new table costs more than the work, so two are reused.
    before, this, after = centred[:-2], centred[1:-1], centred[2:]
    usual = np.empty_like(rows)
    np.minimum(np.maximum(before, this, out=usual[1:-1]), after, out=usual[1:-1])
    np.maximum(usual[1:-1], np.minimum(before, this), out=usual[1:-1])
    usual[0], usual[-1] = usual[1], usual[-2]
    stray = np.subtract(centred, usual, out=centred)
    stray -= np.minimum(np.maximum(stray, -reach, out=usual), reach, out=usual)
    return np.subtract(rows, stray, out=stray)


def _common_jumps(rows: Array) -> tuple[Array, Array]:
    """Return how far the median jumps have carried each round, and how far one score may stray from there."""
    middle, upper = (rows.shape[1] - 1) // 2, (3 * rows.shape[1] - 1) // 4
    jumps = rows[1:] - rows[:-1]
    jumps.partition(middle)
    common = jumps[:, middle].copy()
    jumps -= common[:, None]
    sizes = np.abs(jumps, out=jumps)
    sizes.partition(upper)
    typical = sizes[:, upper].sum() / len(sizes)
    sizes[:, : upper + 1].partition(middle)
    # A round in which most anchors jump far is movement, so its own jumps set its reach.
    own = sizes[:, middle]
    reach = STRAY * np.where(own > 1.3 * typical, 3 * own, typical)
    return np.concatenate([[0.0], common.cumsum()]), np.concatenate([reach[:1], reach])


def main_movement(centred: Array) -> tuple[Array, Array]:
    """Return the energies of a rounds-by-anchors table's movements, rising, and the path of the largest."""
    moves = centred - centred.sum(axis=0) / len(centred)
    energies, shapes = np.linalg.eigh(moves @ moves.T)
    return np.maximum(energies, 0.0), shapes[:, -1]


def measure_noise(centred: Array, untamed: Array, step: float) -> Noise:
    """Measure the noise of a rounds-by-anchors table, each round centred. The latest rounds, on trial, have no say."""
    rounds, count = centred.shape
    past = rounds - max(rounds // 5, 1)
    noise = _from_jumps(centred[:past], step)
    if noise.lingering:
        # Fast drift passes for lingering noise, but stands further above the next movement than a random walk does.
        energies, shape = main_movement(centred)
        if energies[-1] > 3 * (1 + 8 / math.sqrt(count)) * energies[-2]:
            noise = _from_jumps(centred - shape[:, None] * (shape @ centred), step)
    if step**2 > 3 * noise.variance * (1 - noise.lingering):
        # Flips between coarse grades are rare but bounded, so they have lighter tails than their kurtosis says.
        return noise._replace(kurtosis=3 + (noise.kurtosis - 3) / 2)
    # Pulling in stray scores hides heavy tails better than it cures them, so the tests go halfway.
    hidden = _kurtosis(untamed[1:past] - untamed[: past - 1]) / noise.kurtosis
    return noise._replace(kurtosis=noise.kurtosis * math.sqrt(min(max(hidden, 1), 3)))


def _cautious(lingering: float, error: float) -> float:
    """Ignore a trace of lingering, as most judges have none. Raise a clear amount: fresh noise on top hides some."""
    clear = min(max(lingering / error - 0.6, 0.0), 1.0)
    return min(clear * (lingering + 1.3 * lingering * (1 - lingering) ** 2 + 0.2 * error), MOST_LINGERING)


def _kurtosis(jumps: Array) -> float:
    squares = (jumps * jumps).ravel()
    return max(float(squares @ squares) * len(squares) / (float(squares.sum()) ** 2 + 1e-12), 3.0)


def _from_jumps(rows: Array, step: float) -> Noise:
    count = rows.shape[1]
    jumps = rows[1:] - rows[:-1]
    energies, overlaps = np.vecdot(jumps, jumps).tolist(), np.vecdot(jumps[1:], jumps[:-1]).tolist()
    most = ODD_ROUND * (1 + 10 / count) * median_low(energies) + 4 * step**2 + 1e-9
    usual = [round for round, energy in enumerate(energies) if energy <= most]
    one_round = sum(energies[round] for round in usual) / len(usual) / (count - 1) + LEAST_VARIANCE
    kurtosis = _kurtosis(jumps[usual] if len(usual) < len(jumps) else jumps)
    lingering = 0.0
    if pairs := [round for round, following in pairwise(usual) if following == round + 1]:
        # For noise that lingers by r, the squared change over k rounds is 2 v (1 - r^k).
        apart = sum(energies[round] + energies[round + 1] for round in pairs)
        together = apart + 2 * sum(overlaps[round] for round in pairs)
        lingering = 2 * together / (apart + 1e-9) - 1
        error = 1.4 * (kurtosis / 3) ** 0.5 / math.sqrt(len(pairs) * count)
        # However many anchors there are, a little drift in the window looks like a little lingering.
        lingering = _cautious(min(lingering, 1.0), max(error, 0.06))
    # A judge with coarse grades may flip one now and then, even if none has flipped in so few scores.
    variance = max(one_round / (2 * (1 - lingering)), UNSEEN_FLIPS * step**2 / (rows.size + count))
    return Noise(variance, lingering, kurtosis, len(usual))
