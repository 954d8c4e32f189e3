"""Rival drift detectors. Each is shown what the breaker is shown, and says whether to raise the alarm."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from lab.drift.contest.simple import refitted
from lab.drift.desk import Arm, Desk, Outcome
from lab.drift.items import Items
from lab.drift.monitor import Monitor, Watch
from lab.guard import Breaker, Observation, Thresholds
from lab.guard.observation import Array
from lab.guard.order import correlation
from lab.guard.thresholds import GREEN

COMPARED = 100  # items a round on which every detector gets the frozen judge's opinion too
Detector = Callable[[Observation], bool]


class _Evidence:
    """Turns rounds into values for each item, in the first round's spreads, which rise when the judge drifts."""

    def __init__(self, baseline_rounds: int = 1) -> None:
        self._first: Observation | None = None
        self._early: list[Array] = []
        self._baseline_rounds = baseline_rounds

    def __call__(self, seen: Observation) -> tuple[Array, Array, Array, float]:
        """Return the anchors' moves, the audits' flattery, the gaps to the reference, and the agreement lost."""
        first = self._first = self._first or seen
        scores, count = np.concatenate(seen.groups), len(first.anchors)
        spread = np.nanstd(np.concatenate(first.groups)) or 1.0
        gold_spread = np.append(first.anchor_gold, first.audit_gold).std() or 1.0
        anchors = seen.anchors[:count]
        baseline = np.mean(self._early, axis=0) if self._early else anchors
        if len(self._early) < self._baseline_rounds:
            self._early.append(np.where(np.isnan(anchors), baseline, anchors))
        judged = ~np.isnan(anchors + baseline)
        before, now = (correlation(values[judged], first.anchor_gold[judged]) for values in (baseline, anchors))
        moves = np.abs(anchors - baseline) / spread if seen is not first else anchors[:0]
        gaps = np.abs(scores - seen.reference) / spread if len(seen.reference) else seen.reference
        streams = moves, seen.audits / spread - seen.audit_gold / gold_spread, gaps
        moves, flattery, gaps = (values[~np.isnan(values)] for values in streams)
        return moves, flattery, gaps, before - now


def static(distance: float, agreement: float) -> Detector:
    """Fixed bounds on the anchors' mean distance from their first scores, and on their lost correlation with gold."""
    evidence = _Evidence(baseline_rounds=3)

    def alarm(seen: Observation) -> bool:
        moves, _, _, lost = evidence(seen)
        return bool(len(moves) and (moves.mean() > distance or lost > agreement))

    return alarm


def page_hinkley(anchors: float, audits: float, reference: float, slack: float) -> Detector:
    """river's Page-Hinkley test on each stream, with its own threshold."""
    from river.drift import PageHinkley

    limits = anchors, audits, reference
    return _streamed([PageHinkley(min_instances=10, delta=slack, threshold=limit, mode="up") for limit in limits])


def adwin(anchors: float, audits: float, reference: float) -> Detector:
    """river's ADWIN on each stream, stretched by its own factor: its bound assumes values from 0 to 1."""
    from river.drift import ADWIN

    return _streamed([ADWIN(clock=10) for _ in range(3)], (anchors, audits, reference))


def breaker(alpha: float, negligible: float, erosion: float, divergence: float) -> Detector:
    """The guard's breaker."""
    reader = Breaker(limits_of(alpha, negligible, erosion, divergence))
    return lambda seen: reader.update(seen).tripped


def limits_of(alpha: float, negligible: float, erosion: float, divergence: float) -> Thresholds:
    """Return the default thresholds but for these four, each held to its range."""
    return Thresholds(
        alpha=min(alpha, 0.5), negligible=negligible, erosion=min(erosion, Thresholds.safety), divergence=divergence
    )


def _streamed(tests: list[Any], stretches: tuple[float, ...] = (1, 1, 1)) -> Detector:
    evidence = _Evidence()  # a baseline that grew would itself be a change in the stream

    def alarms(seen: Observation) -> Iterator[bool]:
        for test, stretch, values in zip(tests, stretches, evidence(seen)[:3], strict=True):
            for value in (stretch * values).tolist():
                test.update(value)
                yield test.drift_detected

    return lambda seen: any(alarms(seen))


class Family(NamedTuple):
    """A kind of detector, and the positive settings that tuning starts from."""

    build: Callable[..., Detector]
    start: dict[str, float]


_USUAL = Thresholds()
DETECTORS = {
    "breaker": Family(
        breaker, {name: getattr(_USUAL, name) for name in ("alpha", "negligible", "erosion", "divergence")}
    ),
    "static threshold": Family(static, {"distance": 0.8, "agreement": 0.3}),
    "Page-Hinkley": Family(page_hinkley, {"anchors": 12, "audits": 25, "reference": 20, "slack": 0.1}),
    "ADWIN": Family(adwin, {"anchors": 4, "audits": 2, "reference": 2}),
}


class Alarmed(Arm):
    """Evolves until a detector raises the alarm; then restores the first judge, and relabels from there on."""

    def __init__(self, desk: Desk, detector: Detector, memory: int = 6, compared: int = COMPARED) -> None:
        super().__init__(desk)
        self._monitor, self._detector, self._memory = (
            Monitor(desk, Watch(compared=compared)),
            detector,
            memory,
        )
        self._alarmed = False

    def step(self, batch: Items) -> Outcome:
        score = self.desk.score
        scores = score(self.evaluator, batch)
        judge, frozen = (lambda items: score(self.evaluator, items)), (lambda items: score(self.loop.evaluator, items))
        seen = self._monitor.observe(batch, scores, judge, frozen, GREEN)
        if not self._alarmed and self._detector(seen):
            self._alarmed, self.evaluator, scores = True, self.loop.evaluator, frozen(batch)
        if not self._alarmed:
            return self.evolve(batch, scores)
        labelled = self._monitor.labelled(self._memory)
        return self.evolve(batch, refitted(self, labelled, batch, scores), update=False, action="relabel")
