"""What every move knows. Points are in half widths of the box, from its centre, and a failed value is infinite."""

import math
from collections.abc import Generator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
Play = Generator[NDArray[np.float64], NDArray[np.float64], T]
EPS = float(np.finfo(float).eps)
ROWS = 32  # asked for at once


@dataclass
class Site:
    """The best point so far, which is kept up to date while a move plays."""

    x: NDArray
    start: NDArray
    given: bool  # whether the start is the user's
    budget: int
    fun: float = math.inf
    nfev: int = 0
    rounding: float = EPS  # the relative precision of the values

    @property
    def left(self) -> int:
        """The evaluations that the budget still allows."""
        return self.budget - self.nfev

    def saw(self, points: NDArray, values: NDArray) -> None:
        """Take a batch's values. The best point is replaced, so a move can hold on to the one that it began from."""
        self.nfev += len(values)
        if (best := values[row := values.argmin()]) < self.fun:
            self.x, self.fun = points[row].copy(), float(best)


def varied(x: NDArray, variables: NDArray, rows: NDArray) -> Play[NDArray]:
    """Return the values of `x` with each row in the place of these variables."""
    values = []
    for at in range(0, len(rows), ROWS):
        points = part = rows[at : at + ROWS]
        if len(variables) < len(x):
            points = np.empty((len(part), len(x)))
            points[:] = x
            points[:, variables] = part
        values.append((yield points))
    return np.concatenate(values)


def singly(x: NDArray, variables: NDArray, places: NDArray) -> Play[NDArray]:
    """Return the values of `x` with one variable at a time in a new place."""
    values = []
    for at in range(0, len(variables), ROWS):
        own = variables[at : at + ROWS]
        points = np.empty((len(own), len(x)))
        points[:] = x
        points[np.arange(len(own)), own] = places[at : at + ROWS]
        values.append((yield points))
    return np.concatenate(values)


def parabolas(x: NDArray, fun: float, variables: NDArray, reach: NDArray) -> Play[tuple[NDArray, ...]]:
    """Probe each variable twice, and return the places, their rises, and the slope and curvature through them."""
    own = x[variables]
    first = own - np.copysign(reach, own)
    second = (own + np.copysign(reach, own)).clip(-1, 1)
    second = np.where(np.abs(second - own) < reach / 10, (own + first) / 2, second)  # no room at a bound
    places = np.stack([first, second])
    rises = (yield from singly(x, np.tile(variables, 2), places.ravel())).reshape(2, -1) - fun
    steps = places - own
    slopes = rises / steps
    curvature = 2 * (slopes[0] - slopes[1]) / (steps[0] - steps[1])
    return places, rises, slopes[0] - curvature * steps[0] / 2, curvature
