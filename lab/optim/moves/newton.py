"""L-BFGS on some variables, from forward differences, scaled by each variable's measured curvature."""

import math
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import dtrsv

from lab.optim.moves.site import Play, Site, parabolas, singly, varied
from lab.optim.threads import one_thread

REACH = 0.3  # of the probes for curvature: wide enough to see through ripples and kinks
LADDER = np.array([0.125, 0.25, 0.5, 1, 2])
RECENT = 20  # pairs that set the length of a step in a new direction
COARSEST = 1e6


def _nothing() -> NDArray:
    return np.empty((0, 0))


@dataclass
class Newton:
    """The memory of one quasi-Newton search. It holds while other variables move, if they are separable from these."""

    curvature: NDArray = field(default_factory=_nothing)
    steps: NDArray = field(default_factory=_nothing)  # one a row, the oldest first
    changes: NDArray = field(default_factory=_nothing)  # of the slope over each
    products: NDArray = field(default_factory=_nothing)  # of each step with each change, on and above the diagonal
    last: NDArray = field(default_factory=_nothing)  # the last point and its slope
    failures: float = 0.0  # the recent share of steps that did not go down
    stride: float = 0.0  # the recent logarithm of a step's length, over the one that the model asked for
    coarseness: float = 1.0  # of the differences, which grows if the values have fewer digits than they seem to

    def __deepcopy__(self, _: object) -> Self:
        return replace(self)  # its arrays are large, and never changed in place

    @property
    def flatness(self) -> float:
        """The wide probes' curvature over that along the recent steps. It is far below 1 among ripples."""
        if not (len(self.steps) and self.curvature.size):
            return float(self.curvature.size > 0)  # before the first pair 1, and after a failure 0
        ratios = self.steps[-RECENT:] ** 2 @ self.curvature / self.products.diagonal()[-RECENT:]
        return float(np.exp(np.log(ratios).mean()))

    def iterate(self, site: Site, variables: NDArray) -> Play[bool]:
        """Make one step from the best point, and return whether it went down."""
        x, fun = site.x, site.fun
        if not self.curvature.size:
            yield from self._measure(x, fun, variables)
        own = x[variables]
        widths = (2 * self.coarseness * np.sqrt(site.rounding * abs(fun) / self.curvature)).clip(1e-15, 0.01)
        places = own - np.copysign(widths, own)
        values = yield from singly(x, variables, places)
        if (failed := np.isinf(values)).any():  # by chance, or at the edge of what works: try the other side
            places[failed] = (2 * own - places)[failed].clip(-1, 1)
            values[failed] = yield from singly(x, variables[failed], places[failed])
        widths = places - own
        slope = np.nan_to_num((values - fun) / widths - self.curvature * widths / 2, posinf=0, neginf=0)
        free = (np.abs(own) < 1) | (own * slope > 0)
        with one_thread():
            self._remember(own, slope, free)
            direction = np.nan_to_num(self._direction(slope * free) * free)
        length = yield from _descend(x, fun, variables, direction / max(np.abs(direction).max(), 1))
        self.failures += ((not length) - self.failures) / 4
        if length:
            self.stride += (np.clip(math.log(length), -5, 5) - self.stride) / 4
            return True
        if len(self.steps) < 2:
            self.coarseness = self.coarseness * 100 if self.coarseness < COARSEST else 1.0
        self.curvature = _nothing()
        return False

    def _measure(self, x: NDArray, fun: float, variables: NDArray) -> Play[None]:
        """Start anew with each variable's curvature."""
        reach = REACH
        _, rises, _, bend = yield from parabolas(x, fun, variables, np.full(len(variables), reach))
        if (rise := np.median(np.abs(rises))) > 1e8 * abs(fun):  # the box is far wider than the valley
            reach *= max((abs(fun) / rise) ** 0.25, 1e-8) if rise < math.inf else 1e-3
            _, rises, _, bend = yield from parabolas(x, fun, variables, np.full(len(variables), reach))
        curvature = np.maximum(bend, np.abs(rises).sum(axis=0) / (5 * reach**2))  # a straight slope asks for no leap
        known = np.isfinite(curvature) & (curvature > 0)
        self.curvature = np.where(known, curvature, np.median(curvature[known]) if known.any() else 1)
        self.steps = self.changes = self.last = np.empty((0, len(variables)))
        self.products = _nothing()

    def _remember(self, point: NDArray, slope: NDArray, free: NDArray) -> None:
        last, self.last = self.last, np.stack([point, slope])
        if not len(last):
            return
        step, change = point - last[0], (slope - last[1]) * free
        if step @ change > 1e-10 * np.sqrt((step**2 @ self.curvature) * (change**2 @ (1 / self.curvature))):
            gone = int(len(self.steps) >= min(5 * len(step) + 10, 300, max(60_000 // len(step), 20)))
            self.steps, self.changes = np.vstack([self.steps[gone:], step]), np.vstack([self.changes[gone:], change])
            kept, self.products = self.products[gone:, gone:], np.zeros((len(self.steps),) * 2, order="F")
            self.products[:-1, :-1], self.products[:, -1] = kept, self.steps @ change

    def _direction(self, slope: NDArray) -> NDArray:
        """The two loops of L-BFGS, as two triangular systems."""
        if not len(self.steps):
            return -slope / self.curvature
        own, length = self.products.diagonal(), self.flatness
        shares = dtrsv(self.products, self.steps @ slope)
        rest = (slope - shares @ self.changes) * length / self.curvature
        return -rest - dtrsv(self.products, own * shares - self.changes @ rest, trans=1) @ self.steps


def _descend(x: NDArray, fun: float, variables: NDArray, direction: NDArray) -> Play[float]:
    """Try a ladder of step lengths, then longer ones while they help or shorter ones until one does; 0 if none does."""
    lengths, found, span = LADDER, 0.0, 2.0 ** len(LADDER)
    for _ in range(6):
        values = yield from varied(x, variables, (x[variables] + lengths[:, None] * direction).clip(-1, 1))
        if values.min() < fun:
            fun, found = values.min(), float(lengths[values.argmin()])
        if found and not found == lengths[-1] > 1:
            break
        lengths = lengths * span if found else lengths / span
    return found
