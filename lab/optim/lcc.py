"""LCC-CMA-ES (Guo et al., arXiv 2504.17578): CMA-ES on one group of variables at a time, regrouped by a selector."""

import math
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import OptimizeResult

from lab.checks import check_choice, check_count
from lab.optim import store
from lab.optim.box import WIDEST, Box, fold, mirror, unfold
from lab.optim.evaluation import as_values
from lab.optim.features import Observer
from lab.optim.grouping import STRATEGIES, decompose
from lab.optim.kernel import CMA
from lab.optim.selectors import SELECTORS, Selector, checked, name_of
from lab.optim.settings import MOST_VARIABLES, Settings
from lab.optim.steps import Step, history
from lab.optim.threads import one_thread

KIND = "checkpoint"
NEAREST = 0.01  # while nothing has worked, the search closes in on its start this far, then looks wide again


@dataclass
class State:
    """Where a search stands. The mean, the covariance and sigma are in half widths of the box."""

    mean: NDArray
    covariance: NDArray
    sigma: float
    x: NDArray  # the best point
    fun: float = math.inf
    nfev: int = 0
    failed: int = 0
    origin: NDArray = field(default_factory=lambda: np.empty(0))  # the best point when this step began
    group: int = 0
    samples: list[NDArray] = field(default_factory=list)  # of this group; the last are waiting for their values
    trace: list[tuple[int, float]] = field(default_factory=list)  # evaluations and best value after each group


