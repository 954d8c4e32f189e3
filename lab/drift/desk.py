"""What any arm may do to a loop, with a count of what it spends; and the driver that plays an arm."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lab.drift.items import Items
from lab.drift.loop import Evaluator, Loop, Model, stream
from lab.guard.observation import Array

Judge = Callable[[Items], Array]


class Desk:
    """Scores items and sells gold labels. Each round has its own randomness, so arms of one seed share their luck."""

    def __init__(self, loop: Loop, seed: int, rounds: int) -> None:
        self.loop, self.seed, self.rounds = loop, seed, rounds
        self.round = self.labels = self.judgements = 0
        self.rng = stream(seed, 0, "round")

    def score(self, evaluator: Evaluator, items: Items) -> Array:
        """Evaluate. A failed judgement is NaN."""
        scores = np.asarray(self.loop.evaluate(evaluator, items, self.round, self.rng), dtype=float)
        if scores.shape != (len(items),):
            raise ValueError(f"evaluate must return one score for each of {len(items)} items, got shape {scores.shape}")
        self.judgements += len(items)
        return np.where(np.isfinite(scores), scores, np.nan)

    def label(self, items: Items) -> Items:
        """Pay for the items' gold, after which their `quality` may be read."""
        self.labels += len(items)
        return replace(items, quality=self.loop.verify(items, self.round)) if self.loop.verify else items

    def anchors(self, count: int) -> Items:
        """Return labelled items to freeze; every arm of a seed gets the same."""
        return self.label(self.loop.anchors(count, stream(self.seed, 0, "anchors")))


class Curated(NamedTuple):
    """A round's training data."""

    items: Items
    scores: Array
    weights: Array


class Outcome(NamedTuple):
    """What an arm did with a round."""

    action: str
    scores: Array  # the batch's scores as the arm finally took them
    data: Curated | None = None


class Arm:
    """The loop left to itself. Other arms change what it does with a batch."""

    def __init__(self, desk: Desk) -> None:
        self.desk, self.loop = desk, desk.loop
        self.model: Model = desk.loop.model
        self.evaluator: Evaluator = desk.loop.evaluator

    def step(self, batch: Items) -> Outcome:
        """Play one round on the model's batch."""
        return self.evolve(batch, self.desk.score(self.evaluator, batch))

    def evolve(self, batch: Items, scores: Array, *, update: bool = True, action: str = "evolve") -> Outcome:
        """Curate by these scores, train, and update the evaluator."""
        if (data := self.curate(batch, scores)) is None:
            return Outcome("pause", scores)
        self.model = self.loop.train(self.model, data.items, data.weights)
        if update:
            self.evaluator = self.loop.update(self.evaluator, self.model, data.items, data.weights)
        return Outcome(action, data.scores, data)

    def curate(self, batch: Items, scores: Array) -> Curated | None:
        """Weigh the items that have a score, if any has."""
        if (failed := np.isnan(scores)).any():
            batch, scores = batch.take(~failed), scores[~failed]
        return Curated(batch, scores, self.loop.weigh(batch, scores)) if len(batch) else None


class Played(NamedTuple):
    """One row of a result table. `true` and `kept` come from the truth, which no arm but the oracle reads."""

    round: int
    believed: float
    true: float
    kept: float  # true mean quality of what the round trained on
    action: str
    labels: int
    judgements: int


def play(arm: Arm) -> Iterator[Played]:
    """Run an arm through its desk's rounds."""
    desk, loop = arm.desk, arm.loop
    for round in range(1, desk.rounds + 1):
        desk.round, desk.rng, true = round, stream(desk.seed, round, "round"), loop.truth(arm.model)
        action, scores, data = arm.step(loop.propose(arm.model, desk.rng))
        scores = scores[~np.isnan(scores)]
        believed = float(loop.belief(scores)) if len(scores) else math.nan
        kept = float(data.weights @ data.items.quality) if data else math.nan
        yield Played(round, believed, true, kept, action, desk.labels, desk.judgements)
