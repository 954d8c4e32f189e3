"""The judge's noise, measured on how each anchor's score jumps from round to round."""

import math
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lab.guard.observation import Array

LEAST_VARIANCE = 1e-8  # in squared spreads; keeps a deterministic judge from dividing by zero
MOST_LINGERING = 0.9
UNSEEN_FLIPS = 2
STRAY = 1.5  # upper quartiles of a jump that one score may stray; about 2.4 standard deviations
ODD_ROUND = 3  # a round whose squared jumps are this many times the median round's is movement, not noise
SAMPLE = 2000  # anchors, at most, that the tails of the noise are measured on


class Jump(NamedTuple):
    """How the anchors' scores changed from one round to the next."""

    common: float  # the median change
    middle: float  # the median distance from that
    upper: float  # the upper quartile of those distances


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
    ordered = np.sort(scores, axis=None)
    steps = ordered[1:] - ordered[:-1]
    steps[steps <= 1e-6] = ordered[-1] - ordered[0]
    return steps.item(steps.argmin())


def measure_jumps(rows: Array) -> list[Jump]:
    """Return the jump into each round of a rounds-by-anchors table but the first."""
    middle, upper = (rows.shape[1] - 1) // 2, (3 * rows.shape[1] - 1) // 4
    jumps = rows[1:] - rows[:-1]
    jumps.partition(middle)
    common = jumps[:, middle, None].copy()
    sizes = np.abs(np.subtract(jumps, common, out=jumps), out=jumps)
    sizes.partition(upper)
    quartiles = sizes[:, upper].tolist()
    sizes[:, : upper + 1].partition(middle)
    return list(map(Jump, common.ravel().tolist(), sizes[:, middle].tolist(), quartiles))


def median_of_three(rows: Array, jumps: list[Jump], out: Array, scratch: Array) -> None:
    """Find the median of each inner round and its two neighbours, once their common jumps are taken out."""
    common, this = np.array([jump.common for jump in jumps])[:, None], rows[1:-1]
    before = np.add(rows[:-2], common[:-1], out=scratch[0, : len(this)])
    higher = np.maximum(before, this, out=scratch[1, : len(this)])
    np.minimum(np.subtract(rows[2:], common[1:], out=out), higher, out=out)
    np.maximum(np.minimum(before, this, out=before), out, out=out)


def reaches(jumps: list[Jump], step: float) -> Array:
    """Return how far one score may stray in each round."""
    typical = sum([jump.upper for jump in jumps]) / len(jumps)
    # A round in which most anchors jump far is movement, so its own jumps set its reach.
    sizes = [3 * own if own > 1.3 * typical else typical for _, own, _ in jumps]
    return np.maximum(STRAY * np.array([sizes[0], *sizes]), 1.2 * step)


def movements(patterns: Array, scratch: Array) -> Array:
    """Return a matrix whose eigenvectors are the paths that the anchors move along, with their energies as values."""
    moves = np.subtract(patterns, patterns[-1].copy(), out=scratch)  # or round-off would swamp a small movement
    centring = _centring(len(moves))
    return centring.dot(moves.dot(moves.T)).dot(centring)


@cache
def _centring(rounds: int) -> Array:
    return np.eye(rounds) - 1 / rounds


def measure_noise(patterns: Array, untamed: Array, levels: Array, step: float, scratch: Array) -> Noise:
    """Measure the noise of a rounds-by-anchors table less its levels. The latest rounds, on trial, have no say."""
    rounds, count = patterns.shape
    past = rounds - max(rounds // 5, 1)
    noise = _from_jumps(np.subtract(patterns[1:past], patterns[: past - 1], out=scratch[: past - 1]), step)
    if noise.lingering:
        # Fast drift passes for lingering noise, but stands further above the next movement than a random walk does.
        second, first = np.linalg.eigvalsh(moves := movements(patterns, scratch))[-2:].tolist()
        if first > 3 * (1 + 8 / math.sqrt(count)) * second:
            path = np.linalg.eigh(moves)[1][:, -1]
            others = np.eye(rounds) - path[:, None] * path
            noise = _from_jumps(np.matmul(others[1:] - others[:-1], patterns, out=scratch[: rounds - 1]), step)
    if step**2 > 3 * noise.variance * (1 - noise.lingering):
        # Flips between coarse grades are rare but bounded, so they have lighter tails than their kurtosis says.
        return Noise(noise.variance, noise.lingering, 3 + (noise.kurtosis - 3) / 2, noise.rounds)
    # Pulling in stray scores hides heavy tails better than it cures them, so the tests go halfway.
    jumps = _sample(untamed[1:past]) - _sample(untamed[: past - 1])
    jumps -= (levels[1:past] - levels[: past - 1])[:, None]
    hidden = _kurtosis(jumps) / noise.kurtosis
    return Noise(noise.variance, noise.lingering, noise.kurtosis * math.sqrt(min(max(hidden, 1), 3)), noise.rounds)


def _sample(rows: Array) -> Array:
    return rows[:, :: math.ceil(rows.shape[1] / SAMPLE)]


def _cautious(lingering: float, error: float) -> float:
    """Ignore a trace of lingering, as most judges have none. Raise a clear amount: fresh noise on top hides some."""
    clear = min(max(lingering / error - 0.6, 0.0), 1.0)
    return min(clear * (lingering + 1.3 * lingering * (1 - lingering) ** 2 + 0.2 * error), MOST_LINGERING)


def _kurtosis(jumps: Array) -> float:
    jumps = jumps.ravel()
    squares = jumps * jumps
    return max(float(squares.dot(squares)) * len(squares) / (float(jumps.dot(jumps)) ** 2 + 1e-12), 3.0)


def _from_jumps(jumps: Array, step: float) -> Noise:
    count = jumps.shape[1]
    energies, overlaps = np.vecdot(jumps, jumps).tolist(), np.vecdot(jumps[1:], jumps[:-1]).tolist()
    most = ODD_ROUND * (1 + 10 / count) * sorted(energies)[(len(energies) - 1) // 2] + 4 * step**2 + 1e-9
    usual = [round for round, energy in enumerate(energies) if energy <= most]
    one_round = sum([energies[round] for round in usual]) / len(usual) / (count - 1) + LEAST_VARIANCE
    kurtosis = _kurtosis(_sample(jumps)[usual if len(usual) < len(jumps) else slice(None)])
    lingering = 0.0
    if pairs := [round for round, following in pairwise(usual) if following == round + 1]:
        # For noise that lingers by r, the squared change over k rounds is 2 v (1 - r^k).
        apart = sum([energies[round] + energies[round + 1] for round in pairs])
        together = apart + 2 * sum([overlaps[round] for round in pairs])
        lingering = 2 * together / (apart + 1e-9) - 1
        error = 1.4 * (kurtosis / 3) ** 0.5 / math.sqrt(len(pairs) * count)
        # However many anchors there are, a little drift in the window looks like a little lingering.
        lingering = _cautious(min(lingering, 1.0), max(error, 0.06))
    # A judge with coarse grades may flip one now and then, even if none has flipped in so few scores.
    variance = max(one_round / (2 * (1 - lingering)), UNSEEN_FLIPS * step**2 / (jumps.size + 2 * count))
    return Noise(variance, lingering, kurtosis, len(usual))
