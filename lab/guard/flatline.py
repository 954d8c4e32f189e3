"""A judge that once told the anchors apart, and now gives them all one score.

The tests of movement need a few rounds to measure noise on, and take a collapse within those rounds for noise.
"""

import math

import numpy as np

from lab.guard.diagnosis import Finding
from lab.guard.observation import Array
from lab.guard.thresholds import COLLAPSE, ORANGE

FLAT_ROUNDS = 3
LEAST_APART = 0.1  # of the earlier scores; a judge that seldom told any apart has little to lose


class Flatline:
    """Trips once it can be no luck that every score that stood apart came before the flat rounds."""

    def __init__(self, alpha: float) -> None:
        self._alpha, self._onset = alpha, math.nan
        self._earlier = self._apart = self._flat = self._rounds = 0

    def update(self, round: float, anchors: Array, gold: Array) -> Finding | None:
        """Take in a round's anchors."""
        if len(scores := anchors[~np.isnan(anchors)]) < 2:
            return None
        if scores.min() < scores.max():
            self._earlier += self._flat + len(scores)
            self._apart += int(np.count_nonzero(scores != np.sort(scores)[len(scores) // 2]))
            self._flat = self._rounds = 0
            return None
        self._onset = self._onset if self._rounds else round
        self._flat, self._rounds = self._flat + len(scores), self._rounds + 1
        deserved = len(gold) and gold.min() == gold.max()
        if deserved or self._rounds < FLAT_ROUNDS or self._apart <= LEAST_APART * self._earlier:
            return None
        ways = self._earlier - np.arange(min(self._apart, 1000))
        if np.prod(ways / (ways + self._flat)) > self._alpha:
            return None
        return Finding(ORANGE, f"every anchor has had the same score for {self._rounds} rounds", COLLAPSE, self._onset)
