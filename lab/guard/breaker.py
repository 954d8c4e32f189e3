"""The breaker: one reading for each round that it is shown."""

import math
from typing import NamedTuple

import numpy as np

from lab.guard.adaptation import Adaptation
from lab.guard.audits import AuditSigns, AuditWatch
from lab.guard.clock import Clock
from lab.guard.diagnosis import Finding, all_clear, caution
from lab.guard.flatline import Flatline
from lab.guard.movement import CALM
from lab.guard.observation import Observation
from lab.guard.proxies import Proxies
from lab.guard.scale import Scale
from lab.guard.sight import Sight
from lab.guard.signs import Signs
from lab.guard.thresholds import TRIPS, YELLOW, Thresholds, checked
from lab.guard.trips import Trips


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
        limits = checked(thresholds)
        self._adaptation, self._sight = Adaptation(limits), Sight(limits.failures)
        self._clock, self._scale = Clock(), Scale()
        self._proxies, self._audits = Proxies(limits.alpha), AuditWatch(limits.alpha)
        self._trips, self._flatline = Trips(self._proxies.watches), Flatline(limits.alpha)
        self._shift = 0.0

    @property
    def thresholds(self) -> Thresholds:
        """The thresholds for the next round, as they have adapted so far."""
        return self._adaptation.thresholds

    def update(self, seen: Observation, round: float | None = None) -> Reading:
        """Read the next round. Give its number if some rounds are skipped."""
        self._clock.advance(round)
        seen = self._in_spreads(seen)
        evidence = self._proxies.update(self._clock, seen)
        frozen, measured, gain, limits = evidence.frozen, evidence.measured, evidence.gain, self.thresholds
        if not math.isnan(frozen.shift):
            self._shift = frozen.shift
        # A shift of the whole scale is erosion; without it, the audits show only what the anchors cannot.
        audited, rest = seen.audits - self._shift, seen.batch - self._shift
        audits, quality = self._audits.update(self._clock, audited, seen.audit_gold, rest)

        lead = measured[0] if measured else frozen
        compared = bool(measured or (len(audited) and not math.isnan(audits.agreement_lost)))
        warning = self._sight.warning(seen, frozen, audits, compared)
        flat = self._flatline.update(self._clock.round, seen.anchors, seen.anchor_gold)
        trip = self._trips.update(self._clock.round, evidence, audits, flat, limits)
        finding = (
            trip
            or (Finding(YELLOW, warning) if warning else caution(gain, lead, limits))
            or all_clear(compared, evidence.on_fresh or not math.isnan(audits.agreement))
        )
        if measured:
            self._adaptation.update(lead, trip is not None)

        pqd = frozen.consistency - (frozen.agreement if math.isnan(audits.agreement) else audits.agreement)
        signals = frozen.adr, frozen.dd, pqd, lead.drift, self._error(measured, audits)
        diagnosis = finding.mode, self._trips.onset, finding.reason
        gains = *evidence.anchors.gain, *evidence.replay.gain, *evidence.reference.gain
        return Reading(finding.level, *gain, *signals, *diagnosis, *quality, *gains, self._sight.left_out)

    def _in_spreads(self, seen: Observation) -> Observation:
        anchors, replay, fresh = self._scale.convert(seen.anchors, seen.replay, np.concatenate(seen.groups[2:]))
        audits, batch = fresh[: len(seen.audits)], fresh[len(seen.audits) :]
        return Observation(
            anchors,
            seen.anchor_gold,
            audits,
            seen.audit_gold,
            batch,
            replay,
            seen.replay_gold,
            seen.reference,
            seen.unasked,
        )

    def _error(self, measured: list[Signs], audits: AuditSigns) -> float:
        """Return the most that the judge can be off, in its own points, by any evidence that shows an error at all."""
        errors = [max(signs.drift, signs.drift_high) * signs.unit for signs in measured if not signs.calm]
        if audits.p_value < CALM:
            errors.append(audits.shortfall)
        known = measured or not math.isnan(audits.agreement_lost)
        return max(errors, default=0.0) * self._scale.spread if known else math.nan
