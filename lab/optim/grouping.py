"""The three ways to split the variables into groups."""

import numpy as np
from numpy.typing import NDArray

STRATEGIES = ("MiVD", "MaVD", "RD")


def decompose(strategy: str, variances: NDArray, groups: int, random: np.random.Generator) -> NDArray:
    """Return each variable's group, from 0. MiVD joins like variances, MaVD unlike ones, and RD is random."""
    count = len(variances)
    order = random.permutation(count) if strategy == "RD" else variances.argsort(kind="stable")
    labels = np.empty(count, dtype=np.int16)
    if strategy == "MaVD":
        labels[order[::-1]] = np.arange(count) % groups
    else:
        labels[order] = np.arange(count) // -(-count // groups)
    return labels
