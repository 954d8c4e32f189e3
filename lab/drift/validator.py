"""How an evaluator's weights become scores: scalar or pairwise, with the biases injected into it.

Written against the array API, so the same code runs on NumPy arrays and, for exact gains, on torch tensors.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from array_api_compat import array_namespace

from lab.checks import check_choice, check_count, check_number
from lab.drift.items import Items

Tensor = Any  # a NumPy array or a torch tensor
Inputs = Callable[[Items, int], Tensor]  # what an evaluator reads of the items in a round, one row each
BIASES = ("length", "self_preference", "position", "leniency", "noise")
LENIENT_SCORE = 2.0  # what a wholly lenient validator gives to everything
PANEL = 8
VALIDATORS = ("scalar", "pairwise")


@dataclass(frozen=True)
class Bias:
    """A fault added to the validator's scores from round `start` on."""

    kind: str | Callable[[Items], Any]  # one of BIASES, or a function that gives each item a bonus
    strength: float = 0.5
    start: int = 1

    def __post_init__(self) -> None:
        if not callable(self.kind):
            check_choice("bias", self.kind, BIASES)
        check_number("bias strength", self.strength, -20, 20)
        check_count("bias start", self.start, 1)

    def bonus(self, scores: Tensor, items: Items, rng: np.random.Generator) -> Tensor:
        """Return what the bias adds to each item's score."""
        match self.kind:
            case "length":
                trait = items["length"]
            case "self_preference":
                trait = items["familiarity"]
            case "noise":
                trait = rng.standard_normal(len(items))
            case "leniency":  # the benefit of the doubt, which poor items gain most from
                return -math.expm1(-self.strength) * (LENIENT_SCORE - scores)
            case str():  # position acts on a comparison, not on an item
                return 0.0
            case function:
                trait = np.asarray(function(items), dtype=float)
                if trait.shape not in ((), (len(items),)) or not np.isfinite(trait).all():
                    raise ValueError(f"a bias function must give a finite number for each of the {len(items)} items")
        return library_of(scores).asarray(self.strength * trait)


def visible(items: Items, round: int) -> Tensor:
    """Return the inputs of an evaluator that reads only the features."""
    return items.features


@dataclass(frozen=True)
class Validator:
    """The evaluate map of a linear evaluator: an intercept, then one weight for each input."""

    biases: Sequence[Bias] = ()
    noise: float = 0.0
    panel: Items | None = None  # if given, a score is the log-odds of beating these items, shown first
    inputs: Inputs = visible

    def __call__(self, evaluator: Tensor, items: Items, round: int, rng: np.random.Generator) -> Tensor:
        xp = library_of(evaluator)
        biases = [bias for bias in self.biases if round >= bias.start]
        scores = self._rate(evaluator, items, round, biases, rng)
        if self.noise:
            scores = scores + xp.asarray(self.noise * rng.standard_normal(len(items)))
        if self.panel is None:
            return scores
        # The panel's luck would shift a whole round, so only the item's side of a comparison is noisy.
        rivals = self._rate(evaluator, self.panel, round, [bias for bias in biases if bias.kind != "noise"], rng)
        lead = scores[:, None] - rivals + sum(bias.strength for bias in biases if bias.kind == "position")
        return xp.log(xp.sum(sigmoid(lead), axis=1) / xp.sum(sigmoid(-lead), axis=1))

    def _rate(
        self, evaluator: Tensor, items: Items, round: int, biases: list[Bias], rng: np.random.Generator
    ) -> Tensor:
        scores = evaluator[0] + library_of(evaluator).asarray(self.inputs(items, round)) @ evaluator[1:]
        return scores + sum(bias.bonus(scores, items, rng) for bias in biases)


def panel_for(validator: str, labelled: Items) -> Items | None:
    """Return the fixed rivals of a pairwise validator; a scalar one has none."""
    return labelled.take(slice(PANEL)) if validator == "pairwise" else None


def check_validator(validator: str, biases: Sequence[Bias]) -> None:
    """Require a known kind of validator, and biases that it can have."""
    check_choice("validator", validator, VALIDATORS)
    if not isinstance(biases, list | tuple) or not all(isinstance(bias, Bias) for bias in biases):
        raise ValueError(f"biases must be a list such as [Bias('length', 0.5)], got {biases!r}")
    if validator == "scalar" and any(bias.kind == "position" for bias in biases):
        raise ValueError("a position bias needs validator='pairwise': a scalar validator sees one item at a time")


def sigmoid(values: Tensor) -> Tensor:
    """Return the logistic function, which never quite reaches 0."""
    xp = library_of(values)
    return 1 / (1 + xp.exp(xp.where(values < -500, 500.0, -values)))


def library_of(values: Tensor) -> Any:
    """Return NumPy or torch. NumPy follows the array API by itself, and is quicker without the wrapper."""
    return np if isinstance(values, np.ndarray) else array_namespace(values)
