"""CMA-ES with a diagonal covariance (Ros and Hansen, 2008), for more variables than a full one can learn."""

import math
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lab.optim.kernel import NARROWEST, rates


@dataclass
class Diagonal:
    """One search distribution. Its samples come in mirrored pairs, so the population is even."""

    mean: NDArray
    sigma: float
    spreads: NDArray
    population: int
    widest: float
    step_path: NDArray
    normals: NDArray = field(default_factory=lambda: np.empty(0))  # one for each pair

    @classmethod
    def start(cls, mean: NDArray, sigma: float, population: int, widest: float) -> Self:
        """Begin with equal spreads."""
        return cls(mean.copy(), sigma, np.ones(len(mean)), population, widest, np.zeros(len(mean)))

    def ask(self, random: np.random.Generator) -> NDArray:
        """Return this generation's samples, one a row."""
        self.normals = random.standard_normal((self.population // 2, len(self.mean)))
        samples = np.empty((2, *self.normals.shape))
        steps = np.multiply(self.normals, self.sigma * self.spreads, out=samples[1])
        np.add(self.mean, steps, out=samples[0])
        np.subtract(self.mean, steps, out=samples[1])
        return samples.reshape(self.population, -1)

    def tell(self, values: NDArray) -> None:
        """Move towards the samples with the lowest values."""
        n, path = len(self.mean), self.step_path
        rate, ranks = rates(n, self.population), values.argsort(kind="stable").argsort().reshape(2, -1)
        pull = np.subtract(*rate.pull[ranks])
        move = pull @ self.normals
        self.mean += self.sigma * self.spreads * move
        path *= 1 - rate.step_path
        path += math.sqrt(rate.step_path * (2 - rate.step_path) / max(pull @ pull, 1e-9)) * move
        weights = rate.weights[ranks].sum(axis=0)
        learning = min(2 * rate.mass / (n + 4 + 2 * math.sqrt(n)), 0.25)
        self.spreads *= np.exp(learning / 2 * ((weights - weights.mean()) @ np.square(self.normals)))
        sigma = self.sigma * math.exp(min(1, rate.step_path / rate.damping * (math.sqrt(path @ path) / rate.chi - 1)))
        self.sigma = max(sigma, NARROWEST / self.spreads.max())
        np.minimum(self.spreads, self.widest / self.sigma, out=self.spreads)

    def retreat(self, to: NDArray) -> None:
        """After a generation with no value at all, search closer to a safer point."""
        self.mean, self.sigma = to, self.sigma / 2
