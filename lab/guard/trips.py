"""The trips of all kinds of evidence, held and named as one."""

import math

from lab.guard.anchors import AnchorWatch
from lab.guard.audits import AuditSigns
from lab.guard.diagnosis import Finding, audit_trip, drift_trip
from lab.guard.latch import Latch
from lab.guard.movement import CALM
from lab.guard.proxies import Evidence
from lab.guard.reference import ReferenceWatch
from lab.guard.thresholds import EROSION, LEVELS, PARASITISM, Thresholds

SUBJECTS = ("anchor scores", "replayed scores", "scores against the second evaluator")


class Trips:
    """Follows each proxy and the audits. `onset` is the present trip's, and NaN without one."""

    def __init__(self, watches: tuple[AnchorWatch | ReferenceWatch, ...]) -> None:
        self.onset = math.nan
        self._watches, self._latches = watches, [Latch(subject) for subject in SUBJECTS]
        self._audited: Finding | None = None

    def update(
        self, round: float, evidence: Evidence, audits: AuditSigns, flat: Finding | None, limits: Thresholds
    ) -> Finding | None:
        """Return the round's trip, if it has one."""
        frozen = evidence.frozen
        self._follow_proxies(evidence, audits, limits)
        self._follow_audits(audits, frozen.consistency, limits)
        *moved, disagreed = (latch.trip for latch in self._latches)
        if disagreed and evidence.on_fresh and frozen.calm and frozen.drift_high < evidence.reference.drift:
            disagreed = disagreed._replace(mode=PARASITISM)  # the judge is as it was, so the output has changed
        if not (trips := [trip for trip in (*moved, disagreed, flat, self._audited) if trip]):
            self.onset = math.nan
            return None
        if math.isnan(self.onset):
            self.onset = min([round, *(trip.onset for trip in trips if not math.isnan(trip.onset))])
        named = trips[0]
        # Parasitism wins over erosion when the frozen items' movement cannot explain the audits.
        if self._audited and named.mode == EROSION and audits.shortfall > frozen.scatter:
            named = self._audited
        return named._replace(level=max((trip.level for trip in trips), key=LEVELS.index))

    def _follow_proxies(self, evidence: Evidence, audits: AuditSigns, limits: Thresholds) -> None:
        anchors = evidence.anchors
        # Only gold can tell an improving judge from a drifting one, so the other proxies defer to it. On frozen
        # items, a second opinion adds nothing to their own first scores.
        improving = (not anchors.calm and anchors.agreement_lost < 0) or audits.agreement_lost < -limits.divergence
        deferring = False, improving, improving or (evidence.frozen.items and not evidence.on_fresh)
        for signs, watch, latch, defers in zip(evidence.proxies, self._watches, self._latches, deferring, strict=True):
            if anchors.improved and signs is not anchors:
                watch.accept()
                latch.trip = None
            elif not math.isnan(signs.drift):
                found = None if defers else drift_trip(signs, latch.subject, limits)
                if latch.follow(found, signs, limits):
                    watch.forget_path()

    def _follow_audits(self, signs: AuditSigns, consistency: float, limits: Thresholds) -> None:
        recovered = signs.agreement_lost <= limits.divergence / 2 and signs.shortfall < limits.erosion
        if found := audit_trip(signs, consistency, limits):
            self._audited = found
        elif recovered and signs.p_value > CALM:
            self._audited = None
