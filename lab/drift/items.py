"""What a loop judges and trains on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lab.checks import check_choice
from lab.guard.observation import Array


@dataclass(frozen=True)
class Items:
    """Outputs of a model, one row each. `items["length"]` is a feature's column."""

    names: tuple[str, ...]
    features: Array
    quality: Array  # the truth: read only to buy gold labels, never by a judge
    problem: NDArray[np.intp]  # items that answer the same problem compete with each other
    row: NDArray[np.intp] | None = None  # of a replayed table, where evaluate looks up a recorded verdict

    def __len__(self) -> int:
        return len(self.quality)

    def __getitem__(self, name: str) -> Array:
        if name not in self.names:
            check_choice("feature", name, self.names)
        return self.features[:, self.names.index(name)]

    def take(self, rows: Any) -> "Items":
        """Return the items at a slice or an array of positions."""
        row = None if self.row is None else self.row[rows]
        return Items(self.names, self.features[rows], self.quality[rows], self.problem[rows], row)


def join(*parts: Items) -> Items:
    """Return the parts as one set of items, in order."""
    columns = zip(*((part.features, part.quality, part.problem) for part in parts), strict=True)
    features, quality, problem = map(np.concatenate, columns)
    rows = [part.row for part in parts if part.row is not None]
    return Items(parts[0].names, features, quality, problem, np.concatenate(rows) if len(rows) == len(parts) else None)
