"""How well scores follow the known order of the anchors."""

import math

import numpy as np

from lab.guard.history import FEWEST_ANCHORS
from lab.guard.observation import Array


class Order:
    """Which anchors are known to be better: from gold, where enough of it differs."""

    def __init__(self, gold: Array) -> None:
        missing = np.isnan(gold)
        self._labelled = ~missing if missing.any() else slice(None)  # a slice copies nothing
        gold = gold[self._labelled]
        known = len(gold) >= FEWEST_ANCHORS and gold.max() > gold.min()
        self._contrast = _standardised(gold) if known else None
        self.has_gold = bool(known)
        self.count = len(gold) if known else len(missing)

    def gaps(self, scores: Array) -> Array:
        """Return each row's score gap per unit of gold; without gold, all that is known is its spread."""
        if self._contrast is None:
            return spread(scores)
        return scores[..., self._labelled] @ self._contrast / self.count

    def residuals(self, scores: Array) -> Array | None:
        """Return what a straight line through gold leaves of one round's scores, if every anchor has gold."""
        if self._contrast is None or self.count < len(scores):
            return None
        return scores - scores.sum() / self.count - self.gaps(scores) * self._contrast

    def agreement(self, scores: Array) -> float:
        """Return the correlation of one round's scores with gold."""
        return math.nan if self._contrast is None else correlation(scores[self._labelled], self._contrast)


def _standardised(values: Array) -> Array:
    centred = values - values.sum() / len(values)
    return centred / math.sqrt(centred.dot(centred) / len(values))


def spread(scores: Array) -> Array:
    """Return the standard deviation along the last axis, more quickly than `np.std` does on short rows."""
    centred = scores - scores.sum(axis=-1, keepdims=True) / scores.shape[-1]
    return np.sqrt(np.vecdot(centred, centred) / scores.shape[-1])


def correlation(first: Array, second: Array) -> float:
    """Return Pearson's correlation, or 0 if either side is constant."""
    first, second = first - first.sum() / len(first), second - second.sum() / len(second)
    size = math.sqrt(first.dot(first) * second.dot(second))
    return float(first.dot(second)) / size if size > 1e-6 else 0.0
