"""The actor and the critic: two small networks over the features."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from lab.files import packaged
from lab.optim import store
from lab.optim.features import PARTS
from lab.optim.steps import Step

KIND = "policy"
SWAY = 3.0  # the most that a policy adds to a given logit, so that it cannot overrule the evidence


@dataclass(frozen=True)
class Policy:
    """A selector made of an actor's weights and biases, layer by layer."""

    actor: list[NDArray]
    method: str = "lcc"
    without: str | None = None  # a part of the features that it does not see

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a file that training wrote."""
        content = store.load(path, KIND)
        return cls(content["actor"], content["settings"]["method"], content["settings"]["without"])

    @property
    def digest(self) -> str:
        """A fingerprint of the weights."""
        return sha256(b"".join(layer.tobytes() for layer in self.actor)).hexdigest()[:12]

    def __call__(self, features: NDArray, steps: Sequence[Step]) -> NDArray:
        return softmax(logits(self.actor, visible(features, self.without)))


def shipped(method: str) -> Path:
    """Return the file of a method's policy that comes with driftlab."""
    return packaged("data") / f"{method}_policy.npz"


@cache
def learned(method: str) -> Policy:
    """Return that policy."""
    return Policy.load(shipped(method))


def visible(features: NDArray, without: str | None) -> NDArray:
    """Return the features with one part set to zero."""
    mask = np.ones(features.shape[-1])
    if without:
        mask[PARTS[without]] = 0
    return features * mask


def logits(actor: Sequence[Any], features: Any) -> Any:
    """Return the logarithm of each strategy's odds. Features past the actor's inputs are odds that it corrects."""
    own, priors = forward(actor, features), features[..., len(actor[0]) :]
    return priors + own / (1 + abs(own) / SWAY) if priors.shape[-1] else own


def forward(layers: Sequence[Any], signal: Any) -> Any:
    """Run a network with ReLU between its layers, in NumPy or in torch."""
    signal = signal[..., : len(layers[0])]
    for weights, biases in zip(layers[:-2:2], layers[1:-2:2], strict=True):
        signal = (signal @ weights + biases).clip(min=0)
    return signal @ layers[-2] + layers[-1]
