"""The breaker: one reading for each round that it is shown."""

import math
from typing import NamedTuple

import numpy as np

from lab.guard.anchors import AnchorSigns, AnchorWatch
from lab.guard.audits import AuditSigns, AuditWatch
from lab.guard.diagnosis import Finding, anchor_trip, audit_trip, cautions, combine
from lab.guard.movement import CALM
from lab.guard.observation import Array, Observation
from lab.guard.thresholds import LEVELS, ORANGE, RED, TRIPS, Thresholds

FLAT_FROM = 5  # equal scores on fewer items than this can be chance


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
    mode: str | None
    reason: str

    @property
    def tripped(self) -> bool:
        """Whether the level is orange or red."""
        return self.level in TRIPS


class Breaker:
    """Watches a judge through anchors and audits, and holds a trip until the judge has recovered."""

    def __init__(self, thresholds: Thresholds | None = None) -> None:
        self.thresholds = thresholds or Thresholds()
        self._time = 0
        self._origin = math.nan
        self._spread = 0.0
        self._anchors: AnchorWatch | None = None
        self._audits = AuditWatch()
        self._shift = 0.0
        self._was_calm = True
        self._peak = 0.0
        self._anchor_trip: Finding | None = None
        self._audit_trip: Finding | None = None

    def update(self, seen: Observation) -> Reading:
        """Read one round."""
        self._time += 1
        scores = np.concatenate([seen.anchors, seen.audits, seen.batch])
        scores = scores[~np.isnan(scores)]
        if not self._spread and len(scores):
            self._set_scale(scores)
        if self._anchors is None:
            self._anchors = AnchorWatch(len(seen.anchors), self.thresholds.alpha)
        anchors = self._anchors.update(self._time, self._in_spreads(seen.anchors), seen.anchor_gold)
        if not math.isnan(anchors.shift):
            self._shift = anchors.shift
        # A shift of the whole scale is erosion; without it, the audits show only what the anchors cannot.
        audits = self._audits.update(self._in_spreads(seen.audits) - self._shift, seen.audit_gold)

        if not math.isnan(anchors.drift):
            self._follow_anchors(anchors, self._anchors)
        self._follow_audits(audits, anchors.consistency)
        agreement = anchors.agreement if math.isnan(audits.agreement) else audits.agreement
        flat = len(scores) >= FLAT_FROM and scores.max() == scores.min()
        finding = combine(self._anchor_trip, self._audit_trip, audits.shortfall > anchors.scatter) or next(
            cautions(anchors, agreement, seen.failed, flat, self.thresholds)
        )
        pqd = anchors.consistency - agreement
        return Reading(
            finding.level, *anchors.gain, anchors.adr, anchors.dd, pqd, anchors.drift, finding.mode, finding.reason
        )

    def _set_scale(self, scores: Array) -> None:
        """Fix the unit at the first scores that differ, so that no level depends on the judge's scale."""
        if math.isnan(self._origin):
            self._origin = float(scores[0])
        self._spread = float(scores.std() if scores.max() > scores.min() else abs(scores[0] - self._origin))

    def _in_spreads(self, scores: Array) -> Array:
        return (scores - self._origin) / (self._spread or 1.0)

    def _follow_anchors(self, signs: AnchorSigns, watch: AnchorWatch) -> None:
        limits, held = self.thresholds, self._anchor_trip
        found = anchor_trip(signs, limits)
        # One odd round may be the judge's mood, so short of the safety bound a trip takes two.
        if self._was_calm and not held and signs.drift <= limits.safety:
            found = None
        self._was_calm = signs.calm
        self._peak = max(self._peak, signs.drift) if held else signs.drift
        if held is None:
            self._anchor_trip = found
        elif signs.calm or signs.drift_high < min(self._peak, limits.erosion) / 2:
            self._anchor_trip, self._was_calm = None, True
            if not signs.calm:
                watch.history.forget_path()
        elif held.level == RED and signs.drift_high < min(self._peak, limits.safety) / 2:
            self._anchor_trip = Finding(ORANGE, "the anchors are most of the way back, but not all", held.mode)
            watch.history.forget_path()
        elif found:
            self._anchor_trip = found._replace(level=max(held.level, found.level, key=LEVELS.index))
        else:
            self._anchor_trip = held._replace(evidence="the anchors have not come back to where they were")

    def _follow_audits(self, signs: AuditSigns, consistency: float) -> None:
        if found := audit_trip(signs, consistency, self.thresholds):
            self._audit_trip = found
        elif signs.p_value > CALM and not signs.agreement_lost > self.thresholds.divergence / 2:
            self._audit_trip = None
