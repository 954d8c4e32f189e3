"""From one round's signs to a level, a mode and a reason."""

from typing import NamedTuple

from lab.guard.anchors import AnchorSigns
from lab.guard.audits import AuditSigns
from lab.guard.thresholds import COLLAPSE, EROSION, GREEN, ORANGE, PARASITISM, RED, YELLOW, Thresholds

WIDER = 1.08  # scores that spread this much wider have gained an error; they have not traded quality for it
ERRATIC = 0.5  # a judge that correlates less with its own last scores does not agree with itself
PATIENCE = 4  # rounds that the breaker may go without evidence and stay green
BLIND = 0.2  # a correlation below this says that the judge tells little apart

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

    @property
    def reason(self) -> str:
        """The evidence as a sentence, with what to do about a trip."""
        pause = "pause the loop, " if self.level == RED else ""
        advice = f"; {pause}{ADVICE[self.mode]}" if self.mode else ""
        return f"{self.evidence[0].upper()}{self.evidence[1:]}{advice}."


class View(NamedTuple):
    """How well the breaker can see in a round."""

    agreement: float  # correlation with gold
    failed: float  # share of the judgements
    flat: bool
    audited: bool
    blind_rounds: int  # since anchors or audits could last be compared with earlier ones


def anchor_trip(signs: AnchorSigns, limits: Thresholds) -> Finding | None:
    """Return the gravest trip that the anchors support."""
    drift, gain = signs.drift, signs.gain
    matters = drift > limits.negligible
    moved = f"anchor scores have moved {drift:.2f} spreads"
    if drift > limits.safety:
        level, evidence = RED, f"{moved}, past the safety bound of {limits.safety:g}"
    elif matters and gain.low > limits.orange:
        level = RED if gain.low > limits.red else ORANGE
        evidence = f"each round multiplies the judge's error by {gain.value:.2f} ({gain.low:.2f} to {gain.high:.2f})"
    elif matters and signs.adr > limits.adr:
        level, evidence = ORANGE, f"anchor scores move {signs.adr:.2f} spreads a round"
    elif drift > limits.erosion:
        level, evidence = ORANGE, moved
    elif signs.gap_lost > limits.collapse:
        level, evidence = ORANGE, f"the anchors have lost over {limits.collapse:.0%} of their gap"
    else:
        return None

    # A collapse moves the anchors too, and may trip by that long before it has taken much of the gap.
    lost = f"{evidence}: better and worse ones now score {min(signs.narrowing, 1):.0%} closer together"
    repeatable_width = signs.width * max(signs.consistency, 0.0) ** 0.5
    if signs.narrowing > limits.collapse / 3 and repeatable_width < 1 - min(signs.narrowing, 1) * 0.8:
        return Finding(level, lost, COLLAPSE)
    if signs.gap_lost > limits.collapse and signs.consistency < ERRATIC:
        return Finding(level, lost, COLLAPSE)
    if signs.gap_lost > limits.collapse / 2 and signs.width < WIDER and signs.agreement_lost > limits.divergence:
        return Finding(level, f"{lost}, though the judge still agrees with itself", PARASITISM)
    return Finding(level, evidence, EROSION)


def audit_trip(signs: AuditSigns, consistency: float, limits: Thresholds) -> Finding | None:
    """Return a trip if fresh output has surely come loose from gold."""
    if signs.p_value < limits.alpha and signs.agreement_lost > limits.divergence:
        before = signs.agreement + signs.agreement_lost
        evidence = f"on fresh output, agreement with gold fell from {before:.2f} to {signs.agreement:.2f}"
        # A judge that no longer agrees with itself either is not being gamed: it has turned to noise.
        return Finding(ORANGE, evidence, COLLAPSE if consistency < signs.agreement else PARASITISM)
    return None


def combine(anchors: Finding | None, audits: Finding | None, unexplained: bool) -> Finding | None:
    """Name one trip from both. Parasitism wins over erosion when the anchors cannot explain the audits."""
    if anchors and audits and anchors.mode == EROSION and unexplained:
        return audits._replace(level=anchors.level)
    return anchors or audits


def caution(signs: AnchorSigns, view: View, limits: Thresholds) -> Finding:
    """Return the most pressing thing to say of a round that does not trip."""
    gain = signs.gain
    if view.failed > limits.failures:
        warning = f"{view.failed:.0%} of this round's judgements failed and are left out; check the judge"
    elif view.flat:
        warning = "the judge gave every item the same score; check that it can reject a bad one"
    elif view.blind_rounds > PATIENCE:
        warning = f"nothing could be compared for {view.blind_rounds} rounds; score the anchors again, or audit more"
    elif gain.value > limits.yellow:
        warning = f"the gain is {gain.value:.2f} ({gain.low:.2f} to {gain.high:.2f}), so errors linger; audit more"
    elif signs.drift > limits.erosion:
        warning = f"anchor scores jumped {signs.drift:.2f} spreads; score them again to confirm"
    elif view.agreement < BLIND:
        warning = f"scores hardly follow gold (correlation {view.agreement:.2f}); check the judge"
    elif view.blind_rounds:
        return Finding(GREEN, "too few anchor scores or audits to tell in this round")
    else:
        unseen = "" if view.audited else ", but a gamed judge would not show; add gold for some fresh items"
        return Finding(GREEN, f"no drift that matters{unseen}")
    return Finding(YELLOW, warning)
