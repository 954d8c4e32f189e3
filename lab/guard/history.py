"""The anchors' baseline and recent scores."""

import numpy as np
from numpy.typing import NDArray

from lab.guard.observation import Array

FEWEST_ANCHORS = 3
WINDOW = 24  # rounds remembered, so that a late round costs no more than an early one
BASELINE_ROUNDS = 8
PROBATION = 3  # rounds that make the baseline of an anchor that joins late

Mask = NDArray[np.bool_]


class Recent:
    """The latest rows of a table. It has room to spare, so that most rounds add theirs without moving the others."""

    def __init__(self, width: int) -> None:
        self._table, self._end = np.empty((WINDOW + WINDOW // 2, width)), 0

    def extend(self, kept: int, more: int) -> Array:
        """Return the latest `kept` rows, followed by `more` for the caller to fill in."""
        if self._end + more > len(self._table):
            self._table[:kept], self._end = self._table[self._end - kept : self._end], kept
        self._end += more
        return self._table[self._end - more - kept : self._end]


class AnchorHistory:
    """A sliding window of anchor scores, each stored relative to that anchor's first score."""

    def __init__(self) -> None:
        self.origin, self.gold, self.baseline, self.ages = np.empty((4, 0))
        self.times: list[float] = []
        self.rows, self._recent = np.zeros((0, 0)), Recent(0)
        self._given_gold = b""
        self.baseline_rounds = 1
        self.since_start = 0  # rounds since the baseline began, its own included

    def add(self, time: float, scores: Array, gold: Array) -> Mask | None:
        """Store a round. Return which anchors it can compare with an earlier round, or None if too few."""
        self._make_room(scores, gold)
        if len(gold) and (given := np.asarray(gold, float).tobytes()) != self._given_gold:
            self.gold, self._given_gold = np.where(np.isnan(gold), self.gold, gold), given
        row = scores - self.origin
        known = ~np.isnan(row)
        if np.count_nonzero(known) >= max(len(known), FEWEST_ANCHORS):
            self.ages += 1
        elif not self._fill_in(row, scores, known):
            return None
        self.times = [*self.times[1 - WINDOW :], time]
        self.rows = self._recent.extend(len(self.times) - 1, 1)
        self.rows[-1] = row
        self.since_start += 1
        if len(self.times) > PROBATION and np.count_nonzero(done := self.ages == PROBATION):
            recent = self.rows[-PROBATION:]
            self.baseline[done] += (recent[:, done] - recent[:, known].mean(axis=1, keepdims=True)).mean(axis=0)
        return known if len(self.times) > 1 else None

    def _fill_in(self, row: Array, scores: Array, known: Mask) -> bool:
        """Complete a row in which some anchors are missing or new. Return whether there were enough to do so."""
        joining = np.isnan(self.origin) & ~np.isnan(scores)
        if np.count_nonzero(known) >= FEWEST_ANCHORS:
            last = self.rows[-1]
            # An anchor with no score is assumed to have moved with the others; it stays out of this round.
            np.copyto(row, last + (row - last)[known].mean(), where=~known)
        elif np.count_nonzero(joining) >= FEWEST_ANCHORS:
            # A new set of anchors takes over from where the last one stood, but has no path of its own yet.
            row[:] = self.rows[-1] if self.times else 0.0
            self.times, self.baseline_rounds = [], 1
            self.since_start = 2 * BASELINE_ROUNDS if self.since_start else 0
        else:
            return False
        self.origin = np.where(joining, scores - row, self.origin)
        self.ages += ~np.isnan(self.origin)
        return True

    def split(self, known: Mask) -> tuple[int, Mask, Mask]:
        """Return how many rounds to look back, the anchors that span them, and newcomers that have a baseline."""
        if not np.count_nonzero(young := known & (self.ages < len(self.times))):
            return len(self.times), known, young
        ages = self.ages[known]
        length = int(min(np.sort(ages)[-min(max(len(ages) // 2, FEWEST_ANCHORS), 10)], len(self.times)))
        return length, known & (self.ages >= length), known & (self.ages < length) & (self.ages >= PROBATION + 2)

    def young_rounds(self, rounds: int) -> slice | None:
        """Return which of the latest rounds make the baseline, or None once it is settled."""
        first = rounds - self.since_start
        young = first >= 0 and self.since_start <= 2 * BASELINE_ROUNDS
        return slice(first, first + self.baseline_rounds) if young else None

    def settle_baseline(self, anchors: Mask, scores: Array) -> None:
        """Take these scores as the anchors' baseline."""
        self.baseline[anchors] = scores - self.origin[anchors]

    def extend_baseline(self) -> None:
        """Give a young baseline more rounds, up to the older half: this round has shown no movement."""
        if self.since_start < 2 * BASELINE_ROUNDS and len(self.times) >= self.since_start:
            self.baseline_rounds = min(self.baseline_rounds + 2, (self.since_start + 1) // 2, BASELINE_ROUNDS)

    def move_baseline(self) -> None:
        """Take the latest round as the baseline: the judge has improved."""
        self.baseline, self.baseline_rounds, self.since_start = self.rows[-1].copy(), 1, 1

    def forget_path(self) -> None:
        """Keep only the baseline and the latest round: the judge has been set right."""
        self.times, self.rows = self.times[-1:], self.rows[-1:]

    def _make_room(self, scores: Array, gold: Array) -> None:
        more = len(scores) - len(self.origin)
        if more < 0 or len(gold) not in (0, len(scores)):
            raise ValueError(
                f"give the same {len(self.origin)} anchors each round, then any new ones, with NaN for a missing "
                f"score or gold; got {len(scores)} scores and {len(gold)} gold values"
            )
        if more:
            blank, zeros = np.full(more, np.nan), np.zeros(more)
            self.origin, self.gold = np.append(self.origin, blank), np.append(self.gold, blank)
            self.baseline, self.ages = np.append(self.baseline, zeros), np.append(self.ages, zeros)
            rows, self._recent = self.rows, Recent(len(scores))
            self.rows = self._recent.extend(0, len(rows))
            self.rows[:, :-more], self.rows[:, -more:] = rows, 0.0
