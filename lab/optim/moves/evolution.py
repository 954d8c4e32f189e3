"""An evolution strategy on some variables. It keeps its own course, so it can pass valleys that hold the best point."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lab.optim.box import WIDEST, fold, unfold
from lab.optim.diagonal import Diagonal
from lab.optim.kernel import CMA
from lab.optim.moves.site import Play, Site, varied

FULL = 150  # the most variables that get a full covariance
GENERATIONS = 4000  # a budget that allows more than these goes into a larger population
MOST_SAMPLES, MOST_NUMBERS = 1000, 2_000_000  # in a generation, unless the usual population has more


@dataclass
class Evolution:
    """Runs of CMA-ES, each with twice the population of the last."""

    kernel: CMA | Diagonal | None = None
    runs: int = 0
    spread: float = math.inf  # of the last generation's better half of the values
    widest: float = 0.0  # the largest spread so far
    lag: float = 0.0  # of the last generation's best value behind the best point's
    level: float = math.inf  # its median value
    pace: float = 0.0  # the recent fall of the logarithm of that, for each evaluation

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> Self:
        """Return what a checkpoint holds."""
        kernel = saved["kernel"]
        saved = saved | {"kernel": kernel and (CMA if "covariance" in kernel else Diagonal)(**kernel)}
        return cls(**saved)

    def generation(self, site: Site, variables: NDArray, random: np.random.Generator) -> Play[None]:
        """Sample once, with the other variables at the best point."""
        kernel = self.kernel = self.kernel or self._start(site, variables, random)
        fun = site.fun
        values = yield from varied(site.x, variables, samples := fold(kernel.ask(random)))
        worked = sorted(value for value in values.tolist() if value < math.inf)
        if not worked:
            kernel.retreat(unfold(site.x[variables]))
            return
        kernel.tell(values)
        best, median = worked[0], worked[len(worked) // 2]
        if 0 < min(median, self.level) <= max(median, self.level) < math.inf:
            fall = math.log(self.level) - math.log(median)
            self.pace += (fall / len(values) - self.pace) * min(len(values) * 50 / site.budget, 1)
        self.spread, self.lag, self.level = median - best, max(best - fun, 0), median
        self.widest = max(self.widest, self.spread)
        level = len(worked) > 1 and worked[-1] - best <= max(1e-13 * abs(best), 1e-6 * self.lag)
        if level or np.abs(samples[0] - samples[-1]).max() < 1e-14:  # near a value of 0, only the second shows the end
            self.kernel, self.spread, self.level = None, self.widest, math.inf

    def _start(self, site: Site, variables: NDArray, random: np.random.Generator) -> CMA | Diagonal:
        n = len(variables)
        usual = 4 + 3 * math.log(n)
        wanted = max(usual, site.budget / GENERATIONS) * 2 ** min(self.runs, 10)
        population = 2 * math.ceil(max(usual, min(wanted, MOST_SAMPLES, MOST_NUMBERS / n)) / 2)
        mean = random.uniform(-0.5, 0.5, n) if self.runs else unfold(site.start[variables])
        sigma = 0.2 if site.given and not self.runs else 0.4
        self.runs += 1
        if n <= FULL:
            return CMA.start(mean, sigma, np.eye(n), population, WIDEST)
        return Diagonal.start(mean, sigma, population, WIDEST)
