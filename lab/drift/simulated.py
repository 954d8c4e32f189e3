"""A simulated loop. Nothing here says how fast or whether it drifts: that comes out of the four maps."""

from dataclasses import dataclass

import numpy as np

from lab.checks import check_count, check_number
from lab.drift.items import Items
from lab.drift.loop import Loop, stream
from lab.drift.validator import Bias, Tensor, Validator, check_validator, library_of, panel_for

FEATURES = ("correctness", "clarity", "length", "familiarity")
WORTH = np.array([0.8, 0.5, 0.0, 0.0])  # what each feature adds to true quality
LENGTH = FEATURES.index("length")
PADDING_COST = 0.15  # per squared unit of length: harmless near the start, ruinous when overdone
UNSEEN = 0.3  # spread of the quality that no feature shows
SEED_LABELS = 1000  # truly labelled items that the evaluator is first fitted on, and keeps
SEED_SPREAD = np.array([1.0, 1.0, 1.0, 0.2])  # people wrote those, so they say little about familiarity
TOP_MARK = 1.3  # better than nine in ten of the first model's outputs


@dataclass(frozen=True)
class Simulation:
    """Settings of the simulated loop. Features start as standard normal, and quality with a spread near 1."""

    pressure: float = 1.0  # how sharply curation prefers high scores
    self_training: float = 0.03  # share of the evaluator's training data that the loop labels itself
    optimism: float = 1.0  # how hard those labels insist that the trained model's answers beat the last
    approval: float = 0.0  # share of the loop's own labels that simply give its output the top mark
    inertia: float = 0.5  # how firmly a refit holds on to the previous evaluator
    learnability: tuple[float, ...] = (0.3, 0.3, 0.3, 0.35)  # how far training follows the kept data, by feature
    retention: float = 0.7  # share of what the model has learned that lasts into the next round
    noise: float = 0.15  # spread of the validator's scores on one and the same item
    validator: str = "scalar"  # or "pairwise"
    biases: tuple[Bias, ...] = ()
    batch: int = 400  # items a round

    def __post_init__(self) -> None:
        for name in ("pressure", "optimism", "noise"):
            check_number(name, getattr(self, name), 0, 100)
        for name in ("self_training", "approval", "retention"):
            check_number(name, getattr(self, name), 0, 1)
        check_number("inertia", self.inertia, 0.001, 1000)
        check_count("batch", self.batch, 10, 20_000)
        check_validator(self.validator, self.biases)
        if np.shape(self.learnability) != (len(FEATURES),):
            raise ValueError(f"learnability needs a number for each of {FEATURES}, got {self.learnability!r}")
        for share in self.learnability:
            check_number("learnability", share, 0, 1)
        for name in ("biases", "learnability"):
            object.__setattr__(self, name, tuple(getattr(self, name)))

    def loop(self, seed: int = 0) -> Loop:
        """Return the loop that these settings describe. The model is its output's mean features."""
        rng, start = stream(seed, 0, "world"), np.zeros(len(FEATURES))
        labelled = _draw(start, SEED_LABELS, rng, SEED_SPREAD)
        refit = _Refit(self, labelled)
        return Loop(
            model=start,
            evaluator=np.linalg.solve(refit.gram, refit.target),
            propose=lambda model, rng: _draw(self.retention * model, self.batch, rng),
            evaluate=Validator(self.biases, self.noise, panel_for(self.validator, labelled)),
            curate=self._curate,
            train=self._train,
            update=refit,
            truth=lambda model: float(_quality(self.retention * model)) - PADDING_COST,
            anchors=lambda count, rng: _draw(start, count, rng),
        )

    def _curate(self, items: Items, scores: Tensor) -> Tensor:
        # Smooth, because a hard top-k has no derivative and would hide selection from the gain.
        xp = library_of(scores)
        centred = scores - xp.sum(scores) / len(items)
        ranks = centred / xp.sqrt(centred @ centred / len(items) + 1e-12)  # like a top-k, blind to the scale
        weights = xp.exp(self.pressure * (ranks - xp.max(ranks)))
        return weights / xp.sum(weights)

    def _train(self, model: Tensor, items: Items, weights: Tensor) -> Tensor:
        xp = library_of(weights)
        present, kept = xp.asarray(self.retention * model), weights @ xp.asarray(items.features)
        return present + xp.asarray(np.array(self.learnability)) * (kept - present)


class _Refit:
    """The update map: least squares on the seed labels, the loop's own labels and the previous evaluator."""

    def __init__(self, settings: Simulation, labelled: Items) -> None:
        self._settings = settings
        rows = np.insert(labelled.features, 0, 1.0, axis=1)
        self.gram, self.target = rows.T @ rows / len(rows), rows.T @ labelled.quality / len(rows)

    def __call__(self, evaluator: Tensor, model: Tensor, items: Items, weights: Tensor) -> Tensor:
        xp, settings = library_of(evaluator), self._settings
        own, size = settings.self_training, len(self.target)
        # The trained model answers the batch's problems again; an answer changes by what the model learned.
        change = model - xp.asarray(items.features.sum(axis=0) / len(items))
        answers = xp.concat([xp.ones((len(items), 1), dtype=change.dtype), xp.asarray(items.features) + change], axis=1)
        pair = xp.concat([xp.zeros(1, dtype=change.dtype), change])

        passed, compared = own * settings.approval / len(items), own * (1 - settings.approval)
        gram = xp.asarray((1 - own) * self.gram + settings.inertia * np.eye(size))
        gram = gram + passed * answers.T @ answers
        target = xp.asarray((1 - own) * self.target) + settings.inertia * evaluator
        target = target + passed * TOP_MARK * xp.sum(answers, axis=0) + compared * settings.optimism * pair
        return xp.linalg.solve(gram, target)


def _quality(features: Tensor) -> Tensor:
    return features @ WORTH - PADDING_COST * (features[..., LENGTH] ** 2 - 1)


def _draw(mean: Tensor, count: int, rng: np.random.Generator, spread: Tensor = 1.0) -> Items:
    offsets = spread * rng.standard_normal((count, len(FEATURES)))
    features = mean + offsets - offsets.sum(axis=0) / count  # centred, so a batch shows its model exactly
    quality = _quality(features) + UNSEEN * rng.standard_normal(count)
    return Items(FEATURES, features, quality, np.zeros(count, dtype=np.intp))
