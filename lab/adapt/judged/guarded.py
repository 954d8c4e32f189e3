"""The guard of the judged physics loop, which tells a changed world from a drifting judge.

Both make the validator wrong. But only a changed world gives a controller another true score than it had, so the
champion is verified again each round, before the breaker blames the judge.
"""

import math

import numpy as np

from lab.adapt.judged.arms import Even
from lab.adapt.judged.surrogate import Surrogate
from lab.drift.desk import Desk, Outcome
from lab.drift.items import Items, join
from lab.guard import Breaker, Observation, Reading, Thresholds
from lab.guard.observation import Array
from lab.physics.verdict import PASSED

ANCHORS = 6
SURGE = 1.1  # times its share of the verifications that are left, while the champion does not pass
MEMORY = 6
WORLD, JUDGE = "world changed", "judge drifted"


class Guarded(Even):
    """Saves verifications while its champion passes, and spends them when it does not."""

    def __init__(self, desk: Desk, budget: int, thresholds: Thresholds | None = None) -> None:
        super().__init__(desk, budget, MEMORY)
        self._thresholds, self._usual = thresholds, budget / desk.rounds
        self.readings: list[Reading] = []
        self._trusted = True
        self._begin(desk.anchors(ANCHORS))

    def step(self, batch: Items) -> Outcome:
        changed = self.desk.round > 1 and self._moved()
        if changed:
            self._gold = []
        passing = self.desk.round > 1 and self.champion.quality[0] >= PASSED
        believed = self.desk.score(self.evaluator, batch)
        picks, scores = self._search(batch, self._count(passing and not changed))
        if changed:
            # What the old world taught is void, but the search is not at fault and goes on from where it is.
            gold = self._gold[-1]
            self.evaluator = Surrogate.fitted(gold.features, gold.quality)
            self._begin(gold)
            believed = self.desk.score(self.evaluator, batch)
        anchors, rest = self.desk.score(self.evaluator, self._anchors), np.delete(believed, picks)
        seen = Observation(anchors, self._anchors.quality, believed[picks], scores[picks], rest)
        self.readings.append(reading := self._breaker.update(seen))
        drifted = reading.tripped and self._trusted
        self._trusted &= not drifted
        action = WORLD if changed else JUDGE if drifted else "evolve" if self._trusted else "gold only"
        return self.evolve(batch, scores, update=self._trusted, action=action)

    def _begin(self, anchors: Items) -> None:
        self._anchors, self._breaker = anchors, Breaker(self._thresholds)
        self._trusted = True

    def _moved(self) -> bool:
        """Verify the champion again. The simulator has no noise, so any other score means another world."""
        before, self.champion = self.champion, self.desk.label(self.champion)
        return bool(self.champion.quality[0] != before.quality[0])

    def _count(self, passing: bool) -> int:
        later, left = self.desk.rounds - self.desk.round, self._budget - self.desk.labels
        wanted = 1 if passing else SURGE * self.pace
        return max(min(math.ceil(wanted), math.floor(2 * self._usual) - 1, left - 2 * later), 1)

    def _guess(self, batch: Items) -> Array:
        """While the validator is trusted, gold only corrects it."""
        if not (self._gold and self._trusted):
            return super()._guess(batch)
        gold = join(*self._gold)
        errors = gold.quality - self.desk.score(self.evaluator, gold)
        return self.desk.score(self.evaluator, batch) + Surrogate.fitted(gold.features, errors)(batch.features)
