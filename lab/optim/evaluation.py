"""Calling the objective, and checking what it returns."""

import math
import reprlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from numpy.typing import ArrayLike, NDArray

Objective = Callable[[NDArray], Any]


def as_values(answer: ArrayLike, count: int) -> NDArray:
    """Return the values of `count` points, with infinity for each that failed."""
    values = _numbers(answer)
    if values.shape != (count,):
        raise ValueError(f"{count} points need values of shape ({count},), got shape {values.shape}")
    return values if math.isfinite(sum(values.tolist())) else np.where(np.isfinite(values), values, math.inf)


def as_value(answer: Any) -> float:
    """Return the value of one point, or infinity if it failed."""
    if not isinstance(answer, float):
        if (values := _numbers(answer)).size != 1:
            raise ValueError(f"f must return one number for a point, got shape {values.shape}")
        answer = values.item()
    return float(answer) if math.isfinite(answer) else math.inf


def _numbers(answer: Any) -> NDArray:
    if hasattr(answer, "detach"):  # a torch tensor
        answer = answer.detach().cpu()
    with suppress(TypeError, ValueError):
        values = np.asarray(np.ma.filled(answer.astype(float), math.nan) if np.ma.isMA(answer) else answer)
        if values.dtype.kind in "fiubO":
            return values.astype(float, copy=False)
    raise ValueError(f"f must return real numbers and nothing else, got {reprlib.repr(answer)}")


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
