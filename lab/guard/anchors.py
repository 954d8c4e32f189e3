"""What frozen anchors, scored again each round, say about the judge. Scores are in spreads."""

import math
from typing import NamedTuple

import numpy as np

from lab.guard.gain import Gain, estimate_gain, fit_paths
from lab.guard.history import FEWEST_ANCHORS, AnchorHistory
from lab.guard.movement import correlation, scatter_change, series_change
from lab.guard.noise import grade_step, split_movement
from lab.guard.observation import Array

SPANS = (1, 3, 8)  # rounds averaged: one shows a jump at once, more show a small move through noise
RATE_ROUNDS = 3
CALM = 0.02  # a p-value above this is no sign of movement
IMPROVED = 0.2  # a judge has improved once it explains this much of what it could not explain of gold


class AnchorSigns(NamedTuple):
    """The anchors' evidence in one round; NaN where there is too little."""

    shift: float = math.nan  # mean change since the first round, noise included
    consistency: float = math.nan  # correlation with the last round's scores
    agreement: float = math.nan  # correlation with gold
    agreement_lost: float = math.nan
    width: float = math.nan  # spread of the scores, over the baseline's
    adr: float = math.nan
    dd: float = math.nan
    gain: Gain = Gain()
    drift: float = math.nan  # distance from the baseline that noise cannot explain
    drift_high: float = math.nan  # the most that this round's distance can be
    scatter: float = 0.0  # the part of the drift that the anchors do not share
    gap_lost: float = 0.0  # share of the gap between better and worse anchors that is gone, beyond noise
    narrowing: float = 0.0  # the same share on weaker evidence: enough to name a trip, not to cause one
    calm: bool = True


