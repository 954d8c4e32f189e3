"""The breaker: one reading for each round that it is shown."""

import math
from typing import NamedTuple

import numpy as np

from lab.guard.anchors import AnchorSigns, AnchorWatch
from lab.guard.audits import AuditSigns, AuditWatch
from lab.guard.diagnosis import Finding, View, anchor_trip, audit_trip, caution, combine
from lab.guard.movement import CALM
from lab.guard.observation import Observation
from lab.guard.scale import Scale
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
    left_out: int
    mode: str | None
    reason: str

    @property
    def tripped(self) -> bool:
        """Whether the level is orange or red."""
        return self.level in TRIPS


class Breaker:
    """Watches a judge through anchors and audits, and holds a trip until the judge has recovered."""

    def __init__(self, thresholds: Thresholds | None = None) -> None:
        if not isinstance(thresholds, Thresholds | None):
            raise ValueError(f"thresholds must be a Thresholds, such as Thresholds(erosion=0.4), got {thresholds!r}")
        self.thresholds = thresholds or Thresholds()
        self._scale = Scale()
        self._anchors = AnchorWatch(self.thresholds.alpha)
        self._audits = AuditWatch()
        self._rounds = 0
        self._blind_rounds = 0
        self._shift = 0.0
        self._was_calm = True
        self._peak = 0.0
        self._anchor_trip: Finding | None = None
        self._audit_trip: Finding | None = None

    def update(self, seen: Observation, round: float | None = None) -> Reading:
        """Read the next round. Give its number if some rounds are skipped."""
        self._rounds += 1
        frozen, fresh = self._scale.convert(seen.anchors, np.concatenate([seen.audits, seen.batch]))
        anchors = self._anchors.update(self._rounds if round is None else round, frozen, seen.anchor_gold)
        if not math.isnan(anchors.shift):
            self._shift = anchors.shift
        # A shift of the whole scale is erosion; without it, the audits show only what the anchors cannot.
        audits = self._audits.update(fresh[: len(seen.audits)] - self._shift, seen.audit_gold)

        if not math.isnan(anchors.drift):
            self._follow_anchors(anchors)
        self._follow_audits(audits, anchors.consistency)
        compared = not math.isnan(anchors.drift) or (len(seen.audits) and not math.isnan(audits.agreement_lost))
        self._blind_rounds = 0 if compared else self._blind_rounds + 1

        scores = np.concatenate([frozen, fresh])
        asked, scores = len(scores) - seen.unasked, scores[~np.isnan(scores)]
        view = View(
            agreement=anchors.agreement if math.isnan(audits.agreement) else audits.agreement,
            failed=1 - len(scores) / max(asked, 1),
            flat=len(scores) >= FLAT_FROM and scores.max() == scores.min(),
            audited=not math.isnan(audits.agreement),
            blind_rounds=self._blind_rounds,
        )
        trip = combine(self._anchor_trip, self._audit_trip, audits.shortfall > anchors.scatter)
        finding = trip or caution(anchors, view, self.thresholds)
        signals = anchors.adr, anchors.dd, anchors.consistency - view.agreement, anchors.drift
        return Reading(finding.level, *anchors.gain, *signals, asked - len(scores), finding.mode, finding.reason)

    def _follow_anchors(self, signs: AnchorSigns) -> None:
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
                self._anchors.history.forget_path()
        elif held.level == RED and signs.drift_high < min(self._peak, limits.safety) / 2:
            self._anchor_trip = Finding(ORANGE, "the anchors are most of the way back, but not all", held.mode)
            self._anchors.history.forget_path()
        elif found:
            self._anchor_trip = found._replace(level=max(held.level, found.level, key=LEVELS.index))
        else:
            self._anchor_trip = held._replace(evidence="the anchors have not come back to where they were")

    def _follow_audits(self, signs: AuditSigns, consistency: float) -> None:
        if found := audit_trip(signs, consistency, self.thresholds):
            self._audit_trip = found
        elif signs.p_value > CALM and not signs.agreement_lost > self.thresholds.divergence / 2:
            self._audit_trip = None
