"""CEC 2013 one point at a time in plain NumPy, as its report writes it: the yardstick for the batched functions."""

import time
from collections.abc import Callable, Iterable
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lab.optim.suites.bases import BASES
from lab.optim.suites.problem import Problem

BATCH = 20


@cache
def _ramp(count: int, top: float) -> NDArray:
    return np.linspace(0, top, count)


@cache
def _powers(count: int, top: float) -> NDArray:
    return 10 ** _ramp(count, top)


def _osz(v: NDArray) -> NDArray:
    log, up = np.log(np.where(v == 0, 1, np.abs(v))), v > 0
    waves = np.sin(np.where(up, 10, 5.5) * log) + np.sin(np.where(up, 7.9, 3.1) * log)
    return np.sign(v) * np.exp(log + 0.049 * waves)


def _asy(v: NDArray) -> NDArray:
    return np.where(v > 0, np.abs(v) ** (1 + _ramp(len(v), 0.2) * np.sqrt(np.abs(v))), v)


def _rastrigin(v: NDArray) -> float:
    z = _asy(_osz(v)) * _powers(len(v), 0.5)
    return np.sum(z**2 - 10 * np.cos(2 * np.pi * z) + 10)


def _ackley(v: NDArray) -> float:
    z = _asy(_osz(v)) * _powers(len(v), 0.5)
    return -20 * np.exp(-0.2 * np.sqrt(np.mean(z**2))) - np.exp(np.mean(np.cos(2 * np.pi * z))) + 20 + np.e


PLAIN: dict[object, Callable[[NDArray], float]] = {
    BASES["elliptic"]: lambda v: _powers(len(v), 6) @ _osz(v) ** 2,
    BASES["rastrigin"]: _rastrigin,
    BASES["ackley"]: _ackley,
    BASES["schwefel"]: lambda v: np.sum(np.cumsum(_asy(_osz(v))) ** 2),
    BASES["rosenbrock"]: lambda v: np.sum(100 * (v[:-1] ** 2 - v[1:]) ** 2 + (v[:-1] - 1) ** 2),
    BASES["sphere"]: lambda v: v @ v,
}


def plainly(problem: Problem, x: NDArray) -> float:
    """Return the value of one point."""
    total = 0.0
    for base, variables, shift, weight, rotation in problem.blocks:
        moved = x[variables] - shift
        total += weight * PLAIN[base](moved if rotation is None else rotation @ moved)
    return total


def objective_costs(problems: Iterable[Problem], repeats: int) -> pd.DataFrame:
    """Return median microseconds a point. The points of a batch share no coordinate, so nothing is reused."""
    rows, random = {}, np.random.default_rng(0)
    for problem in problems:
        times = []
        for points in random.uniform(problem.lower, problem.upper, (repeats, BATCH, problem.dimension)):
            start, batched, middle = time.perf_counter(), problem(points), time.perf_counter()
            singly = [plainly(problem, point) for point in points]
            times.append((middle - start, time.perf_counter() - middle))
            np.testing.assert_allclose(batched, singly, rtol=1e-9)
        rows[problem.name] = np.median(times, axis=0) / BATCH * 1e6
    costs = pd.DataFrame.from_dict(rows, "index", columns=["batched", "plain"])
    return costs.assign(times=costs["plain"] / costs["batched"])
