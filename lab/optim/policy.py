"""The actor and the critic: two small networks over the features."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from lab.files import packaged
from lab.optim import store
from lab.optim.features import FEATURES, PARTS
from lab.optim.steps import Step

KIND, SHIPPED = "policy", "lcc_policy.npz"


@dataclass(frozen=True)
class Policy:
    """A selector made of an actor's weights and biases, layer by layer."""

    actor: list[NDArray]
    without: str | None = None  # a part of the features that it does not see

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a file that training wrote."""
        content = store.load(path, KIND)
        return cls(content["actor"], content["settings"]["without"])

    @property
    def digest(self) -> str:
        """A fingerprint of the weights."""
        return sha256(b"".join(layer.tobytes() for layer in self.actor)).hexdigest()[:12]

    def __call__(self, features: NDArray, steps: Sequence[Step]) -> NDArray:
        return softmax(forward(self.actor, visible(features, self.without)))


@cache
def learned() -> Policy:
    """Return the policy that comes with driftlab."""
    return Policy.load(packaged("data") / SHIPPED)


def visible(features: NDArray, without: str | None) -> NDArray:
    """Return the features with one part set to zero."""
    mask = np.ones(FEATURES)
    if without:
        mask[PARTS[without]] = 0
    return features * mask


def forward(layers: Sequence[Any], signal: Any) -> Any:
    """Run a network with ReLU between its layers, in NumPy or in torch."""
    for weights, biases in zip(layers[:-2:2], layers[1:-2:2], strict=True):
        signal = (signal @ weights + biases).clip(min=0)
    return signal @ layers[-2] + layers[-1]
