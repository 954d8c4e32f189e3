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
from lab.optim.courses import SOLVED, Training
from lab.optim.driver import minimize
from lab.optim.grouping import STRATEGIES
from lab.optim.moves import MOVES
from lab.optim.policy import Policy, learned
from lab.optim.selectors import Selector, without
from lab.optim.settings import Settings
from lab.optim.study.rivals import PEERS, RIVALS, run_rival
from lab.optim.suites.bns import bns_like
from lab.optim.suites.cec import cec2013, lookalike
from lab.optim.suites.control import TASKS, Control
from lab.optim.suites.generated import generated
from lab.optim.suites.unlike import KINDS, Unlike
from lab.optim.training import train

Folder = str | PathLike[str]
SELECTED = {"LCC": "learned", "CC-CMAES": "table", "random": "random", **{name: name for name in STRATEGIES}}
SCHEDULED: dict[str, str | Selector] = {"auto": "learned", "auto, bandit": "bandit", "auto, random": "random"}
SCHEDULED |= {f"auto without {move}": partial(without, move) for move in MOVES}
ARMS = (*SELECTED, *RIVALS)
CEC, LOOKALIKES = ([f"{prefix}{k}" for k in range(1, 16)] for prefix in ("F", "like F"))
BNS_LIKE, MUJOCO = [f"like BNS {k}" for k in range(1, 13)], list(TASKS)
UNLIKE, NOISY = list(KINDS), [f"noisy {kind}" for kind in KINDS]
GENERATED = [f"generated {seed}" for seed in range(10_000, 10_200)]  # each has its own size and budget
NOISE = 0.05
ABLATIONS: dict[str, dict[str, Any]] = {
    "whole": {},
    **{f"without {part}": {"without": part} for part in ("GO", "SD", "AH")},
    **{reward: {"reward": reward} for reward in ("reward1", "reward2")},
}
FIRST_SEED = 10_000


def named_problem(name: str, dimension: int = 1000, data_dir: Folder | None = None, seed: int = 0) -> Any:
    """Return a problem of any suite. `dimension` is for those that have any size, and `seed` for noise."""
    if name in GENERATED:
        return generated(int(name.split()[1]))[0]
    if name in UNLIKE + NOISY:
        return Unlike(name.split()[-1], dimension, NOISE * (name in NOISY), seed)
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
        check_choice("problem", name, [*CEC, *LOOKALIKES, *BNS_LIKE, *MUJOCO, *UNLIKE, *NOISY, *GENERATED])
        named_problem(name, dimension, data_dir)  # missing data is one error, and not one for each run
    for arm in runs:
        check_choice("arm", arm, [*ARMS, *SCHEDULED, *PEERS, *policies])
    size = {"budget": budget, "dimension": dimension, "generations": generations}
    # So that runs of an earlier policy are not taken for this one's.
    trained = {arm: learned("auto") for arm in SCHEDULED if "," not in arm} | {"LCC": learned("lcc"), **policies}
    weights = {arm: {"weights": policy.digest} for arm, policy in trained.items()}
    settings = [
        {"problem": name, "arm": arm, "seed": FIRST_SEED + run, **size, **weights.get(arm, {})}
        for run in range(max(runs.values()))
        for arm in runs
        for name in problems
        if run < runs[arm]
    ]
    table = sweep.run(partial(_trial, data_dir=data_dir, policies=policies), settings, out=out, workers=workers)
    for failed in table.dropna(subset="error").itertuples():
        raise RuntimeError(f"{failed.arm} failed on {failed.problem} with seed {failed.seed}: {failed.error}")
    return table.drop(columns="error")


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
    f, control = named_problem(problem, dimension, data_dir, seed), problem in MUJOCO
    budget = generated(int(problem.split()[1]))[1] if problem in GENERATED else budget
    if arm in RIVALS | PEERS:
        meter = run_rival(arm, f, budget, seed)
        x, best, spent = meter.box.points(meter.x), meter.fun, meter.nfev
    else:
        selector = policies.get(arm) or {**SELECTED, **SCHEDULED}[arm]
        method = selector.method if isinstance(selector, Policy) else "auto" if arm in SCHEDULED else "lcc"
        options: dict[str, Any] = {"budget": budget, "seed": seed, "target": None if control else SOLVED}
        if method == "lcc":
            options["settings"] = Settings(population=5 if control else 20, generations=generations)
        result = minimize(f, f.lower, f.upper, vectorized=True, method=method, selector=selector, **options)
        x, best, spent = result.x, result.fun, result.nfev
    return {"best": f.exact(x)[0] if problem in NOISY else best, "evaluations": spent}
