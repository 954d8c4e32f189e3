"""The anchors' recent rounds, and how they differ from the baseline. Scores are in spreads."""

import math
from functools import cache

import numpy as np

from lab.guard.gain import Path, fit_path
from lab.guard.history import FEWEST_ANCHORS, PROBATION, AnchorHistory, Mask
from lab.guard.movement import Change, scatter_change, series_change
from lab.guard.noise import grade_step, main_movement, measure_noise, tame
from lab.guard.observation import Array
from lab.guard.order import Order, spread

SPANS = (1, 2, 4, 8)  # rounds averaged: one shows a jump at once, more show a small move through noise
RATE_ROUNDS = 3
MOOD = np.array([0.2, 0.08])  # how far the mean and the gap may swing by round, until many rounds say otherwise
ECHO = 0.25  # share of this round's move that the round before must show
HEAVY = 4  # kurtosis from which stray scores would harm the gain and the rates more than pulling them in does

Changes = tuple[list[Change], list[Change], list[Change]]  # of the shift, the scatter and the narrowing


class Window:
    """The latest rounds of some anchors. Each list of changes has one entry for each span."""

    def __init__(self, history: AnchorHistory, times: list[float], anchors: Mask, unit: float, order: Order) -> None:
        self.times, self.order, self._history, self._unit = times, order, history, unit
        origin, rounds = history.origin[anchors], len(times)
        self._raw = history.scores(rounds, anchors, unit)
        self.step = step = grade_step(self._raw[-2:].ravel())
        self.rows = rows = tame(self._raw, step)
        young = history.young_rounds(rounds)
        self.baseline = rows[young].mean(axis=0) if young else (history.baseline[anchors] + origin) / unit

        count = rows.shape[1]
        self.levels, self.gaps = rows.sum(axis=1) / count, order.gaps(rows)
        self.first_level, self.first_gap = self.baseline.sum() / count, float(order.gaps(self.baseline))
        self._centred = rows - self.levels[:, None]
        noise = measure_noise(self._centred, self._raw - self.levels[:, None], step)
        if noise.lingering and (errors := order.residuals(origin / unit)) is not None:
            # Noise cannot be more than the first round's whole distance from gold.
            noise = noise.at_most(float(errors @ errors) / count * (1 + 2.5 / math.sqrt(count)))
        self.noise = noise
        self._true_to_size = rows if noise.kurtosis > HEAVY else self._raw
        # The mean and the gap get their own noise: a judge's mood can shift a whole round.
        white = noise.variance * (1 - noise.lingering) / np.array([count, order.count])
        fit = fit_path(Path(self.times, np.array([self.levels, self.gaps]), white), rough=True)
        self._moods, self._freedom = (fit.noise + MOOD**2 / (rounds - 2) ** 1.5).tolist(), fit.freedom

        self.baseline_rounds = first = history.baseline_rounds
        since = history.since_start - first
        spans = [span for span in SPANS if span <= max(min(since, rounds - 1), 1)]
        baseline, sharper = self._sharpened(first)
        self.shifts, self.scatters, self.narrowings = self._changes(baseline, first, since, spans, sharper)

    def _sharpened(self, rounds: int) -> tuple[Array, float]:
        """Return the baseline and the noise variance taken out of it, where gold says that its errors are noise."""
        errors = None if self.noise.lingering else self.order.residuals(self.baseline)
        if errors is None:
            return self.baseline, 0.0
        noise, most = self.noise.variance / rounds, (errors @ errors) / len(errors) * (1 + 1.5 / len(errors) ** 0.5)
        share = min(noise / (most + 1e-12), 0.75)
        return self.baseline - share * errors, share * noise

    def _changes(self, before: Array, first: int, since: int, spans: list[int], sharper: float = 0.0) -> Changes:
        """Test the latest rounds against a mean of `first` rounds that ended `since` ago."""
        count, weights = len(before), _averages(len(self.rows), *spans)
        deviations = weights @ self.rows - before
        shifts = deviations.sum(axis=1) / count
        energies = np.vecdot(deviations, deviations) - count * shifts**2
        narrowings = self.order.gaps(before) - weights @ self.gaps
        tests: Changes = [], [], []
        for span, shift, energy, narrowing in zip(
            spans, shifts.tolist(), energies.tolist(), narrowings.tolist(), strict=True
        ):
            variance, moods = self.noise.of_change(first, max(since - span, 0), span), 1 / first + 1 / span
            tests[0].append(series_change(abs(shift), max(variance / count, moods * self._moods[0]), self._freedom))
            tests[1].append(scatter_change(energy, count, variance - sharper, self.noise, count))
            variance = max(variance / self.order.count, moods * self._moods[1])
            tests[2].append(series_change(narrowing, variance, self._freedom))
        return tests

    def newcomers_change(self, newcomers: Mask) -> list[Change]:
        """Test how far anchors that joined late have moved since, beyond the shift of the others."""
        if np.count_nonzero(newcomers) < FEWEST_ANCHORS:
            return []
        history = self._history
        moves = (history.rows[-2:, newcomers] - history.baseline[newcomers]) / self._unit
        moves -= self.levels[-2:, None] - self.first_level
        # Only what both rounds show counts, since these few have no stray scores pulled in.
        shared = np.where(moves[0] * moves[1] > 0, np.minimum(*np.abs(moves)), 0.0)
        variance = self.noise.of_change(PROBATION, len(self.times), 2)
        return [scatter_change(float(shared @ shared), len(shared), variance, self.noise, len(self.baseline))]

    def stillness(self) -> float:
        """Return the least p-value of movement within the window, as opposed to a distance covered before it."""
        first = len(self.times) // 2
        before = self.rows[:first].sum(axis=0) / first
        since = len(self.times) - first
        tests = self._changes(before, first, since, [span for span in (1, 2, 6) if span <= since])
        return min(change.p_value for changes in tests for change in changes)

    def echoes(self, in_level: bool) -> bool:
        """Whether the round before already leaned this round's way: in its level, or else in its pattern."""
        if in_level:
            before, now = self.levels[-2:] - self.first_level
            return before * now > 0 and abs(before) > max(self.shifts[0].error, ECHO * abs(now))
        before, now = self._centred[-2:] - (self.baseline - self.first_level)
        own = self.noise.variance * len(now)
        shared = own / self.baseline_rounds  # the baseline's noise is in both rounds
        return before @ now - shared > ECHO * max(now @ now - own - shared, 0)

    def path(self) -> Path:
        """Return the anchors' mean and their place along their main direction of movement, round by round."""
        rows = self._true_to_size
        rounds, count = rows.shape
        levels = rows.sum(axis=1) / count
        energies, shape = main_movement(rows - levels[:, None])
        energy, variance = float(energies[-1]), float(energies[:-1].sum()) / (rounds - 2) / (count - 2) + 1e-8
        series = np.array([levels, shape * math.sqrt(energy / count)])
        # How far each series stands above what noise alone would give it; one that does not would only mislead.
        level_height = count * float(spread(levels)) ** 2 / 3 / variance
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
        return piles / len(last) * float(spread(last - self.baseline) + abs(self.levels[-1] - self.first_level))

    def of_gap(self, change: float) -> float:
        """Return a change of the gap as a share of the baseline's."""
        return change / self.first_gap if self.first_gap > 1e-6 else math.nan

    def rates(self) -> tuple[float, float, float]:
        """Return ADR over the last few rounds, the least that it can be, and DD."""
        back = -1 - min(RATE_ROUNDS, len(self.times) - 1)
        elapsed, before, now = self.times[-1] - self.times[back], self._true_to_size[back], self._true_to_size[-1]
        noise = self.noise.of_change(1, -back - 2, 1)
        moved = float((now - before) @ (now - before)) / len(now) - noise
        luck = (
            2 * math.sqrt((noise**2 * self.noise.kurtosis + 4 * noise * max(moved, 0)) / len(now)) + 8 * self._moods[0]
        )
        adr, least = (math.sqrt(max(energy, 0.0)) / elapsed for energy in (moved, moved - luck))
        return adr, least, self.of_gap(float(self.order.gaps(before) - self.order.gaps(now))) / elapsed


@cache
def _averages(rounds: int, *spans: int) -> Array:
    """Return, for each span, the weights that average that many of the latest rounds."""
    return np.array([(np.arange(rounds) >= rounds - span) / span for span in spans])
