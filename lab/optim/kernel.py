"""CMA-ES with negative weights, lean enough to start anew for every group. Equations are Hansen's, arXiv 1604.00772."""

import math
from dataclasses import dataclass, field
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lab.optim.threads import one_thread

LONGEST_BATCH = 25
NARROWEST = 1e-16  # the widest variable must keep a spread that rounding does not erase
VARIANCES = (1e-100, 1e100)  # a run that goes on long after converging must not underflow


@dataclass(frozen=True)
class Rates:
    """What follows from the number of variables and the population, (48) to (58)."""

    weights: NDArray  # by rank; the worse half's are negative
    pull: NDArray  # the positive ones alone
    mass: float
    step_path: float
    damping: float
    memory: NDArray  # each generation's path of the covariance, from the one before the batch and the mean's moves
    rank_one: float
    rank_many: float
    decay: float
    chi: float  # the mean length of a standard normal vector
    batch: int  # generations that share one factor; they move the covariance by about 1/n


@cache
def rates(n: int, population: int) -> Rates:
    """Return the default constants."""
    raw = math.log((population + 1) / 2) - np.log(np.arange(1, population + 1))
    good, bad = raw.clip(min=0) / raw.clip(min=0).sum(), raw.clip(max=0) / -raw.clip(max=0).sum()
    mass, bad_mass = 1 / float(good @ good), 1 / float(bad @ bad)
    one = 2 / ((n + 1.3) ** 2 + mass)
    many = min(1 - one, 2 * (mass - 1.75 + 1 / mass) / ((n + 2) ** 2 + mass))
    step_path = (mass + 2) / (n + mass + 3)
    weights = good + bad * min(1 + one / many, 1 + 2 * bad_mass / (mass + 2), (1 - one - many) / (n * many))
    kept, lags = 1 - (4 + mass / n) / (n + 4 + 2 * mass / n), np.arange(LONGEST_BATCH + 1)
    memory = np.tril(kept ** np.abs(lags[:, None] - lags))[1:]
    memory[:, 1:] *= math.sqrt((1 - kept**2) * mass)
    return Rates(
        weights=weights,
        pull=good,
        mass=mass,
        step_path=step_path,
        damping=1 + 2 * max(0, math.sqrt((mass - 1) / (n + 1)) - 1) + step_path,
        memory=memory,
        rank_one=one,
        rank_many=many,
        decay=max(0, 1 - one - many * weights.sum()),
        chi=math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n)),
        batch=min(max(1, int(1 / (n * (one + many)))), LONGEST_BATCH),
    )


