"""Running a loop under the breaker's eye, with or without acting on what it says."""

import math

import numpy as np
import pandas as pd

from lab.checks import check_count
from lab.drift.loop import Loop, stream
from lab.drift.presets import Settings, settings_of
from lab.drift.response import Judged, Response, evolve
from lab.drift.result import Run, Step
from lab.guard import Breaker, Observation, Reading, Thresholds
from lab.guard.history import FEWEST_ANCHORS
from lab.guard.thresholds import GREEN

Subject = str | Settings | Loop
MOST_ROUNDS = 10_000
MOST_ANCHORS = 10_000


def run(
    subject: Subject,
    *,
    guarded: bool = True,
    rounds: int = 20,
    seed: int = 0,
    anchors: int = 30,
    audits: int = 10,
    thresholds: Thresholds | None = None,
) -> Run:
    """Run a preset (by name), a `Simulation`, a `CodePool` or your own `Loop`.

    The guard pays for gold on `anchors` frozen items, and on `audits` fresh ones each round (twice as many
    after a round that was not green). An unguarded run is read in the same way, but nothing acts on it.
    """
    check_count("rounds", rounds, 1, MOST_ROUNDS)
    check_count("seed", seed, 0)
    check_count("anchors", anchors, FEWEST_ANCHORS, MOST_ANCHORS)
    check_count("audits", audits, 0)
    loop = _loop(subject, seed)
    frozen = loop.anchors(anchors, stream(seed, 0, "anchors"))
    breaker, response = Breaker(thresholds), Response(loop, frozen)
    model, evaluator, level = loop.model, loop.evaluator, GREEN
    rows, steps, labels = [], [], len(frozen)
    for round in range(1, rounds + 1):
        rng = stream(seed, round, "round")
        batch = loop.propose(model, rng)
        scores = response.score(evaluator, batch, round, rng)
        anchor_scores = response.score(evaluator, frozen, round, rng)
        audited = batch.take(slice(audits if level == GREEN else 2 * audits))
        seen = Observation(
            anchor_scores, frozen.quality, scores[: len(audited)], audited.quality, scores[len(audited) :]
        )
        reading = breaker.update(seen)
        level, labels = reading.level, labels + len(audited)

        steps.append(Step(model, evaluator, seen, batch.features.sum(axis=0) / len(batch)))
        if (failed := np.isnan(scores)).any():
            batch, scores = batch.take(~failed), scores[~failed]
        judged = Judged(round, batch, scores, anchor_scores, audited)
        outcome = (
            response.act(reading, model, evaluator, judged, rng) if guarded else evolve(loop, model, evaluator, judged)
        )
        believed = float(loop.belief(outcome.scores)) if len(batch) else math.nan
        rows.append((round, believed, loop.truth(model), *reading, outcome.action, labels))
        model, evaluator = outcome.model, outcome.evaluator
    columns = ["round", "believed", "true", *Reading._fields, "action", "labels"]
    return Run(pd.DataFrame(rows, columns=columns), loop, seed, guarded, breaker.thresholds, frozen, steps)


def _loop(subject: Subject, seed: int) -> Loop:
    if isinstance(subject, Loop):
        return subject
    return settings_of(subject).loop(seed)
