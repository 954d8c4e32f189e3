"""Problems that no policy was trained on and no design was chosen by: non-smooth, badly scaled or noisy."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.fft import dct

from lab.checks import check_choice
from lab.optim.suites.problem import as_rows


def _mixed(z: NDArray) -> NDArray:
    """Rotate all variables together."""
    return dct(z, norm="ortho")


def _chained(z: NDArray) -> NDArray:
    """Tie each variable to two others."""
    return z + 0.6 * np.roll(z, 1, axis=1) - 0.3 * np.roll(z, 7, axis=1)


# Each takes points less the optimum, and a place from 0 to 1 for each variable.
KINDS: dict[str, Callable[[NDArray, NDArray], NDArray]] = {
    "deviations": lambda z, place: np.abs(_chained(z)) @ 100**place,
    "roots": lambda z, place: np.sqrt(np.abs(z)) @ 100**place,
    "peak": lambda z, place: np.abs(_mixed(z)).max(axis=1),
    "terraces": lambda z, place: np.round(10 * _chained(z)) ** 2 @ 100**place,
    "sector": lambda z, place: np.square((mixed := _mixed(z)) * np.where(mixed > 0, 30, 1)).sum(axis=1),
    "powers": lambda z, place: (np.abs(_mixed(z)) ** (2 + 4 * place)).sum(axis=1),
    "discus": lambda z, place: _mixed(z) ** 2 @ np.where(place < 0.05, 1e6, 1),
    "units": lambda z, place: np.square(_chained(z * 1e4**place)).sum(axis=1),
}


class Unlike:
    """One of the kinds, over -5..5, with 0 as its least value. `noise` is the spread of a factor on each value."""

    def __init__(self, kind: str, dimension: int, noise: float = 0.0, seed: int = 0) -> None:
        check_choice("kind", kind, KINDS)
        self.name, self.dimension = kind, dimension
        self.lower, self.upper = np.full(dimension, -5.0), np.full(dimension, 5.0)
        problem, self._random = np.random.default_rng(dimension), np.random.default_rng([seed, dimension])
        self.optimum, self._noise = problem.uniform(-4, 4, dimension), noise
        self._places = problem.permutation(np.linspace(0, 1, dimension))

    def exact(self, x: ArrayLike) -> NDArray:
        """Return the values without noise."""
        return KINDS[self.name](as_rows(x, self.dimension, self.name) - self.optimum, self._places)

    def __call__(self, x: ArrayLike) -> Any:
        values = self.exact(x)
        values *= self._random.lognormal(0, self._noise, len(values))
        return values if np.ndim(x) == 2 else float(values[0])
