"""The simple cures, and the oracle."""

from lab.drift.desk import Arm, Desk, Outcome
from lab.drift.items import Items, join
from lab.drift.monitor import Watch
from lab.guard import gold_calibration
from lab.guard.observation import Array


class Oracle(Arm):
    """Buys gold for every item, and curates by that."""

    def step(self, batch: Items) -> Outcome:
        gold = self.desk.label(batch).quality
        return self.evolve(batch, (gold - gold.mean()) / (gold.std() or 1.0), update=False)


class Frozen(Arm):
    """Never updates the judge."""

    def step(self, batch: Items) -> Outcome:
        return self.evolve(batch, self.desk.score(self.evaluator, batch), update=False)


class Relabel(Arm):
    """Freezes the judge, and refits a correction of it every round, on the anchors and `memory` rounds of labels."""

    def __init__(self, desk: Desk, labels: int, memory: int = 6) -> None:
        super().__init__(desk)
        self._labels, self._memory = labels, memory
        self._anchors, self._audits = desk.anchors(Watch.anchors), list[Items]()

    def step(self, batch: Items) -> Outcome:
        scores = self.desk.score(self.evaluator, batch)
        self._audits.append(self.desk.label(batch.take(slice(self._labels))))
        labelled = join(self._anchors, *self._audits[-self._memory :])
        return self.evolve(batch, refitted(self, labelled, batch, scores), update=False)


def refitted(arm: Arm, labelled: Items, batch: Items, scores: Array) -> Array:
    """Return a batch's scores as corrected by gold, with the guard's own learner."""
    correction = gold_calibration(labelled.features, arm.desk.score(arm.evaluator, labelled), labelled.quality)
    return correction.apply(scores, batch.features)
