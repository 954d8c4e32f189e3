"""LCC against its rivals."""

from lab.optim.study.overhead import overheads
from lab.optim.study.plain import objective_costs
from lab.optim.study.runs import ARMS, BNS_LIKE, CEC, LOOKALIKES, MUJOCO, ablations, named_problem, trials
from lab.optim.study.standings import beside_published, duels, means, published, scores

__all__ = [
    "ARMS",
    "BNS_LIKE",
    "CEC",
    "LOOKALIKES",
    "MUJOCO",
    "ablations",
    "beside_published",
    "duels",
    "means",
    "named_problem",
    "objective_costs",
    "overheads",
    "published",
    "scores",
    "trials",
]
