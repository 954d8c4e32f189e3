"""The guard for a judge that costs money: it keeps to an allowance of model calls."""

from dataclasses import replace

import numpy as np

from lab.checks import check_count
from lab.drift.desk import Desk, Outcome
from lab.drift.items import Items
from lab.drift.monitor import Watch
from lab.drift.response import Guarded
from lab.guard import Reading
from lab.guard.observation import Array

ALLOWANCE = 60  # 15% of the answers and the judgements of 200 candidates
LEAN = Watch(frontier=10, replayed=10)  # at most 50 judgements a round
RESERVE = 90  # that only a trip may spend: the anchors and the audits, by a restored judge


class Thrifty(Guarded):
    """Adds `allowance` calls a round to a loop, on average, or what its anchors and replays take if that is more.

    It remembers what the present judge has said, and takes what it cannot afford as a failed judgement. It does without
    the frozen judge's veto, and in place of a reverse repair goes back to the model from before the drift.
    """

    def __init__(self, desk: Desk, watch: Watch = LEAN, allowance: int = ALLOWANCE) -> None:
        check_count("allowance", allowance, 0)
        super().__init__(desk, replace(watch, compared=0))
        self._allowance, self._own = allowance, -watch.anchors  # the loop's own judgements, less the anchors' answers
        self._said: dict[tuple[int, bytes], float] = {}
        self._sayer, self._reserve = self.evaluator, RESERVE
        self._reading = True

    def step(self, batch: Items) -> Outcome:
        self._own, self._reading = self._own + len(batch), True
        return super().step(batch)

    def respond(self, reading: Reading, batch: Items, scores: Array) -> Outcome:
        self._reading, self._reserve = False, 0 if reading.tripped else RESERVE
        return super().respond(reading, batch, scores)

    def frozen(self, items: Items) -> Array:
        return np.full(len(items), np.nan)

    def _ask(self, items: Items) -> Array:
        if self._sayer is not self.evaluator:
            self._sayer, self._said = self.evaluator, {}
        rows = np.zeros(len(items), int) if items.row is None else items.row
        keys = [(row, features.tobytes()) for row, features in zip(rows.tolist(), items.features, strict=True)]
        wanted = [at for at, key in enumerate(keys) if self._reading or key not in self._said]
        if not self._reading:
            spare = self._allowance * self.desk.round - (self.desk.judgements - self._own) - self._reserve
            wanted = wanted[: max(spare, 0)]
        scores = np.array([self._said.get(key, np.nan) for key in keys])
        if wanted:
            scores[wanted] = super()._ask(items.take(wanted))
            self._said.update((keys[at], scores[at]) for at in wanted)
        return scores

    def _resume(self, onset: int, batch: Items, scores: Array) -> Outcome:
        self._recover(onset, grave=False)
        return Outcome("pause", scores)

    def _repair(self, onset: int, grave: bool) -> None:
        self._go_back(onset, self._rebuilt.get(onset, self.steps[onset - 1].model))
