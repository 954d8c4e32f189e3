"""What a guarded loop does at each level. It knows scores, features and the gold that it paid for."""

from collections import deque
from typing import NamedTuple

import numpy as np

from lab.drift.items import Items, join
from lab.drift.loop import Evaluator, Loop, Model
from lab.guard import Correction, Reading, anchor_calibration, gold_calibration
from lab.guard.observation import Array
from lab.guard.thresholds import GREEN, PARASITISM, RED

TRUSTED_SHARE = 0.1  # of switched curation's weight, which goes to the first round's kept data
DIVERSITY_FLOOR = 0.05  # of its weight, which is spread evenly over the batch
AUDIT_MEMORY = 8  # rounds of audits that a calibration on gold uses


class Judged(NamedTuple):
    """One round's batch and anchors, as the evaluator scored them."""

    round: int
    batch: Items
    scores: Array
    anchor_scores: Array
    audits: Items


class Outcome(NamedTuple):
    """The loop after a round."""

    model: Model
    evaluator: Evaluator
    scores: Array  # the batch's scores as the loop finally took them
    action: str


def evolve(loop: Loop, model: Model, evaluator: Evaluator, judged: Judged) -> Outcome:
    """Let the loop run its own way."""
    if not len(judged.batch):
        return Outcome(model, evaluator, judged.scores, "pause")
    return Outcome(*loop.advance(model, evaluator, judged.batch, judged.scores), judged.scores, "evolve")


class Response:
    """Acts on the breaker's readings."""

    def __init__(self, loop: Loop, anchors: Items) -> None:
        self._loop, self._anchors = loop, anchors
        self._first: Judged | None = None
        self._last_green = loop.evaluator
        self._standing: Correction | None = None
        self._audits: deque[Items] = deque(maxlen=AUDIT_MEMORY)
        self._gamed = False

    def score(self, evaluator: Evaluator, items: Items, round: int, rng: np.random.Generator) -> Array:
        """Evaluate, with the calibration that the last pause left in place. A failed judgement is NaN."""
        scores = np.asarray(self._loop.evaluate(evaluator, items, round, rng), dtype=float)
        if scores.shape != (len(items),):
            raise ValueError(f"evaluate must return one score for each of {len(items)} items, got shape {scores.shape}")
        scores = np.where(np.isfinite(scores), scores, np.nan)
        return self._standing.apply(scores, items.features) if self._standing else scores

    def act(
        self, reading: Reading, model: Model, evaluator: Evaluator, judged: Judged, rng: np.random.Generator
    ) -> Outcome:
        """Finish the round as its level demands."""
        if not len(judged.batch):
            return evolve(self._loop, model, evaluator, judged)
        first = self._first = self._first or judged
        self._audits.append(judged.audits)
        # Audits recover once curation stops rewarding the trait, but the judge's weakness is still there.
        self._gamed |= reading.mode == PARASITISM
        if reading.level == RED:
            return Outcome(model, self._recalibrate(first, judged.round, rng), judged.scores, "pause")
        if reading.tripped or self._gamed:
            scores = self._correction(first, evaluator, judged, rng).apply(judged.scores, judged.batch.features)
            return Outcome(self._train_warily(first, model, judged.batch, scores, rng), evaluator, scores, "switch")
        if reading.level == GREEN:
            self._last_green = evaluator
        return evolve(self._loop, model, evaluator, judged)

    def _recalibrate(self, first: Judged, round: int, rng: np.random.Generator) -> Evaluator:
        """Go back to the last green evaluator, and correct what the anchors show is still wrong with it."""
        self._standing = None
        scores = self.score(self._last_green, self._anchors, round, rng)
        self._standing = anchor_calibration(self._anchors.features, scores, first.anchor_scores)
        return self._last_green

    def _correction(self, first: Judged, evaluator: Evaluator, judged: Judged, rng: np.random.Generator) -> Correction:
        if not self._gamed:
            return anchor_calibration(self._anchors.features, judged.anchor_scores, first.anchor_scores)
        # The first scores may share the bias, so only gold can take it out.
        labelled = join(self._anchors, *self._audits)
        scores = self.score(evaluator, labelled, judged.round, rng)
        return gold_calibration(labelled.features, scores, labelled.quality, first.anchor_scores)

    def _train_warily(
        self, first: Judged, model: Model, batch: Items, scores: Array, rng: np.random.Generator
    ) -> Model:
        loop = self._loop
        # An item is only as good as both the calibrated judge and the frozen first one say.
        agreed = np.fmin(scores, loop.evaluate(loop.evaluator, batch, first.round, rng))
        weights = (1 - TRUSTED_SHARE - DIVERSITY_FLOOR) * loop.weigh(batch, agreed) + DIVERSITY_FLOOR / len(batch)
        trusted = TRUSTED_SHARE * loop.weigh(first.batch, first.scores)
        return loop.train(model, join(batch, first.batch), np.concatenate([weights, trusted]))
