"""What disagreement with a frozen second evaluator says about the judge. It needs no gold and no frozen item.

The items are new each round, so the model changes too. Whatever an honest change of the model could
explain, on a scale that may be coarse or clipped, is given to the model.
"""

import math

import numpy as np

from lab.guard.clock import Clock
from lab.guard.gain import Path, estimate, fit_path, onset, weigh_gains
from lab.guard.history import BASELINE_ROUNDS, WINDOW
from lab.guard.movement import CALM, MOVING, NAMING, Change, Looks, series_change, suspected
from lab.guard.observation import Array
from lab.guard.scale import Scale
from lab.guard.signs import Signs

FEWEST_PAIRS = 8
FLOOR = 1e-4  # squared spreads of disagreement, so that a perfect start has a logarithm
SPANS = (1, 3)
SAME_MODEL = 0.5  # spreads that the reference's mean may move before a lost gap can be the model outgrowing a scale
LESS_VARIED = 0.95  # share of the reference's first variance below which it is not just luck
DOUBT = 3  # the model moves the disagreement too, so it says less about the gain than its noise suggests
COUNT, SCORE, OTHER, SCORE_VARIANCE, OTHER_VARIANCE, COVARIANCE, UNEXPLAINED = range(7)


class ReferenceWatch:
    """Turns each round's pairs of scores into signs."""

    def __init__(self, alpha: float) -> None:
        self._looks = Looks(alpha)
        self._scale = Scale()
        self._rounds: list[float] = []
        self._rows = np.empty((0, 7))
        self._first = self._rows  # the rounds that may join the baseline
        self._baseline_rounds = 1

    def update(self, clock: Clock, scores: Array, reference: Array) -> Signs:
        """Take in the judge's scores, in spreads, and the second evaluator's on its own scale."""
        usable = ~np.isnan(scores + reference)
        if np.count_nonzero(usable) < FEWEST_PAIRS or not (row := self._moments(scores[usable], reference[usable])):
            return Signs()
        self._rounds, self._rows = (
            [*self._rounds[1 - WINDOW :], clock.round],
            np.vstack([self._rows[1 - WINDOW :], row]),
        )
        if len(self._first) < 2 * BASELINE_ROUNDS:
            self._first = np.vstack([self._first, row])
        if len(self._rows) < 3 or len(self._first) < 2:
            return Signs()
        return self._measure(clock.elapsed(self._rounds), self._first[: self._baseline_rounds].mean(axis=0))

    def accept(self) -> None:
        """Take the latest round as the baseline: gold says that the judge has improved."""
        self._first, self._baseline_rounds = self._rows[-1:], 1

    def forget_path(self) -> None:
        """Drop the rounds before the latest: the judge has been set right."""
        self._rounds, self._rows = self._rounds[-1:], self._rows[-1:]

    def _moments(self, scores: Array, reference: Array) -> list[float]:
        pairs = np.array([scores, *self._scale.convert(reference)])
        pairs = pairs[:, ~np.isnan(pairs[1])]
        count, means = pairs.shape[1], pairs.sum(axis=1) / max(pairs.shape[1], 1)
        centred = pairs - means[:, None]
        (score, shared), (_, other) = (centred @ centred.T / max(count - 1, 1)).tolist()
        if count < FEWEST_PAIRS or other < 1e-9:
            return []
        return [count, *means, score, other, shared, max(score - shared**2 / other, 0) * (count - 1) / (count - 2)]

    def _measure(self, times: list[float], first: Array) -> Signs:
        rows, count = self._rows, self._rows[-1, COUNT]
        noise, gap = first[UNEXPLAINED] + FLOOR, first[COVARIANCE] / math.sqrt(first[OTHER_VARIANCE])
        rise, other_rise = rows[:, SCORE] - first[SCORE], rows[:, OTHER] - first[OTHER]
        variety = rows[:, OTHER_VARIANCE] / first[OTHER_VARIANCE]
        # Three series: the gap between the means, the scatter around each round's line, and that line's steepness.
        levels = rise - other_rise * math.sqrt(first[SCORE_VARIANCE] / first[OTHER_VARIANCE])
        # Where the reference varies less, it explains less: the model may have converged, or outgrown its scale.
        agreement = gap**2 / (gap**2 + noise)
        signal_left = np.clip(1 - (LESS_VARIED - variety) / (agreement + 1e-9), 0, 1)
        expected = noise * np.maximum(variety, 1) + gap**2 * (1 - signal_left) * (np.abs(other_rise) > SAME_MODEL)
        scatters = np.log((rows[:, UNEXPLAINED] + FLOOR) / expected)
        gaps = rows[:, COVARIANCE] / np.sqrt(rows[:, OTHER_VARIANCE]) - gap * signal_left
        fit = fit_path(Path(times, np.array([levels, scatters, gaps]), np.array([noise, 3, noise]) / count), rough=True)
        # The steepest line that the first rounds allow, steeper still where the reference nears the end of its scale.
        steepest = first[SCORE_VARIANCE] / max(first[COVARIANCE], 1e-9) / np.sqrt(np.minimum(variety, 1))
        beyond = rise - np.clip(rise, np.minimum(steepest * other_rise, 0), np.maximum(steepest * other_rise, 0))
        narrower = np.where(np.abs(other_rise) < SAME_MODEL, -gaps, 0.0)

        shifts, spreads, narrowings = [], [], []
        for span in (span for span in SPANS if span < min(len(rows), len(self._first))):
            level, scatter, steepness = fit.noise * (1 / span + 1 / self._baseline_rounds)
            shifts.append(series_change(abs(beyond[-span:].sum()) / span, level, fit.freedom))
            spreads.append(_in_spreads(series_change(scatters[-span:].sum() / span, scatter, fit.freedom), noise))
            narrowings.append(series_change(narrower[-span:].sum() / span, steepness, fit.freedom))

        self._looks.count += 1
        shift, scatter, narrowing = map(self._looks.confirmed, (shifts, spreads, narrowings))
        calm = all(change.p_value > CALM for change in shifts + spreads + narrowings)
        if calm and len(self._first) < 2 * BASELINE_ROUNDS:
            self._baseline_rounds = min(self._baseline_rounds + 1, (len(self._first) + 1) // 2)
        leading = [beyond, scatters, narrower][int(np.argmax([shift, scatter, narrowing]))]
        of_gap = 1 / gap if gap > 0.2 else math.nan
        signs = Signs(
            items=int(count),
            consistency=1.0,
            width=math.sqrt(rows[-1, SCORE_VARIANCE] / (first[SCORE_VARIANCE] + FLOOR)),
            drift=math.hypot(shift, max(scatter, narrowing)),
            drift_high=math.hypot(shifts[0].high, max(spreads[0].high, narrowings[0].high)),
            distance=math.hypot(suspected(shifts, CALM), suspected(spreads, CALM)),
            scatter=max(scatter, narrowing),
            gap_lost=narrowing * of_gap,
            narrowing=suspected(narrowings, NAMING) * of_gap,
            lasting=leading[-2] * leading[-1] > leading[-1] ** 2 / 4,
            calm=calm,
        )
        # The scatter is the judge's doing alone, while the level also grows as the model moves: prefer the first.
        unsure = rows[:, UNEXPLAINED] + FLOOR
        if suspected(spreads, MOVING * self._looks.alpha):
            path = Path(times, unsure[None], np.array([2 / count]), 1 / np.maximum(unsure, noise) ** 2, True, DOUBT)
        elif suspected(shifts, MOVING * self._looks.alpha):
            path = Path(times, levels[None], np.array([noise / count]), doubt=DOUBT)
        else:
            return signs
        against = weigh_gains(path)
        return signs._replace(against=against, gain=estimate(against), onset=self._rounds[onset(path)])


def _in_spreads(change: Change, noise: float) -> Change:
    """Turn a change in the logarithm of a variance into the size of the error that was added."""
    size, high = (math.sqrt(noise * max(math.expm1(value), 0.0)) for value in (change.size, change.high))
    return Change(size, (high - size) / 2, change.p_value)
