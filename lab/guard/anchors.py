"""What frozen anchors, scored again each round, say about the judge. Scores are in spreads."""

import math
from typing import NamedTuple

import numpy as np

from lab.guard.gain import Gain, estimate_gain, fit_paths
from lab.guard.history import AnchorHistory
from lab.guard.movement import CALM, confirmed, scatter_change, series_change, suspected
from lab.guard.noise import grade_step, split_movement
from lab.guard.observation import Array
from lab.guard.order import Order, correlation, spread

SPANS = (1, 3, 8)  # rounds averaged: one shows a jump at once, more show a small move through noise
RATE_ROUNDS = 3
NAMING = 0.1  # a p-value that is enough to name a trip, though not to cause one
SURELY = 2.5  # standard errors
MOSTLY = 0.85  # share of a move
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
    narrowing: float = 0.0  # the same share on weaker evidence
    calm: bool = True


class _Window:
    """The recent rounds of the anchors that were scored in this one, and their changes from the baseline."""

    def __init__(self, history: AnchorHistory, times: list[float], rows: Array, baseline: Array, order: Order) -> None:
        self.times, self.rows, self.baseline, self.order = times, rows, baseline, order
        rounds, count = rows.shape
        levels, self.gaps, self.first_gap = rows.sum(axis=1) / count, order.gaps(rows), float(order.gaps(baseline))
        path, noise = split_movement(rows - levels[:, None], grade_step(rows[[0, -1]].ravel()))
        self.noise, self.series = noise, np.array([levels, path, self.gaps])
        self.floor = noise.variance / np.array([count, count, order.count])
        # The mean and the gap get their own noise: a judge's mood can shift a whole round.
        fit = fit_paths(times, self.series, self.floor)
        level_noise, _, gap_noise = fit.noise / noise.variance

        self.shifts, self.scatters, self.narrowings = [], [], []
        for span in (span for span in SPANS if span <= min(history.since_baseline, rounds - 1)):
            deviation = rows[-span:].sum(axis=0) / span - baseline
            narrowing = self.first_gap - self.gaps[-span:].sum() / span
            variance = noise.of_mean(span) + noise.of_mean(history.baseline_rounds)
            self.shifts.append(series_change(abs(deviation.sum()) / count, variance * level_noise, fit.freedom))
            self.scatters.append(scatter_change(deviation, variance, noise, rounds))
            self.narrowings.append(series_change(narrowing, variance * gap_noise, fit.freedom))

    def of_gap(self, change: float) -> float:
        """Return a change of the gap as a share of the baseline's."""
        return change / self.first_gap if self.first_gap > 1e-6 else math.nan

    def rates(self) -> tuple[float, float]:
        """Return ADR and DD over the last few rounds."""
        back = -1 - min(RATE_ROUNDS, len(self.times) - 1)
        elapsed, step = self.times[-1] - self.times[back], self.rows[-1] - self.rows[back]
        moved = math.sqrt(max(step @ step / len(step) - 2 * self.noise.variance, 0.0))
        return moved / elapsed, self.of_gap(self.gaps[back] - self.gaps[-1]) / elapsed

    def has_improved(self, span: int, shift: float, gain: Gain) -> bool:
        """Whether the movement of the last `span` rounds is explained by scores coming closer to gold."""
        gap = self.narrowings[0]
        widened = -gap.size if -gap.size > SURELY * gap.error else 0.0
        moved = max(suspected(self.scatters, CALM), widened)
        # Gold has its own scale, so a move that is mostly a shift or a squeeze can never be toward it.
        if moved <= max(shift / 2, 1.5 * gap.size):
            return False

        # The share of gold's variance that the scores explain, now and at the baseline.
        now = max(self.order.agreement(self.rows[-1]), self.order.agreement(self.rows[-span:].sum(axis=0)), 0) ** 2
        before = min(max(self.order.agreement(self.baseline), 0), 1) ** 2
        luck = SURELY * math.sqrt(2 * self.floor[2] * (1 - before) * now)
        if widened > MOSTLY * moved and not gain.value > 1:
            return now - before > -luck  # the same order, told apart more clearly, and not running away
        # A reordering must help sizeably, by more than luck, and in proportion to the distance moved.
        return now - before > max(IMPROVED * (1 - before), luck, moved**2 / 10)


class AnchorWatch:
    """Turns each round's anchor scores into signs."""

    def __init__(self, alpha: float) -> None:
        self.history = AnchorHistory(0)
        self._last_round = -math.inf
        self._step = math.inf  # the shortest gap between two rounds so far, which counts as one round
        self._alpha = alpha
        self._moved_at = -math.inf

    def update(self, round: float, scores: Array, gold: Array) -> AnchorSigns:
        """Take in one round."""
        if not round > self._last_round:
            raise ValueError(f"round must rise, but {round} came after {self._last_round}")
        if self._last_round == -math.inf:
            self.history = AnchorHistory(len(scores))
        self._last_round, self._step = round, min(self._step, round - self._last_round)
        history = self.history
        known = history.add(round, scores, gold)
        if known is None:
            return AnchorSigns()
        origin, order = history.origin[known], Order(history.gold[known])
        # A large, uniform batch must not shrink the unit below the anchors' own spread.
        unit = max(float(spread(origin)), 1.0)
        rows, baseline = (history.rows[:, known] + origin) / unit, (history.baseline[known] + origin) / unit
        agreement = order.agreement(rows[-1])
        signs = AnchorSigns(
            shift=float(history.rows[-1] @ known) / len(origin),
            consistency=correlation(rows[-1], rows[-2]),
            agreement=agreement,
            agreement_lost=order.agreement(baseline) - agreement,
            width=float(spread(rows[-1])) / max(float(spread(baseline)), 1e-6),
        )
        if len(rows) < 3:
            return signs
        times = [(time - history.times[0]) / self._step for time in history.times]
        return self._measure(signs, _Window(history, times, rows, baseline, order))

    def _measure(self, signs: AnchorSigns, window: _Window) -> AnchorSigns:
        history = self.history
        shift, narrowing = confirmed(window.shifts, self._alpha), confirmed(window.narrowings, self._alpha)
        # A gap that has surely narrowed is movement, even if the broader test of scatter cannot see it yet.
        scatter = max(confirmed(window.scatters, self._alpha), narrowing)
        if shift or scatter:
            self._moved_at = history.times[-1]
        if self._moved_at >= history.times[0]:
            signs = signs._replace(gain=estimate_gain(window.times, window.series[:2], window.floor[:2]))
        adr, dd = window.rates()

        # Averaging removes noise and so raises agreement: average no more rounds than the baseline does.
        if window.has_improved(min(history.baseline_rounds, history.since_baseline), shift, signs.gain):
            history.move_baseline()
            return signs._replace(adr=adr, dd=dd, drift=0.0, drift_high=0.0)
        calm = all(change.p_value > CALM for change in window.shifts + window.scatters + window.narrowings)
        # So few rounds can pass off a real shift as the judge's mood, and the baseline must not take it in.
        if calm and window.shifts[0].size < 3 * math.sqrt(2 * window.floor[0]):
            history.steady_baseline()
        return signs._replace(
            adr=adr,
            dd=dd,
            drift=math.hypot(shift, scatter),
            drift_high=math.hypot(window.shifts[0].high, window.scatters[0].high),
            scatter=scatter,
            gap_lost=window.of_gap(narrowing),
            narrowing=window.of_gap(suspected(window.narrowings, NAMING)),
            calm=calm,
        )
