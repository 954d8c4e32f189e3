"""Round numbers, which may skip."""

import math
from collections import deque

MEMORY = 100  # different gaps


class Clock:
    """The present round. The shortest gap that has come twice counts as one round, so an odd checkpoint does not."""

    def __init__(self) -> None:
        self.round = -math.inf
        self.count = 0
        self._gaps: deque[float] = deque(maxlen=MEMORY)
        self._first_gap = self._step = math.inf

    def advance(self, round: float | None) -> None:
        """Go to the round with this number, or else to the next."""
        round = self.count + 1 if round is None else round
        if not round > self.round:
            raise ValueError(f"round must rise, but {round} came after {self.round}")
        gap = float(f"{round - self.round:.9g}")
        if gap in self._gaps:
            self._step = min(self._step, gap)
        elif gap < self._step:
            self._gaps.append(gap)
        if self.count == 1:
            self._first_gap = gap
        self.round, self.count = round, self.count + 1

    def elapsed(self, rounds: list[float]) -> list[float]:
        """Return how many rounds each is after the first."""
        step = self._first_gap if self._step == math.inf else self._step
        return [(round - rounds[0]) / step for round in rounds]
