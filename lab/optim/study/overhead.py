"""What an optimizer and a benchmark function cost, beside their peers."""

import math
import time
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lab.optim.driver import minimize
from lab.optim.grouping import decompose

PYPOP7: tuple[str, ...] = (
    "es.mmes",
    "es.r1es",
    "es.rmes",
    "es.lmcma",
    "es.lmcmaes",
    "es.lmmaes",
    "es.sepcmaes",
    "es.fcmaes",
)
PYPOP7 += ("nes.vdcma", "nes.snes", "cc.cocma")


class Timed:
    """A shifted ellipsoid over -100..100 that keeps count of its own time."""

    def __init__(self, dimension: int) -> None:
        self.shift, self.weights = np.random.default_rng(0).uniform(-80, 80, dimension), np.logspace(0, 6, dimension)
        self.lower, self.upper, self.seconds = np.full(dimension, -100.0), np.full(dimension, 100.0), 0.0

    def __call__(self, x: NDArray) -> Any:
        start = time.perf_counter()
        values = np.square(x - self.shift) @ self.weights
        self.seconds += time.perf_counter() - start
        return values


def overheads(dimension: int, budget: int, repeats: int) -> pd.DataFrame:
    """Return microseconds an evaluation, less the objective's, with a column for each repeat. Arms take turns."""
    arms: Mapping[str, Callable[[Timed, int, int], object]] = {
        "LCC": partial(_ours, vectorized=True),
        "LCC, a point at a time": partial(_ours, vectorized=False),
        "auto": partial(_ours, vectorized=True, method="auto"),
        "LCC's groups on pycma": partial(_pycma_groups, bounded=True),
        "the same, without bounds": partial(_pycma_groups, bounded=False),
        **{f"pypop7 {name.split('.')[1].upper()}": partial(_pypop7, name) for name in PYPOP7 if find_spec("pypop7")},
    }

    def cost(arm: Callable[[Timed, int, int], object], budget: int, seed: int) -> float:
        f, start = Timed(dimension), time.perf_counter()
        arm(f, budget, seed)
        return (time.perf_counter() - start - f.seconds) / budget * 1e6

    for arm in arms.values():
        cost(arm, 100, 0)  # imports and compilation
    return pd.DataFrame({run: {name: cost(arm, budget, run) for name, arm in arms.items()} for run in range(repeats)})


def _ours(f: Timed, budget: int, seed: int, vectorized: bool, method: str = "lcc") -> None:
    minimize(f, f.lower, f.upper, budget=budget, seed=seed, vectorized=vectorized, method=method)


def _pycma_groups(f: Timed, budget: int, seed: int, bounded: bool) -> None:
    """LCC's groups and generations with a new pycma for each group; no policy, features or covariance to keep."""
    import cma

    random, best, sigma = np.random.default_rng(seed), np.zeros(len(f.lower)), 50.0
    options = {"popsize": 20, "verbose": -9, "seed": math.nan, "bounds": [-100, 100] if bounded else [None, None]}
    while True:
        labels = decompose("RD", best, 10, random)
        for group in (labels == label for label in np.unique(labels)):
            search = cma.CMAEvolutionStrategy(best[group], sigma, options)
            for _ in range(50):
                points = np.tile(best, (20, 1))
                points[:, group] = samples = search.ask()
                search.tell(samples, f(points).tolist())
                if (budget := budget - 20) <= 0:
                    return
            best[group], sigma = search.result.xbest, min(search.sigma, 50)


def _pypop7(name: str, f: Timed, budget: int, seed: int) -> None:
    optimizer = getattr(import_module(f"pypop7.optimizers.{name}"), name.split(".")[1].upper())
    problem = {"ndim_problem": len(f.lower), "lower_boundary": f.lower, "upper_boundary": f.upper}
    options = {"max_function_evaluations": budget, "seed_rng": seed, "sigma": 50, "verbose": False}
    optimizer(problem | {"fitness_function": f}, options).optimize()
