"""All that the guard is shown of one round."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def _nothing() -> Array:
    return np.empty(0)


@dataclass(frozen=True)
class Observation:
    """One round's scores and the gold that was paid for. NaN is a failed judgement, or no gold."""

    anchors: Array = field(default_factory=_nothing)  # each anchor keeps its position in every round
    anchor_gold: Array = field(default_factory=_nothing)
    audits: Array = field(default_factory=_nothing)  # fresh items that have gold
    audit_gold: Array = field(default_factory=_nothing)
    batch: Array = field(default_factory=_nothing)  # every other score
    unasked: int = 0  # how many of the missing anchor scores were never asked for, and so did not fail
