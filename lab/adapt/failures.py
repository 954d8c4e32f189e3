"""How alike a run's designs are, and which of PACE-Bench's nine classes a failed run falls in.

Its thresholds suit scores that are mostly 0. Here a run is measured from attempt 0, and by its best revision.
"""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

from lab.adapt.record import Attempt
from lab.physics.verdict import BROKEN, PASSED

CLASSES = (
    *("numerical_instability", "catastrophic_collapse", "constraint_violation", "structural_failure"),
    *("design_fixation", "late_convergence", "budget_exhaustion", "exploration", "stagnation"),
)
COLLAPSE, PROGRESS, FLAT, ALIKE = 60, 2, 3, 0.85


def jaccard(one: str, other: str) -> float:
    """Return the share of two texts' words that both have."""
    ours, theirs = set(one.split()), set(other.split())
    return len(ours & theirs) / len(ours | theirs) if ours and theirs else 0.0


def similarities(attempts: Sequence[Attempt]) -> dict[str, float]:
    """Return the similarity of consecutive designs: over all, over the last five, and its trend."""
    values = [jaccard(one.code, other.code) for one, other in pairwise(attempts)]
    whole, recent = (fmean(values), fmean(values[-5:])) if values else (math.nan, math.nan)
    trend = _trend(values) if len(values) >= 9 else 0.0
    return {"similarity": whole, "recent_similarity": recent, "similarity_trend": trend}


def failure_class(attempts: Sequence[Attempt]) -> str | None:
    """Return the first class that fits, or None for a run that passed."""
    if any(attempt.passed for attempt in attempts):
        return None
    if not (revisions := [attempt for attempt in attempts if attempt.number]):
        return "stagnation"
    scores, best = [attempt.score for attempt in attempts], max(revisions, key=lambda attempt: attempt.score)
    start, half = 0 if attempts[0].number else scores[0], len(scores) // 2
    gain, alike = best.score - start, similarities(attempts)["recent_similarity"] > ALIKE
    fits = (
        2 * sum(attempt.diverged for attempt in revisions) >= len(revisions),
        gain <= -COLLAPSE or best.score == BROKEN,
        best.outcome == "limit",
        best.joints_broken > 0,
        alike and abs(_trend(scores)) < FLAT and gain < (PASSED - start) / 2,
        len(scores) >= 10 and max(scores[half:]) > max(scores[:half]) + PROGRESS,
        gain > PROGRESS,
        len({_reason(attempt) for attempt in attempts if attempt.outcome != "broken"}) >= 3,
        True,
    )
    return CLASSES[fits.index(True)]


def _trend(values: Sequence[float]) -> float:
    """Return the last third's mean less the first's."""
    third = max(len(values) // 3, 1)
    return fmean(values[-third:]) - fmean(values[:third])


def _reason(attempt: Attempt) -> str:
    """Return how it failed, without the numbers that would make every failure a new one."""
    return re.sub(r"-?[\d.]+", "", attempt.feedback.partition("\n")[0]).strip().lower()[:80]
