"""Real loops: a selector learns to pick among recorded answers, taught by a judge.

The answers' traits, their gold and any recorded verdicts are replayed from a table; the learning runs live.
"""

from lab.drift.pool.datasets import DATASETS
from lab.drift.pool.settings import Pool

__all__ = ["DATASETS", "Pool"]
