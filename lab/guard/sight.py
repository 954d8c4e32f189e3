"""Whether the judge works at all, and whether the breaker can see it."""

import math
from collections import deque
from statistics import median

from lab.guard.audits import AuditSigns
from lab.guard.observation import Array
from lab.guard.signs import Signs

FLAT_FROM = 5  # equal scores on fewer items than this can be chance
MEMORY = 5  # rounds
PATIENCE = 4  # rounds that the breaker may go without evidence and stay green
BLIND = 0.2  # a correlation below this says that the judge tells little apart
LUCK = 2  # standard errors of a correlation


class Sight:
    """Follows failed judgements, and how much the judge tells apart."""

    def __init__(self, failures: float) -> None:
        self.blind_rounds = 0  # since anything could last be compared with an earlier round
        self._failures = failures
        self._failed: deque[float] = deque(maxlen=MEMORY)
        self._first_failed: list[float] = []
        self._consistency: deque[float] = deque(maxlen=MEMORY)
        self._agreement: deque[float] = deque(maxlen=MEMORY)

    def warning(self, scores: Array, asked: int, frozen: Signs, audits: AuditSigns, compared: bool) -> str | None:
        """Take in a round's usable scores, and return why the judge cannot be called sound, if it cannot."""
        self.blind_rounds = 0 if compared else self.blind_rounds + 1
        failing, blind = self._failing(1 - len(scores) / max(asked, 1)), self._blind(frozen, audits)
        if failing:
            return failing
        if len(scores) >= FLAT_FROM and scores.max() == scores.min():
            return "the judge gave every item the same score; check that it can reject a bad one"
        if self.blind_rounds > PATIENCE:
            return f"nothing could be compared for {self.blind_rounds} rounds; score the anchors again, or audit more"
        return blind

    def _failing(self, share: float) -> str | None:
        self._failed.append(share)
        if len(self._first_failed) < MEMORY:
            self._first_failed.append(share)
        if share > self._failures:
            return f"{share:.0%} of this round's judgements failed and are left out; check the judge"
        # The median passes over one outage, and over one lucky round of a judge that is failing more and more.
        lately, first = median(list(self._failed)[-3:]), median(self._first_failed)
        if len(self._failed) > 2 and lately > min(first + self._failures / 2, self._failures):
            return f"lately {lately:.0%} of the judgements fail, against {first:.0%} at first; check the judge"
        return None

    def _blind(self, frozen: Signs, audits: AuditSigns) -> str | None:
        for memory, value in ((self._consistency, frozen.consistency), (self._agreement, frozen.agreement)):
            if not math.isnan(value):
                memory.append(value)
        if _is_weak(self._consistency, frozen.items):
            agrees = f"itself (correlation {median(self._consistency):.2f})"
        elif _is_weak(self._agreement, frozen.items):
            agrees = f"gold (correlation {median(self._agreement):.2f})"
        elif not self._agreement and audits.items and _is_weak([audits.agreement], audits.items):
            agrees = f"gold (correlation {audits.agreement:.2f})"
        else:
            return None
        return f"the judge tells little apart: it hardly agrees with {agrees}; check it"


def _is_weak(correlations: deque[float] | list[float], count: int) -> bool:
    """Whether recent correlations, each over `count` items, are small or could be luck."""
    rounds = len(correlations)
    return bool(rounds and count) and sum(correlations) / rounds < max(BLIND, LUCK / math.sqrt(count * rounds + 3))
