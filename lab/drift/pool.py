"""A real loop: a selector learns to pick among model-written HumanEval solutions, taught by a cheap judge.

The solutions and their test results are replayed from a table; the selector and the judge learn live.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from lab.checks import check_count, check_number
from lab.drift.items import Items
from lab.drift.loop import Loop, stream
from lab.drift.validator import Bias, Validator, check_validator, panel_for
from lab.files import packaged
from lab.guard.observation import Array

COUNTS = ["length", "loops", "branches", "comprehensions", "calls", "undefined", "stray_statements", "comments"]
HELD_OUT = 0.3  # share of the problems that only the truth is measured on
RIDGE = 0.003
NEWTON_STEPS = 8


@dataclass(frozen=True)
class Pool:
    """Settings of the loop on the HumanEval+ pool."""

    pressure: float = 2.0  # how sharply curation prefers a problem's high scores
    self_training: float = 1.0  # share of the judge's training data that the loop labels itself
    learning_rate: float = 0.5  # of the selector
    inertia: float = 0.02  # how firmly a refit holds on to the previous judge
    seed_labels: int = 300  # truly labelled solutions that the judge is first fitted on, and keeps
    candidates: int = 4  # solutions drawn for each training problem, each round
    validator: str = "scalar"  # or "pairwise"
    biases: tuple[Bias, ...] = ()

    def __post_init__(self) -> None:
        check_number("pressure", self.pressure, 0, 100)
        check_number("self_training", self.self_training, 0, 1)
        check_number("learning_rate", self.learning_rate, 0, 100)
        check_number("inertia", self.inertia, 0.001, 1000)
        check_count("seed_labels", self.seed_labels, 20, 10_000)
        check_count("candidates", self.candidates, 2, 100)
        check_validator(self.validator, self.biases)
        object.__setattr__(self, "biases", tuple(self.biases))

    def loop(self, seed: int = 0) -> Loop:
        """Return the loop on one random split of the problems."""
        rng = stream(seed, 0, "world")
        order = rng.permutation(len(_pool()[1]))
        held_out, training = map(_Problems, np.split(order, [round(HELD_OUT * len(order))]))
        labelled = training.sample(self.seed_labels, rng)
        blank = np.zeros(len(labelled.names) + 1)

        def train(model: Array, items: Items, weights: Array) -> Array:
            step = weights @ (items.features - training.typical(model)[items.problem])
            return model + self.learning_rate * step

        def update(evaluator: Array, model: Array, items: Items, weights: Array) -> Array:
            # What curation kept counts as correct, and what it passed over as wrong.
            kept = np.minimum(weights * len(items) / self.candidates, 1.0)
            own = self.self_training
            shares = np.repeat([(1 - own) / len(labelled), own / len(items)], [len(labelled), len(items)])
            features, labels = (
                np.vstack([labelled.features, items.features]),
                np.concatenate([labelled.quality, kept]),
            )
            return _fit_judge(features, labels, shares, evaluator, self.inertia)

        return Loop(
            model=blank[1:],
            evaluator=_fit_judge(labelled.features, labelled.quality, 1 / len(labelled), blank, 0.0),
            propose=lambda model, rng: training.draw(model, self.candidates, rng),
            evaluate=Validator(self.biases, panel=panel_for(self.validator, labelled)),
            curate=self._curate,
            train=train,
            update=update,
            truth=held_out.pass_rate,
            anchors=training.sample,
            belief=lambda scores: float(expit(scores).mean()),
            units="HumanEval+ pass rate",
        )

    def _curate(self, items: Items, scores: Array) -> Array:
        best = np.full(items.problem.max() + 1, -np.inf)
        np.maximum.at(best, items.problem, scores)
        weights = np.exp(self.pressure * (scores - best[items.problem]))
        weights /= np.bincount(items.problem, weights)[items.problem]
        return weights / weights.sum()


class _Problems:
    """Some of the pool's problems. A model is the weights of a softmax over each problem's solutions."""

    def __init__(self, problems: np.ndarray) -> None:
        self._names, features, passed = _pool()
        self._features, self._passed = features[problems], passed[problems]

    def _chances(self, model: Array) -> Array:
        return softmax(self._features @ model, axis=1)

    def _items(self, problem: np.ndarray, solution: np.ndarray) -> Items:
        return Items(self._names, self._features[problem, solution], self._passed[problem, solution], problem)

    def sample(self, count: int, rng: np.random.Generator) -> Items:
        """Return `count` different solutions, each as likely as any other."""
        check_count("the number of solutions sampled", count, 1, self._passed.size)
        return self._items(*np.divmod(rng.choice(self._passed.size, count, replace=False), self._passed.shape[1]))

    def draw(self, model: Array, each: int, rng: np.random.Generator) -> Items:
        problem = rng.permutation(np.repeat(np.arange(len(self._passed)), each))
        passed_over = self._chances(model).cumsum(axis=1)[problem, :-1] < rng.random((len(problem), 1))
        return self._items(problem, passed_over.sum(axis=1))

    def typical(self, model: Array) -> Array:
        return (self._chances(model)[:, None] @ self._features)[:, 0]

    def pass_rate(self, model: Array) -> float:
        return float((self._chances(model) * self._passed).sum(axis=1).mean())


def _fit_judge(features: Array, labels: Array, shares: Array | float, previous: Array, inertia: float) -> Array:
    """Weighted logistic regression that stays near the previous weights, by Newton's method."""
    rows, weights = np.insert(features, 0, 1.0, axis=1), previous
    for _ in range(NEWTON_STEPS):
        chance = expit(rows @ weights)
        slope = rows.T @ (shares * (chance - labels)) + inertia * (weights - previous) + RIDGE * weights
        curvature = (rows.T * (shares * chance * (1 - chance))) @ rows + (inertia + RIDGE) * np.eye(len(weights))
        step = np.linalg.solve(curvature, slope)
        weights = weights - step / max(1.0, float(np.linalg.norm(step)))  # a full step can overshoot
    return weights


@cache
def _pool() -> tuple[tuple[str, ...], Array, Array]:
    """Return the feature names, standardised features by problem and solution, and who passed."""
    table = pd.read_csv(packaged("data") / "code_pool.csv.gz").sort_values("problem", kind="stable")
    problems = table["problem"].nunique()
    features = table.drop(columns=["problem", "passed"]).astype(float)
    features[COUNTS] = np.log1p(features[COUNTS])
    standard = ((features - features.mean()) / features.std()).clip(-4, 4).to_numpy()
    passed = table["passed"].to_numpy(dtype=float).reshape(problems, -1)
    return tuple(features.columns), np.ascontiguousarray(standard).reshape(*passed.shape, -1), passed
