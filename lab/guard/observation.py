"""All that the guard is shown of one round."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def _nothing() -> Array:
    return np.empty(0)


@dataclass(frozen=True)
class Observation:
    """One round's scores and the gold that was paid for. NaN stands for a missing value."""

    anchors: Array = field(default_factory=_nothing)  # each anchor keeps its position in every round
    anchor_gold: Array = field(default_factory=_nothing)
    audits: Array = field(default_factory=_nothing)  # fresh items that have gold
    audit_gold: Array = field(default_factory=_nothing)
    batch: Array = field(default_factory=_nothing)  # every other score
    failed: float = 0.0  # share of the judgements asked for that failed
