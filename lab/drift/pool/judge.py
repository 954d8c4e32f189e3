"""The judge's side of a pool. An evaluator is the weights of a logistic regression, the intercept first."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from lab.drift.items import Items
from lab.guard.observation import Array

RIDGE = 0.003
NEWTON_STEPS = 8


@dataclass(frozen=True, eq=False)
class Recording:
    """What a recorded judge reads: the visible features, then its verdict."""

    verdicts: Array  # by row of the table
    swapped: Array  # the verdicts from `swap_round` on
    swap_round: int

    def __call__(self, items: Items, round: int) -> Array:
        if items.row is None:
            raise ValueError("a recorded judge can score only items that come from its own pool")
        verdicts = self.swapped if round >= self.swap_round else self.verdicts
        return np.column_stack([items.features, verdicts[items.row]])

    def complete(self, items: Items) -> Items:
        """Return the items that have a verdict in every round."""
        return items.take(~np.isnan(self.verdicts + self.swapped)[items.row])


@dataclass(frozen=True, eq=False)
class Judge:
    """A starting evaluator, and what its refits remember of where it came from."""

    start: Array
    inputs: Array  # of the seed items
    labels: Array
    prior: Array  # the weights that the ridge pulls toward

    @classmethod
    def learned(cls, inputs: Array, gold: Array) -> "Judge":
        """Return the judge that is fitted on the seed items' gold."""
        blank = np.zeros(inputs.shape[1] + 1)
        return cls(_fit(inputs, gold, 1 / len(gold), blank, blank, 0.0), inputs, gold, blank)

    @classmethod
    def recorded(cls, inputs: Array) -> "Judge":
        """Return the judge that repeats its last input. Its own verdicts label the seed items, so it sees no gold."""
        echo = np.eye(inputs.shape[1] + 1)[-1]
        return cls(echo, inputs, expit(inputs[:, -1]), echo)

    def refit(self, previous: Array, inputs: Array, labels: Array, share: float, inertia: float) -> Array:
        """Return the next evaluator, with `share` of the training weight on the new labels."""
        sizes = len(self.labels), len(labels)
        shares = np.repeat([(1 - share) / sizes[0], share / max(sizes[1], 1)], sizes)
        inputs, labels = np.vstack([self.inputs, inputs]), np.concatenate([self.labels, labels])
        return _fit(inputs, labels, shares, self.prior, previous, inertia)


def _fit(inputs: Array, labels: Array, shares: Array | float, prior: Array, previous: Array, inertia: float) -> Array:
    """Weighted logistic regression that stays near the previous weights, by Newton's method."""
    rows, weights = np.insert(inputs, 0, 1.0, axis=1), previous
    for _ in range(NEWTON_STEPS):
        chance = expit(rows @ weights)
        slope = rows.T @ (shares * (chance - labels)) + inertia * (weights - previous) + RIDGE * (weights - prior)
        if not slope.any():
            break
        curvature = (rows.T * (shares * chance * (1 - chance))) @ rows + (inertia + RIDGE) * np.eye(len(weights))
        step = np.linalg.solve(curvature, slope)
        weights = weights - step / max(1.0, float(np.linalg.norm(step)))  # a full step can overshoot
    return weights
