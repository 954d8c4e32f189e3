"""A cheap guess at a controller's score, from the scores of others like it."""

from typing import NamedTuple, Self

import numpy as np
from scipy.spatial.distance import cdist

from lab.guard.observation import Array

REACH = 6.0  # the distance between two controllers' gains at which their scores have little in common
ROUGHNESS = 0.03  # the share of a score that its neighbours cannot tell
MOST_LABELS = 300


class Surrogate(NamedTuple):
    """The mean of a Gaussian process with an exponential kernel."""

    gains: Array
    labels: Array
    weights: Array

    @classmethod
    def fitted(cls, gains: Array, labels: Array) -> Self:
        """Return the guess that the latest of these labels give."""
        gains, labels = gains[-MOST_LABELS:], labels[-MOST_LABELS:]
        likeness = np.exp(-cdist(gains, gains) / REACH) + ROUGHNESS * np.eye(len(labels))
        return cls(gains, labels, np.linalg.solve(likeness, labels - labels.mean()))

    def extended(self, gains: Array, labels: Array) -> Self:
        """Return the guess with more labels."""
        return self.fitted(np.vstack([self.gains, gains]), np.append(self.labels, labels))

    def __call__(self, gains: Array) -> Array:
        return self.labels.mean() + np.exp(-cdist(gains, self.gains) / REACH) @ self.weights
