"""Gates on each newly trained model, in the style of GSME and of the pairwise validator.

Both are known from abstracts and notes alone; neither is a reproduction.
"""

import math

import numpy as np

from lab.drift.desk import Arm, Desk, Outcome
from lab.drift.items import Items
from lab.drift.loop import Model, stream


class Gate(Arm):
    """Trains as usual, but keeps the parent unless the child passes. The gate's own judge is the frozen first one."""

    def __init__(self, desk: Desk, update: bool = False) -> None:
        super().__init__(desk)
        self._update = update  # whether the judge that curates goes on learning

    def step(self, batch: Items) -> Outcome:
        parent = self.model, self.evaluator
        outcome = self.evolve(batch, self.desk.score(self.evaluator, batch), update=self._update)
        if self.passes(parent[0], self.model):
            return outcome
        self.model, self.evaluator = parent
        return outcome._replace(action="reject")

    def passes(self, parent: Model, child: Model) -> bool:
        """Whether the child replaces the parent."""
        raise NotImplementedError

    def leads(self, parent: Model, child: Model, repeat: int = 0) -> np.ndarray:
        """Return by how much the child's answer outscores the parent's, on each of the same tasks."""
        desk = self.desk
        old, new = (
            self.loop.propose(model, stream(desk.seed, desk.round, f"gate {repeat}")) for model in (parent, child)
        )
        leads = desk.score(self.loop.evaluator, new) - desk.score(self.loop.evaluator, old)
        return np.where((old.features == new.features).all(axis=1), 0.0, leads)  # the same answer is a tie


class Significance(Gate):
    """GSME's three gates: health, activation, and a paired z over three repeats. Its archive is left out."""

    def __init__(self, desk: Desk, update: bool = False, z: float = 1.96) -> None:
        super().__init__(desk, update)
        self._z = z

    def passes(self, parent: Model, child: Model) -> bool:
        leads = np.concatenate([self.leads(parent, child, repeat) for repeat in range(3)])
        judged = leads[~np.isnan(leads)]
        healthy, activated = len(judged) > len(leads) / 2, judged.any()
        # With no variance, any lead at all is significant.
        return bool(healthy and activated and judged.mean() > self._z * judged.std() / math.sqrt(len(judged)))


class Pairwise(Gate):
    """The child must win as many comparisons as it loses. A difference of scores has no order, so no position bias."""

    def passes(self, parent: Model, child: Model) -> bool:
        leads = self.leads(parent, child)
        return bool(np.count_nonzero(leads > 0) >= np.count_nonzero(leads < 0))
