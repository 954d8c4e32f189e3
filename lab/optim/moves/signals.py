"""The numbers from which a selector picks a move. None depends on the scale of the values."""

import math

import numpy as np
from numpy.typing import NDArray

from lab.optim.moves import MOVES
from lab.optim.moves.pool import Pool

SIGNALS = 4 * len(MOVES) + 15  # followed by the logarithm of the bandit's odds for each move
# The fall of the value's logarithm over the whole budget that a move is credited with unseen. Evolution pays late.
HOPE = np.array([0.6 if "evolution" in move else 0.1 for move in MOVES])
REPEATING = np.isin(MOVES, ["axes", "group Newton", "Newton"])  # from the same point, they would miss again
FLOOR, GREED = 0.01, 1.5
NEVER = -50.0


def signals(pool: Pool, allowed: NDArray) -> NDArray:
    """Return the state of a search."""
    site, count, newton = pool.site, len(pool.site.x), pool.whole.newton
    spent, seen, rates = np.array([(tally.spent, tally.seen, tally.rate) for tally in pool.tallies.values()]).T
    whole = [2 * site.nfev / site.budget - 1, math.log10(count) - 2, math.log10(site.budget / count) - 2]
    whole += [pool.separable / count, 1 - len(pool.loose) / count, pool.axes.additivity]
    with np.errstate(all="ignore"):
        flatness = np.nan_to_num([pool.promising().newton.flatness, newton.flatness])
        whole += [newton.failures, newton.stride / 2, np.log10(flatness[1].clip(1e-3, 10)) + 1]
        for evolution in (pool.whole.evolution, pool.restless().evolution):
            sizes = np.array([evolution.spread, evolution.lag]) / abs(site.fun)
            whole += [*np.log10(sizes.clip(1e-6, 1e6)) / 3, math.log10(max(evolution.pace * site.budget, 0.01)) / 2]
    progress = np.log10(rates * site.budget + 0.01).clip(max=3) / 2
    moves = [allowed, progress * (spent > 0), spent / site.nfev, (site.nfev - seen) / site.budget]
    misses = np.array([tally.misses * (tally.fun == site.fun) for tally in pool.tallies.values()])
    # A constant in the objective makes progress look slow. A move that suits the function is trusted while it gains.
    trust = np.array([*[pool.axes.additivity**2] * 2, *(2 * flatness).clip(max=1), 0, 0]) * (rates > 0)
    odds = _odds(np.maximum(rates * site.budget, trust) + HOPE, spent > 0, allowed)
    odds -= 2 * misses.clip(max=5) * (REPEATING & allowed)
    return np.nan_to_num(np.concatenate([whole, *moves, odds]))


def _odds(rates: NDArray, tried: NDArray, allowed: NDArray) -> NDArray:
    """A bandit: each move once, and then by its last rate."""
    if (allowed & ~tried).any():
        return np.where(allowed, -10.0 * tried, NEVER)
    return np.where(allowed, GREED * np.log(rates / rates[allowed].max() + FLOOR), NEVER)
