"""The anchors that are compared in a round, and what can be kept of their earlier rounds. Scores are in their unit."""

import math
from bisect import bisect_right

import numpy as np

from lab.guard.history import WINDOW, AnchorHistory, Mask, Recent
from lab.guard.noise import Jump, measure_jumps, median_of_three, reaches
from lab.guard.observation import Array
from lab.guard.order import Order, spread


class Cohort:
    """Some anchors and their latest scores. While they and their gold stay the same, a round adds only its own row."""

    def __init__(self, history: AnchorHistory, anchors: Mask) -> None:
        self.history, self._anchors, self._gold = history, anchors.tobytes(), history.gold
        self._seats = seats = anchors.nonzero()[0]
        self._origin, self.order = history.origin[seats], Order(history.gold[seats])
        # A large, uniform batch must not shrink the unit below the anchors' own spread.
        self.unit = max(spread(self._origin), 1.0)
        self.origin = self.order.profile(self._origin / self.unit)
        self._tables = [Recent(len(seats)) for _ in range(3)]
        # A row for each round. A score is what is usual for its anchor around that round, plus how far it strays.
        self.scores = self._usual = self._strays = np.empty((0, len(seats)))
        self._jumps: list[Jump] = []
        self._time = -math.inf
        self.scratch = np.empty((2, WINDOW, len(seats)))  # with many anchors, a new table costs more than filling it

    @property
    def baseline(self) -> Array:
        """The scores that movement is measured from."""
        return (self.history.baseline[self._seats] + self._origin) / self.unit

    def matches(self, anchors: Mask) -> bool:
        """Whether these are the same anchors, and their gold is as it was."""
        return anchors.tobytes() == self._anchors and self.history.gold is self._gold

    def catch_up(self, rounds: int) -> None:
        """Take in the history's new rounds, and keep so many."""
        times = self.history.times[-rounds:]
        kept, self._time = bisect_right(times, self._time), times[-1]
        self.scores, self._usual, self._strays = scores, usual, strays = [
            table.extend(kept, rounds - kept) for table in self._tables
        ]
        # Only a mode that cannot raise lets `take` write straight into the table.
        new = self.history.rows[kept - rounds :].take(self._seats, axis=1, out=scores[kept:], mode="clip")
        new += self._origin
        new /= self.unit
        self._jumps = jumps = (self._jumps + measure_jumps(scores[max(kept - 1, 0) :]))[1 - rounds :]
        if rounds > 2:
            first = max(kept - 1, 1)  # of the rounds that have just got a neighbour on both sides
            median_of_three(scores[first - 1 :], jumps[first - 1 :], usual[first:-1], self.scratch)
            usual[0], usual[-1] = usual[1] - jumps[0].common, usual[-2] + jumps[-1].common
            for changed in (0, slice(first, None)):
                np.subtract(scores[changed], usual[changed], out=strays[changed])

    def tame(self, step: float, out: Array) -> Array:
        """Return the scores, having pulled in each that strays alone, and for one round only."""
        reach = reaches(self._jumps, step)[:, None]
        return np.add(np.maximum(np.minimum(self._strays, reach, out=out), -reach, out=out), self._usual, out=out)
