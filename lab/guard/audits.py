"""What fresh items with gold say about the judge. Only they can show a steady judge being gamed."""

import math
from typing import NamedTuple

import numpy as np

from lab.guard.clock import Clock
from lab.guard.gain import Path, onset
from lab.guard.history import WINDOW
from lab.guard.movement import CALM, Looks, series_change
from lab.guard.observation import Array
from lab.guard.quality import Estimate, Fit, filled, powered_mean

FEWEST = 8  # audits that either side of a comparison needs
BASELINE = 40  # the baseline takes in the older half of the rounds until it has this many, and POOLED rounds
FITTED = 24  # audits, from the latest rounds, that show how gold follows the score
POOLED = 4  # rounds
DOUBT = 2  # audits
TINY = 1e-100  # gold may be on any scale, so its floor must lie below them all
SPANS = (16, 80)  # the latest rounds are pooled until they have this many: few for speed, many for a slow drift


class AuditSigns(NamedTuple):
    """The audits' evidence in one round; NaN where there is too little."""

    agreement: float = math.nan  # correlation of score and gold over the first and the latest audits together
    agreement_lost: float = math.nan
    shortfall: float = 0.0  # how far gold is below what the scores promise, in its own standard deviations
    shortfall_low: float = 0.0  # the same, less its standard error
    p_value: float = 1.0
    sure: bool = False  # whether that is small enough, after so many looks
    items: int = 0  # audits behind `agreement`
    onset: float = math.nan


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
        size, *totals = sums.tolist()
        score, gold, scores, golds, products = [total / size for total in totals]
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

    def __init__(self, alpha: float) -> None:
        self._looks = Looks(alpha / 2)  # two tests, each of one side
        self._baseline = np.zeros(6)
        self._rounds: list[float] = []
        self._sums = np.empty((0, 6))  # of the recent rounds, one row each
        self._baseline_rounds = self._since_baseline = 0
        self._fits: list[Fit] = []
        self._gold_origin: float | None = None
        self._best_gold, self._worst_gold = -math.inf, math.inf
        self._signs = AuditSigns()

    def update(self, clock: Clock, scores: Array, gold: Array, batch: Array) -> tuple[AuditSigns, Estimate]:
        """Take in a round's audits, and estimate its true quality. Without any, the signs stay as they stood."""
        if not np.count_nonzero(labelled := ~np.isnan(gold)):
            return self._signs, Estimate()
        if self._gold_origin is None:
            self._gold_origin = float(gold[labelled][0])
        scores, gold = scores[labelled], gold[labelled] - self._gold_origin
        self._best_gold = max(self._best_gold, gold.item(gold.argmax()))
        self._worst_gold = min(self._worst_gold, gold.item(gold.argmin()))
        if np.count_nonzero(judged := ~np.isnan(scores)):
            self._store(clock.round, scores[judged], gold[judged])
            self._signs = self._measure(clock) or self._signs
        return self._signs, Estimate(*(self._gold_origin + value for value in self._quality(scores, gold, batch)))

    def _quality(self, scores: Array, gold: Array, batch: Array) -> Estimate:
        scores, batch = filled(scores, batch)
        self._fits.append(Fit.of(scores, gold))
        while sum(fit.freedom for fit in self._fits[1:]) >= FITTED or len(self._fits) > WINDOW:
            del self._fits[0]
        fit = Fit(*map(sum, zip(*self._fits, strict=True)))
        return powered_mean(scores, gold, batch, fit, self._best_gold - self._worst_gold)

    def _store(self, round: float, scores: Array, gold: Array) -> None:
        sums = np.array([len(gold), scores.sum(), gold.sum(), scores.dot(scores), gold.dot(gold), scores.dot(gold)])
        self._rounds = [*self._rounds[1 - WINDOW :], round]
        self._sums = np.concatenate([self._sums[1 - WINDOW :], sums[None]])
        self._since_baseline = min(self._since_baseline + 1, len(self._sums))
        while self._baseline[0] < BASELINE or self._baseline_rounds < POOLED:
            if self._baseline[0] >= self._recent()[:-1, 0].sum():
                break
            self._baseline += self._recent()[-1]
            self._baseline_rounds, self._since_baseline = self._baseline_rounds + 1, self._since_baseline - 1

    def _recent(self) -> Array:
        """Return the sums of the rounds since the baseline, the latest first."""
        return self._sums[::-1][: self._since_baseline]

    def _measure(self, clock: Clock) -> AuditSigns | None:
        pooled = self._recent().cumsum(axis=0)
        if min(self._baseline[0], pooled[-1, 0]) < FEWEST:
            both = self._baseline + pooled[-1]
            return AuditSigns(_Sample.of(both).agreement, items=int(both[0])) if both[0] >= FEWEST else None
        self._looks.count += 1
        first, (short, long) = _Sample.of(self._baseline), pooled[:, 0].searchsorted(SPANS).tolist()
        spans = [pooled[end] for end in sorted({min(end, len(pooled) - 1) for end in (short, max(long, POOLED - 1))})]
        tests = [self._compare(first, _Sample.of(sums), _Sample.of(self._baseline + sums)) for sums in spans]
        # The long span may only add to what the latest audits still lean toward.
        signs = min(tests, key=lambda test: test.p_value) if tests[0].p_value < 0.2 else tests[0]
        if signs.p_value > CALM or len(self._sums) < 3:
            return signs
        gaps = (self._sums[:, 1] * first.covariance / first.score_variance - self._sums[:, 2]) / self._sums[:, 0]
        path = Path(clock.elapsed(self._rounds), gaps[None] / math.sqrt(first.gold_variance), np.array([1e-6]))
        sure = signs.p_value < self._looks.alpha
        return signs._replace(sure=sure, onset=self._rounds[onset(path)])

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
        # A few coarse scores can match gold perfectly by luck, so a small baseline is not taken at its word.
        before = first.unexplained(slope) + first.gold_variance * DOUBT / 2 / first.size
        variance = before / first.size * (1 + rise**2 / first.score_variance)
        variance += max(before, latest.unexplained(slope)) / latest.size
        short = series_change(shortfall, variance, first.size + latest.size - 4)
        weaker = _fisher(first.agreement * first.size / (first.size + DOUBT)) - _fisher(both.agreement)
        weaker_p = math.erfc(weaker / math.sqrt(2 / (first.size - 3) + 2 / (both.size - 3))) / 2
        unit = math.sqrt(max(first.gold_variance, both.gold_variance / 4))
        return AuditSigns(
            agreement=both.agreement,
            agreement_lost=first.agreement - both.agreement,
            shortfall=max(shortfall, 0.0) / unit,
            shortfall_low=max(shortfall - short.error, 0.0) / unit,
            p_value=min(short.p_value / 2, weaker_p),
            items=int(both.size),
        )


def _fisher(correlation: float) -> float:
    return math.atanh(min(max(correlation, -0.999), 0.999))
