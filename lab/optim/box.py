"""The bounds, and the smooth map that keeps an unbounded search inside them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

# The search runs in radii from the centre. Its space is mirrored at WALL, and bent within MARGIN of a bound, so that an
# optimum on a bound is the foot of a parabola and not a kink.
MARGIN = 0.05
WALL, BEND = 1 + MARGIN, 1 - MARGIN
WIDEST = 2 / 3  # pycma's limit on a standard deviation: any wider, and folded samples are nearly uniform


@dataclass(frozen=True)
class Box:
    """A lower and an upper bound for each variable."""

    lower: NDArray
    upper: NDArray

    @classmethod
    def between(cls, lower: ArrayLike, upper: ArrayLike, start: ArrayLike | None = None) -> Self:
        """Check a user's bounds and start point. A single number stands for every variable."""
        given = {"lower": lower, "upper": upper} | ({} if start is None else {"x0": start})
        arrays = {name: _numbers(name, value) for name, value in given.items()}
        if len({len(array) for array in arrays.values() if array.ndim}) > 1:
            lengths = ", ".join(f"{name} has {array.size}" for name, array in arrays.items())
            raise ValueError(f"give one number for each variable: {lengths}")
        low, high, *point = (np.array(array, ndmin=1) for array in np.broadcast_arrays(*arrays.values()))
        for at in np.flatnonzero(low > high)[:1]:
            raise ValueError(f"the bounds are crossed: lower[{at}] is {low[at]}, above upper[{at}], {high[at]}")
        for x in point:
            for at in np.flatnonzero((x < low) | (x > high))[:1]:
                raise ValueError(f"x0[{at}] is {x[at]}, outside its bounds of {low[at]} to {high[at]}")
        return cls(low, high)

    def __len__(self) -> int:
        return len(self.lower)

    def __getitem__(self, variables: NDArray) -> "Box":
        return Box(self.lower[variables], self.upper[variables])

    @cached_property
    def centre(self) -> NDArray:
        return (self.lower / 2 + self.upper / 2).clip(self.lower, self.upper)

    @cached_property
    def radius(self) -> NDArray:
        """Half the width, less enough that no rounding takes a point outside."""
        return np.minimum(self.upper - self.centre, self.centre - self.lower) * (1 - 2e-15)

    @cached_property
    def free(self) -> NDArray:
        """The variables whose bounds differ; the first one, if there is none."""
        return np.flatnonzero(self.radius) if self.radius.any() else np.array([0])

    def points(self, unit: NDArray) -> NDArray:
        """Return the points at `unit` radii from the centre."""
        points = unit * self.radius
        points += self.centre
        return points

    def reaching(self, unit: NDArray) -> NDArray:
        """Return the same, but with -1 and 1 on the bounds themselves."""
        points = unit * (self.radius * (1 + 8e-15))
        points += self.centre
        return np.minimum(np.maximum(points, self.lower, out=points), self.upper, out=points)

    def unit(self, point: NDArray) -> NDArray:
        """Return a point in radii from the centre; 0 for a variable whose bounds are equal."""
        return np.divide(point - self.centre, self.radius, out=np.zeros(len(self)), where=self.radius > 0).clip(-1, 1)


def mirror(free: NDArray) -> tuple[NDArray, NDArray]:
    """Return numbers mirrored to between the walls, and the times that each was."""
    turns = np.rint(free * (0.5 / WALL))
    near = free - 2 * WALL * turns
    near *= 1 - 2 * (turns.astype(np.int64) & 1)
    return near, turns


def fold(free: NDArray) -> NDArray:
    """Map any numbers into -1..1. Those well inside stay as they are."""
    size = np.abs(free)
    if (farthest := size.max()) <= BEND:
        return free
    if farthest > WALL + 2 * MARGIN:  # up to here, the parabola is its own mirror image
        size = np.abs(free := mirror(free)[0])
    size -= BEND
    excess = np.maximum(size, 0, out=size)
    excess *= excess
    excess *= 0.25 / MARGIN
    return free - np.copysign(excess, free, out=excess)


def unfold(unit: NDArray) -> NDArray:
    """Return the numbers nearest to 0 that fold to these."""
    return np.where(np.abs(unit) > BEND, np.sign(unit) * (WALL - np.sqrt(4 * MARGIN * (1 - np.abs(unit)))), unit)


def _numbers(name: str, value: ArrayLike) -> NDArray:
    try:
        array = np.asarray(value, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be numbers, one for each variable: {error}") from None
    if array.ndim > 1 or not array.size:
        raise ValueError(f"{name} must have one number for each variable, got shape {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, got {array[~np.isfinite(array)].flat[0]}")
    return array
