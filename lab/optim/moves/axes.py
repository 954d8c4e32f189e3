"""Searches along one axis at a time. What they gain adds up where variables are separable."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lab.optim.moves.site import Play, Site, parabolas, singly, varied

TOGETHER = 64  # variables that are probed from the same point
REACHES = (1e-14, 0.5)
SHORTEST_JUMP = 0.02
ADDITIVE = 0.85


@dataclass
class Axes:
    """For each variable: how far to probe, what its last visit gained, and when that was."""

    reach: NDArray
    gain: NDArray
    seen: NDArray
    additivity: float = 0.0  # the recent share of the single gains that came true together
    doubt: float = 1.0  # the weight in that of its first guess, 0

    @classmethod
    def fresh(cls, count: int) -> Self:
        """Begin with wide probes."""
        return cls(np.full(count, 0.4), np.zeros(count), np.zeros(count))

    @property
    def wasteful(self) -> bool:
        """Whether the single gains were seen to undo each other."""
        return self.additivity < ADDITIVE * (1 - self.doubt)

    def sweep(self, site: Site) -> Play[NDArray]:
        """Visit every variable, and return how much each one matters."""
        weights = []
        for variables in np.array_split(np.arange(len(self.reach)), -(-len(self.reach) // TOGETHER)):
            weights.append((yield from self._refine(site, variables)))
        return np.concatenate(weights)

    def visit(self, site: Site, among: NDArray) -> Play[None]:
        """Visit the variables that gained most, or have waited longest."""
        gain, seen = self.gain[among], self.seen[among]
        count = min(TOGETHER, -(-len(among) // 2), max((site.left - 1) // 3, 1))  # a visit cut short gains little
        claims = np.where(seen > 0, (gain + gain.mean() / 1000 + 1e-300) * (site.nfev - seen + 1), np.inf)
        yield from self._refine(site, among[claims.argpartition(-count)[-count:]])

    def _refine(self, site: Site, variables: NDArray) -> Play[NDArray]:
        """Move each variable to the foot of a parabola, or to a better probe."""
        x, fun, reach = site.x, site.fun, self.reach[variables]
        places, rises, slope, curvature = yield from parabolas(x, fun, variables, reach)
        step = np.nan_to_num(np.where(curvature > 0, -slope / curvature, -3 * reach * np.sign(slope)))
        foot = (x[variables] + step.clip(-8 * reach, 8 * reach)).clip(-1, 1)
        tried = np.vstack([places, foot]), np.vstack([rises, (yield from singly(x, variables, foot)) - fun])
        self.gain[variables], moved = yield from _combine(site, x, variables, *tried)
        if np.count_nonzero(gains := self.gain[variables]) > 1:
            self.additivity += (min((fun - site.fun) / gains.sum(), 1) - self.additivity) / 4
            self.doubt *= 3 / 4
        flat = (rises == 0).all(axis=0)
        self.reach[variables] = np.where(flat, 4 * reach, np.maximum(moved, reach / 6)).clip(*REACHES)
        self.seen[variables] = site.nfev
        return np.abs(rises).sum(axis=0)


def jump(site: Site, among: NDArray, random: np.random.Generator) -> Play[None]:
    """Try some variables far from where they are, for a better valley."""
    x, fun, variables = site.x, site.fun, random.choice(among, min(TOGETHER, len(among)), replace=False)
    lengths = np.copysign(SHORTEST_JUMP ** random.random(len(variables)), random.uniform(-1, 1, len(variables)))
    places = x[variables] + np.where(np.abs(x[variables] + lengths) > 1, -lengths, lengths)
    rises = (yield from singly(x, variables, places)) - fun
    yield from _combine(site, x, variables, places[None], rises[None])


def _combine(site: Site, x: NDArray, variables: NDArray, places: NDArray, rises: NDArray) -> Play[tuple[NDArray, ...]]:
    """Try each variable's best place all at once, or else part of the way; return their gains and distances."""
    at, own = (rises.argmin(axis=0), np.arange(len(variables))), x[variables]
    gains = np.maximum(-rises[at], 0)
    best = np.where(gains > 0, places[at], own)
    if np.count_nonzero(gains) > 1:
        before = site.fun
        yield from varied(x, variables, best[None])
        if site.fun >= before:
            yield from varied(x, variables, own + (best - own) * np.array([[0.5], [0.2], [0.06]]))
    return gains, np.abs(best - own)
