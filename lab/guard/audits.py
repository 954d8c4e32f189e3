"""What fresh items with gold say about the judge. Only they can show a steady judge being gamed."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from lab.guard.movement import series_change
from lab.guard.observation import Array

FEWEST = 8  # audits that either side of a comparison needs
BASELINE = 40  # the baseline takes in the older half of the rounds until it has this many
TINY = 1e-100  # gold may be on any scale, so its floor must lie below them all
RECENT = 24  # the latest rounds are pooled until they have this many


class AuditSigns(NamedTuple):
    """The audits' evidence in one round; NaN where there is too little."""

    agreement: float = math.nan  # correlation of score and gold over the first and the latest audits together
    agreement_lost: float = math.nan
    shortfall: float = 0.0  # how far gold is below what the scores promise, in its own standard deviations
    p_value: float = 1.0


class _Sample(NamedTuple):
    """The moments of some (score, gold) pairs."""

    size: float
    score: float
    gold: float
    score_variance: float
    gold_variance: float
    covariance: float

    @classmethod
    def of(cls, sums: Array) -> "_Sample":
        size, score, gold, scores, golds, products = (sums / [1, *[sums[0]] * 5]).tolist()
        variances = max(scores - score**2, 1e-12), max(golds - gold**2, 1e-12 * golds, TINY)
        return cls(size, score, gold, *variances, products - score * gold)

    @property
    def agreement(self) -> float:
        return self.covariance / math.sqrt(self.score_variance * self.gold_variance)

    def unexplained(self, slope: float) -> float:
        """Return the variance of gold around a line with this slope."""
        variance = self.gold_variance - 2 * slope * self.covariance + slope**2 * self.score_variance
        return max(variance, 1e-12 * self.gold_variance) * self.size / (self.size - 2)


class AuditWatch:
    """Compares the latest audits with the first ones."""

    def __init__(self) -> None:
        self._baseline = np.zeros(6)
        self._recent: deque[Array] = deque()
        self._gold_origin: float | None = None
        self._best_gold = -math.inf
        self._signs = AuditSigns()

    def update(self, scores: Array, gold: Array) -> AuditSigns:
        """Take in one round's audits; a round without any leaves the evidence as it stood."""
        usable = ~np.isnan(scores + gold)
        if not usable.any():
            return self._signs
        if self._gold_origin is None:
            self._gold_origin = gold[usable][0]
        scores, gold = scores[usable], gold[usable] - self._gold_origin
        self._best_gold = max(self._best_gold, gold.max())
        self._recent.append(
            np.array([len(gold), scores.sum(), gold.sum(), scores @ scores, gold @ gold, scores @ gold])
        )
        recent = sum(self._recent, np.zeros(6))
        while len(self._recent) > 1:
            oldest = self._recent[0]
            if self._baseline[0] < BASELINE:
                if self._baseline[0] >= recent[0] - oldest[0]:
                    break
                self._baseline += oldest
            elif recent[0] - oldest[0] < RECENT:
                break
            recent -= self._recent.popleft()
        if min(self._baseline[0], recent[0]) >= FEWEST:
            self._signs = self._compare(*map(_Sample.of, (self._baseline, recent, self._baseline + recent)))
        elif (both := self._baseline + recent)[0] >= FEWEST:
            self._signs = AuditSigns(_Sample.of(both).agreement)
        return self._signs

    def _compare(self, first: _Sample, latest: _Sample, both: _Sample) -> AuditSigns:
        if both.gold_variance == TINY:
            return AuditSigns()
        slope = max(first.covariance, 0.0) / first.score_variance
        rise = latest.score - first.score
        # Gold cannot pass its best value; and when the model itself gets worse, gold falls further than a
        # noisy score does. Neither is the judge's fault, so the promise is the least of the three.
        promised = min(slope * rise, self._best_gold - first.gold)
        if rise < 0:
            promised = rise * first.gold_variance / max(first.covariance, TINY)
        shortfall = promised - (latest.gold - first.gold)
        before = first.unexplained(slope)
        variance = before / first.size * (1 + rise**2 / first.score_variance)
        variance += max(before, latest.unexplained(slope)) / latest.size
        short = series_change(shortfall, variance, first.size + latest.size - 4)
        weaker = _fisher(first.agreement) - _fisher(both.agreement)
        weaker_p = ndtr(-weaker / math.sqrt(1 / (first.size - 3) + 1 / (both.size - 3)))
        return AuditSigns(
            agreement=both.agreement,
            agreement_lost=first.agreement - both.agreement,
            shortfall=max(shortfall, 0.0) / math.sqrt(max(first.gold_variance, both.gold_variance / 4)),
            p_value=min(short.p_value / 2, weaker_p),
        )


def _fisher(correlation: float) -> float:
    return math.atanh(min(max(correlation, -0.999), 0.999))
