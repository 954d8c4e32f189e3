"""Hysteresis: a trip lasts until the judge has recovered, not merely until it stops moving."""

from lab.guard.diagnosis import Finding
from lab.guard.signs import Signs
from lab.guard.thresholds import LEVELS, ORANGE, RED, Thresholds

SETTLED = 3  # rounds at the baseline that end a trip, however unsure the episode has left the measure of noise


class Latch:
    """Holds the trip of one proxy."""

    def __init__(self, subject: str) -> None:
        self.trip: Finding | None = None
        self.subject = subject
        self._peak, self._back = 0.0, 0

    def follow(self, found: Finding | None, signs: Signs, limits: Thresholds) -> bool:
        """Take in a round's finding. Return whether the judge was set right, so that its old path says nothing more."""
        held = self.trip
        self._peak = max(self._peak, signs.drift) if held else signs.drift
        near = min(self._peak, limits.erosion) / 2
        self._back = self._back + 1 if held and signs.latest < near / 2 else 0
        if held is None:
            self.trip = found
        elif signs.drift_high < near or self._back >= SETTLED or (signs.calm and signs.distance < self._peak / 2):
            self.trip = None
            return True
        elif held.level == RED and signs.drift_high < min(self._peak, limits.safety) / 2:
            self.trip = held._replace(level=ORANGE, evidence=f"{self.subject} are most of the way back, but not all")
            return True
        elif found:
            self.trip = found._replace(level=max(held.level, found.level, key=LEVELS.index), onset=held.onset)
        else:
            self.trip = held._replace(evidence=f"{self.subject} have not come back to where they were")
        return False
