"""How well scores follow the known order of the anchors."""

import math
from typing import NamedTuple

import numpy as np

from lab.guard.history import FEWEST_ANCHORS
from lab.guard.observation import Array


class Profile(NamedTuple):
    """One score for each anchor, taken apart."""

    level: float
    pattern: Array  # the scores less their level
    spread: float
    gap: float  # the score gap per unit of gold; without gold, all that is known is the spread
    agreement: float  # correlation with gold

    def correlation(self, other: "Profile") -> float:
        """Return the correlation with other scores of the same anchors."""
        count = len(self.pattern)
        return _share(float(self.pattern.dot(other.pattern)), count * self.spread * other.spread)


class Order:
    """Which anchors are known to be better: from gold, where enough of it differs."""

    def __init__(self, gold: Array) -> None:
        self._labelled = ~np.isnan(gold)
        known = gold[self._labelled]
        self.has_gold = bool(len(known) >= FEWEST_ANCHORS and known.max() > known.min())
        self.count = len(known) if self.has_gold else len(gold)
        self._complete = self.has_gold and len(known) == len(gold)
        self._contrast, self._ones = np.zeros(len(gold)), np.ones(len(gold))
        if self.has_gold:
            self._contrast[self._labelled] = _standardised(known)

    def levels(self, scores: Array) -> Array:
        """Return each round's mean."""
        return scores.dot(self._ones) / len(self._ones)

    def gaps(self, patterns: Array) -> Array:
        """Return the gap in each round, from scores less their level."""
        if self.has_gold:
            return patterns.dot(self._contrast) / self.count
        return np.sqrt(np.vecdot(patterns, patterns) / self.count)

    def gap(self, scores: Array) -> float:
        """Return the gap in one round's scores."""
        return float(scores.dot(self._contrast)) / self.count if self.has_gold else spread(scores)

    def profile(self, scores: Array) -> Profile:
        """Take one round's scores apart."""
        level = float(self.levels(scores))
        pattern = scores - level
        width = math.sqrt(pattern.dot(pattern) / len(pattern))
        if not self.has_gold:
            return Profile(level, pattern, width, width, math.nan)
        gap = self.gap(pattern)
        if self._complete:
            return Profile(level, pattern, width, gap, _share(gap * self.count, width * self.count))
        return Profile(level, pattern, width, gap, correlation(scores[self._labelled], self._contrast[self._labelled]))

    def residuals(self, profile: Profile) -> Array | None:
        """Return what a straight line through gold leaves of the scores, if every anchor has gold."""
        return profile.pattern - profile.gap * self._contrast if self._complete else None


def _standardised(values: Array) -> Array:
    centred = values - values.sum() / len(values)
    return centred / math.sqrt(centred.dot(centred) / len(values))


def spread(scores: Array) -> float:
    """Return the standard deviation, more quickly than `np.std` does on few scores."""
    centred = scores - scores.sum() / len(scores)
    return math.sqrt(centred.dot(centred) / len(scores))


def correlation(first: Array, second: Array) -> float:
    """Return Pearson's correlation, or 0 if either side is constant."""
    first, second = first - first.sum() / len(first), second - second.sum() / len(second)
    return _share(float(first.dot(second)), math.sqrt(first.dot(first) * second.dot(second)))


def _share(product: float, most: float) -> float:
    return product / most if most > 1e-6 else 0.0
