"""Recorded unguarded runs, on which any detector can be tried, and tuned."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from lab.checks import check_choice, check_count, check_number
from lab.drift import scorecard
from lab.drift.comparison import some_seeds
from lab.drift.contest.detectors import COMPARED, DETECTORS, Alarmed, Detector, limits_of
from lab.drift.contest.grid import DRIFTING, GRID, STABLE, Scenario, checked
from lab.drift.desk import Arm, play
from lab.drift.presets import Settings, settings_of
from lab.drift.runner import open_desk
from lab.guard import Observation, Thresholds
from lab.guard.items import items_of
from lab.guard.logs import read_log
from lab.guard.observation import Array

HARMFUL = 0.02  # true quality that a fault must cost by the last round for its delay to count
PENALTY = 10  # on false alarms above the allowance, against the share of the loss
POPULATION = 6


class Trial(NamedTuple):
    """What one run showed, round by round."""

    scenario: str
    seed: int
    seen: list[Observation]
    lost: Array | None  # true quality short of the run without the fault; None for a stable run


def record(
    seeds: Iterable[int],
    scenarios: Mapping[str, Scenario] = GRID,
    *,
    rounds: int = 20,
    compared: int = COMPARED,
    workers: int = 1,
) -> list[Trial]:
    """Run the stable and drifting scenarios unguarded."""
    chosen = {name: scenario for name, scenario in checked(scenarios).items() if scenario.kind in (STABLE, DRIFTING)}
    seeds = some_seeds(seeds)
    return Parallel(workers)(
        delayed(_trial)(*named, seed, rounds, compared) for named in chosen.items() for seed in seeds
    )


def scripted(seeds: Iterable[int], rounds: int = 20) -> list[Trial]:
    """Return the scorecard's stable judges as trials."""
    return [
        Trial(name, seed, list(items_of(read_log(script.log(seed, rounds))).observations()), None)
        for seed in some_seeds(seeds)
        for name, script in scorecard.STABLE.items()
    ]


def _trial(name: str, scenario: Scenario, seed: int, rounds: int, compared: int) -> Trial:
    seen, lost = list[Observation](), None

    def listen(round: Observation) -> bool:
        seen.append(round)
        return False

    # No detector has a say in when the evidence is gathered.
    true = [row.true for row in play(Alarmed(open_desk(scenario.settings, seed, rounds), listen, compared=compared))]
    if scenario.kind == DRIFTING:
        lost = np.subtract([row.true for row in play(Arm(open_desk(scenario.twin, seed, rounds)))], true)
    return Trial(name, seed, seen, lost)


def try_detector(build: Callable[[], Detector], trials: list[Trial]) -> pd.DataFrame:
    """Return each trial's alarm round, and the share of its scenario's whole loss that was suffered by then."""
    rows = []
    for trial in trials:
        detector = build()
        alarm = next((round for round, seen in enumerate(trial.seen, 1) if detector(seen)), None)
        losses = (np.nan, np.nan) if trial.lost is None else trial.lost[[(alarm or 0) - 1, -1]]
        rows.append((trial.scenario, trial.seed, trial.lost is None, alarm is not None, alarm or np.nan, *losses))
    table = pd.DataFrame(rows, columns=["scenario", "seed", "stable", "tripped", "round", "lost", "whole"])
    whole = table.groupby("scenario")["whole"].transform("mean")
    return table.drop(columns="whole").assign(share=table["lost"] / whole.where(whole >= HARMFUL))


def tune_detector(
    name: str, trials: list[Trial], *, false_alarms: float = 0.02, budget: int = 60, workers: int = 1
) -> dict[str, float]:
    """Return the settings, of `budget` tried by CMA-ES, that lose least before the alarm within the false alarms."""
    with warnings.catch_warnings(action="ignore"):  # it misses matplotlib, which only its plots need
        import cma

    check_choice("detector", name, DETECTORS)
    check_number("false_alarms", false_alarms, 0, 1)
    check_count("budget", budget, POPULATION, 100_000)
    start = DETECTORS[name].start

    def settings(logs: Array) -> dict[str, float]:
        return {key: float(f"{value * np.exp(log):.3g}") for (key, value), log in zip(start.items(), logs, strict=True)}

    rng, tried = np.random.default_rng(0), [(_cost(name, start, trials, false_alarms), start)]
    options = {"popsize": POPULATION, "verbose": -9, "seed": np.nan, "randn": lambda *shape: rng.standard_normal(shape)}
    search = cma.CMAEvolutionStrategy(np.zeros(len(start)), 0.5, options)
    with Parallel(workers, prefer="processes") as parallel:
        for _ in range(budget // POPULATION):
            points = search.ask()
            costs = parallel(delayed(_cost)(name, settings(point), trials, false_alarms) for point in points)
            search.tell(points, costs)
            tried += zip(costs, map(settings, points), strict=True)
    return min(tried, key=lambda pair: pair[0])[1]


def _cost(name: str, settings: dict[str, float], trials: list[Trial], false_alarms: float) -> float:
    table = try_detector(lambda: DETECTORS[name].build(**settings), trials)
    if table["share"].isna().all() or not table["stable"].any():
        raise ValueError(f"tuning needs a stable loop, and a drifting one that loses {HARMFUL} or more of true quality")
    excess = max(table["tripped"][table["stable"]].mean() - false_alarms, 0)
    return float(table["share"].mean() + PENALTY * excess)


def tune_thresholds(
    *,
    healthy: str | Settings,
    drifting: str | Settings,
    seeds: Iterable[int],
    false_alarms: float = 0.02,
    rounds: int = 20,
    budget: int = 60,
) -> Thresholds:
    """Return the thresholds that lose least quality before the trip on one loop, within false alarms on another."""
    loops = {STABLE: healthy, DRIFTING: drifting}
    trials = record(
        seeds, {kind: Scenario(settings_of(loop), kind) for kind, loop in loops.items()}, rounds=rounds, compared=0
    )
    return limits_of(**tune_detector("breaker", trials, false_alarms=false_alarms, budget=budget))
