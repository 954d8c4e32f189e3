"""The one loop: evaluate, curate, train, update the evaluator."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lab.drift.items import Items
from lab.drift.validator import Tensor

Model = Any
Evaluator = Any


@dataclass(frozen=True)
class Loop:
    """A starting model and evaluator, and the maps that move them. Swap a map with `dataclasses.replace`.

    Maps return new values and leave their arguments alone: the guard goes back to earlier evaluators.
    """

    model: Model
    evaluator: Evaluator
    propose: Callable[[Model, np.random.Generator], Items]  # a batch of output, in random order

    evaluate: Callable[[Evaluator, Items, int, np.random.Generator], Tensor]  # also gets the round; gives scores
    curate: Callable[[Items, Tensor], Tensor]  # scores to weights that sum to 1
    train: Callable[[Model, Items, Tensor], Model]  # the model after learning from the weighted items
    update: Callable[[Evaluator, Model, Items, Tensor], Evaluator]  # from the trained model and its data

    truth: Callable[[Model], float]  # for the result table only; neither the maps nor the guard see it
    anchors: Callable[[int, np.random.Generator], Items]  # that many items to freeze
    belief: Callable[[Tensor], float] = np.nanmean  # a batch's scores as a claim about the truth
    units: str = "quality"
    verify: Callable[[Items, int], Tensor] | None = None  # gold in a round, if it is found out only when bought

    def weigh(self, items: Items, scores: Tensor) -> Tensor:
        """Curate, and check the weights: wrong ones would wreck the model and be blamed on the judge."""
        weights = self.curate(items, scores)
        if getattr(weights, "shape", None) != (len(items),) or not (
            weights.min() >= 0 and abs(weights.sum() - 1) < 1e-4
        ):
            raise ValueError(f"curate must return an array of {len(items)} weights, none negative, that sum to 1")
        return weights


def stream(seed: int, round: int, purpose: str) -> np.random.Generator:
    """Return the randomness of one job in one round, so guarded and unguarded runs of a seed share their luck."""
    return np.random.default_rng([seed, round, *purpose.encode()])
