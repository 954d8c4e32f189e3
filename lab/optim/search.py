"""What both methods share: the bounds, the budget, the best point, a selector's decisions, and checkpoints."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import OptimizeResult

from lab.checks import check_choice, check_count
from lab.optim import store
from lab.optim.box import Box
from lab.optim.evaluation import as_values
from lab.optim.policy import Policy
from lab.optim.selectors import Selector, checked, name_of
from lab.optim.steps import Step, Steps, history

KIND = "checkpoint"


@dataclass(kw_only=True)
class Record:
    """What a search has found and spent."""

    x: NDArray  # the best point
    fun: float = math.inf
    nfev: int = 0
    failed: int = 0
    trace: list[tuple[int, float]] = field(default_factory=list)  # evaluations and best value, now and then


class Search(ABC):
    """A search that you drive: `ask` for points, `tell` their values, until it is `done`."""

    method: ClassVar[str]
    strategies: ClassVar[tuple[str, ...]]
    selectors: ClassVar[Mapping[str, Selector]]
    most_variables: ClassVar[int]

    state: Record
    _trials: NDArray  # a row for each point that waits for its value

    def __init__(
        self,
        lower: ArrayLike,
        upper: ArrayLike,
        budget: int,
        seed: int | None,
        x0: ArrayLike | None,
        selector: str | Selector,
    ) -> None:
        self.box = Box.between(lower, upper, x0)
        check_count(f"the number of variables of method {self.method}", len(self.box), 1, self.most_variables)
        self.budget = int(budget) if isinstance(budget, float) and budget % 1 == 0 else budget  # as in 2e5
        check_count("budget", self.budget, 1)
        if seed is not None:
            check_count("seed", seed, 0)
        if not callable(selector):
            check_choice(f"selector of method {self.method}", selector, self.selectors)
        if isinstance(selector, Policy) and selector.method != self.method:
            raise ValueError(f"that policy was trained for method {selector.method}, not {self.method}")
        self._start = None if x0 is None else np.full(len(self.box), x0, dtype=float)
        self._first = self.box.centre if self._start is None else self._start
        self.recipe: dict[str, Any] = {"lower": self.box.lower, "upper": self.box.upper, "budget": self.budget}
        self.recipe |= {"seed": seed, "x0": self._start, "selector": name_of(selector)}
        self._selector = selector if callable(selector) else self.selectors[selector]
        self._random = np.random.Generator(np.random.SFC64(seed))
        self.steps: list[Any] = []

    @property
    def done(self) -> bool:
        """Whether the budget is spent."""
        return self.state.nfev >= self.budget

    def ask(self) -> NDArray:
        """Return the points to evaluate next, one a row. They stay the same until `tell`."""
        self._check_open()
        return self._points()

    def tell(self, values: ArrayLike) -> None:
        """Take the points' values, in order. NaN, None or an infinity is a failed evaluation."""
        self._check_open()
        state, values = self.state, as_values(values, len(self._trials))
        winner, failed = int(values.argmin()), values.tolist().count(math.inf)
        if values[winner] < state.fun:
            state.fun = float(values[winner])
            self._keep(winner)
        state.nfev, state.failed = state.nfev + len(values), state.failed + failed
        self._learn(values, failed)

    def result(self, *, tables: bool = True) -> OptimizeResult:
        """Return the best point so far, and unless `tables` is false, how the search got there."""
        state, found = self.state, self.state.fun < math.inf
        result = OptimizeResult(x=state.x.copy(), fun=state.fun if found else math.nan, nfev=state.nfev)
        message = "every evaluation failed" if state.nfev and not found else "the budget is spent" if self.done else ""
        result.update(failed=state.failed, nit=len(self.steps), success=found, message=message)
        if tables:
            trace = pd.DataFrame([*state.trace, (state.nfev, state.fun)], columns=["evaluations", "best"])
            trace = trace.drop_duplicates().replace(math.inf, math.nan)
            result.update(history=history(self.steps, self.strategies), trace=trace, steps=Steps(self.steps))
        return result

    def save(self, path: str | PathLike[str]) -> None:
        """Write a checkpoint."""
        shared = {"method": self.method, "recipe": self.recipe, "state": self.state, "steps": self.steps}
        store.save(path, KIND, shared | self._parts())

    @classmethod
    def load(cls, path: str | PathLike[str], selector: Selector | None = None) -> Self:
        """Take up a checkpoint. A selector of your own is not in the file, so give it again."""
        saved = store.load(path, KIND)
        if saved["method"] != cls.method:
            raise ValueError(f"{path} is of a search with method {saved['method']}, not {cls.method}")
        recipe = saved["recipe"]
        if recipe["selector"] not in cls.selectors:
            if selector is None or name_of(selector) != recipe["selector"]:
                raise ValueError(f"{path} was made with the selector {recipe['selector']}; give it again")
            recipe["selector"] = selector
        return cls._restored(saved)

    def _check_open(self) -> None:
        if self.done:
            raise ValueError(f"the budget of {self.budget:,} evaluations is spent")

    def _decide(self, features: NDArray, allowed: NDArray | None = None) -> Step:
        """Ask the selector, and return the step that it picks."""
        chances = checked(self._selector(features, self.steps), self.strategies, allowed)
        strategy = self.strategies[self._random.choice(len(chances), p=chances)]
        return Step(features, chances, strategy, self.state.fun, self.state.fun, self.state.nfev)

    @abstractmethod
    def _points(self) -> NDArray:
        """Return the trials as whole points, in a new array."""

    @abstractmethod
    def _keep(self, row: int) -> None:
        """Make a trial the best point."""

    @abstractmethod
    def _learn(self, values: NDArray, failed: int) -> None:
        """Take the trials' values and, unless the search is done, make new trials."""

    @abstractmethod
    def _parts(self) -> dict[str, Any]:
        """Return what else a checkpoint needs."""

    @classmethod
    @abstractmethod
    def _restored(cls, saved: dict[str, Any]) -> Self:
        """Return the search that a checkpoint holds."""
