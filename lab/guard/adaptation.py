"""Thresholds that follow what a loop's gain has led to before."""

from collections import deque
from dataclasses import replace

from lab.guard.signs import Signs
from lab.guard.thresholds import Thresholds

MARGIN = 1.6  # times the furthest harmless excursion
CAUTION = 0.8  # what a trip leaves of the thresholds
MOST_CAUTION = 0.6


class Adaptation:
    """Only a movement that came back by itself raises a threshold, so a slow drift cannot talk one upward."""

    def __init__(self, thresholds: Thresholds) -> None:
        self.thresholds = self._given = thresholds
        self._peak = 0.0  # of the excursion under way
        self._recent = deque([0.0], maxlen=3)
        self._harmless = 0.0
        self._caution = 1.0
        self._tripped = False

    def update(self, signs: Signs, tripped: bool) -> None:
        """Learn from a round that has been read."""
        before = self._harmless, self._caution
        if tripped and not self._tripped:
            self._caution = max(CAUTION * self._caution, MOST_CAUTION)
        # The way back from a trip is no harmless excursion, and neither is one odd round.
        self._tripped = tripped or (self._tripped and not signs.calm)
        self._recent.append(0.0 if signs.calm else signs.distance)
        if self._tripped or signs.improved:
            self._peak = 0.0
        elif signs.calm and signs.distance < self._peak / 3:
            self._harmless, self._peak = max(self._harmless, self._peak), 0.0
        elif signs.drift:  # noise alone must teach nothing
            self._peak = max(self._peak, min(self._recent))
        if self._given.adaptive and (self._harmless, self._caution) != before:
            self.thresholds = self._adapted()

    def _adapted(self) -> Thresholds:
        given, bar = self._given, MARGIN * self._harmless
        erosion = max(given.erosion * self._caution, min(bar, given.safety))
        return replace(
            given,
            orange=max(given.orange * self._caution, given.yellow),
            negligible=max(given.negligible, min(bar, given.erosion, erosion)),
            erosion=erosion,
        )
