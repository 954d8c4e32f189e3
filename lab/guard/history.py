"""The anchors' baseline and recent scores."""

import numpy as np
from numpy.typing import NDArray

from lab.guard.observation import Array

FEWEST_ANCHORS = 3
WINDOW = 24  # rounds remembered, so that a late round costs no more than an early one
BASELINE_ROUNDS = 5


class AnchorHistory:
    """A sliding window of anchor scores, each stored relative to that anchor's first score."""

    def __init__(self, count: int) -> None:
        self.origin = np.full(count, np.nan)
        self.gold = np.full(count, np.nan)
        self.times: list[float] = []
        self.rows = np.zeros((0, count))
        self.baseline = np.zeros(count)
        self.baseline_rounds = 1
        self.since_baseline = -1

    def add(self, time: float, scores: Array, gold: Array) -> NDArray[np.bool_] | None:
        """Store a round. Return which anchors it can compare with an earlier round, or None if too few."""
        if len(scores) != len(self.origin) or len(gold) not in (0, len(scores)):
            raise ValueError(
                f"give the same {len(self.origin)} anchors each round, with NaN for a missing score or gold; "
                f"got {len(scores)} scores and {len(gold)} gold values"
            )
        if len(gold):
            self.gold = np.where(np.isnan(gold), self.gold, gold)
        change = scores - self.origin
        known = ~np.isnan(change)
        if np.count_nonzero(known) >= FEWEST_ANCHORS:
            last = self.rows[-1]
            # An anchor with no score is assumed to have moved with the others; it stays out of this round.
            row = change if known.all() else np.where(known, change, last + (change - last)[known].mean())
        elif np.count_nonzero(~np.isnan(scores) & ~known) >= FEWEST_ANCHORS:
            # A new set of anchors takes over from where the last one stood, but has no path of its own yet.
            row = self.rows[-1] if self.times else np.zeros(len(scores))
            self.times, self.rows, self.baseline_rounds, self.since_baseline = [], self.rows[:0], 1, -1
        else:
            return None
        self.origin = np.where(np.isnan(self.origin), scores - row, self.origin)
        self.times = [*self.times[1 - WINDOW :], time]
        self.rows = np.concatenate([self.rows[1 - WINDOW :], row[None]])
        self.since_baseline += 1
        return known if len(self.times) > 1 else None

    def steady_baseline(self) -> None:
        """Average the last round but one into a young baseline, once this round has shown no movement."""
        if self.since_baseline == 2 and self.baseline_rounds < BASELINE_ROUNDS:
            self.baseline_rounds += 1
            self.baseline = self.baseline + (self.rows[-2] - self.baseline) / self.baseline_rounds
            self.since_baseline = 1

    def move_baseline(self) -> None:
        """Take the latest round as the baseline: the judge has improved."""
        self.baseline, self.baseline_rounds, self.since_baseline = self.rows[-1], 1, 0

    def forget_path(self) -> None:
        """Keep only the baseline and the latest round: the judge has been set right."""
        self.times, self.rows, self.since_baseline = self.times[-1:], self.rows[-1:], 1
