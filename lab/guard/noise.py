"""The judge's noise, measured on the anchors once their main movement is taken out."""

from typing import NamedTuple

import numpy as np

from lab.guard.observation import Array

LEAST_VARIANCE = 1e-8  # in squared spreads; keeps a deterministic judge from dividing by zero
MOST_LINGERING = 0.85
UNSEEN_FLIPS = 2


class Noise(NamedTuple):
    """The noise of one anchor's score."""

    variance: float
    lingering: float  # correlation between one round's noise and the next
    kurtosis: float  # large for rare flips and heavy tails

    def of_mean(self, rounds: int) -> float:
        """Return the variance of an average over `rounds` rounds."""
        return self.variance * min(1.0, (1 + self.lingering) / (1 - self.lingering) / rounds)


def grade_step(scores: Array) -> float:
    """Return the smallest difference between two unequal scores."""
    ordered = np.sort(scores)
    steps = ordered[1:] - ordered[:-1]
    return float(steps.min(where=steps > 1e-6, initial=ordered[-1] - ordered[0]))


def split_movement(scores: Array, step: float) -> tuple[Array, Noise]:
    """Split a rounds-by-anchors table, each round centred, into the path along its main direction and noise."""
    rounds, anchors = scores.shape
    centred = scores - scores.sum(axis=0) / rounds
    energies, shapes = np.linalg.eigh(centred @ centred.T)
    shape = shapes[:, -1]
    rest = centred - shape[:, None] * (shape @ centred)
    steps = (rest[1:] - rest[:-1]) ** 2
    skips = rest[2:] - rest[:-2]
    one_round = float(steps.sum()) / steps.size + LEAST_VARIANCE
    two_rounds = float(np.vdot(skips, skips)) / skips.size
    # For noise that lingers by r, the squared change over k rounds is 2 v (1 - r^k).
    lingering = min(max(two_rounds / one_round - 1, 0.0), MOST_LINGERING)
    taken_out = (rounds - 2) / (rounds - 1) * (anchors - 2) / anchors
    # A judge with coarse grades may flip one now and then, even if none has flipped in so few scores.
    variance = max(one_round / (2 * (1 - lingering) * taken_out), UNSEEN_FLIPS * step**2 / scores.size)
    kurtosis = max(float(np.vdot(steps, steps)) / steps.size / one_round**2, 3.0)
    return shape * (max(energies[-1], 0.0) / anchors) ** 0.5, Noise(variance, lingering, kurtosis)
