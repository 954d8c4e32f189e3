"""The worst-case gain of a loop that can be rerun: perturb its evaluator, rerun a round, and see what comes out."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lab.checks import check_count, check_number
from lab.guard.observation import Array


class Probed(NamedTuple):
    """The gains within the directions that were probed."""

    operator_norm: float  # the worst case in one round; a lower bound unless `complete`
    spectral_radius: float  # above 1, some error keeps growing
    complete: bool  # whether the probes covered every direction


def probe_gain(
    rerun: Callable[[Array], ArrayLike], evaluator: ArrayLike, *, probes: int = 20, size: float = 0.02, seed: int = 0
) -> Probed:
    """Probe `rerun`, which maps an evaluator (its weights, or its scores on fixed items) to the next one.

    Each probe costs two reruns, which must share their luck. `size` is the perturbation, as a share of the
    evaluator's length: a hard selection needs one large enough to change what is kept.
    """
    check_count("probes", probes, 1, 10_000)
    check_number("size", size, 1e-9, 10)
    point = np.asarray(evaluator, dtype=float)
    if point.ndim != 1 or not len(point) or not np.isfinite(point).all():
        raise ValueError(f"evaluator must be a list of finite numbers, got shape {point.shape}")
    step, rng = size * (float(np.linalg.norm(point)) or 1.0), np.random.default_rng(seed)
    directions, responses = np.zeros((2, min(probes, len(point)), len(point)))
    follow = rng.standard_normal(len(point))
    for probe in range(len(directions)):
        # Each probe follows what the last one turned into, which finds the growing directions first.
        fresh = follow + 1e-3 * (np.linalg.norm(follow) + 1e-9) * rng.standard_normal(len(point)) / len(point) ** 0.5
        for _ in range(2):
            fresh -= (directions @ fresh) @ directions
        directions[probe] = direction = fresh / np.linalg.norm(fresh)
        up, down = (np.asarray(rerun(point + sign * step * direction), dtype=float) for sign in (1, -1))
        if up.shape != point.shape or not np.isfinite(up - down).all():
            raise ValueError(f"rerun must return {len(point)} finite numbers, like the evaluator that it is given")
        responses[probe] = follow = (up - down) / (2 * step)
    radius = np.abs(np.linalg.eigvals(responses @ directions.T)).max()
    return Probed(float(np.linalg.norm(responses, 2)), float(radius), len(directions) == len(point))
