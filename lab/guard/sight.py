"""Whether the judge works at all, and whether the breaker can see it."""

import math
from collections import deque
from statistics import median

import numpy as np

from lab.guard.audits import AuditSigns
from lab.guard.history import FEWEST_ANCHORS, Mask
from lab.guard.observation import Observation
from lab.guard.signs import Signs

FEW = 5  # on fewer items than this, equal scores or failures can be chance
MEMORY = 5  # rounds
PATIENCE = 4  # rounds that the breaker may go without evidence and stay green
BLIND = 0.2  # a correlation below this says that the judge tells little apart
LUCK = 2  # standard errors of a correlation
FLATTERED = 1.0  # spreads


class _Record:
    """A value's first rounds and its latest."""

    def __init__(self) -> None:
        self.first: list[float] = []
        self.latest: deque[float] = deque(maxlen=MEMORY)

    def add(self, value: float) -> None:
        if not math.isnan(value):
            self.latest.append(value)
            self.first += [value] * (len(self.first) < MEMORY)

    @property
    def mean(self) -> float:
        return sum(self.latest) / len(self.latest) if self.latest else math.nan


class Sight:
    """Follows failed judgements, and how much the judge tells apart."""

    def __init__(self, failures: float) -> None:
        self.left_out = 0  # the latest round's items without a usable score
        self._failures, self._blind_rounds = failures, 0
        self._failed, self._consistency, self._agreement, self._flattery = (_Record() for _ in range(4))

    def warning(self, seen: Observation, frozen: Signs, audits: AuditSigns, compared: bool) -> str | None:
        """Take in a round, with its scores in spreads, and return why the judge cannot be called sound, if so."""
        self._blind_rounds = 0 if compared else self._blind_rounds + 1
        scores = np.concatenate(seen.groups)
        failed = np.isnan(scores)
        self.left_out = int(np.count_nonzero(failed)) - seen.unasked
        failing, blind, flattering = self._failing(seen, failed), self._blind(frozen, audits), self._flattering(seen)
        if failing:
            return failing
        if len(scores := scores[~failed]) >= FEW and not np.count_nonzero(scores != scores[0]):
            return "the judge gave every item the same score; check that it can reject a bad one"
        if self._blind_rounds > PATIENCE:
            return f"nothing could be compared for {self._blind_rounds} rounds; score the anchors again, or audit more"
        return blind or flattering

    def _failing(self, seen: Observation, failed: Mask) -> str | None:
        # A large batch that is scored well must not hide the failures among the few items that the breaker needs.
        frozen, unasked = len(seen.anchors) + len(seen.replay), seen.unasked
        of_all = of_frozen = of_audits = 0.0
        if self.left_out:
            of_all = self.left_out / max(len(failed) - unasked, 1)
            of_frozen = _share(failed[:frozen], unasked)
            of_audits = _share(failed[frozen : frozen + len(seen.audits)], 0)
        self._failed.add(max(of_all, of_frozen))
        for share, name in ((of_all, ""), (of_frozen, " of frozen items"), (of_audits, " of audits")):
            if share > self._failures:
                return f"{share:.0%} of this round's judgements{name} failed and are left out; check the judge"
        # The median passes over one outage, and over one lucky round of a judge that is failing more and more.
        lately, first = median(list(self._failed.latest)[-3:]), median(self._failed.first)
        if len(self._failed.first) > 2 and lately > min(first + self._failures / 2, self._failures):
            return f"lately {lately:.0%} of the judgements fail, against {first:.0%} at first; check the judge"
        return None

    def _blind(self, frozen: Signs, audits: AuditSigns) -> str | None:
        self._consistency.add(frozen.consistency)
        self._agreement.add(frozen.agreement)
        on_anchors, on_audits = self._agreement.mean, audits.agreement
        # Each round tests the judge against itself anew, but the anchors' gold is the same sample every time.
        if self._consistency.mean < _least(frozen.items * len(self._consistency.latest)):
            agrees = f"itself (correlation {self._consistency.mean:.2f})"
        elif on_anchors < _least(frozen.items):
            agrees = f"gold (correlation {on_anchors:.2f})"
        elif on_audits < _least(audits.items) and not on_audits > on_anchors - 1.2 * LUCK / (audits.items + 3) ** 0.5:
            agrees = f"gold on fresh output (correlation {on_audits:.2f})"
        else:
            return None
        return f"the judge tells little apart: it hardly agrees with {agrees}; check it"

    def _flattering(self, seen: Observation) -> str | None:
        """Catch a loop that was already gamed when its log began, which no change from the first rounds can show."""
        record = self._flattery
        if len(record.first) < MEMORY or median(record.first) > FLATTERED:
            record.add(_flattery(seen))
        if len(record.first) > 1 and min(median(record.first), record.mean) > FLATTERED:
            lead = f"{record.mean:.1f} spreads above anchors with the same gold"
            return f"from the start, fresh output has scored {lead}; check whether the judge is being gamed"
        return None


def _share(failed: Mask, unasked: int) -> float:
    """Return the share of the judgements asked for that failed, or 0 if they are too few to tell."""
    asked = len(failed) - unasked
    return (int(np.count_nonzero(failed)) - unasked) / asked if asked >= FEW else 0.0


def _least(items: int) -> float:
    """Return the least correlation, over so many items, that is neither small nor luck."""
    return max(BLIND, LUCK / math.sqrt(items + 3)) if items else -math.inf


def _flattery(seen: Observation) -> float:
    """Return how far the audits score above the anchors' line of score against gold."""
    if min(len(seen.anchor_gold), len(seen.audits)) < FEWEST_ANCHORS:
        return math.nan
    anchors, audits = (np.array(pair) for pair in ((seen.anchor_gold, seen.anchors), (seen.audit_gold, seen.audits)))
    anchors, audits = (pairs[:, ~np.isnan(pairs).any(axis=0)] for pairs in (anchors, audits))
    if min(anchors.shape[1], audits.shape[1]) < FEWEST_ANCHORS or not np.ptp(anchors[0]):
        return math.nan
    centre = anchors.mean(axis=1)
    (gold, scores), (better, higher) = anchors - centre[:, None], audits.mean(axis=1) - centre
    return float(higher - better * (gold @ scores) / (gold @ gold))
