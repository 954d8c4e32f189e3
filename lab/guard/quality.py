"""True quality from many scores and a few gold labels: prediction-powered inference."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from lab.guard.observation import Array


class Estimate(NamedTuple):
    """A value with its 95% interval; NaN where the data cannot tell."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan


class Fit(NamedTuple):
    """How gold follows the score within a round, as sums that add up over rounds."""

    freedom: float
    scores: float  # squared deviations from the round's mean
    golds: float
    products: float

    @classmethod
    def of(cls, scores: Array, gold: Array) -> "Fit":
        """Return the sums of one round's audits."""
        scores, gold = scores - scores.sum() / len(gold), gold - gold.sum() / len(gold)
        return cls(len(gold) - 1, float(scores.dot(scores)), float(gold.dot(gold)), float(scores.dot(gold)))


def true_quality(audits: Array, gold: Array, unlabelled: Array) -> Estimate:
    """Estimate the mean gold of a batch from its audits' scores and gold, and the scores of the rest.

    The audits must be a random sample of the batch. A poor judge widens the interval but does not bias it.
    """
    audits, gold, unlabelled = (np.asarray(values, dtype=float) for values in (audits, gold, unlabelled))
    if audits.shape != gold.shape:
        raise ValueError(f"each of the {audits.size} audits needs gold, got {gold.size} values")
    if not (labelled := np.isfinite(gold)).any():
        return Estimate()
    (audits, unlabelled), gold = filled(audits[labelled], unlabelled), gold[labelled]
    return powered_mean(audits, gold, unlabelled, Fit.of(audits, gold), float(np.ptp(gold)))


def filled(audits: Array, unlabelled: Array) -> tuple[Array, Array]:
    """Give failed judgements the mean score. They predict nothing, but dropping their gold would bias the estimate."""
    scores = np.concatenate([audits, unlabelled])
    if not (judged := np.isfinite(scores)).all():
        scores = np.where(judged, scores, scores[judged].mean() if judged.any() else 0.0)
    return scores[: len(audits)], scores[len(audits) :]


def powered_mean(audits: Array, gold: Array, rest: Array, fit: Fit, gold_range: float) -> Estimate:
    """Return the audits' mean gold, moved by as much as their scores were unlike the whole batch's."""
    count = len(gold)
    if fit.freedom < 3:
        return Estimate()
    slope = max(fit.products, 0.0) / fit.scores if fit.scores > 1e-12 else 0.0
    unlike = (float(rest.sum()) + float(audits.sum())) / (len(rest) + count) - float(audits.sum()) / count
    value = float(gold.sum()) / count + slope * unlike
    if not gold_range:
        return Estimate(value)
    # A little is added, or a lucky run of equal labels would give an interval of no width.
    unexplained = (max(fit.golds - slope * fit.products, 0.0) + gold_range**2 / (8 + fit.freedom)) / (fit.freedom - 1)
    variance = unexplained * (1 / count + unlike**2 / (fit.scores + 1e-12))
    variance += slope * fit.products / fit.freedom / (len(rest) + count)
    error = margin(fit.freedom - 1) * math.sqrt(variance)
    return Estimate(value, value - error, value + error)


@lru_cache(maxsize=256)
def margin(freedom: float) -> float:
    """Return how many standard errors a 95% interval reaches to either side."""
    return float(stdtrit(freedom, 0.975))
