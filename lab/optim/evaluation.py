"""Calling the objective, and checking what it returns."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from numpy.typing import ArrayLike, NDArray

Objective = Callable[[NDArray], Any]


def as_values(answer: ArrayLike, count: int) -> NDArray:
    """Return the values of `count` points, with infinity for each that failed."""
    values = np.asarray(answer)
    if values.shape != (count,):
        raise ValueError(f"{count} points need values of shape ({count},), got shape {values.shape}")
    if values.dtype.kind not in "fiubO":
        raise ValueError(f"the values must be real numbers, got {values.tolist()[0]!r}")
    try:
        values = values.astype(float, copy=False)
    except TypeError as error:
        raise ValueError(f"the values must be real numbers: {error}") from None
    return values if math.isfinite(sum(values.tolist())) else np.where(np.isfinite(values), values, math.inf)


def as_value(answer: Any) -> float:
    """Return the value of one point, or infinity if it failed."""
    if isinstance(answer, float):
        return answer if math.isfinite(answer) else math.inf
    if np.size(answer) != 1:
        raise ValueError(f"f must return one number for a point, got shape {np.shape(answer)}")
    return float(as_values(np.ravel(answer), 1)[0])


@contextmanager
def evaluator(f: Objective, vectorized: bool, workers: int) -> Iterator[Callable[[NDArray, list[float]], None]]:
    """Yield a function that appends the values of points to a list as they come, so an interruption loses none."""
    with Parallel(workers, return_as="generator", batch_size=1) as pool:

        def call(tasks: Any) -> Any:
            return map(f, tasks) if workers == 1 else pool(delayed(f)(task) for task in tasks)

        def singly(points: NDArray, values: list[float]) -> None:
            values.extend(map(as_value, call(points)))

        def in_batches(points: NDArray, values: list[float]) -> None:
            parts = [points] if workers == 1 else np.array_split(points, min(effective_n_jobs(workers), len(points)))
            for part, answer in zip(parts, call(parts), strict=True):
                values += as_values(answer, len(part)).tolist()

        yield in_batches if vectorized else singly
