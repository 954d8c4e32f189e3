"""Finding the variables that interact: moving one changes what moving the others does."""

import math

import numpy as np
from numpy.typing import NDArray

from lab.optim.moves.site import ROWS, Play, Site

FAR = 0.37  # how far a variable is moved; no round number, which a periodic function might not notice
SIZES = (4, 300)  # of a group that is worth searching apart
PRICE = 8  # evaluations for each variable, beyond which the survey gives up


def survey(site: Site, weights: NDArray) -> Play[tuple[list[NDArray], int]]:
    """Return the groups, and the number of variables that interact with no other.

    A group is the weightiest variable left and those that it touches itself, so overlapping blocks stay apart. Members
    have like weights, so in this order a few halvings find them all.
    """
    x, fun, start, rounding = site.x, site.fun, site.nfev, (math.sqrt(len(site.x)) + 4) * site.rounding
    groups, separable, rest = [], 0, np.argsort(-weights, kind="stable")
    while len(rest) > 1 and site.nfev - start < PRICE * (len(x) - len(rest)) + min(1000, site.budget / 50):
        touched = yield from _touched(x, fun, rounding, rest[0], rest[1:])
        if touched is None:
            break
        if len(touched) + 1 >= SIZES[0]:
            groups.append(np.sort([rest[0], *touched]))
        separable += not touched
        rest = rest[1:][~np.isin(rest[1:], touched)] if touched else rest[1:]
    return groups, separable + (len(rest) == 1)


def _touched(x: NDArray, fun: float, rounding: float, seed: int, others: NDArray) -> Play[list[int] | None]:
    """Return those of `others` that interact with `seed`, or None if they are too many."""
    far, nudged = x - np.copysign(FAR, x), x.copy()
    nudged[seed] = far[seed]
    (moved,) = yield from _patiently(nudged[None])
    found, waiting = [], [others]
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
        if len(found) + len(waiting) > SIZES[1]:
            return None
    return found


def _patiently(points: NDArray) -> Play[NDArray]:
    """Return the points' values. A failure counts as an interaction, so each is tried again."""
    values = (yield points).copy()
    for _ in range(2):
        if (failed := np.isinf(values)).any():
            values[failed] = yield points[failed]
    return values
