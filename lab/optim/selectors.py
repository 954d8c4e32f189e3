"""What picks the strategy: any function from the features and the steps so far to a probability for each."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax

from lab.optim.grouping import STRATEGIES
from lab.optim.policy import Policy, learned
from lab.optim.steps import Step

Selector = Callable[[NDArray, Sequence[Step]], ArrayLike]
TABLE_COLUMNS = 5


def table(features: NDArray, steps: Sequence[Step]) -> NDArray:
    """CC-CMAES's choice. Its table has a column for each recent step: that step's gain in its row, 1 in the others."""
    sums = np.full(len(STRATEGIES), float(TABLE_COLUMNS))
    for step in steps[-TABLE_COLUMNS:]:
        sums[STRATEGIES.index(step.strategy)] += step.gain - 1
    return softmax(sums)


def constant(probabilities: NDArray, features: NDArray, steps: Sequence[Step]) -> NDArray:
    """The same probabilities at every step."""
    return probabilities


SELECTORS: dict[str, Selector] = {
    "learned": lambda features, steps: learned()(features, steps),
    "table": table,
    "random": partial(constant, np.full(len(STRATEGIES), 1 / len(STRATEGIES))),
    **{name: partial(constant, row) for name, row in zip(STRATEGIES, np.eye(len(STRATEGIES)), strict=True)},
}


def name_of(selector: str | Selector) -> str:
    """Return what a checkpoint knows a selector by."""
    if isinstance(selector, Policy):
        return f"Policy({selector.digest})"
    return selector if isinstance(selector, str) else f"{getattr(selector, '__name__', type(selector).__name__)}()"


def checked(answer: ArrayLike) -> NDArray:
    """Return a selector's answer as probabilities."""
    chances = np.asarray(answer)
    if (
        chances.shape != (len(STRATEGIES),)
        or chances.dtype.kind not in "fiub"
        or not (chances.min() >= 0 and abs(chances.sum() - 1) < 1e-4)
    ):
        raise ValueError(f"the selector must return probabilities for {', '.join(STRATEGIES)}, got {answer!r}")
    return chances / chances.sum(dtype=float)
