"""Corrections of a judge's scores, learned on a few trusted items and carried over to others by their features."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from lab.guard.observation import Array

PENALTIES = np.append(np.geomspace(1e-4, 10, 8), 1e6)  # per item, on standardised features
PROVEN = 6  # evidence that is no luck
AUDIT_MEMORY = 6  # rounds of audits that a calibration on gold uses
TRUST = 8  # labels' worth of belief that the judge is of some use
USEFUL = 0.5  # the correlation with gold that this belief stands for


class Correction(NamedTuple):
    """A linear map from an item's score and features to a better score."""

    weights: Array
    offset: float = 0.0
    stretch: float = 1.0
    evidence: float = 0.0  # that it beats the plain scores on unseen items; about 6 or more is no luck
    names: tuple[str, ...] = ()  # of the features, if they came as a DataFrame

    def apply(self, scores: Array, features: Array) -> Array:
        """Return the scores with the error taken off."""
        if self.names and isinstance(features, pd.DataFrame):
            features = features[list(self.names)].to_numpy()
        return self.stretch * np.asarray(scores) - np.asarray(features) @ self.weights - self.offset


def usual_scores(rounds: list[Array]) -> Array:
    """Return each anchor's mean score over some rounds. Later rounds may have more anchors."""
    scores = np.full((len(rounds), len(rounds[-1])), np.nan)
    for row, given in zip(scores, rounds, strict=True):
        row[: len(given)] = given
    judged = np.count_nonzero(~np.isnan(scores), axis=0)
    return np.nansum(scores, axis=0) / np.where(judged, judged, np.nan)


def anchor_calibration(features: Array, scores: Array, first_scores: Array) -> Correction:
    """Return the correction that takes the anchors' present scores back to their first ones."""
    blank, features, scores, first_scores = _usable(features, scores, first_scores)
    if len(scores) < 2:
        return blank
    centre, plain = features.mean(axis=0), float((scores - first_scores) @ (scores - first_scores))

    def fit(stretch: float) -> Correction:
        errors = stretch * scores - first_scores
        weights, misfit = _ridge(features - centre, errors - errors.mean(), 1)
        evidence = _evidence(plain, misfit, len(errors))
        return Correction(weights, float(errors.mean() - centre @ weights), stretch, evidence, blank.names)

    # A collapse squeezes the scores, which features alone may not undo.
    as_they_are, widened = fit(1.0), fit(max(float(first_scores.std() / (scores.std() or np.inf)), 1.0))
    return widened if widened.evidence > as_they_are.evidence + PROVEN else as_they_are


def gold_calibration(features: Array, scores: Array, gold: Array) -> Correction:
    """Return the correction that best predicts gold, on a scale with the scores' mean and spread.

    Unlike the anchors' first scores, gold also shows a bias that the judge has had from the start.
    """
    blank, features, scores, gold = _usable(features, scores, gold)
    count = len(gold)
    if count < 5 or not np.ptp(gold):
        return blank
    columns = np.column_stack([scores, gold, features])
    centre = columns.sum(axis=0) / count
    columns -= centre
    spread = math.sqrt(columns[:, 0] @ columns[:, 0] / count) or 1.0
    columns[:, :2] /= [spread, math.sqrt(columns[:, 1] @ columns[:, 1] / count)]
    # The score is fitted first and the features only to what it leaves, so weak evidence changes little.
    slopes = columns[:, 0] @ columns / (count + TRUST)
    slopes[1] += USEFUL * TRUST / (count + TRUST)
    rest = columns - columns[:, :1] * slopes
    weights, misfit = _ridge(rest[:, 2:], rest[:, 1], 2)
    slope = slopes[1] - slopes[2:] @ weights
    predicted = slope * columns[:, 0] + columns[:, 2:] @ weights
    scale = spread / (math.sqrt(predicted @ predicted / count) + 1e-12)
    stretch, weights = scale * slope / spread, -scale * weights
    plain = columns[:, 1] - max(slopes[1], 0.0) * columns[:, 0]
    evidence = _evidence(plain @ plain * (count / (count - 2)) ** 2, misfit, count)
    return Correction(
        weights, float((stretch - 1) * centre[0] - centre[2:] @ weights), float(stretch), evidence, blank.names
    )


def _usable(features: Array, scores: Array, targets: Array) -> tuple[Correction, Array, Array, Array]:
    """Return a correction that changes nothing, and the items that have both a score and a target."""
    names = tuple(getattr(features, "columns", ()))
    features, scores, targets = (np.asarray(values, dtype=float) for values in (features, scores, targets))
    if features.ndim != 2 or not scores.shape == targets.shape == features.shape[:1]:
        raise ValueError(
            "give features as a table with a row for each item, and one score and one target for each; "
            f"got the shapes {features.shape}, {scores.shape} and {targets.shape}"
        )
    if not np.isfinite(features).all():
        raise ValueError("features must be finite numbers")
    known = np.isfinite(scores + targets)
    return Correction(np.zeros(features.shape[1]), names=names), features[known], scores[known], targets[known]


def _ridge(centred: Array, targets: Array, fitted: int) -> tuple[Array, float]:
    """Return the weights whose penalty generalised cross-validation prefers, and their expected squared error."""
    count = len(targets)
    gram = centred.T @ centred
    scale = np.sqrt(gram.diagonal() / count)
    scale = np.where(scale > 1e-9, scale, np.inf)
    sizes, axes = np.linalg.eigh(gram / scale / scale[:, None])
    along = (targets @ centred / scale) @ axes
    shrink = 1 / (np.maximum(sizes, 0) + count * PENALTIES[:, None])
    kept = shrink * sizes
    misfit = np.maximum(targets @ targets - (shrink * (2 - kept)) @ along**2, 0)
    misfit = misfit * (count / np.maximum(count - fitted - kept.sum(axis=1), 1e-9)) ** 2
    best = misfit.argmin()
    return axes @ (shrink[best] * along) / scale, float(misfit[best])


def _evidence(plain: float, corrected: float, count: int) -> float:
    return count * math.log((plain + 1e-12) / (corrected + 1e-12))
