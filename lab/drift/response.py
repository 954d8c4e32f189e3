"""What a guarded loop does at each level: evolve, detect, calibrate, resume.

It knows scores, features and the gold that it paid for.
"""

import math

import numpy as np

from lab.drift.desk import Curated, Desk, Outcome
from lab.drift.items import Items, join
from lab.drift.loop import Model
from lab.drift.mending import Mending, frozen_test
from lab.drift.monitor import Watch
from lab.drift.watched import Watched
from lab.guard import Correction, Reading, anchor_calibration, gold_calibration
from lab.guard.calibration import AUDIT_MEMORY, PROVEN, usual_scores
from lab.guard.history import BASELINE_ROUNDS
from lab.guard.observation import Array
from lab.guard.order import correlation
from lab.guard.thresholds import GREEN, RED

TRUSTED_SHARE = 0.1  # of switched curation's weight, which goes to the first round's kept data
DIVERSITY_FLOOR = 0.05  # of its weight, which is spread evenly over the batch
VETO = 1.5  # spreads that an item may score above the frozen judge's opinion of it
SOUND = 0.92  # a judge that correlates this well with its corrected self is left alone until it trips
REST = 12  # rounds without updates of the judge after a first trip; each further trip doubles them
SHOWN = 3  # sound rounds that a repair's record includes, for comparison
TEST_LABELS = 8  # for one run of the frozen test


