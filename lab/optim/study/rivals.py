"""The optimizers that LCC is compared with. All search the same folded box, from its centre, with usual settings."""

import math
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, minimize

from lab.optim.box import WIDEST, Box, fold
from lab.optim.kernel import CMA
from lab.optim.study.differential import differential_groups

SIGMA = 0.5  # a quarter of the box's width, as pycma advises


class Spent(Exception):
    """The budget is used up."""


class Meter:
    """A vectorized objective over -1..1 that counts its evaluations and keeps the best."""

    def __init__(self, problem: Any, budget: int) -> None:
        self._problem, self.box, self._budget = problem, Box(problem.lower, problem.upper), budget
        self.dimension, self.nfev, self.fun, self.x = len(self.box), 0, math.inf, np.zeros(len(self.box))

    def __call__(self, units: NDArray) -> NDArray:
        units = units[: self._budget - self.nfev]
        values = self._problem(self.box.points(units))
        self.nfev += len(values)
        if values.min() < self.fun:
            self.fun, self.x = float(values.min()), units[values.argmin()].copy()
        if self.nfev == self._budget:
            raise Spent
        return values


def pycma(f: Meter, random: np.random.Generator, start: NDArray | None = None, **options: Any) -> None:
    """CMA-ES over all variables. It returns only if it is given a start and meets one of its rules for stopping."""
    import cma

    options |= {"verbose": -9, "seed": math.nan, "randn": lambda *shape: random.standard_normal(shape)}
    search = cma.CMAEvolutionStrategy(np.zeros(f.dimension) if start is None else start, SIGMA, options)
    while start is None or not search.stop():
        samples = search.ask()
        search.tell(samples, f(fold(np.array(samples))).tolist())


def restarting_pycma(f: Meter, random: np.random.Generator) -> None:
    """CMA-ES that starts anew with twice the population whenever pycma would stop."""
    start, population = np.zeros(f.dimension), 4 + int(3 * math.log(f.dimension))
    while True:
        pycma(f, random, start, popsize=population)
        start, population = random.uniform(-0.5, 0.5, f.dimension), 2 * population


def pypop7(name: str, f: Meter, random: np.random.Generator) -> None:
    """One of pypop7's evolution strategies. It asks for a point at a time, so each generation is gathered first."""
    bound = np.ones(f.dimension)
    problem = {"ndim_problem": f.dimension, "lower_boundary": -bound, "upper_boundary": bound}
    options = {"mean": 0 * bound, "sigma": SIGMA, "seed_rng": int(random.integers(2**32)), "verbose": False}
    search = getattr(import_module(f"pypop7.optimizers.es.{name.lower()}"), name)(problem, options)
    iterate = search.iterate

    def single(x: NDArray) -> float:
        return f(fold(x[None]))[0]

    def gathered(*state: Any) -> tuple:
        samples: list[NDArray] = []

        def note(x: NDArray) -> float:
            samples.append(x.copy())
            return math.inf

        search.fitness_function = note
        *rest, _ = iterate(*state)
        search.fitness_function = single
        return *rest, f(fold(np.array(samples)))

    search.iterate = gathered
    search.optimize(single)


def lm_ma_es(f: Meter, random: np.random.Generator) -> None:
    """Limited-memory matrix adaptation: algorithm 1 of Loshchilov, Glasmachers and Beyer, arXiv 1705.06693."""
    n = f.dimension
    size = 4 + int(3 * math.log(n))  # both the population and the number of remembered directions
    weights = math.log(size // 2 + 0.5) - np.log(np.arange(1, size // 2 + 1))
    weights /= weights.sum()
    step_rate, pulls = min(2 * size / n, 1), 1 / (n * 1.5 ** np.arange(size))
    rates = np.append(step_rate, size / (n * 4.0 ** np.arange(size))).clip(max=1)[:, None]
    mean, sigma, paths = np.zeros(n), SIGMA, np.zeros((1 + size, n))
    while True:
        normals = random.standard_normal((size, n))
        steps = normals.copy()
        for pull, direction in zip(pulls, paths[1:], strict=True):
            steps += np.outer(steps @ direction * (pull / (1 - pull)), direction)
        steps *= np.prod(1 - pulls)
        best = f(fold(mean + sigma * steps)).argsort()[: len(weights)]
        mean += sigma * weights @ steps[best]
        paths = (1 - rates) * paths + np.sqrt(rates * (2 - rates) / (weights @ weights)) * (weights @ normals[best])
        sigma *= math.exp(step_rate / 2 * (paths[0] @ paths[0] / n - 1))


def l_bfgs(f: Meter, random: np.random.Generator) -> None:
    """SciPy's L-BFGS-B, paying for each forward difference, and starting anew wherever it stops."""

    def value_and_slope(x: NDArray) -> tuple[float, NDArray]:
        steps = np.where(x > 0, -1e-9, 1e-9)
        values = f(np.vstack([x, x + np.diag(steps)]))
        return values[0], (values[1:] - values[0]) / steps

    start = random.uniform(-0.01, 0.01, f.dimension)  # off the centre, so that seeds differ
    while True:
        options = {"ftol": 0, "gtol": 0}
        minimize(value_and_slope, start, jac=True, method="L-BFGS-B", bounds=Bounds(-1, 1), options=options)
        start = random.uniform(-1, 1, f.dimension)


def grouping_first(f: Meter, random: np.random.Generator) -> None:
    """Find the interacting variables, then give each group its own CMA-ES, in turns of 50 generations."""
    f(np.zeros((1, f.dimension)))  # the others start from the best point so far, and the probes are only corners
    groups = differential_groups(f, f.dimension)
    searches = [CMA.start(np.zeros(len(group)), SIGMA, np.eye(len(group)), 20, WIDEST) for group in groups]
    while True:
        for group, search in zip(groups, searches, strict=True):
            context = np.tile(f.x, (search.population, 1))
            for _ in range(50):
                context[:, group] = fold(search.ask(random))
                search.tell(f(context))


RIVALS: dict[str, Callable[[Meter, np.random.Generator], None]] = {
    # A large covariance moves about 0.1% in 100 generations, so it is factorized no more often.
    "CMA-ES": lambda f, random: pycma(f, random, updatecovwait=100 if f.dimension > 800 else None),
    "Sep-CMA-ES": partial(pycma, CMA_diagonal=True),
    "LM-MA-ES": lm_ma_es,
    "L-BFGS": l_bfgs,
    "grouping first": grouping_first,
}
PEERS: dict[str, Callable[[Meter, np.random.Generator], None]] = {  # further ones, for `auto`
    "restarting CMA-ES": restarting_pycma,
    "pypop7 MMES": partial(pypop7, "MMES"),
    "pypop7 LM-MA-ES": partial(pypop7, "LMMAES"),
}


def run_rival(name: str, problem: Any, budget: int, seed: int) -> Meter:
    """Run a rival until the budget is spent."""
    meter = Meter(problem, budget)
    with suppress(Spent), warnings.catch_warnings(action="ignore", category=UserWarning):  # pycma has many
        (RIVALS | PEERS)[name](meter, np.random.default_rng(seed))
    return meter
