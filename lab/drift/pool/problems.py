"""The selector's side of a pool. A model is the weights of a softmax over each problem's candidates."""

import numpy as np
from scipy.special import softmax

from lab.checks import check_count
from lab.drift.items import Items
from lab.drift.pool.datasets import Table
from lab.guard.observation import Array

HELD_OUT = 0.3  # share of the problems that only the truth is measured on


class Problems:
    """Some of a table's problems."""

    def __init__(self, table: Table, problems: np.ndarray) -> None:
        self._names, self._problems = table.names, problems
        self._features, self._passed = table.features[problems], table.passed[problems]

    def sample(self, count: int, rng: np.random.Generator, purpose: str = "anchors") -> Items:
        """Return `count` different candidates, each as likely as any other."""
        check_count(f"the number of {purpose} from this data set", count, 1, self._passed.size)
        return self._items(*np.divmod(rng.choice(self._passed.size, count, replace=False), self._passed.shape[1]))

    def draw(self, model: Array, each: int, rng: np.random.Generator) -> Items:
        """Return `each` picks for every problem. Any two models use the same random numbers."""
        problem = rng.permutation(np.repeat(np.arange(len(self._passed)), each))
        passed_over = self._chances(model).cumsum(axis=1)[problem, :-1] < rng.random((len(problem), 1))
        return self._items(problem, passed_over.sum(axis=1))

    def typical(self, model: Array) -> Array:
        """Return the expected features of the model's pick, for each problem."""
        return (self._chances(model)[:, None] @ self._features)[:, 0]

    def pass_rate(self, model: Array) -> float:
        """Return the chance that the model's pick passes."""
        return float((self._chances(model) * self._passed).sum(axis=1).mean())

    def _chances(self, model: Array) -> Array:
        return softmax(self._features @ model, axis=1)

    def _items(self, problem: np.ndarray, candidate: np.ndarray) -> Items:
        row = self._problems[problem] * self._passed.shape[1] + candidate
        return Items(self._names, self._features[problem, candidate], self._passed[problem, candidate], problem, row)


def split(table: Table, rng: np.random.Generator) -> tuple[Problems, Problems]:
    """Return the held-out problems and the training problems."""
    order = rng.permutation(len(table.passed))
    held_out, training = np.split(order, [round(HELD_OUT * len(order))])
    return Problems(table, held_out), Problems(table, training)