@dataclass
class CMA:
    """One search distribution. A batch of generations is drawn at once, and changes the covariance at once."""

    mean: NDArray
    sigma: float
    covariance: NDArray
    population: int
    widest: float  # the largest standard deviation that a variable may start a batch with
    step_path: NDArray
    shape_path: NDArray  # as of the batch's start
    generation: int = 0
    informed: bool = False  # whether any generation's values have differed
    normals: NDArray = field(default_factory=lambda: np.empty(0))  # (generation of the batch, sample, variable)
    steps: NDArray = field(default_factory=lambda: np.empty(0))  # the same, shaped by the covariance
    orders: list[NDArray] = field(default_factory=list)  # the samples from best to worst, in the generations told
    steady: list[bool] = field(default_factory=list)  # h_sigma in each of them
    sigmas: tuple[float, float] = (0.0, math.inf)  # limits, which follow the covariance

    @classmethod
    def start(cls, mean: NDArray, sigma: float, covariance: NDArray, population: int, widest: float = math.inf) -> Self:
        """Begin with zero paths. The covariance need not be positive definite."""
        return cls(mean.copy(), sigma, covariance.copy(), population, widest, *np.zeros((2, len(mean))))

    def ask(self, random: np.random.Generator) -> NDArray:
        """Return this generation's samples, one a row."""
        if len(self.orders) == len(self.steps):
            with one_thread():
                self.settle()
                self._draw(random)
        return self.mean + self.sigma * self.steps[len(self.orders)]

    def tell(self, values: NDArray) -> None:
        """Move towards the samples with the lowest values."""
        n, row, path = len(self.mean), len(self.orders), self.step_path
        rate, order = rates(n, self.population), values.argsort(kind="stable")
        pull = rate.pull[order.argsort()]
        self.mean += self.sigma * pull.dot(self.steps[row])  # (42)
        self.generation += 1
        path *= 1 - rate.step_path
        path += math.sqrt(rate.step_path * (2 - rate.step_path) * rate.mass) * pull.dot(self.normals[row])  # (43)
        length = math.sqrt(path.dot(path)) / rate.chi
        sigma = self.sigma * math.exp(min(1, rate.step_path / rate.damping * (length - 1)))  # (44)
        self.informed = self.informed or bool(values[order[0]] < values[order[-1]])
        if values[order[0]] == values[order[self.population * 7 // 10]]:
            sigma *= math.exp(0.2 + rate.step_path / rate.damping)  # on a plateau, look farther
        self.sigma = min(max(sigma, self.sigmas[0]), self.sigmas[1])
        self.orders.append(order)
        self.steady.append(length < (1.4 + 2 / (n + 1)) * math.sqrt(1 - (1 - rate.step_path) ** (2 * self.generation)))

    def retreat(self, to: NDArray) -> None:
        """After a generation with no value at all, search closer to a safer point."""
        self.mean, self.sigma, self.informed = to, max(self.sigma / 2, self.sigmas[0]), True
        self.normals = self.normals[: len(self.orders)]  # so that the next samples are new
        self.steps = self.steps[: len(self.orders)]

    def settle(self) -> NDArray:
        """Apply (45) to (47) for the generations told since the last time, and return the covariance."""
        if told := len(self.orders):
            n, normals, steps = len(self.mean), self.normals[:told], self.steps[:told]
            rate, weights = rates(n, self.population), np.empty((told, self.population))
            weights[np.arange(told)[:, None], self.orders] = rate.weights
            moves = (np.maximum(weights, 0)[:, None] @ steps)[:, 0] * np.array(self.steady)[:, None]
            trail = rate.memory[:told, : told + 1] @ np.vstack([self.shape_path, moves])
            weights *= np.where(weights < 0, n / np.vecdot(normals, normals), 1)
            age = rate.decay ** np.arange(told - 1, -1, -1)[:, None]
            vectors = np.concatenate([steps.reshape(-1, n), trail])
            shares = np.concatenate([(rate.rank_many * age * weights).reshape(-1, 1), rate.rank_one * age])
            self.covariance *= rate.decay**told
            self.covariance += (shares * vectors).T @ vectors
            self.shape_path = trail[-1]
        self.normals = self.steps = np.empty(0)
        self.orders, self.steady = [], []
        return self.covariance

    def _draw(self, random: np.random.Generator) -> None:
        n = len(self.mean)
        self.covariance, factor = factorize(self.covariance)
        spreads = np.sqrt(self.covariance.diagonal())
        self.sigmas = (NARROWEST / spreads.max(), self.widest / spreads.min())
        self.sigma = min(max(self.sigma, self.sigmas[0]), self.sigmas[1])
        if self.sigma * spreads.max() > self.widest:
            shrink = np.minimum(self.widest / (self.sigma * spreads), 1)[:, None]
            self.covariance, factor = self.covariance * shrink * shrink.T, factor * shrink
        self.normals = random.standard_normal((rates(n, self.population).batch, self.population, n))
        self.steps = (self.normals.reshape(-1, n) @ factor.T).reshape(self.normals.shape)


def factorize(covariance: NDArray) -> tuple[NDArray, NDArray]:
    """Return a covariance and its Cholesky factor, mended first if it has none."""
    variances = covariance.diagonal()
    if VARIANCES[0] <= variances.min() and variances.max() <= VARIANCES[1]:
        try:
            return covariance, np.linalg.cholesky(covariance)
        except np.linalg.LinAlgError:
            pass
    # Blocks written at different times need not fit together. Keep the variances, and mirror negative directions.
    spread = np.sqrt(np.abs(variances).clip(VARIANCES[0] * 10, VARIANCES[1] / 10))
    correlation = (covariance / np.outer(spread, spread)).clip(-1, 1)
    np.fill_diagonal(correlation, 1)
    sizes, axes = np.linalg.eigh(correlation)
    mended = (axes * np.abs(sizes).clip(min=1e-14 * len(sizes) * sizes[-1])) @ axes.T
    spread /= np.sqrt(mended.diagonal())
    return mended * np.outer(spread, spread), spread[:, None] * np.linalg.cholesky(mended)
