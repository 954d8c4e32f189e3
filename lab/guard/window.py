"""The anchors' recent rounds, and how they differ from the baseline. Scores are in spreads."""

import math
from bisect import bisect_right
from functools import cache

import numpy as np

from lab.guard.cohort import Cohort
from lab.guard.gain import Path, fit_path
from lab.guard.history import FEWEST_ANCHORS, PROBATION, Mask
from lab.guard.movement import Change, scatter_change, series_change
from lab.guard.noise import grade_step, measure_noise, movements
from lab.guard.observation import Array
from lab.guard.order import Profile, spread

SPANS = (1, 2, 4, 8)  # rounds averaged: one shows a jump at once, more show a small move through noise
RATE_ROUNDS = 3
MOOD = (0.2, 0.08)  # how far the mean and the gap may swing by round, until many rounds say otherwise
ECHO = 0.25  # share of this round's move that the round before must show
HEAVY = 4  # kurtosis from which stray scores would harm the gain and the rates more than pulling them in does

Changes = tuple[list[Change], list[Change], list[Change]]  # of the shift, the scatter and the narrowing


class Window:
    """The latest rounds of some anchors, until their next round. Each list of changes has one entry for each span."""

    def __init__(self, cohort: Cohort, baseline: Profile, times: list[float]) -> None:
        history, order, (rounds, count) = cohort.history, cohort.order, cohort.scores.shape
        self.times, self.order, self._history, self._unit, self._raw = times, order, history, cohort.unit, cohort.scores
        self.step = step = grade_step(self._raw[-2:])
        self.patterns, self._scratch = cohort.tame(step, cohort.scratch[0, :rounds]), cohort.scratch[1, :rounds]
        if young := history.young_rounds(rounds):
            baseline = order.profile(self.patterns[young].sum(axis=0) / len(self.patterns[young]))
        self.baseline, self.levels = baseline, order.levels(self.patterns)
        self.patterns -= self.levels[:, None]
        self._series = np.array([self.levels, order.gaps(self.patterns)])

        noise = measure_noise(self.patterns, self._raw, self.levels, step, self._scratch)
        if noise.lingering and (errors := order.residuals(cohort.origin)) is not None:
            # Noise cannot be more than the first round's whole distance from gold.
            noise = noise.at_most(float(errors.dot(errors)) / count * (1 + 2.5 / math.sqrt(count)))
        self.noise = noise
        # The mean and the gap get their own noise: a judge's mood can shift a whole round.
        fresh = noise.variance * (1 - noise.lingering)
        fit = fit_path(Path(times, self._series, np.array([fresh / count, fresh / order.count])), rough=True)
        self._moods = [own + mood**2 / (rounds - 2) ** 1.5 for own, mood in zip(fit.noise.tolist(), MOOD, strict=True)]
        self._freedom = fit.freedom

        self.baseline_rounds = first = history.baseline_rounds
        since = history.since_start - first
        spans = SPANS[: bisect_right(SPANS, max(min(since, rounds - 1), 1))]
        sharpened, sharper = self._sharpened(first)
        self.shifts, self.scatters, self.narrowings = self._changes(sharpened, first, since, spans, sharper)

    def _sharpened(self, rounds: int) -> tuple[Profile, float]:
        """Return the baseline and the noise variance taken out of it, where gold says that its errors are noise."""
        errors = None if self.noise.lingering else self.order.residuals(self.baseline)
        if errors is None:
            return self.baseline, 0.0
        noise, count = self.noise.variance / rounds, len(errors)
        share = min(noise / (float(errors.dot(errors)) / count * (1 + 1.5 / count**0.5) + 1e-12), 0.75)
        return self.baseline._replace(pattern=self.baseline.pattern - share * errors), share * noise

    def _changes(self, before: Profile, first: int, since: int, spans: tuple[int, ...], sharper: float = 0) -> Changes:
        """Test the latest rounds against a mean of `first` rounds that ended `since` ago."""
        count, noise, freedom, (level_mood, gap_mood) = len(before.pattern), self.noise, self._freedom, self._moods
        weights = _averages(spans)
        moves = weights.dot(self.patterns[-spans[-1] :], out=self._scratch[: len(spans)])
        moves -= before.pattern
        energies, means = np.vecdot(moves, moves).tolist(), weights.dot(self._series.T[-spans[-1] :]).tolist()
        shifts, scatters, narrowings = [], [], []
        for span, energy, (level, gap) in zip(spans, energies, means, strict=True):
            variance, moods = noise.of_change(first, max(since - span, 0), span), 1 / first + 1 / span
            shifts.append(series_change(abs(level - before.level), max(variance / count, moods * level_mood), freedom))
            scatters.append(scatter_change(energy, count, variance - sharper, noise, count))
            variance = max(variance / self.order.count, moods * gap_mood)
            narrowings.append(series_change(before.gap - gap, variance, freedom))
        return shifts, scatters, narrowings

    def _true_to_size(self, rounds: int | slice) -> Array:
        """Return some rounds' scores, as they were given unless the noise has heavy tails."""
        return self.patterns[rounds] + self.levels[rounds, None] if self.noise.kurtosis > HEAVY else self._raw[rounds]

    def newcomers_change(self, newcomers: Mask) -> list[Change]:
        """Test how far anchors that joined late have moved since, beyond the shift of the others."""
        if np.count_nonzero(newcomers) < FEWEST_ANCHORS:
            return []
        history = self._history
        moves = (history.rows[-2:, newcomers] - history.baseline[newcomers]) / self._unit
        moves -= self.levels[-2:, None] - self.baseline.level
        # Only what both rounds show counts, since these few have no stray scores pulled in.
        shared = np.where(moves[0] * moves[1] > 0, np.minimum(*np.abs(moves)), 0.0)
        variance = self.noise.of_change(PROBATION, len(self.times), 2)
        return [scatter_change(float(shared @ shared), len(shared), variance, self.noise, len(self._raw[0]))]

    def stillness(self) -> float:
        """Return the least p-value of movement within the window, as opposed to a distance covered before it."""
        first = len(self.times) // 2
        before = self.order.profile(self.patterns[:first].sum(axis=0) / first + self.levels[:first].sum() / first)
        since = len(self.times) - first
        tests = self._changes(before, first, since, tuple(span for span in (1, 2, 6) if span <= since))
        return min(change.p_value for changes in tests for change in changes)

    def echoes(self, in_level: bool) -> bool:
        """Whether the round before already leaned this round's way: in its level, or else in its pattern."""
        if in_level:
            before, now = self.levels[-2:] - self.baseline.level
            return before * now > 0 and abs(before) > max(self.shifts[0].error, ECHO * abs(now))
        before, now = self.patterns[-2:] - self.baseline.pattern
        own = self.noise.variance * len(now)
        shared = own / self.baseline_rounds  # the baseline's noise is in both rounds
        return before @ now - shared > ECHO * max(now @ now - own - shared, 0)

    def path(self) -> Path:
        """Return the anchors' mean and their place along their main direction of movement, round by round."""
        rows = self._true_to_size(slice(None))
        (rounds, count), levels = rows.shape, self.order.levels(rows)
        patterns = np.subtract(rows, levels[:, None], out=self._scratch)
        energies, shapes = np.linalg.eigh(movements(patterns, self._scratch))
        *others, energy = np.maximum(energies, 0.0).tolist()
        shape, variance = shapes[:, -1], sum(others) / (rounds - 2) / (count - 2) + 1e-8
        series = np.array([levels, shape * math.sqrt(energy / count)])
        # How far each series stands above what noise alone would give it; one that does not would only mislead.
        level_height = count * spread(levels) ** 2 / 3 / variance
        shape_height = energy / (count**0.5 + rounds**0.5) ** 2 / 1.3 / variance
        least = min(max(level_height, shape_height), 1.0)
        used = [level_height >= least, shape_height >= least]
        # The direction is itself estimated, which matters while the movement is hardly above the noise.
        signal = max(energy / variance - count - rounds, count / 2) + used[0] * 3 * rounds * level_height
        doubt = 1 + used[1] * count / signal
        doubt *= min(1 + 2 * self.noise.lingering, 1 + self.noise.variance / variance / 2)
        doubt *= 1 + (3 * self._clipping()) ** 2
        return Path(self.times, series[used], np.full(sum(used), variance / count), doubt=doubt)

    def _clipping(self) -> float:
        """Return how much of the movement a clipped scale may hide: scores piled on its ends cannot show growth."""
        last = self._raw[-1]
        piles = np.count_nonzero(last > last.max() - 1e-6) + np.count_nonzero(last < last.min() + 1e-6) - 2
        return piles / len(last) * (spread(last - self.baseline.pattern) + abs(self.levels[-1] - self.baseline.level))

    def of_gap(self, change: float) -> float:
        """Return a change of the gap as a share of the baseline's."""
        return change / self.baseline.gap if self.baseline.gap > 1e-6 else math.nan

    def rates(self) -> tuple[float, float, float]:
        """Return ADR over the last few rounds, the least that it can be, and DD."""
        back = -1 - min(RATE_ROUNDS, len(self.times) - 1)
        elapsed, before, now = self.times[-1] - self.times[back], self._true_to_size(back), self._true_to_size(-1)
        noise = self.noise.of_change(1, -back - 2, 1)
        move = now - before
        moved = float(move.dot(move)) / len(move) - noise
        luck = (
            2 * math.sqrt((noise**2 * self.noise.kurtosis + 4 * noise * max(moved, 0)) / len(now)) + 8 * self._moods[0]
        )
        adr, least = math.sqrt(max(moved, 0.0)) / elapsed, math.sqrt(max(moved - luck, 0.0)) / elapsed
        return adr, least, self.of_gap(self.order.gap(before) - self.order.gap(now)) / elapsed


@cache
def _averages(spans: tuple[int, ...]) -> Array:
    """Return, for each of some rising spans, the weights that average that many of the latest rounds."""
    return np.array([(np.arange(spans[-1]) >= spans[-1] - span) / span for span in spans])
