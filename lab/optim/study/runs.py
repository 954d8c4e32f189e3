"""Arms on problems, seed by seed."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from lab import sweep
from lab.checks import check_choice
from lab.optim.driver import minimize
from lab.optim.grouping import STRATEGIES
from lab.optim.policy import Policy, learned
from lab.optim.settings import Settings
from lab.optim.study.rivals import RIVALS, run_rival
from lab.optim.suites.bns import bns_like
from lab.optim.suites.cec import cec2013, lookalike
from lab.optim.suites.control import TASKS, Control
from lab.optim.courses import SOLVED, Training
from lab.optim.training import train

Folder = str | PathLike[str]
SELECTED = {"LCC": "learned", "CC-CMAES": "table", "random": "random", **{name: name for name in STRATEGIES}}
ARMS = (*SELECTED, *RIVALS)
CEC, LOOKALIKES = ([f"{prefix}{k}" for k in range(1, 16)] for prefix in ("F", "like F"))
BNS_LIKE, MUJOCO = [f"like BNS {k}" for k in range(1, 13)], list(TASKS)
ABLATIONS: dict[str, dict[str, Any]] = {
    "whole": {},
    **{f"without {part}": {"without": part} for part in ("GO", "SD", "AH")},
    **{reward: {"reward": reward} for reward in ("reward1", "reward2")},
}
FIRST_SEED = 10_000


def named_problem(name: str, dimension: int = 1000, data_dir: Folder | None = None) -> Any:
    """Return a problem of any suite. `dimension` is for the generated ones."""
    for names, make in ((LOOKALIKES, lookalike), (BNS_LIKE, bns_like)):
        if name in names:
            return make(names.index(name) + 1, dimension)
    return Control(name) if name in MUJOCO else cec2013(CEC.index(name) + 1, data_dir)


def trials(
    problems: Iterable[str],
    runs: Mapping[str, int],
    *,
    out: Folder,
    budget: int = 200_000,
    dimension: int = 1000,
    generations: int | None = None,
    data_dir: Folder | None = None,
    policies: Mapping[str, Policy] | None = None,
    workers: int = -1,
) -> pd.DataFrame:
    """Run each arm so many times on each problem; `out` keeps the runs. `policies` are further arms."""
    problems, policies = list(problems), policies or {}
    for name in problems:
        check_choice("problem", name, [*CEC, *LOOKALIKES, *BNS_LIKE, *MUJOCO])
        named_problem(name, dimension, data_dir)  # missing data is one error, and not one for each run
    for arm in runs:
        check_choice("arm", arm, [*ARMS, *policies])
    size = {"budget": budget, "dimension": dimension, "generations": generations}
    # So that runs of an earlier policy are not taken for this one's.
    weights = {arm: {"weights": policy.digest} for arm, policy in {"LCC": learned("lcc"), **policies}.items()}
    settings = [
        {"problem": name, "arm": arm, "seed": FIRST_SEED + run, **size, **weights.get(arm, {})}
        for run in range(max(runs.values()))
        for arm in runs
        for name in problems
        if run < runs[arm]
    ]
    table = sweep.run(partial(_trial, data_dir=data_dir, policies=policies), settings, out=out, workers=workers)
    for failed in table.dropna(subset="error").itertuples() if "error" in table else ():
        raise RuntimeError(f"{failed.arm} failed on {failed.problem} with seed {failed.seed}: {failed.error}")
    return table


def ablations(settings: Training, epochs: int, *, out: Folder, **options: Any) -> dict[str, Policy]:
    """Train each variant alike, into the folder `out`; the options are `train`'s."""
    return {
        name: train(Path(out, f"{name}.npz"), replace(settings, **change), epochs=epochs, **options)
        for name, change in ABLATIONS.items()
    }


def _trial(
    problem: str,
    arm: str,
    seed: int,
    budget: int,
    dimension: int,
    generations: int | None,
    data_dir: Folder | None,
    policies: Mapping[str, Policy],
    weights: str = "",
) -> dict[str, Any]:
    f, control = named_problem(problem, dimension, data_dir), problem in MUJOCO
    if arm in RIVALS:
        meter = run_rival(arm, f, budget, seed)
        return {"best": meter.fun, "evaluations": meter.nfev}
    settings = Settings(population=5 if control else 20, generations=generations)
    options: dict[str, Any] = {
        "budget": budget,
        "seed": seed,
        "settings": settings,
        "target": None if control else SOLVED,
    }
    selector = policies.get(arm) or SELECTED[arm]
    result = minimize(f, f.lower, f.upper, vectorized=True, method="lcc", selector=selector, **options)
    return {"best": result.fun, "evaluations": result.nfev}
