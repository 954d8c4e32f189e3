"""A loop that the breaker reads, with a record of all that it did."""

from typing import NamedTuple

from lab.drift.desk import Arm, Desk, Outcome
from lab.drift.items import Items
from lab.drift.ledger import Ledger
from lab.drift.loop import Evaluator, Model
from lab.drift.monitor import Monitor, Watch
from lab.guard import Breaker, Observation, Reading, Repair
from lab.guard.observation import Array
from lab.guard.thresholds import GREEN


class Step(NamedTuple):
    """The loop as it entered a round, and what that round showed."""

    model: Model
    evaluator: Evaluator
    version: int  # the round from which that evaluator has stood
    seen: Observation
    reading: Reading
    traits: Array  # the batch's mean features


class Watched(Arm):
    """Nothing acts on the readings; `Guarded` does."""

    def __init__(self, desk: Desk, watch: Watch) -> None:
        super().__init__(desk)
        self.breaker, self.monitor, self.ledger = Breaker(watch.thresholds), Monitor(desk, watch), Ledger()
        self.steps: list[Step] = []
        self.repairs: dict[int, Repair] = {}
        self.version = 1

    @property
    def name(self) -> str:
        """The present evaluator, as the ledger records it."""
        return f"judge {self.version}"

    def judge(self, items: Items) -> Array:
        """Score with the present evaluator."""
        return self._ask(items)

    def frozen(self, items: Items) -> Array:
        """Score with the first evaluator."""
        return self.desk.score(self.loop.evaluator, items)

    def step(self, batch: Items) -> Outcome:
        scores, level = self.judge(batch), self.steps[-1].reading.level if self.steps else GREEN
        seen = self.monitor.observe(batch, scores, self.judge, self.frozen, level)
        reading, traits = self.breaker.update(seen), batch.features.sum(axis=0) / len(batch)
        self.steps.append(Step(self.model, self.evaluator, self.version, seen, reading, traits))
        return self.respond(reading, batch, scores)

    def respond(self, reading: Reading, batch: Items, scores: Array) -> Outcome:
        """Finish a round that has been read."""
        return self.evolve(batch, scores)

    def evolve(self, batch: Items, scores: Array, *, update: bool = True, action: str = "evolve") -> Outcome:
        outcome = super().evolve(batch, scores, update=update, action=action)
        if outcome.data:
            self.ledger.keep(self.desk.round, self.name, outcome.data)
            self.version = self.desk.round + 1 if update else self.version
        return outcome

    def _ask(self, items: Items) -> Array:
        return self.desk.score(self.evaluator, items)
