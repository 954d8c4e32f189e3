"""LCC-CMA-ES (Guo et al., arXiv 2504.17578): CMA-ES on one group of variables at a time, regrouped by a selector."""

import math
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lab.optim.box import WIDEST, fold, mirror, unfold
from lab.optim.features import Observer
from lab.optim.grouping import STRATEGIES, decompose
from lab.optim.kernel import CMA
from lab.optim.search import Record, Search
from lab.optim.selectors import SELECTORS, Selector
from lab.optim.settings import MOST_VARIABLES, Settings
from lab.optim.steps import Pass
from lab.optim.threads import one_thread

NEAREST = 0.01  # while nothing has worked, the search closes in on its start this far, then looks wide again


@dataclass
class State(Record):
    """Where a search stands. The mean, the covariance and sigma are in half widths of the box."""

    mean: NDArray
    covariance: NDArray
    sigma: float
    origin: NDArray = field(default_factory=lambda: np.empty(0))  # the best point when this step began
    group: int = 0
    samples: list[NDArray] = field(default_factory=list)  # of this group; the last are waiting for their values


class LCC(Search):
    """The paper's search. See docs/lcc.md."""

    method, strategies, selectors, most_variables = "lcc", STRATEGIES, SELECTORS, MOST_VARIABLES
    state: State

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
        super().__init__(lower, upper, budget, seed, x0, selector)
        count, started = len(self.box), x0 is not None
        self.settings = self.recipe["settings"] = Settings.of(settings).filled(len(self.box.free), self.budget, started)
        self._sample = min(int(self.settings.sample or 0) + started, self.budget)
        x = self._first
        self.state = State(unfold(self.box.unit(x)), np.eye(count), float(self.settings.sigma or 1), x=x.copy())
        self._observer = Observer()
        self._kernel: CMA | None = None
        self._enter(np.arange(count))
        self._propose()

    def _points(self) -> NDArray:
        points = np.empty((len(self._trials), len(self.box)))
        points[:] = self.state.x
        points[:, self._variables] = self._trials
        return points

    def _keep(self, row: int) -> None:
        self.state.x[self._variables] = self._trials[row]

    def _learn(self, values: NDArray, failed: int) -> None:
        state, kernel = self.state, self._kernel
        if kernel is None:
            self._sampled()
        else:
            if failed == len(values):
                kernel.retreat(unfold(self.box.unit(state.x)[self._variables]))
                if state.fun == math.inf and kernel.sigma < NEAREST:
                    kernel.sigma = WIDEST
            elif len(values) == kernel.population:
                kernel.tell(values)
            step = self.steps[-1]
            step.best, step.evaluations, step.sigma = state.fun, state.nfev, kernel.sigma
            if len(state.samples) == self.settings.generations and not self.done:
                self._finish_group(kernel)
        if not self.done:
            self._propose()

    def _parts(self) -> dict[str, Any]:
        return {"observer": self._observer, "kernel": self._kernel, "random": self._random.bit_generator.state}

    @classmethod
    def _restored(cls, saved: dict[str, Any]) -> Self:
        search = cls(**saved["recipe"] | {"settings": Settings(**saved["recipe"]["settings"])})
        search.state, search.steps = State(**saved["state"]), [Pass(**step) for step in saved["steps"]]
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
        if state.nfev == 0 and self._start is not None:
            self._trials[0] = state.x

    def _sampled(self) -> None:
        state = self.state
        if self._start is None:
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
        step, groups, free = self._decide(features), np.full(len(variances), -1, np.int16), self.box.free
        groups[free] = decompose(step.strategy, variances[free], int(self.settings.groups or 1), self._random)
        self.steps.append(Pass(**vars(step), groups=groups, variances=variances.copy(), sigma=state.sigma))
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
