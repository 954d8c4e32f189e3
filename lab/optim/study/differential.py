"""Recursive differential grouping with a threshold from rounding error (RDG2; Sun, Omidvar, Kirley and Li, 2018)."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

SEPARABLE_GROUP = 100


def differential_groups(f: Callable[[NDArray], NDArray], dimension: int) -> list[NDArray]:
    """Return the sets of variables that interact, then the others in groups, for a function over -1..1."""
    corner, rounding = f(-np.ones((1, dimension)))[0], (dimension**0.5 + 2) * np.finfo(float).eps / 2

    def linked(group: list[int], others: list[int]) -> list[int]:
        points = -np.ones((3, dimension))
        points[np.ix_([0, 2], group)], points[1:, others] = 1, 0
        moved, others_moved, both = values = f(points)
        if abs(moved - corner - (both - others_moved)) <= rounding * (abs(corner) + np.abs(values).sum()):
            return []
        half = len(others) // 2
        return linked(group, others[:half]) + linked(group, others[half:]) if half else others

    groups, separable, rest = [], [], list(range(dimension))
    while rest:
        group = [rest.pop(0)]
        while rest and (found := linked(group, rest)):
            group, rest = group + found, sorted(set(rest) - set(found))
        if len(group) > 1:
            groups.append(np.array(group))
        else:
            separable += group
    return groups + [np.array(separable[at : at + SEPARABLE_GROUP]) for at in range(0, len(separable), SEPARABLE_GROUP)]
