"""Movement toward gold is no drift."""

import math

from lab.guard.movement import suspected
from lab.guard.window import Window

SURELY = 2.5  # standard errors
LEANING = 0.3  # a p-value; coming closer to gold has its own test
MOSTLY = 0.85  # share of a move
IMPROVED = 0.2  # a judge has improved once it explains this much of what it could not explain of gold


def improvement(window: Window, alpha: float, runaway: bool) -> float:
    """Return how far the anchors' movement is explained by scores coming closer to gold: from 1 on, it surely is."""
    order, gap = window.order, window.narrowings[0]
    widened = -gap.size if -gap.size > SURELY * gap.error else 0.0
    moved = max(suspected(window.scatters, LEANING), widened)
    # Gold has its own scale, so a move that is mostly a shift or a squeeze can never be toward it.
    if not order.has_gold or moved <= max(suspected(window.shifts, alpha) / 2, 1.5 * gap.size):
        return 0.0
    if 2 - gap.p_value > alpha and not suspected(window.scatters + window.shifts, alpha):
        return 0.0  # a lucky round must not become the baseline

    # The share of gold's variance that the scores explain, now and at the baseline. Averaging removes
    # noise and so raises it: average no more rounds than the baseline does.
    span = window.baseline_rounds
    latest, pooled = order.profile(window.patterns[-1]), order.profile(window.patterns[-span:].sum(axis=0))
    now, before = max(latest.agreement, pooled.agreement, 0) ** 2, min(max(window.baseline.agreement, 0), 1) ** 2
    luck = SURELY * math.sqrt(window.noise.of_change(1, span, 1) / order.count * (1 - before) * now)
    if widened > MOSTLY * moved and not runaway:
        return float(now - before > -luck)  # the same order, told apart more clearly, and not running away
    # A reordering must help sizeably, by more than luck, and in proportion to the distance moved.
    return (now - before) / max(IMPROVED * (1 - before), luck, moved**2 / 10)
