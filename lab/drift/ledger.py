"""The record of what a loop has trained on. Nothing is deleted, only set aside."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from lab.drift.desk import Curated
from lab.drift.items import Items, join
from lab.guard.history import Mask
from lab.guard.repair import KEPT, SET_ASIDE

STATUS = pd.CategoricalDtype([KEPT, SET_ASIDE])


class Entry(NamedTuple):
    """Items that were kept together."""

    round: int
    evaluator: str
    data: Curated
    aside: Mask


class Ledger(list[Entry]):
    """Entries in the order of their making; their items are numbered straight through."""

    def keep(self, round: int, evaluator: str, data: Curated) -> None:
        """Record items that a round trained on, and the evaluator that chose them."""
        self.append(Entry(round, evaluator, data, np.zeros(len(data.items), dtype=bool)))

    def since(self, round: int) -> "Ledger":
        """Return the entries from a round on; they stay shared with this ledger."""
        return Ledger(entry for entry in self if entry.round >= round)

    def items(self) -> Items:
        """Return every item."""
        return join(*(entry.data.items for entry in self))

    def set_aside(self, lost: Mask) -> None:
        """Mark items as no longer trained on."""
        ends = np.cumsum([len(entry.aside) for entry in self])
        for entry, flags in zip(self, np.split(lost, ends[:-1]), strict=True):
            entry.aside[flags] = True

    def table(self) -> pd.DataFrame:
        """Return a row for each item, as `lab.guard.repair` takes it."""
        sizes = [len(entry.aside) for entry in self]
        columns = ((entry.data.scores, entry.data.weights, entry.aside) for entry in self)
        scores, weights, aside = np.hstack([np.empty((3, 0)), *columns])
        return pd.DataFrame(
            {
                "round": np.repeat([entry.round for entry in self], sizes),
                "evaluator": pd.Series(
                    np.array([entry.evaluator for entry in self], object).repeat(sizes), dtype=object
                ),
                "score": scores,
                "weight": weights,
                "status": pd.Categorical.from_codes(aside.astype(int), dtype=STATUS),
            }
        )
