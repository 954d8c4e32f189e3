"""The optimizers against their rivals."""

from lab.optim.study.overhead import overheads
from lab.optim.study.plain import objective_costs
from lab.optim.study.runs import (
    ARMS,
    BNS_LIKE,
    CEC,
    GENERATED,
    LOOKALIKES,
    MUJOCO,
    NOISY,
    UNLIKE,
    ablations,
    named_problem,
    trials,
)
from lab.optim.study.standings import beside_published, duels, means, paired, published, scores, shares

__all__ = [
    "ARMS",
    "BNS_LIKE",
    "CEC",
    "GENERATED",
    "LOOKALIKES",
    "MUJOCO",
    "NOISY",
    "UNLIKE",
    "ablations",
    "beside_published",
    "duels",
    "means",
    "named_problem",
    "objective_costs",
    "overheads",
    "paired",
    "published",
    "scores",
    "shares",
    "trials",
]
