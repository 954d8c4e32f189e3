"""How many anchors and audits a watch needs, and how far a stable loop's error can go. See docs/theory.md."""

import math
from typing import NamedTuple

from scipy.special import ndtri, stdtrit

from lab.checks import check_count, check_number
from lab.guard.audits import FEWEST, POOLED
from lab.guard.movement import EARLY_LOOKS
from lab.guard.thresholds import Thresholds
from lab.guard.window import MOOD

TESTS = 14  # in each round: three kinds of movement over four spans, and the audits over two
MARGIN = 2  # the bounds take the noise as known, but the breaker has to measure it, and allows for lingering
FEWEST_USEFUL = 10  # anchors; fewer measure their own noise too poorly for the bound to hold


class Plan(NamedTuple):
    """What to buy, and how to set the breaker."""

    anchors: int
    audits: int  # a round
    labels: int  # over the whole run
    thresholds: Thresholds


def plan(
    drift: float,
    false_alarms: float = 0.02,
    *,
    power: float = 0.9,
    rounds: int = 20,
    noise: float = 0.3,
    agreement: float = 0.7,
) -> Plan:
    """Return a watch that catches a jump of `drift` spreads within four rounds, with probability `power`.

    `false_alarms` is for a whole run. `noise` is the standard deviation of one item's repeated scores, in spreads,
    and `agreement` is the judge's correlation with gold.
    """
    check_number("drift", drift, 0.05, 10)
    check_number("false_alarms", false_alarms, 1e-6, 0.5)
    check_number("power", power, 0.5, 0.9999)
    check_count("rounds", rounds, 3 * POOLED)
    check_number("noise", noise, 0, 1)
    check_number("agreement", agreement, 0.05, 1)
    # The looks' shares of alpha add up to less than this integral.
    looks = 2 * EARLY_LOOKS * (1 - math.sqrt(EARLY_LOOKS / (EARLY_LOOKS + rounds)))
    alpha = false_alarms / (TESTS * looks)
    last = alpha * (EARLY_LOOKS / (EARLY_LOOKS + rounds)) ** 1.5
    sure, likely = -float(ndtri(last / 2)), float(ndtri(power))

    # Laurent and Massart bound a chi-square's upper tail: n + 2 sqrt(n x) + 2 x, with probability exp(-x).
    strength, x = drift**2 / (2 * noise**2 / POOLED + 1e-12), -math.log(last)
    linear = 2 * math.sqrt(x) + likely * math.sqrt(2 + 4 * strength)
    root = (linear + math.sqrt(linear**2 + 8 * x * strength)) / (2 * strength)
    # A common shift is tested against the judge's mood, which only the rounds can measure, whatever the anchors.
    room = drift**2 * POOLED / 2 / (likely - float(stdtrit(3 * POOLED - 1, last / 2))) ** 2
    for_shift = noise**2 / max(room - MOOD[0] ** 2 / (3 * POOLED - 2) ** 1.5, room / 4)
    anchors = max(math.ceil(MARGIN * max(root**2, for_shift)), FEWEST_USEFUL)

    unexplained = (1 - agreement**2) * (2 + (drift / agreement) ** 2) / POOLED
    audits = max(math.ceil(MARGIN * (sure + likely) ** 2 * unexplained / drift**2), FEWEST)
    usual = Thresholds()
    limits = Thresholds(
        alpha=alpha, erosion=min(drift / 2, usual.erosion), negligible=min(drift / 2, usual.negligible), adaptive=False
    )
    return Plan(anchors, audits, anchors + rounds * audits, limits)


def error_bound(gain: float, rounds: float = math.inf, *, start: float = 0, bias: float = 0, noise: float = 0) -> float:
    """Return the most that a linear loop's root mean square error can be after `rounds`; by default, its floor.

    `gain` bounds the round's operator norm, `bias` is the length of its steady push, and `noise` of its random one.
    """
    for name, value in (("gain", gain), ("start", start), ("bias", bias), ("noise", noise)):
        check_number(name, value, 0)
    if rounds != math.inf:
        check_count("rounds", rounds, 0)
    if gain > 1 and rounds * math.log(gain) > 300:
        return math.inf if start or bias or noise else 0.0

    def total(size: float, factor: float) -> float:
        return size and size * (rounds if factor == 1 else (1 - factor**rounds) / (1 - factor))

    return math.hypot(start * gain**rounds + total(bias, gain), math.sqrt(total(noise**2, gain**2)))
