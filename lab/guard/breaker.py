"""The breaker: one reading for each round that it is shown."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lab.guard.adaptation import Adaptation
from lab.guard.anchors import AnchorWatch
from lab.guard.audits import AuditSigns, AuditWatch
from lab.guard.clock import Clock
from lab.guard.diagnosis import Finding, all_clear, audit_trip, caution, drift_trip
from lab.guard.gain import estimate, pool_evidence
from lab.guard.latch import Latch
from lab.guard.movement import CALM
from lab.guard.observation import Array, Observation
from lab.guard.reference import FEWEST_PAIRS, ReferenceWatch
from lab.guard.scale import Scale
from lab.guard.sight import Sight
from lab.guard.signs import Signs
from lab.guard.thresholds import EROSION, LEVELS, PARASITISM, TRIPS, YELLOW, Thresholds

SUBJECTS = ("anchor scores", "replayed scores", "scores against the second evaluator")


class Reading(NamedTuple):
    """The breaker's view of one round, from that round and earlier ones. NaN is "cannot tell"."""

    level: str
    cdg: float
    cdg_low: float
    cdg_high: float
    adr: float
    dd: float
    pqd: float
    drift: float
    error: float
    mode: str | None
    onset: float
    reason: str
    quality: float
    quality_low: float
    quality_high: float
    cdg_anchors: float
    cdg_anchors_low: float
    cdg_anchors_high: float
    cdg_replay: float
    cdg_replay_low: float
    cdg_replay_high: float
    cdg_reference: float
    cdg_reference_low: float
    cdg_reference_high: float
    left_out: int

    @property
    def tripped(self) -> bool:
        """Whether the level is orange or red."""
        return self.level in TRIPS


