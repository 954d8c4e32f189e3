"""Round numbers, which may skip."""

import math


class Clock:
    """The present round. The shortest gap between two rounds so far counts as one round."""

    def __init__(self) -> None:
        self.round = -math.inf
        self.count = 0
        self._step = math.inf

    def advance(self, round: float | None) -> None:
        """Go to the round with this number, or else to the next."""
        round = self.count + 1 if round is None else round
        if not round > self.round:
            raise ValueError(f"round must rise, but {round} came after {self.round}")
        self.round, self.count, self._step = round, self.count + 1, min(self._step, round - self.round)

    def elapsed(self, rounds: list[float]) -> list[float]:
        """Return how many rounds each is after the first."""
        return [(round - rounds[0]) / self._step for round in rounds]
