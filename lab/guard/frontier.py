"""Anchors that grow toward where the model now writes."""

import numpy as np
from numpy.typing import NDArray

from lab.checks import check_count
from lab.guard.observation import Array


def pick_frontier(anchors: Array, candidates: Array, count: int) -> NDArray[np.intp]:
    """Return the positions of the `count` candidates that the anchors' features say least about.

    Each is the one on which a calibration from the anchors, and from those picked before it, is least sure.
    """
    check_count("count", count, 0)
    anchors, candidates = np.asarray(anchors, dtype=float), np.asarray(candidates, dtype=float)
    if anchors.ndim != 2 or candidates.shape[1:] != anchors.shape[1:]:
        raise ValueError(f"give two tables of the same features, got the shapes {anchors.shape} and {candidates.shape}")
    both = np.concatenate([anchors, candidates])
    rows = np.insert((both - both.mean(axis=0)) / (both.std(axis=0) + 1e-12), 0, 1.0, axis=1)
    known, new = rows[: len(anchors)], rows[len(anchors) :]
    unsure, picked = np.linalg.inv(known.T @ known + np.eye(rows.shape[1])), list[int]()
    for _ in range(min(count, len(new))):
        pulls = new @ unsure
        leverage = np.vecdot(pulls, new)
        leverage[picked] = -1
        picked.append(best := int(leverage.argmax()))
        unsure = unsure - np.outer(pulls[best], pulls[best]) / (1 + leverage[best])
    return np.array(picked, dtype=np.intp)
