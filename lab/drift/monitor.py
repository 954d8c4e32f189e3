"""The evidence that a running loop is watched by: anchors, audits, replays and the frozen judge, on a label budget."""

from dataclasses import dataclass

import numpy as np

from lab.checks import check_count
from lab.drift.desk import Desk, Judge
from lab.drift.items import Items, join
from lab.guard import Observation, Thresholds, pick_frontier
from lab.guard.history import FEWEST_ANCHORS
from lab.guard.thresholds import GREEN, TRIPS, YELLOW

MOST_ANCHORS = 10_000
ROUTINE = 4  # rounds between two routine replays, and between two additions to the anchors
SURGE = 3  # rounds of doubled audits and of replays, once the level has left green
REMEMBERED = 24  # rounds of audits
GROWTH = 6  # an addition is this many times smaller than the first set of anchors


@dataclass(frozen=True)
class Watch:
    """How a loop is watched. `run` explains each setting."""

    anchors: int = 30
    audits: int = 10
    frontier: int = 30
    compared: int = 0
    grace: int = 10
    thresholds: Thresholds | None = None
    replayed: int = 30  # of the first round's best items

    def __post_init__(self) -> None:
        check_count("anchors", self.anchors, FEWEST_ANCHORS, MOST_ANCHORS)
        check_count("audits", self.audits, 0)
        check_count("frontier", self.frontier, 0, MOST_ANCHORS)
        check_count("compared", self.compared, 0)
        check_count("grace", self.grace, 0)


class Monitor:
    """Gathers each round's evidence."""

    def __init__(self, desk: Desk, watch: Watch) -> None:
        self.first_anchors = self._anchors = desk.anchors(watch.anchors)
        self.audits: list[Items] = []  # a round each, the latest last
        self._desk, self._watch = desk, watch
        self._replayed: Items | None = None
        self._wary_for = 0

    @property
    def labels_left(self) -> int:
        """What remains of the run's budget."""
        return self._watch.anchors + self._watch.audits * self._desk.rounds - self._desk.labels

    def observe(self, batch: Items, scores: np.ndarray, judge: Judge, frozen: Judge, level: str) -> Observation:
        """Gather a round in which `judge` gave the batch these scores. `level` is the round before's."""
        desk, routine = self._desk, self._desk.round % ROUTINE == 1
        if routine and self.audits and level not in TRIPS:
            self._grow_anchors()
        # What a wary round or a repair's test spends, later rounds save.
        pace = self.labels_left // (desk.rounds - desk.round + 1)
        self._wary_for = 0 if level == GREEN else self._wary_for + 1
        surge = 0 < self._wary_for <= SURGE
        audited = desk.label(batch.take(slice(min(2 * pace if surge else pace, self.labels_left))))
        self.audits = [*self.audits[1 - REMEMBERED :], audited]

        if self._replayed is None:
            self._replayed = batch.take(np.argsort(-scores)[: self._watch.replayed])
        anchors, replay = (
            judge(self._anchors),
            judge(self._replayed) if routine or surge or level == YELLOW else scores[:0],
        )
        reference = scores[:0]
        if compared := self._watch.compared:
            reference = np.full(len(anchors) + len(replay) + len(batch), np.nan)
            reference[-len(batch) :][:compared] = frozen(batch.take(slice(compared)))
        audits, rest = scores[: len(audited)], scores[len(audited) :]
        return Observation(anchors, self._anchors.quality, audits, audited.quality, rest, replay, reference=reference)

    def labelled(self, rounds: int) -> Items:
        """Return the first anchors and the audits of the latest rounds."""
        check_count("rounds of audits", rounds, 1, REMEMBERED)
        return join(self.first_anchors, *self.audits[-rounds:])

    def _grow_anchors(self) -> None:
        """Freeze some of the latest audits: they come from the model's frontier, and their gold is paid for."""
        watch, anchors = self._watch, self._anchors
        if room := min(watch.anchors + watch.frontier - len(anchors), max(watch.anchors // GROWTH, FEWEST_ANCHORS)):
            latest = join(*self.audits[-ROUTINE:])
            self._anchors = join(anchors, latest.take(pick_frontier(anchors.features, latest.features, room)))
