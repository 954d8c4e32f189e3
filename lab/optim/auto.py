"""`method="auto"`: a selector shares the budget among moves that suit different kinds of problem."""

import math
from copy import deepcopy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lab.optim.moves import MOVES
from lab.optim.moves.pool import Pool
from lab.optim.moves.signals import signals
from lab.optim.moves.site import Play, Site
from lab.optim.search import Record, Search
from lab.optim.selectors import SCHEDULES, Selector
from lab.optim.steps import Step


class Auto(Search):
    """The best search that driftlab has. See docs/auto.md."""

    method, strategies, selectors, most_variables = "auto", MOVES, SCHEDULES, 200_000

    def __init__(
        self,
        lower: ArrayLike,
        upper: ArrayLike,
        *,
        budget: int,
        seed: int | None = None,
        x0: ArrayLike | None = None,
        selector: str | Selector = "learned",
    ) -> None:
        super().__init__(lower, upper, budget, seed, x0, selector)
        self.state = Record(x=self._first.copy())
        self._free = self.box[self.box.free]
        start = self.box.unit(self.state.x)[self.box.free]
        self._pool = Pool.fresh(Site(start, start, x0 is not None, self.budget))
        self._begin()

    def _points(self, rows: slice = slice(None)) -> NDArray:
        points = moved = self._free.reaching(self._trials[rows])
        if len(self._free) < len(self.box):
            points = np.tile(self.box.centre, (len(moved), 1))
            points[:, self.box.free] = moved
        if self.state.nfev == 0:
            points[:] = self.state.x  # the start itself, to the last digit
        return points

    def _keep(self, row: int) -> None:
        self.state.x = self._points(slice(row, row + 1))[0]

    def _learn(self, values: NDArray, failed: int) -> None:
        self._told.append((float(self._trials[-1].sum()), values.copy()))
        if self.steps:
            self.steps[-1].best, self.steps[-1].evaluations = self.state.fun, self.state.nfev
        if not (self.done or self._advance(values)):
            self._next_step()

    def _next_step(self) -> None:
        self.state.trace.append((self.state.nfev, self.state.fun))
        allowed = self._pool.allowed()
        self.steps.append(self._decide(signals(self._pool, allowed), allowed))
        self._begin()

    def _begin(self) -> None:
        # A move in play cannot be stored. A checkpoint holds how its step began and the values since, to replay them.
        self._began = {"pool": deepcopy(self._pool), "random": self._random.bit_generator.state}
        self._told: list[tuple[float, NDArray]] = []  # a fingerprint of each batch, and its values
        pool = self._pool
        self._play: Play[None] = (
            pool.step(self.steps[-1].strategy, self._random) if self.steps else pool.opening(self._random)
        )
        self._advance(None)

    def _advance(self, values: Any) -> bool:
        """Send the move its values, and return whether it goes on."""
        site = self._pool.site
        if values is not None:
            site.saw(self._trials, values)
        try:
            with np.errstate(all="ignore"):  # failed values are infinite, and the moves expect what follows from that
                self._trials = self._play.send(values)[: site.left]
        except StopIteration:
            return False
        return True

    def _parts(self) -> dict[str, Any]:
        marks, values = [mark for mark, _ in self._told], [value for _, own in self._told for value in own.tolist()]
        return {"began": self._began, "marks": np.array(marks), "values": np.array(values)}

    @classmethod
    def _restored(cls, saved: dict[str, Any]) -> Self:
        search = cls(**saved["recipe"])
        search.state, search.steps = Record(**saved["state"]), [Step(**step) for step in saved["steps"]]
        search._pool = Pool.restored(saved["began"]["pool"])
        search._random.bit_generator.state = saved["began"]["random"]
        search._begin()
        if not (search.done or search._replay(saved["marks"], saved["values"])):
            # Another machine's rounding took another course. Go on from the best point, with a new step.
            site, state, box = search._pool.site, search.state, search.box
            site.x, site.fun, site.nfev = box.unit(state.x)[box.free], state.fun, state.nfev
            search._next_step()
        return search

    def _replay(self, marks: NDArray, values: NDArray) -> bool:
        """Play the step again with its stored values, and return whether it asked for the same points."""
        for mark in marks.tolist():
            own, values = np.split(values, [len(self._trials)])
            self._told.append((mark, own))
            same = len(own) == len(self._trials) and math.isclose(mark, self._trials[-1].sum(), abs_tol=1e-9)
            if not (same and self._advance(own)):
                return False
        return not len(values)
