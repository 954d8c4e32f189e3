"""`minimize`: a whole search in one call."""

import math
import time
from collections.abc import Callable
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import OptimizeResult
from tqdm.auto import tqdm

from lab.checks import check_choice, check_number, check_workers
from lab.optim.auto import Auto
from lab.optim.evaluation import Objective, evaluator
from lab.optim.interrupts import uninterrupted
from lab.optim.lcc import LCC
from lab.optim.search import Search
from lab.optim.selectors import Selector
from lab.optim.settings import Settings

METHODS = ("auto", "lcc")
CHECKPOINT_SECONDS = 60


def minimize(
    f: Objective,
    lower: ArrayLike,
    upper: ArrayLike,
    *,
    budget: int,
    seed: int | None = None,
    vectorized: bool = False,
    method: str = "auto",
    x0: ArrayLike | None = None,
    selector: str | Selector = "learned",
    settings: Settings | None = None,
    target: float | None = None,
    callback: Callable[[OptimizeResult], object] | None = None,
    workers: int = 1,
    progress: bool = False,
    checkpoint: str | PathLike[str] | None = None,
) -> OptimizeResult:
    """Find a low point of `f` within the bounds, in at most `budget` evaluations. See docs/optimizer.md."""
    check_choice("method", method, METHODS)
    check_workers(workers)
    if callback is not None and not callable(callback):
        raise ValueError(f"callback must be a function, got {callback!r}")
    if target is not None:
        check_number("target", target)
    if method == "auto" and settings is not None:
        raise ValueError('settings are those of method="lcc"; method="auto" has none')
    make = Auto if method == "auto" else partial(LCC, settings=settings)
    search: Search = make(lower, upper, budget=budget, seed=seed, x0=x0, selector=selector)
    if checkpoint is not None:
        search = _resumed(search, Path(checkpoint), selector)

    values: list[float] = []
    ending, saved, whole = "", time.monotonic(), True
    bar = tqdm(total=search.budget, initial=search.state.nfev, unit=" evaluations", disable=not progress)

    def tell() -> None:
        nonlocal whole
        whole = False
        search.tell(values)
        values.clear()
        whole = True

    try:
        with bar, evaluator(f, vectorized, workers) as evaluate, uninterrupted() as safely:
            while not (search.done or ending or (target is not None and search.state.fun <= target)):
                evaluate(search.ask(), values)
                safely(tell)
                if progress:
                    bar.set_postfix_str(f"best {search.state.fun:.6g}", refresh=False)
                    bar.update(search.state.nfev - bar.n)
                if checkpoint is not None and time.monotonic() - saved > CHECKPOINT_SECONDS:
                    search.save(checkpoint)
                    saved = time.monotonic()
                if callback and _stops(callback, search.result(tables=False)):
                    ending = "the callback stopped the search"
    except KeyboardInterrupt:
        ending = "interrupted"
    finally:
        if checkpoint is not None and whole:  # half of a `tell` is no state to resume from
            search.save(checkpoint)

    result = search.result()
    if values and whole:  # of a batch that was interrupted
        result.update(nfev=result.nfev + len(values), failed=result.failed + values.count(math.inf))
        if min(values) < search.state.fun:
            result.update(x=search.ask()[np.argmin(values)], fun=min(values))
    result.update(success=result.success and not ending, message=ending or result.message or "the target is reached")
    return result


def _resumed(search: Search, path: Path, selector: str | Selector) -> Search:
    if not path.exists():
        search.save(path)  # a path that cannot be written fails before any work
        return search
    saved = search.load(path, selector if callable(selector) else None)
    if changed := [name for name, value in search.recipe.items() if not np.array_equal(value, saved.recipe[name])]:
        raise ValueError(f"{path} is of a search that differs in {', '.join(changed)}; give a new path to start anew")
    return saved


def _stops(callback: Callable[[OptimizeResult], object], result: OptimizeResult) -> bool:
    try:
        answer = callback(result)
    except StopIteration:
        return True
    return answer is True or answer is np.True_
