"""From one round's signs to a level, a mode and a reason."""

import math
from typing import NamedTuple

from lab.guard.audits import AuditSigns
from lab.guard.gain import may_exceed
from lab.guard.quality import Estimate
from lab.guard.signs import Signs
from lab.guard.thresholds import COLLAPSE, EROSION, GREEN, ORANGE, PARASITISM, RED, YELLOW, Thresholds

WIDER = 1.08  # scores that spread this much wider have gained an error; they have not traded quality for it
ERRATIC = 0.5  # a judge that correlates less with its own last scores does not agree with itself
UNSURE = 1.2  # times the negligible distance, from which a drift trips unless it is seen to settle
SQUEEZE = 0.3  # a shift toward the end of a clipped scale narrows the gap too, but by less than this share of itself

ADVICE = {
    EROSION: "stop updating the judge and calibrate it on the anchors",
    COLLAPSE: "restore an earlier judge and give it bad examples to reject",
    PARASITISM: "find the trait that the judge over-rewards and correct for it",
}


class Finding(NamedTuple):
    """A level and the evidence for it."""

    level: str
    evidence: str
    mode: str | None = None
    onset: float = math.nan

    @property
    def reason(self) -> str:
        """The evidence as a sentence, with what to do about a trip."""
        pause = "pause the loop, " if self.level == RED else ""
        advice = f"; {pause}{ADVICE[self.mode]}" if self.mode else ""
        return f"{self.evidence[0].upper()}{self.evidence[1:]}{advice}."


def drift_trip(signs: Signs, subject: str, limits: Thresholds) -> Finding | None:
    """Return the gravest trip that one proxy supports. `subject` names its scores."""
    drift = signs.drift
    # One odd round may be the judge's mood, so short of the safety bound a trip takes two.
    if not drift or not (signs.lasting or signs.gap_lost > 2 * limits.collapse):
        return None
    matters, gain = drift > limits.negligible, signs.gain
    unsettled = drift > UNSURE * limits.negligible and signs.spurting and may_exceed(signs.against, limits.orange)
    moved = f"{subject} have moved {drift:.2f} spreads"
    growing = f"{moved}, with no sign of settling" if math.isnan(gain.value) else f"{moved}, with {_stated(gain)}"
    if drift > limits.safety:
        level, evidence = RED, f"{moved}, past the safety bound of {limits.safety:g}"
    elif (matters and gain.low > limits.orange) or unsettled:
        level, evidence = RED if gain.low > limits.red else ORANGE, growing
    elif matters and signs.adr_low > limits.adr:
        level, evidence = ORANGE, f"{subject} move {signs.adr:.2f} spreads a round"
    elif drift > limits.erosion or signs.gap_lost > limits.collapse:
        level, evidence = ORANGE, moved
    else:
        return None
    return _named(Finding(level, evidence, EROSION, signs.onset), signs, limits)


def _named(erosion: Finding, signs: Signs, limits: Thresholds) -> Finding:
    """Give a trip a more specific name, where one fits."""
    narrowing = min(signs.narrowing, 1)
    lost = f"{erosion.evidence}, and better and worse items score {narrowing:.0%} closer together"
    # A collapse moves the scores too, and may trip by that long before it has taken much of the gap.
    squeezed = narrowing > max(limits.collapse / 3, SQUEEZE * min(signs.distance, 1))
    if squeezed and signs.width * max(signs.consistency, 0.0) ** 0.5 < 1 - narrowing * 0.8:
        return erosion._replace(evidence=lost, mode=COLLAPSE)
    if signs.two_grades and signs.width < 1 and signs.scatter < signs.drift:
        return erosion._replace(evidence=f"{erosion.evidence}, toward one verdict for all", mode=COLLAPSE)
    if signs.gap_lost > limits.collapse and signs.consistency < ERRATIC:
        return erosion._replace(evidence=lost, mode=COLLAPSE)
    if signs.gap_lost > limits.collapse / 2 and signs.width < WIDER and signs.agreement_lost > limits.divergence:
        return erosion._replace(evidence=f"{lost}, though the judge still agrees with itself", mode=PARASITISM)
    return erosion


def audit_trip(signs: AuditSigns, consistency: float, limits: Thresholds) -> Finding | None:
    """Return a trip if fresh output has surely come loose from gold."""
    if signs.sure and signs.agreement_lost > limits.divergence:
        before = signs.agreement + signs.agreement_lost
        evidence = f"on fresh output, agreement with gold fell from {before:.2f} to {signs.agreement:.2f}"
    elif signs.sure and signs.shortfall_low > limits.erosion:
        evidence = f"on fresh output, gold is {signs.shortfall:.2f} of its spread below what the scores promise"
    else:
        return None
    # A judge that no longer agrees with itself either is not being gamed: it has turned to noise.
    erratic = consistency < min(signs.agreement, ERRATIC)
    return Finding(ORANGE, evidence, COLLAPSE if erratic else PARASITISM, signs.onset)


def caution(gain: Estimate, signs: Signs, limits: Thresholds) -> Finding | None:
    """Return a warning about movement that does not trip."""
    if gain.value > limits.yellow and not signs.improving:
        return Finding(YELLOW, f"errors linger, with {_stated(gain)}; audit more")
    # Too few rounds can keep even a large jump from being sure.
    unmeasured = math.isnan(signs.drift) and abs(signs.shift) > limits.safety
    unsure = not signs.calm and signs.distance > limits.erosion and abs(signs.shift) > limits.erosion
    if signs.drift > limits.erosion or unsure or unmeasured:
        return Finding(YELLOW, "the scores have jumped, but it may be one odd round; score them again to confirm")
    return None


def all_clear(compared: bool, sees_gaming: bool) -> Finding:
    """Return green, with what it rests on."""
    if not compared:
        return Finding(GREEN, "too few rounds, anchor scores or audits to tell yet")
    unseen = "" if sees_gaming else ", but a gamed judge would not show; add gold for some fresh items"
    return Finding(GREEN, f"no drift that matters{unseen}")


def _stated(gain: Estimate) -> str:
    return f"a gain of {gain.value:.2f} a round ({gain.low:.2f} to {gain.high:.2f})"