class LCC:
    """A search that you drive: `ask` for points, `tell` their values, until it is `done`."""

    def __init__(
        self,
        lower: ArrayLike,
        upper: ArrayLike,
        *,
        budget: int,
        seed: int | None = None,
        x0: ArrayLike | None = None,
        selector: str | Selector = "learned",
        settings: Settings | None = None,
    ) -> None:
        self.box = Box.between(lower, upper, x0)
        count = len(self.box)
        check_count("the number of variables", count, 1, MOST_VARIABLES)
        budget = int(budget) if isinstance(budget, float) and budget % 1 == 0 else budget  # as in 2e5
        check_count("budget", budget, 1)
        if seed is not None:
            check_count("seed", seed, 0)
        if not callable(selector):
            check_choice("selector", selector, SELECTORS)
        start = None if x0 is None else np.full(count, x0, dtype=float)
        self.budget, self.settings = budget, Settings.of(settings).filled(len(self.box.free), budget, start is not None)
        self.recipe: dict[str, Any] = {"lower": self.box.lower, "upper": self.box.upper, "budget": budget}
        self.recipe |= {"seed": seed, "x0": start, "selector": name_of(selector), "settings": self.settings}

        self._selector = selector if callable(selector) else SELECTORS[selector]
        self._random = np.random.Generator(np.random.SFC64(seed))
        self._sample = min(int(self.settings.sample or 0) + (start is not None), budget)
        x = self.box.centre if start is None else start
        self.state = State(unfold(self.box.unit(x)), np.eye(count), float(self.settings.sigma or 1), x.copy())
        self.steps: list[Step] = []
        self._observer = Observer()
        self._kernel: CMA | None = None
        self._enter(np.arange(count))
        self._propose()

    @property
    def done(self) -> bool:
        """Whether the budget is spent."""
        return self.state.nfev >= self.budget

    def ask(self) -> NDArray:
        """Return the points to evaluate next, one a row. They stay the same until `tell`."""
        if self.done:
            raise ValueError(f"the budget of {self.budget:,} evaluations is spent")
        points = np.empty((len(self._trials), len(self.box)))
        points[:] = self.state.x
        points[:, self._variables] = self._trials
        return points

    def tell(self, values: ArrayLike) -> None:
        """Take the points' values, in order. NaN, None or an infinity is a failed evaluation."""
        if self.done:
            raise ValueError(f"the budget of {self.budget:,} evaluations is spent")
        state, kernel, values = self.state, self._kernel, as_values(values, len(self._trials))
        winner, failed = values.argmin(), values.tolist().count(math.inf)
        state.nfev, state.failed = state.nfev + len(values), state.failed + failed
        if values[winner] < state.fun:
            state.x[self._variables], state.fun = self._trials[winner], float(values[winner])
        if kernel is None:
            self._sampled()
        else:
            if failed == len(values):
                kernel.retreat(unfold(self.box.unit(state.x)[self._variables]))
                if state.fun == math.inf and kernel.sigma < NEAREST:
                    kernel.sigma = WIDEST
            elif len(values) == kernel.population:
                kernel.tell(values)
            self.steps[-1].reached(state.fun, state.nfev, kernel.sigma)
            if len(state.samples) == self.settings.generations and not self.done:
                self._finish_group(kernel)
        if not self.done:
            self._propose()

    def result(self, *, tables: bool = True) -> OptimizeResult:
        """Return the best point so far, and unless `tables` is false, how the search got there."""
        state, found = self.state, self.state.fun < math.inf
        result = OptimizeResult(x=state.x.copy(), fun=state.fun if found else math.nan, nfev=state.nfev)
        message = "every evaluation failed" if state.nfev and not found else "the budget is spent" if self.done else ""
        result.update(failed=state.failed, nit=len(self.steps), success=found, message=message)
        if tables:
            trace = pd.DataFrame([*state.trace, (state.nfev, state.fun)], columns=["evaluations", "best"])
            trace = trace.drop_duplicates().replace(math.inf, math.nan)
            result.update(history=history(self.steps), trace=trace, steps=Steps(self.steps))
        return result

    def save(self, path: str | PathLike[str]) -> None:
        """Write a checkpoint."""
        parts = {"state": self.state, "steps": self.steps, "observer": self._observer, "kernel": self._kernel}
        store.save(path, KIND, {"recipe": self.recipe, "random": self._random.bit_generator.state, **parts})

    @classmethod
    def load(cls, path: str | PathLike[str], selector: Selector | None = None) -> Self:
        """Take up a checkpoint. A selector of your own is not in the file, so give it again."""
        saved = store.load(path, KIND)
        recipe = saved["recipe"] | {"settings": Settings(**saved["recipe"]["settings"])}
        if recipe["selector"] not in SELECTORS:
            if selector is None or name_of(selector) != recipe["selector"]:
                raise ValueError(f"{path} was made with the selector {recipe['selector']}; give it again")
            recipe["selector"] = selector
        search = cls(**recipe)
        search.state, search.steps = State(**saved["state"]), [Step(**step) for step in saved["steps"]]
        search._observer, search._random.bit_generator.state = Observer(**saved["observer"]), saved["random"]
        if saved["kernel"]:
            search._kernel = CMA(**saved["kernel"])
            search._enter(np.flatnonzero(search.steps[-1].groups == search.state.group))
        search._place()
        return search

    def _enter(self, variables: NDArray) -> None:
        rows = np.tile(variables, (self.settings.population, 1))  # bounds for each sample: broadcasting them is slower
        self._variables, self._part = variables, self.box[rows]

    def _propose(self) -> None:
        state = self.state
        if self._kernel:
            state.samples.append(fold(self._kernel.ask(self._random)))
        else:
            state.samples = [self._random.uniform(-1, 1, self._part.lower.shape)]
        self._place()

    def _place(self) -> None:
        state = self.state
        left = (self.budget if self._kernel else self._sample) - state.nfev
        self._trials = self._part.points(state.samples[-1])[:left]
        if state.nfev == 0 and self.recipe["x0"] is not None:
            self._trials[0] = state.x

    def _sampled(self) -> None:
        state = self.state
        if self.recipe["x0"] is None:
            state.mean += state.samples[-1][: len(self._trials)].sum(axis=0) / self._sample
        if state.nfev >= self._sample and not self.done:
            state.trace.append((state.nfev, state.fun))
            self._begin_step()

    def _begin_step(self) -> None:
        state, left = self.state, 1 - self.state.nfev / self.budget
        state.origin, state.group, variances = self.box.unit(state.x), 0, state.covariance.diagonal()
        features = self._observer.features(
            fold(state.mean), state.covariance, state.sigma, state.origin, state.fun, left
        )
        chances = checked(self._selector(features, self.steps))
        strategy = STRATEGIES[self._random.choice(len(STRATEGIES), p=chances)]
        groups, free = np.full(len(variances), -1, np.int16), self.box.free
        groups[free] = decompose(strategy, variances[free], int(self.settings.groups or 1), self._random)
        reached = (state.fun, state.fun, state.nfev, state.sigma)
        self.steps.append(Step(features, chances, strategy, groups, variances.copy(), *reached))
        self._begin_group()

    def _begin_group(self) -> None:
        state, variables = self.state, np.flatnonzero(self.steps[-1].groups == self.state.group)
        block = state.covariance[np.ix_(variables, variables)]
        self._kernel = CMA.start(state.mean[variables], state.sigma, block, self.settings.population, WIDEST)
        self._enter(variables)
        state.samples = []

    def _finish_group(self, kernel: CMA) -> None:
        state, step = self.state, self.steps[-1]
        with one_thread():
            # A group that makes no difference has only widened its step, which would ruin the next one's.
            block = self._write_back(kernel) if kernel.informed else kernel.covariance
            self._observer.saw_group(np.array(state.samples), block, len(self.box))
        state.trace.append((state.nfev, state.fun))
        state.group += 1
        if state.group <= step.groups.max():
            self._begin_group()
        else:
            self._observer.saw_step(step, float(np.linalg.norm(self.box.unit(state.x) - state.origin)))
            self._begin_step()

    def _write_back(self, kernel: CMA) -> NDArray:
        """Take over a group's mean, step size and covariance, and return the last."""
        state, variables = self.state, self._variables
        state.covariance[np.ix_(variables, variables)] = kernel.settle()
        state.mean[variables], turns = mirror(kernel.mean)
        state.sigma, flipped = kernel.sigma, variables[turns % 2 == 1]
        state.covariance[flipped] *= -1  # a variable seen in a mirror correlates the other way
        state.covariance[:, flipped] *= -1
        return state.covariance[np.ix_(variables, variables)] if len(flipped) else kernel.covariance


class Steps(tuple[Step, ...]):
    """The steps of a result, which would fill the screen if printed."""

    def __repr__(self) -> str:
        return f"({len(self)} steps)"
