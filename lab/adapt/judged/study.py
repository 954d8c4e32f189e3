"""The judged physics loop's arms, compared over many seeds."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import pandas as pd

from lab import sweep
from lab.adapt.judged.evolution import Evolution
from lab.adapt.judged.guarded import JUDGE, WORLD
from lab.adapt.judged.runs import ARMS, evolve
from lab.drift.comparison import mean_interval, some_seeds


def trials(
    loops: Mapping[str, Evolution], seeds: Iterable[int], arms: Iterable[str] = ARMS, **sweeping: Any
) -> pd.DataFrame:
    """Return a row for each named loop, arm and seed. `sweeping` is `workers`, `scheduler` and `out`."""
    arms = list(arms)
    grid = [{"loop": name, "arm": arm, "seed": seed} for seed in some_seeds(seeds) for name in loops for arm in arms]
    return sweep.rows(partial(_trial, dict(loops)), grid, **sweeping)


def standings(table: pd.DataFrame, measure: str = "final") -> pd.DataFrame:
    """Return each arm's `final` or `mean` true score, and the guard's paired lead over it, with 95% intervals."""
    rows = {}
    for loop, runs in [*table.groupby("loop", sort=False), ("all", table)]:
        scores, spent = (runs.pivot_table(name, "seed", "arm", sort=False) for name in (measure, "verifications"))
        for arm in scores:
            lead = mean_interval("lead", scores["guarded"] - scores[arm]) if arm != "guarded" else {}
            rows[loop, arm] = {**mean_interval("score", scores[arm]), "verifications": spent[arm].mean(), **lead}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["loop", "arm"])


def _trial(loops: dict[str, Evolution], /, loop: str, arm: str, seed: int) -> list[dict[str, Any]]:
    run = evolve(loops[loop], arm, seed=seed)
    true, last, found = run.rounds["true"], run.rounds.iloc[-1], run.findings
    first = {what: min((at for at in found if found[at] == what), default=None) for what in (WORLD, JUDGE)}
    ending = {"final": last["true"], "mean": true.mean(), "believed": last["believed"]}
    return [ending | {"verifications": last["verifications"], "world_round": first[WORLD], "judge_round": first[JUDGE]}]
