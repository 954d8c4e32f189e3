"""Finding the variables that interact: moving one changes what moving the others does."""

import math
from functools import partial

import numpy as np
from numpy.typing import NDArray

from lab.optim.moves.site import ROWS, Play, Site

FAR = 0.37  # how far a variable is moved; no round number, which a periodic function might not notice
SIZES = (4, 300)  # of a group that is worth searching apart
PRICES = (8, 20)  # evaluations for each variable placed, beyond which the survey gives up; more with an ample budget


def survey(site: Site, weights: NDArray) -> Play[tuple[list[NDArray], int]]:
    """Return the groups, and the number of variables that interact with no other.

    A group is the weightiest variable left and those that it touches itself, so overlapping blocks stay apart. Members
    have like weights, so in this order a few halvings find them all.
    """
    x, fun, rounding = site.x, site.fun, (math.sqrt(len(site.x)) + 4) * site.rounding
    groups, separable, rest = [], 0, np.argsort(-weights, kind="stable")
    touching = partial(_touched, x, fun, rounding)
    price, end = np.clip(site.budget / len(x) / 12, *PRICES), site.nfev + min(1000, site.budget / 50)
    while len(rest) > 1 and site.nfev < end:
        touched = yield from touching(rest[0], rest[1:])
        if touched is None:
            break
        separable += not touched
        end += price
        if len(touched) + 1 >= SIZES[0]:
            end += price * len(touched)
            # A variable that two blocks share touches both. Then the next weightiest does not touch the lightest.
            members = rest[np.isin(rest, touched)]
            if not (yield from touching(members[0], members[-1:])):
                touched = [members[0], *((yield from touching(members[0], members[1:])) or [])]
        if len(touched) + 1 >= SIZES[0]:
            groups.append(np.sort([rest[0], *touched]))
        rest = rest[1:][~np.isin(rest[1:], touched)] if touched else rest[1:]
    return groups, separable + (len(rest) == 1)


def _touched(x: NDArray, fun: float, rounding: float, seed: int, others: NDArray) -> Play[list[int] | None]:
    """Return those of `others` that interact with `seed`, or None if they are too many."""
    far, nudged = x - np.copysign(FAR, x), x.copy()
    nudged[seed] = far[seed]
    (moved,) = yield from _patiently(nudged[None])
    found, waiting, cleared = [], [others], False
    while waiting:
        sets, waiting = waiting[: ROWS // 2], waiting[ROWS // 2 :]
        points = np.tile([x, nudged], (len(sets), 1, 1))
        for pair, own in zip(points, sets, strict=True):
            pair[:, own] = far[own]
        values = (yield from _patiently(points.reshape(-1, len(x)))).reshape(-1, 2)
        gaps = np.abs(values[:, 1] - values[:, 0] - (moved - fun))
        apart = np.isfinite(gaps) & (gaps <= rounding * (np.abs(values).sum(axis=1) + abs(moved) + abs(fun)))
        for own in (own for own, alone in zip(sets, apart, strict=True) if not alone):
            found += [int(own[0])] if len(own) == 1 else []
            waiting += np.array_split(own, 2 if len(own) > 4 else len(own)) if len(own) > 1 else []
        cleared |= apart.any()  # then the waiting sets are mostly innocent
        if len(found) > SIZES[1] or len(waiting) > SIZES[1] * (4 if cleared else 1):
            return None
    return found


def _patiently(points: NDArray) -> Play[NDArray]:
    """Return the points' values. A failure counts as an interaction, so each is tried again."""
    values = (yield points).copy()
    for _ in range(2):
        if (failed := np.isinf(values)).any():
            values[failed] = yield points[failed]
    return values