class Guarded(Watched):
    """Acts on the breaker's readings."""

    def __init__(self, desk: Desk, watch: Watch) -> None:
        super().__init__(desk, watch)
        self._grace = watch.grace
        self._on_anchors: Correction | None = None  # part of the judge from then on, so the breaker sees it
        self._on_gold: Correction | None = None  # for curation only, or the audits would be judging themselves
        self._rebuilt: dict[int, Model] = {}
        self._tripped_for, self._recovered, self._paused = 0, False, False
        self._rest, self._rest_until = REST, 0

    @property
    def name(self) -> str:
        return super().name + (", calibrated" if self._on_anchors or self._on_gold else "")

    def judge(self, items: Items) -> Array:
        return _corrected(self._on_anchors, super().judge(items), items)

    def frozen(self, items: Items) -> Array:
        return _corrected(self._on_anchors, super().frozen(items), items)

    def respond(self, reading: Reading, batch: Items, scores: Array) -> Outcome:
        if reading.tripped:
            return self._contain(reading, batch, scores)
        round, self._tripped_for, self._recovered, self._paused = self.desk.round, 0, False, False
        # A warning about movement is the breaker's to follow up; any other may be a judge that was never good.
        doubted = reading.level != GREEN and math.isnan(reading.cdg) and not reading.error > 0
        if doubted or (round % 2 == 0 and (self._on_gold or round >= self._grace)):
            self._fit_gold(tripped=False)
        resting = round <= self._rest_until
        action = "calibrated" if resting or self._on_anchors or self._on_gold else "evolve"
        return self.evolve(batch, _corrected(self._on_gold, scores, batch), update=not resting, action=action)

    def _contain(self, reading: Reading, batch: Items, scores: Array) -> Outcome:
        """Switch curation. Red pauses and recovers at once; orange recovers if the next round confirms it."""
        self._tripped_for += 1
        if reading.level == RED and not self._paused:
            self._paused = True
            self._recover(int(reading.onset), grave=True)
            return Outcome("pause", scores)
        if self._recovered or self._tripped_for == 1:
            self._fit_gold(tripped=True)
            return self._switch(batch, scores, "switch")
        return self._resume(int(reading.onset), batch, scores)

    def _resume(self, onset: int, batch: Items, scores: Array) -> Outcome:
        """Recover, and finish the round with the judge and the model that come of it."""
        model = self.model
        self._recover(onset, grave=False)
        if self.model is not model:
            batch = self.loop.propose(self.model, self.desk.rng)
        return self._switch(batch, self.judge(batch), "repair" if self.desk.round in self.repairs else "switch")

    def _switch(self, batch: Items, scores: Array, action: str) -> Outcome:
        """Train warily. The wariness halves each round once the judge is calibrated, as it costs progress."""
        scores, wary = _corrected(self._on_gold, scores, batch), 0.5 ** min(max(self._tripped_for - 2, 0), 30)
        frozen = self.frozen(batch)
        if (both := ~np.isnan(scores + frozen)).any():
            ceiling = frozen + (scores - frozen)[both].mean() + VETO / wary * scores[both].std()
            scores = np.where(both, np.minimum(scores, ceiling), scores)
        if (data := self.curate(batch, scores)) is None:
            return Outcome("pause", scores)
        trusted, floor = wary * TRUSTED_SHARE if self.ledger and wary > 0.1 else 0.0, wary * DIVERSITY_FLOOR
        data = data._replace(weights=(1 - trusted - floor) * data.weights + floor / len(data.items))
        self.ledger.keep(self.desk.round, self.name, data)
        if trusted:
            _, evaluator, early, _ = self.ledger[0]
            early = early._replace(weights=trusted * early.weights)
            self.ledger.keep(self.desk.round, evaluator, early)
            data = Curated(join(data.items, early.items), *map(np.append, data[1:], early[1:]))
        self.model = self.loop.train(self.model, data.items, data.weights)
        return Outcome(action, scores, data)

    def _fit_gold(self, tripped: bool) -> None:
        """Refit the correction toward gold. Without a trip, take one on only for a large and proven error."""
        labelled = self.monitor.labelled(AUDIT_MEMORY)
        scores = self.judge(labelled)
        fit = gold_calibration(labelled.features, scores, labelled.quality)
        judged, corrected = ~np.isnan(scores), fit.apply(scores, labelled.features)
        unsound = fit.evidence > PROVEN and correlation(scores[judged], corrected[judged]) < SOUND
        if self._on_gold or unsound or (tripped and fit.evidence > 0):
            self._on_gold = fit

    def _recover(self, onset: int, grave: bool) -> None:
        """Restore the judge from before the onset, correct what is still wrong with it, and repair the data."""
        before, anchors = self.steps[: max(onset - 1, 1)], self.monitor.first_anchors
        self.evaluator, self.version, self._on_anchors = before[-1].evaluator, before[-1].version, None
        first = usual_scores([step.seen.anchors[: len(anchors)] for step in before[:BASELINE_ROUNDS]])
        fit = anchor_calibration(anchors.features, self.judge(anchors), first)
        self._on_anchors = fit if fit.evidence > PROVEN else None
        self._fit_gold(tripped=True)
        if not self._recovered:
            self._recovered, self._rest, self._rest_until = True, 2 * self._rest, self.desk.round + self._rest
            self._repair(onset, grave)

    def _repair(self, onset: int, grave: bool) -> None:
        labels = min(TEST_LABELS, self.monitor.labels_left // 3)
        if labels < 2 or all(entry.aside.all() for entry in self.ledger.since(onset)):
            return  # a repair that cannot be verified is not made

        def calibrated(items: Items) -> Array:
            return _corrected(self._on_gold, self.judge(items), items)

        start = self._rebuilt.get(onset, self.steps[onset - 1].model)
        test = frozen_test(self, calibrated, self.monitor.labelled(AUDIT_MEMORY), labels)
        mending = Mending(self, self.ledger.since(onset - SHOWN), calibrated, self.name, {onset: start})
        self.repairs[self.desk.round] = done = mending.attempt(test)
        self.ledger += mending.added
        if grave and max(done.before, done.after) < test(start).low:
            self._go_back(onset, start)  # the test has not recovered, so resume from the last model that had it
        elif done.helped:
            self.model, self._rebuilt = mending.models[self.desk.round], self._rebuilt | mending.models

    def _go_back(self, onset: int, model: Model) -> None:
        """Give up all training from the onset on."""
        for entry in self.ledger.since(onset):
            entry.aside[:] = True
        self.model, self._rebuilt = model, self._rebuilt | dict.fromkeys(range(onset, self.desk.round + 1), model)


def _corrected(correction: Correction | None, scores: Array, items: Items) -> Array:
    return correction.apply(scores, items.features) if correction else scores
