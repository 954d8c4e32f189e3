"""Corrections of a judge's scores, learned on a few trusted items and carried over to others by their features."""

from typing import NamedTuple

import numpy as np

from lab.guard.observation import Array

PENALTIES = np.geomspace(1e-4, 10, 6)  # per item, on standardised features


class Correction(NamedTuple):
    """The part of a score that is error, as a linear function of the item's features."""

    weights: Array
    offset: float

    def apply(self, scores: Array, features: Array) -> Array:
        """Return the scores with the error taken off."""
        return scores - features @ self.weights - self.offset


def anchor_calibration(features: Array, scores: Array, first_scores: Array) -> Correction:
    """Return the correction that takes the anchors' present scores back to their first ones."""
    return _fit(features, scores - first_scores)


def gold_calibration(features: Array, scores: Array, gold: Array, first_scores: Array) -> Correction:
    """Return the correction that takes scores to gold. The first items are the anchors, which fix the scale."""
    anchor_gold = gold[: len(first_scores)]
    scale = np.nanstd(first_scores) / (np.nanstd(anchor_gold) or np.nanstd(gold) or 1.0)
    return _fit(features, scores - np.nanmean(first_scores) - scale * (gold - np.nanmean(anchor_gold)))


def _fit(features: Array, errors: Array) -> Correction:
    """Ridge regression, with the penalty that generalised cross-validation prefers."""
    known = ~np.isnan(errors)
    if np.count_nonzero(known) < 2:
        return Correction(np.zeros(features.shape[1]), 0.0)
    features, errors = features[known], errors[known]
    count, centre, offset = len(errors), features.mean(axis=0), errors.mean()
    centred, errors = features - centre, errors - offset
    scale = np.sqrt((centred**2).sum(axis=0) / count) + 1e-12
    left, sizes, right = np.linalg.svd(centred / scale, full_matrices=False)
    along = errors @ left
    shrink = sizes / (sizes**2 + count * PENALTIES[:, None])
    kept = shrink * sizes
    misfit = errors @ errors - (kept * (2 - kept)) @ along**2
    best = np.argmin(misfit / np.maximum(count - 1 - kept.sum(axis=1), 1e-9) ** 2)
    weights = np.where(scale > 1e-9, (shrink[best] * along) @ right / scale, 0.0)
    return Correction(weights, float(offset - centre @ weights))
