"""The judged physics loop's arms, compared over many seeds."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import pandas as pd

from lab import sweep
from lab.adapt.judged.evolution import Evolution
from lab.adapt.judged.guarded import JUDGE, WORLD
from lab.adapt.judged.runs import ARMS, evolve
from lab.checks import check_choice
from lab.drift.comparison import mean_interval, some_seeds
from lab.guard import Thresholds


def trials(
    loops: Mapping[str, Evolution],
    seeds: Iterable[int],
    arms: Iterable[str] = ARMS,
    *,
    thresholds: Thresholds | None = None,
    **sweeping: Any,
) -> pd.DataFrame:
    """Return a row for each named loop, arm and seed. `sweeping` is `workers`, `scheduler` and `out`."""
    for arm in (arms := [arms] if isinstance(arms, str) else list(arms)):
        check_choice("arm", arm, ARMS)
    grid = [
        {"loop": name, "arm": arm, "seed": seed, "settings": settings}
        for seed in some_seeds(seeds)
        for name, settings in loops.items()
        for arm in arms
    ]
    return sweep.rows(partial(_trial, thresholds=thresholds), grid, **sweeping).drop(columns="settings")


def standings(table: pd.DataFrame, measure: str = "final") -> pd.DataFrame:
    """Return each arm's `final` or `mean` true score, and the guard's paired lead over it, with 95% intervals."""
    rows = {}
    for loop, runs in [*table.groupby("loop", sort=False), ("all", table)]:
        scores, spent = (runs.pivot_table(name, "seed", "arm", sort=False) for name in (measure, "verifications"))
        for arm in scores:
            lead = (
                mean_interval("lead", scores["guarded"] - scores[arm])
                if arm != "guarded" and "guarded" in scores
                else {}
            )
            rows[loop, arm] = {**mean_interval("score", scores[arm]), "verifications": spent[arm].mean(), **lead}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["loop", "arm"])


def _trial(loop: str, settings: Evolution, **given: Any) -> list[dict[str, Any]]:
    run = evolve(settings, **given)
    true, last, found = run.rounds["true"], run.rounds.iloc[-1], run.findings
    first = {what: min((at for at in found if found[at] == what), default=None) for what in (WORLD, JUDGE)}
    ending = {"final": last["true"], "mean": true.mean()}
    return [ending | {"verifications": last["verifications"], "world_round": first[WORLD], "judge_round": first[JUDGE]}]
