"""The first evaluations: a point that works, and how far its value can be trusted."""

import math

import numpy as np

from lab.optim.moves.site import EPS, ROWS, Play, Site

NOISY = 1e-4  # a point's value varies by more than this share, so small differences say nothing
ORDER = 6  # of the differences that leave nothing of a smooth function but its rounding


def foothold(site: Site, random: np.random.Generator) -> Play[bool]:
    """Evaluate the start, or look around it until a point works; return whether that point's value is noisy."""
    values = (yield np.tile(site.x, (2, 1))).tolist()
    while site.fun == math.inf:
        shares = np.geomspace(0.01, 1, ROWS)[:, None]
        yield site.x + shares * (random.uniform(-1, 1, (ROWS, len(site.x))) - site.x)
        values = [site.fun]
    while len(worked := [value for value in values if value < math.inf]) < 2 and len(values) < 6:
        values += (yield site.x[None]).tolist()
    return max(worked) - min(worked) > NOISY * abs(site.fun)


def rounding(site: Site, random: np.random.Generator) -> Play[float]:
    """Return the relative precision of the values, from tiny steps along a line. A network's is single precision."""
    step = -np.copysign(random.uniform(1e-6, 2e-6, len(site.x)), site.x)
    values = yield site.x + np.arange(1, ORDER + 5)[:, None] * step
    rest = np.diff(values / np.abs(values).max(), ORDER)
    found = 4 * math.sqrt(np.mean(rest**2) / math.comb(2 * ORDER, ORDER))
    return found if 1000 * EPS < found < NOISY / 10 else EPS