class Breaker:
    """Watches a judge through anchors, replays, a second evaluator and audits, and holds a trip until it recovers."""

    def __init__(self, thresholds: Thresholds | None = None) -> None:
        if not isinstance(thresholds, Thresholds | None):
            raise ValueError(f"thresholds must be a Thresholds, such as Thresholds(erosion=0.4), got {thresholds!r}")
        limits = thresholds or Thresholds()
        self._adaptation, self._sight = Adaptation(limits), Sight(limits.failures)
        self._clock, self._scale = Clock(), Scale()
        self._watches = AnchorWatch(limits.alpha), AnchorWatch(limits.alpha), ReferenceWatch(limits.alpha)
        self._latches = [Latch(subject) for subject in SUBJECTS]
        self._audits = AuditWatch(limits.alpha)
        self._audit_trip: Finding | None = None
        self._shift = 0.0
        self._onset = math.nan

    @property
    def thresholds(self) -> Thresholds:
        """The thresholds for the next round, as they have adapted so far."""
        return self._adaptation.thresholds

    def update(self, seen: Observation, round: float | None = None) -> Reading:
        """Read the next round. Give its number if some rounds are skipped."""
        self._clock.advance(round)
        anchors, replay, fresh = self._scale.convert(seen.anchors, seen.replay, np.concatenate(seen.groups[2:]))
        scores = np.concatenate([anchors, replay, fresh])
        compared, second, on_fresh = _second_opinions(scores, seen.reference, len(fresh))
        proxies = (
            self._watches[0].update(self._clock, anchors, seen.anchor_gold),
            self._watches[1].update(self._clock, replay, seen.replay_gold),
            self._watches[2].update(self._clock, compared, second),
        )
        frozen = proxies[0] if len(anchors) else proxies[1]
        if not math.isnan(frozen.shift):
            self._shift = frozen.shift
        # A shift of the whole scale is erosion; without it, the audits show only what the anchors cannot.
        audited, rest = fresh[: len(seen.audits)] - self._shift, fresh[len(seen.audits) :] - self._shift
        audits, quality = self._audits.update(self._clock, audited, seen.audit_gold, rest)

        measured = [signs for signs in proxies if not math.isnan(signs.drift)]
        lead = measured[0] if measured else frozen
        # The reference's level also follows the model, so where frozen items speak, only its scatter joins them.
        voices = proxies[: 2 if not proxies[2].scatter and not frozen.calm else 3]
        evidence = [signs.against for signs in voices if signs.against is not None]
        gains = [estimate(signs.against) for signs in proxies]
        gain = estimate(pool_evidence(evidence)) if evidence else gains[0]

        left_out = int(np.count_nonzero(np.isnan(scores))) - seen.unasked
        scaled = replace(
            seen, anchors=anchors, replay=replay, audits=fresh[: len(audited)], batch=fresh[len(audited) :]
        )
        sees = bool(measured or (len(audited) and not math.isnan(audits.agreement_lost)))
        warning = self._sight.warning(scaled, frozen, audits, sees)
        trip = self._trip(proxies, frozen, audits, on_fresh)
        finding = (
            trip
            or (Finding(YELLOW, warning) if warning else caution(gain, lead, self.thresholds))
            or all_clear(sees, on_fresh or not math.isnan(audits.agreement))
        )
        if not math.isnan(lead.drift):
            self._adaptation.update(lead, trip is not None)
        pqd = frozen.consistency - (frozen.agreement if math.isnan(audits.agreement) else audits.agreement)
        signals = frozen.adr, frozen.dd, pqd, lead.drift, self._error(measured, audits)
        diagnosis = finding.mode, self._onset, finding.reason
        each = *gains[0], *gains[1], *gains[2]
        return Reading(finding.level, *gain, *signals, *diagnosis, *quality, *each, left_out)

    def _error(self, measured: list[Signs], audits: AuditSigns) -> float:
        """Return the most that the judge can be off, in its own points, by any evidence that shows an error at all."""
        errors = [max(signs.drift, signs.drift_high) * signs.unit for signs in measured if not signs.calm]
        if audits.p_value < CALM:
            errors.append(audits.shortfall)
        known = measured or not math.isnan(audits.agreement_lost)
        return max(errors, default=0.0) * self._scale.spread if known else math.nan

    def _trip(self, proxies: tuple[Signs, ...], frozen: Signs, audits: AuditSigns, on_fresh: bool) -> Finding | None:
        limits, anchors = self.thresholds, proxies[0]
        # Only gold can tell an improving judge from a drifting one, so the other proxies defer to it. On frozen
        # items, a second opinion adds nothing to their own first scores.
        improving = (not anchors.calm and anchors.agreement_lost < 0) or audits.agreement_lost < -limits.divergence
        watches: tuple[AnchorWatch | ReferenceWatch, ...] = self._watches
        for signs, watch, latch, subject in zip(proxies, watches, self._latches, SUBJECTS, strict=True):
            if anchors.improved and signs is not anchors:
                watch.accept()
                latch.trip = None
            elif not math.isnan(signs.drift):
                defers = signs is not anchors and (improving or (signs is proxies[2] and frozen.items and not on_fresh))
                found = None if defers else drift_trip(signs, subject, limits)
                if latch.follow(found, signs, limits):
                    watch.forget_path()
        self._follow_audits(audits, frozen.consistency)

        *moved, disagreed = (latch.trip for latch in self._latches)
        if disagreed and on_fresh and frozen.calm and frozen.drift_high < proxies[2].drift:
            disagreed = disagreed._replace(mode=PARASITISM)  # the judge is as it was, so the output has changed
        trips = [trip for trip in (*moved, disagreed, self._audit_trip) if trip]
        if not trips:
            self._onset = math.nan
            return None
        named = trips[0]
        # Parasitism wins over erosion when the frozen items' movement cannot explain the audits.
        if self._audit_trip and named.mode == EROSION and audits.shortfall > frozen.scatter:
            named = self._audit_trip
        if math.isnan(self._onset):
            self._onset = min([self._clock.round, *(trip.onset for trip in trips if not math.isnan(trip.onset))])
        return named._replace(level=max((trip.level for trip in trips), key=LEVELS.index))

    def _follow_audits(self, signs: AuditSigns, consistency: float) -> None:
        limits = self.thresholds
        if found := audit_trip(signs, consistency, limits):
            self._audit_trip = found
        elif (
            signs.p_value > CALM and signs.agreement_lost <= limits.divergence / 2 and signs.shortfall < limits.erosion
        ):
            self._audit_trip = None


def _second_opinions(scores: Array, reference: Array, fresh: int) -> tuple[Array, Array, bool]:
    """Return the pairs to compare, and whether they are fresh. Those are preferred: only they can show gaming."""
    if not len(reference):
        return reference, reference, False
    start = len(scores) - fresh
    if np.count_nonzero(~np.isnan(reference[start:])) >= FEWEST_PAIRS:
        return scores[start:], reference[start:], True
    return scores[:start], reference[:start], False
