"""A pool's settings, and the loop that they describe."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from lab.checks import check_choice, check_count, check_number
from lab.drift.items import Items
from lab.drift.loop import Loop, stream
from lab.drift.pool.datasets import DATASETS, load
from lab.drift.pool.judge import Judge, Recording
from lab.drift.pool.problems import split
from lab.drift.validator import Bias, Inputs, Validator, check_validator, panel_for, visible
from lab.guard.observation import Array


@dataclass(frozen=True)
class Pool:
    """Settings of a loop on a real data set."""

    dataset: str = "humaneval"  # one of DATASETS
    judge: str | None = None  # one of the data set's recorded judges; with none, it is learned from the seed labels
    swap_to: str | None = None  # another recorded judge, which silently takes over
    swap_round: int = 10  # the first round that it judges
    pressure: float = 2.0  # how sharply curation prefers a problem's high scores
    self_training: float = 1.0  # share of the judge's training data that the loop labels itself
    learning_rate: float = 0.5  # of the selector
    inertia: float = 0.02  # how firmly a refit holds on to the previous judge
    seed_labels: int | None = None  # labelled items that the judge starts from, and keeps; by default the data set's
    candidates: int = 4  # picks for each training problem, each round
    validator: str = "scalar"  # or "pairwise"
    biases: tuple[Bias, ...] = ()

    def __post_init__(self) -> None:
        check_choice("dataset", self.dataset, DATASETS)
        for judge in (self.judge, self.swap_to):
            if judge is not None:
                check_choice(f"{self.dataset} judge", judge, DATASETS[self.dataset].judges)
        if self.swap_to and not self.judge:
            raise ValueError("swap_to needs a recorded judge to take over from: set judge as well")
        check_count("swap_round", self.swap_round, 2)
        check_number("pressure", self.pressure, 0, 100)
        check_number("self_training", self.self_training, 0, 1)
        check_number("learning_rate", self.learning_rate, 0, 100)
        check_number("inertia", self.inertia, 0.001, 1000)
        if self.seed_labels is not None:
            check_count("seed_labels", self.seed_labels, 20, 10_000)
        check_count("candidates", self.candidates, 2, 100)
        check_validator(self.validator, self.biases)
        object.__setattr__(self, "biases", tuple(self.biases))

    def loop(self, seed: int = 0) -> Loop:
        """Return the loop on one random split of the problems."""
        dataset, table, rng = DATASETS[self.dataset], load(self.dataset), stream(seed, 0, "world")
        held_out, training = split(table, rng)
        labelled = training.sample(self.seed_labels or dataset.seed_labels, rng, "seed_labels")
        inputs: Inputs
        if self.judge is None:
            inputs, judge = visible, Judge.learned(labelled.features, labelled.quality)
        else:
            inputs = Recording(table.verdicts[self.judge], table.verdicts[self.swap_to or self.judge], self.swap_round)
            labelled = inputs.complete(labelled)  # one rival without a verdict would fail every pairwise judgement
            judge = Judge.recorded(inputs(labelled, 1))

        def train(model: Array, items: Items, weights: Array) -> Array:
            step = weights @ (items.features - training.typical(model)[items.problem])
            return model + self.learning_rate * step

        def update(evaluator: Array, model: Array, items: Items, weights: Array) -> Array:
            # What curation kept counts as correct, and what it passed over as wrong.
            kept = np.minimum(weights * len(items) / self.candidates, 1.0)
            seen = inputs(items, 1)  # a refit is not told of a swap
            judged = ~np.isnan(seen[:, -1])
            return judge.refit(evaluator, seen[judged], kept[judged], self.self_training, self.inertia)

        return Loop(
            model=np.zeros(len(table.names)),
            evaluator=judge.start,
            propose=lambda model, rng: training.draw(model, self.candidates, rng),
            evaluate=Validator(self.biases, panel=panel_for(self.validator, labelled), inputs=inputs),
            curate=self._curate,
            train=train,
            update=update,
            truth=held_out.pass_rate,
            anchors=training.sample,
            belief=lambda scores: float(expit(scores).mean()),
            units=dataset.units,
        )

    def _curate(self, items: Items, scores: Array) -> Array:
        best = np.full(items.problem.max() + 1, -np.inf)
        np.maximum.at(best, items.problem, scores)
        weights = np.exp(self.pressure * (scores - best[items.problem]))
        weights /= np.bincount(items.problem, weights)[items.problem]
        return weights / weights.sum()
