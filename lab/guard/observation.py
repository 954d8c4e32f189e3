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

    anchors: Array = field(default_factory=_nothing)  # each keeps its position in every round; new ones go last
    anchor_gold: Array = field(default_factory=_nothing)
    audits: Array = field(default_factory=_nothing)  # fresh items that have gold
    audit_gold: Array = field(default_factory=_nothing)
    batch: Array = field(default_factory=_nothing)  # every other fresh score
    replay: Array = field(default_factory=_nothing)  # early data scored again, in fixed positions; may skip rounds
    replay_gold: Array = field(default_factory=_nothing)
    reference: Array = field(default_factory=_nothing)  # a frozen second evaluator's scores, in the order of `groups`
    unasked: int = 0  # how many of the missing anchor and replay scores were never asked for, and so did not fail

    def __post_init__(self) -> None:
        if len(self.audits) != len(self.audit_gold):
            raise ValueError(f"each of the {len(self.audits)} audits needs gold, got {len(self.audit_gold)} values")
        if len(self.reference) not in (0, count := sum(map(len, self.groups))):
            raise ValueError(f"reference needs a value or NaN for each of {count} scores, got {len(self.reference)}")

    @property
    def groups(self) -> tuple[Array, Array, Array, Array]:
        """The scores of the anchors, the replayed items, the audits and the rest of the batch."""
        return self.anchors, self.replay, self.audits, self.batch
