"""Running a loop under the breaker's eye, with or without acting on what it says."""

import pandas as pd

from lab.checks import check_count
from lab.drift.desk import Desk, Played, play
from lab.drift.loop import Loop
from lab.drift.monitor import Watch
from lab.drift.presets import Settings, settings_of
from lab.drift.response import Guarded
from lab.drift.result import Run
from lab.drift.watched import Watched
from lab.guard import Reading, Thresholds

Subject = str | Settings | Loop
MOST_ROUNDS = 10_000


def run(
    subject: Subject,
    *,
    guarded: bool = True,
    rounds: int = 20,
    seed: int = 0,
    anchors: int = Watch.anchors,
    audits: int = Watch.audits,
    frontier: int = Watch.frontier,
    compared: int = Watch.compared,
    grace: int = Watch.grace,
    thresholds: Thresholds | None = None,
) -> Run:
    """Run a preset (by name), a `Simulation`, a `Pool` or your own `Loop`.

    The guard pays for gold on `anchors` frozen items and, on average, `audits` fresh ones a round. Up to `frontier`
    audits become anchors too, and the frozen first judge gives a second opinion on `compared` items a round.
    From round `grace` on, the guard corrects a large standing error even while green.
    An unguarded run is read in the same way, but nothing acts on it.
    """
    watch = Watch(anchors, audits, frontier, compared, grace, thresholds)
    arm = (Guarded if guarded else Watched)(open_desk(subject, seed, rounds), watch)
    played = list(play(arm))
    rows = [(*row[:4], *step.reading, *row[4:]) for row, step in zip(played, arm.steps, strict=True)]
    table = pd.DataFrame(rows, columns=[*Played._fields[:4], *Reading._fields, *Played._fields[4:]])
    limits, first_anchors = thresholds or Thresholds(), arm.monitor.first_anchors
    return Run(table, arm.loop, seed, guarded, limits, first_anchors, arm.steps, arm.repairs, arm.ledger)


def open_desk(subject: Subject, seed: int, rounds: int) -> Desk:
    """Return a desk at which an arm can play the subject's loop."""
    check_count("rounds", rounds, 1, MOST_ROUNDS)
    check_count("seed", seed, 0)
    return Desk(subject if isinstance(subject, Loop) else settings_of(subject).loop(seed), seed, rounds)
