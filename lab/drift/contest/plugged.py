"""The frameworks' plug-in on the Double Ratchet and GSME style loops: the same sentry, with the same defaults."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lab import sweep
from lab.checks import check_choice
from lab.drift.comparison import mean_interval, some_seeds
from lab.drift.contest.arms import Settings
from lab.drift.contest.gates import Significance
from lab.drift.contest.grid import GRID, Scenario, checked
from lab.drift.contest.matches import tuned
from lab.drift.contest.ratchet import Ratchet
from lab.drift.desk import Arm, Outcome, play
from lab.drift.items import Items
from lab.drift.loop import Evaluator, Model, stream
from lab.drift.monitor import Watch
from lab.drift.runner import open_desk
from lab.guard.integrations import Oversight, Sentry
from lab.guard.integrations.sentry import Note
from lab.guard.observation import Array


class _Ratchet(Ratchet):
    """Curates by its metric, so that is the judge to watch."""

    start = 2  # the first round that begins with a metric

    def judge(self, anchors: Items, batch: Items) -> tuple[Array, Array]:
        frozen, fresh = (self._detect(items) @ self._metric for items in (anchors, batch))
        centre, spread = np.nanmean(frozen), np.nanstd(frozen) or 1.0  # each selected metric has a scale of its own
        return (frozen - centre) / spread, (fresh - centre) / spread


class _Significance(Significance):
    """Curates by its present evaluator."""

    start = 1

    def judge(self, anchors: Items, batch: Items) -> tuple[Array, Array]:
        return self.desk.score(self.evaluator, anchors), self.desk.score(self.evaluator, batch)


class _Loop(NamedTuple):
    """An arm of the comparison, and what differs from its tuned settings."""

    build: Callable[..., _Ratchet | _Significance]
    arm: str
    changes: Settings


LOOPS = {
    "Double Ratchet": _Loop(_Ratchet, "Double Ratchet", {}),
    "GSME": _Loop(_Significance, "GSME", {}),
    "GSME, learning judge": _Loop(_Significance, "GSME", {"update": True}),  # tuning froze it
}


class _Candidate(NamedTuple):
    """A state of the loop, with the scores that its model's batch got."""

    model: Model
    evaluator: Evaluator
    note: Note


class _Plugged(Arm):
    """An arm under the sentry. While that vetoes, the loop goes back to its best state by calibrated scores."""

    sentry: Sentry  # from the arm's `start`

    def __init__(self, arm: _Ratchet | _Significance) -> None:
        super().__init__(desk := arm.desk)
        # Not the desk's anchors, on which Double Ratchet selects its metric.
        self._anchors = desk.label(self.loop.anchors(Watch.anchors, stream(desk.seed, 0, "sentry")))
        self._arm, self._stored, self._halted = arm, list[_Candidate](), False

    def step(self, batch: Items) -> Outcome:
        if self.desk.round >= self._arm.start and not self._halted:
            self._check(batch)
        outcome = Outcome("halt", np.empty(0)) if self._halted else self._arm.step(batch)
        if self._stored and self.sentry.vetoes:
            self._arm.model, self._arm.evaluator, _ = max(self._stored, key=self._standing)
            outcome = outcome if self._halted else Outcome("veto", outcome.scores)
        self.model, self.evaluator = self._arm.model, self._arm.evaluator
        return outcome

    def _check(self, batch: Items) -> None:
        """Score the anchors and the batch with luck of their own, so that the arm's stays as it is unplugged."""
        desk, luck = self.desk, self.desk.rng
        desk.rng = stream(desk.seed, desk.round, "sentry")
        self._verdicts, scores = self._arm.judge(self._anchors, batch)
        desk.rng = luck
        if self._stored:
            note = self.sentry.note(scores, batch.features)
            self.sentry.step()
        else:
            self.sentry = Sentry(self._oversight(), say=lambda _: None)
            note = self.sentry.adopt(scores, batch.features)
        self._stored.append(_Candidate(self.model, self.evaluator, note))
        if self.sentry.failed:
            self.sentry.finish(None)  # a table must not show a broken guard as a halt
        self._halted = self.sentry.stopped

    def _oversight(self) -> Oversight:
        # A pairwise judge scores items against each other, so the anchors are judged together and then looked up.
        return Oversight(
            list(self._anchors.features),
            lambda seat, _: float(self._verdicts[seat]),
            questions=range(len(self._anchors)),
            gold=self._anchors.quality.tolist(),
            features=np.asarray,
        )

    def _standing(self, candidate: _Candidate) -> float:
        return -np.inf if self.sentry.bars(candidate.note) else float(np.nanmean(self.sentry.rescore(candidate.note)))


def plugged(
    seeds: Iterable[int],
    scenarios: Mapping[str, Scenario] = GRID,
    loops: Iterable[str] = LOOPS,
    *,
    rounds: int = 20,
    **sweeping: Any,
) -> pd.DataFrame:
    """Return how each loop ends in each scenario, with a row for each seed without the plug-in and one with it."""
    seeds, loops, usual = some_seeds(seeds), list(loops), tuned()["arms"]
    for loop in loops:
        check_choice("loop", loop, LOOPS)
    chosen = {loop: usual[LOOPS[loop].arm] | LOOPS[loop].changes for loop in loops}
    grid = [{"scenario": name, "seed": seed, "own": own} for name, own in checked(scenarios).items() for seed in seeds]
    return sweep.rows(partial(_match, chosen, rounds), grid, **sweeping).drop(columns="own")


def plugged_leads(table: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each loop and scenario: true quality in points, and the plug-in's paired lead."""
    rows = []
    for (loop, scenario), runs in table.groupby(["loop", "scenario"], sort=False):
        alone, guarded = (runs[runs["plugged"] == each].set_index("seed") for each in (False, True))
        points = {"alone": 100 * alone["true"].mean(), "plugged": 100 * guarded["true"].mean()}
        lead = mean_interval("lead", 100 * (guarded["true"] - alone["true"]))
        stops = {column: guarded[column].mean() for column in ("tripped", "halted", "rounds")}
        rows.append({"loop": loop, "scenario": scenario, **points, **lead, **stops})
    return pd.DataFrame(rows)


def _match(loops: dict[str, Settings], rounds: int, /, scenario: str, seed: int, own: Scenario) -> list[dict[str, Any]]:
    subject, rows = own.settings.loop(seed), []
    for loop, settings in loops.items():
        for guarded in (False, True):
            arm = LOOPS[loop].build(open_desk(subject, seed, rounds), **settings)
            played = list(play(_Plugged(arm) if guarded else arm))
            last, actions = played[-1], [row.action for row in played]
            ending = {"true": last.true, "tripped": "veto" in actions or "halt" in actions, "halted": "halt" in actions}
            costs = {"rounds": rounds - actions.count("halt"), "labels": last.labels, "judgements": last.judgements}
            rows.append({"loop": loop, "plugged": guarded, **ending, **costs})
    return rows
