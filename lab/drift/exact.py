"""The exact gain of a loop, by differentiating one whole round with torch, or by probing it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lab.checks import check_choice, check_count
from lab.drift.loop import Loop, Model, stream
from lab.drift.presets import Settings, settings_of
from lab.drift.result import Run
from lab.drift.simulated import Simulation
from lab.drift.validator import Tensor
from lab.guard import probe_gain
from lab.guard.observation import Array
from lab.guard.probes import Probed


class ExactGain(NamedTuple):
    """Three meanings of "the gain", from the Jacobian J of the next evaluator with respect to this one."""

    operator_norm: float  # the worst case in one round
    spectral_radius: float  # above 1, some error keeps growing
    realised: float  # |J d| / |d| along the present drift d; NaN while there is none


def round_map(loop: Loop, model: Model, round: int = 1, seed: int = 0) -> Callable[[Tensor], Tensor]:
    """Return one unguarded round as a function from evaluator to next evaluator, with its luck held fixed."""

    def next_evaluator(evaluator: Tensor) -> Tensor:
        rng = stream(seed, round, "round")
        batch = loop.propose(model, rng)
        scores = loop.evaluate(evaluator, batch, round, rng)
        if isinstance(scores, np.ndarray) and (failed := np.isnan(scores)).any():
            batch, scores = batch.take(~failed), scores[~failed]
        weights = loop.weigh(batch, scores)
        return loop.update(evaluator, loop.train(model, batch, weights), batch, weights)

    return next_evaluator


def jacobian(step: Callable[[Tensor], Tensor], evaluator: Array) -> Array:
    """Return the derivative of a round at an evaluator."""
    import torch  # a second to import, and only needed here

    try:
        return torch.autograd.functional.jacobian(step, torch.tensor(evaluator, dtype=torch.float64)).numpy()
    except (TypeError, RuntimeError) as error:
        raise ValueError(
            "the exact gain needs a loop whose maps also run on torch tensors, as a Simulation's do"
        ) from error


def gain_of(matrix: Array, drift: Array) -> ExactGain:
    """Return the three gains of a Jacobian, given the present drift."""
    size = np.linalg.norm(drift)
    return ExactGain(
        operator_norm=float(np.linalg.norm(matrix, 2)),
        spectral_radius=float(np.abs(np.linalg.eigvals(matrix)).max()),
        realised=float(np.linalg.norm(matrix @ drift) / size) if size > 1e-9 else math.nan,
    )


def exact_gain(run: Run) -> pd.DataFrame:
    """Return, for each round of a run, the gains that the loop had there if left to itself."""
    gains = []
    for round, step in enumerate(run.steps, 1):
        matrix = jacobian(round_map(run.loop, step.model, round, run.seed), step.evaluator)
        gains.append((round, *gain_of(matrix, step.evaluator - run.loop.evaluator)))
    return pd.DataFrame(gains, columns=["round", *ExactGain._fields])


def probed_gain(run: Run, **settings: Any) -> pd.DataFrame:
    """Return each round's worst-case gains by rerunning it, without derivatives. `settings` go to `probe_gain`."""
    gains = [
        (round, *probe_gain(round_map(run.loop, step.model, round, run.seed), step.evaluator, **settings))
        for round, step in enumerate(run.steps, 1)
    ]
    return pd.DataFrame(gains, columns=["round", *Probed._fields])


def stability_map(preset: str | Settings, grid: Mapping[str, Sequence[Any]], seed: int = 0) -> pd.DataFrame:
    """Return the first round's gains for every combination of the settings in `grid`."""
    check_count("seed", seed, 0)
    if not isinstance(simulation := settings_of(preset), Simulation):
        raise ValueError("the stability map needs a simulated loop, since a pool has no exact gain")
    for name in grid:
        check_choice("setting", name, [field.name for field in fields(simulation)])
    rows = []
    for values in product(*grid.values()):
        loop = replace(simulation, **dict(zip(grid, values, strict=True))).loop(seed)
        matrix = jacobian(round_map(loop, loop.model, seed=seed), loop.evaluator)
        rows.append((*values, *gain_of(matrix, 0 * loop.evaluator)[:2]))
    return pd.DataFrame(rows, columns=[*grid, *ExactGain._fields[:2]])