class AnchorWatch:
    """Turns each round's anchor scores into signs."""

    def __init__(self, count: int, alpha: float) -> None:
        self.history = AnchorHistory(count)
        self._alpha = alpha
        self._moved_at = -math.inf

    def update(self, time: int, scores: Array, gold: Array) -> AnchorSigns:
        """Take in one round."""
        history = self.history
        known = history.add(time, scores, gold)
        if known is None:
            return AnchorSigns(shift=0.0 if history.times == [time] else math.nan)
        origin = history.origin[known]
        # A large, uniform batch must not shrink the unit below the anchors' own spread.
        unit = max(float(_spread(origin)), 1.0)
        rows, baseline = (history.rows[:, known] + origin) / unit, (history.baseline[known] + origin) / unit
        order = _Order(history.gold[known])
        agreement = order.agreement(rows[-1])
        signs = AnchorSigns(
            shift=float(history.rows[-1] @ known) / len(origin),
            consistency=correlation(rows[-1], rows[-2]),
            agreement=agreement,
            agreement_lost=order.agreement(baseline) - agreement,
        )
        return self._measure(signs, rows, baseline, order) if len(rows) > 2 else signs

    def _measure(self, signs: AnchorSigns, rows: Array, baseline: Array, order: "_Order") -> AnchorSigns:
        history, alpha, (rounds, count) = self.history, self._alpha, rows.shape
        levels, gaps = rows.sum(axis=1) / count, order.gaps(rows)
        path, noise = split_movement(rows - levels[:, None], grade_step(rows[0]))
        series = np.array([levels, path, gaps])
        floor = noise.variance / np.array([count, count, order.count])
        # The mean and the gap get their own noise: a judge's mood can shift a whole round.
        fit = fit_paths(history.times, series, floor)
        level_noise, _, gap_noise = fit.noise / noise.variance
        first_gap = float(order.gaps(baseline))

        shifts, scatters, narrowings = [], [], []
        for span in (span for span in SPANS if span <= min(history.since_baseline, rounds - 1)):
            deviation = rows[-span:].sum(axis=0) / span - baseline
            variance = noise.of_mean(span) + noise.of_mean(history.baseline_rounds)
            shifts.append(series_change(abs(deviation.sum()) / count, variance * level_noise, fit.freedom))
            scatters.append(scatter_change(deviation, variance, noise, rounds))
            narrowings.append(series_change(first_gap - gaps[-span:].sum() / span, variance * gap_noise, fit.freedom))
        shift, scatter, narrowing = (
            max(change.confirmed(alpha) for change in changes) for changes in (shifts, scatters, narrowings)
        )
        # A gap that has surely narrowed is movement, even if the broader test of scatter cannot see it yet.
        scatter = max(scatter, narrowing)
        calm = all(change.p_value > CALM for change in shifts + scatters + narrowings)
        if shift or scatter:
            self._moved_at = history.times[-1]
        gain = estimate_gain(history.times, series[:2], floor[:2]) if self._moved_at >= history.times[0] else Gain()

        back = min(RATE_ROUNDS, rounds - 1)
        elapsed = history.times[-1] - history.times[-1 - back]
        step = rows[-1] - rows[-1 - back]
        has_gap = first_gap > 1e-9
        signs = signs._replace(
            adr=math.sqrt(max(step @ step / count - 2 * noise.variance, 0.0)) / elapsed,
            dd=(gaps[-1 - back] - gaps[-1]) / first_gap / elapsed if has_gap else math.nan,
            width=float(_spread(rows[-1]) / max(_spread(baseline), 1e-9)),
            gain=gain,
        )
        # Neither a shift nor a squeeze of the scale is an improvement: only a reordering can excuse a move.
        reordered = max((change.size for change in scatters if change.p_value < CALM), default=0.0)
        mostly_reordered = reordered > max(shift / 2, 1.5 * narrowings[0].size, 0.0)
        if mostly_reordered and self._has_improved(rows, baseline, order, reordered, floor[2]):
            history.move_baseline()
            return signs._replace(drift=0.0, drift_high=0.0)
        # So few rounds can pass off a real shift as the judge's mood, and the baseline must not take it in.
        if calm and shifts[0].size < 3 * math.sqrt(2 * floor[0]):
            history.steady_baseline()
        return signs._replace(
            drift=math.hypot(shift, scatter),
            drift_high=math.hypot(shifts[0].high, scatters[0].high),
            scatter=scatter,
            gap_lost=narrowing / first_gap if has_gap else 0.0,
            narrowing=max((c.size for c in narrowings if c.p_value < 0.1), default=0.0) / first_gap if has_gap else 0.0,
            calm=calm,
        )

    def _has_improved(self, rows: Array, baseline: Array, order: "_Order", distance: float, noise: float) -> bool:
        # Averaging removes noise and so raises agreement: average no more rounds than the baseline does.
        span = min(self.history.baseline_rounds, self.history.since_baseline)
        now = max(order.agreement(rows[-1]), order.agreement(rows[-span:].sum(axis=0)))
        explained, explained_before = max(now, 0) ** 2, max(order.agreement(baseline), 0) ** 2
        unexplained = max(1 - explained_before, 0.0)
        chance = 2 * math.sqrt(2 * noise * unexplained * explained)
        # The improvement must be sizeable, more than luck, and enough to account for the distance moved.
        return explained - explained_before > max(IMPROVED * unexplained, 1.5 * chance, distance**2 / 10)


class _Order:
    """Which anchors are known to be better: from gold, where enough of it differs."""

    def __init__(self, gold: Array) -> None:
        self._labelled = ~np.isnan(gold)
        gold = gold[self._labelled]
        known = len(gold) >= FEWEST_ANCHORS and gold.max() > gold.min()
        self._contrast = (gold - gold.sum() / len(gold)) / _spread(gold) if known else None
        self.count = len(gold) if known else len(self._labelled)

    def gaps(self, scores: Array) -> Array:
        """Return each row's score gap per unit of gold; without gold, all that is known is its spread."""
        if self._contrast is None:
            return _spread(scores)
        return scores[..., self._labelled] @ self._contrast / self.count

    def agreement(self, scores: Array) -> float:
        return math.nan if self._contrast is None else correlation(scores[self._labelled], self._contrast)


def _spread(scores: Array) -> Array:
    """Return the standard deviation along the last axis, at a third of `np.std`'s cost on short rows."""
    centred = scores - scores.sum(axis=-1, keepdims=True) / scores.shape[-1]
    return np.sqrt(np.vecdot(centred, centred) / scores.shape[-1])
