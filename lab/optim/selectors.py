"""What picks the strategy: any function from the features and the steps so far to a probability for each."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax

from lab.optim.grouping import STRATEGIES
from lab.optim.moves import MOVES
from lab.optim.moves.signals import SIGNALS
from lab.optim.policy import Policy, learned, logits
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


def bandit(features: NDArray, steps: Sequence[Step]) -> NDArray:
    """Each move once, and then by its last rate of progress."""
    return softmax(features[SIGNALS:])


def without(move: str, features: NDArray, steps: Sequence[Step]) -> NDArray:
    """The learned schedule with one move taken away, to see what that move is worth."""
    return softmax(np.where(np.array(MOVES) == move, -np.inf, logits(learned("auto").actor, features)))


def _plain(strategies: Sequence[str]) -> dict[str, Selector]:
    count = len(strategies)
    fixed = {name: partial(constant, row) for name, row in zip(strategies, np.eye(count), strict=True)}
    return {"random": partial(constant, np.full(count, 1 / count)), **fixed}


def _learned(method: str, features: NDArray, steps: Sequence[Step]) -> NDArray:
    return learned(method)(features, steps)


SELECTORS: dict[str, Selector] = {"learned": partial(_learned, "lcc"), "table": table, **_plain(STRATEGIES)}
SCHEDULES: dict[str, Selector] = {"learned": partial(_learned, "auto"), "bandit": bandit, **_plain(MOVES)}


def name_of(selector: str | Selector) -> str:
    """Return what a checkpoint knows a selector by."""
    if isinstance(selector, Policy):
        return f"Policy({selector.digest})"
    return selector if isinstance(selector, str) else f"{getattr(selector, '__name__', type(selector).__name__)}()"


def checked(answer: ArrayLike, strategies: Sequence[str], allowed: NDArray | None) -> NDArray:
    """Return a selector's answer as probabilities of the allowed strategies; even ones, if it wants none of those."""
    chances = np.asarray(answer)
    if (
        chances.shape != (len(strategies),)
        or chances.dtype.kind not in "fiub"
        or not (chances.min() >= 0 and abs(chances.sum() - 1) < 1e-4)
    ):
        raise ValueError(f"the selector must return probabilities for {', '.join(strategies)}, got {answer!r}")
    if allowed is not None:
        chances = chances * allowed if (chances * allowed).any() else allowed
    return chances / chances.sum(dtype=float)
