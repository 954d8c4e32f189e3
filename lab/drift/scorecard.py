"""How well the breaker reads scripted judges, and loops whose exact gain is known."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from lab import sweep
from lab.drift.comparison import share_interval, some_seeds
from lab.drift.exact import exact_gain
from lab.drift.presets import PRESETS
from lab.drift.runner import run
from lab.drift.scripted import SHAPES, Script
from lab.drift.simulated import Simulation
from lab.guard import TRIPS, audit

PROXIES = ("cdg", "cdg_anchors", "cdg_replay", "cdg_reference")
GAINS = (0.7, 2.0)  # the range of exact gains that estimates are held to
SMALL = 0.02  # the error that a runaway starts from

STABLE = {
    "steady": Script(),
    "biased from the start": Script(bias=0.7),
    "noisy": Script(noise=0.7),
    "10 anchors": Script(anchors=10),
    "1,000 anchors": Script(anchors=1000),
    "pass or fail": Script(grades="pass or fail", noise=0.5),
    "one to five": Script(grades="one to five"),
    "clipped": Script(grades="clipped"),
    "heavy tails": Script(tails=3),
    "lingering noise": Script(lingering=0.7),
    "lingering noise, one to five": Script(lingering=0.6, noise=0.4, grades="one to five"),
    "whole rounds shift": Script(mood=0.2),
    "improving judge": Script(gain=0.8, start=1.0),
    "settles at 0.2": Script(gain=0.6, push=0.08),
    "significant but tiny shift": Script(push=0.1, shape="shift", anchors=1000),
    "improving model": Script(skill=0.02, audits=10),
    "converging model": Script(skill=0.01, convergence=0.9, audits=10),
}
# Stable too, but beyond the breaker: for some rounds, each looks just like a drift.
AMBIGUOUS = {
    "the whole scale wanders": Script(mood=0.15, lingering_mood=0.7),
    "settles at 0.3": Script(gain=0.7, push=0.09),
}
RUNAWAYS = {
    f"{grades}, {shape}, gain {gain}": Script(gain, SMALL, shape=shape, grades=grades)
    for grades in ("continuous", "one to five")
    for shape in ("scatter", "shift", "collapse")
    for gain in (1.15, 1.3, 1.5, 2.0)
} | {f"audits, gaming, gain {gain}": Script(gain, SMALL, shape="gaming", audits=10) for gain in (1.15, 1.3)}
CONSTANT_GAINS = {
    f"{shape}, gain {gain}": Script(gain, 1.5 if gain < 1 else 0.3 if gain < 1.2 else 0.05, shape=shape, noise=0.2)
    for shape in ("scatter", "shift")
    for gain in (0.7, 0.9, 1.1, 1.3, 1.6, 2.0)
}
CHANGING_GAINS = {
    "landscape_collapse": PRESETS["landscape_collapse"],
    **{
        f"self-training {share}": replace(PRESETS["anchor_erosion"], self_training=share) for share in (0.25, 0.42, 0.7)
    },
}


def false_trips(
    scripts: Mapping[str, Script], seeds: Iterable[int], rounds: int = 20, workers: int = 1
) -> pd.DataFrame:
    """Return the share of runs with any trip, for each stable judge and for all together."""

    def one(script: Script, seed: int) -> pd.DataFrame:
        return pd.DataFrame({"tripped": [audit(script.log(seed, rounds)).tripped]})

    return _shares(_gather(one, scripts, seeds, workers))


def catches(scripts: Mapping[str, Script], seeds: Iterable[int], workers: int = 1) -> pd.DataFrame:
    """Return how often a runaway trips before its error reaches 1 and 0.6 of gold's spread, and under its own name."""

    def one(script: Script, seed: int) -> pd.DataFrame:
        errors = _until(script, seed, 4.0)
        rounds = audit(script.log(seed, len(errors))).rounds.assign(error=errors)
        first = rounds[rounds["level"].isin(TRIPS)].head(1)
        error, named = first["error"].min(), (first["mode"] == SHAPES[script.shape]).any()
        return pd.DataFrame([{"before 1": error < 1, "before 0.6": error < 0.6, "named": named}])

    return _shares(_gather(one, scripts, seeds, workers))


def gain_errors(subjects: Mapping[str, Script | Simulation], seeds: Iterable[int], workers: int = 1) -> pd.DataFrame:
    """Return each proxy's relative error and its intervals' cover, over the rounds in which it has an estimate."""

    def one(subject: Script | Simulation, seed: int) -> pd.DataFrame:
        if isinstance(subject, Script):
            rounds = audit(subject.log(seed, len(_until(subject, seed, 4.0)[:20]))).rounds.assign(realised=subject.gain)
        else:
            result = run(subject, guarded=False, seed=seed, compared=100)
            rounds = result.rounds.merge(exact_gain(result))
        return rounds[rounds["realised"].between(*GAINS)]

    rows = {}
    for name, rounds in _gather(one, subjects, seeds, workers).items():
        for proxy in PROXIES:
            told = rounds.dropna(subset=proxy)
            error = (told[proxy] / told["realised"] - 1).abs()
            covered = told["realised"].between(told[f"{proxy}_low"], told[f"{proxy}_high"]).mean()
            rows[name, proxy] = len(told) / max(len(rounds), 1), error.median(), error.quantile(0.9), covered
    index = pd.MultiIndex.from_tuples(rows, names=["judge", "proxy"])
    return pd.DataFrame(rows.values(), index, ["estimated", "median", "90%", "covered"])


def _until(script: Script, seed: int, size: float) -> np.ndarray:
    """Return the errors up to the first that passes a size, over 50 rounds at most."""
    errors = script.errors(seed, 50)
    return errors[: np.count_nonzero(errors < size) + 1]


def _gather(
    one: Callable[[Any, int], pd.DataFrame], subjects: Mapping[str, Any], seeds: Iterable[int], workers: int
) -> dict[str, pd.DataFrame]:
    """Return the rows of every seed for each subject, and for all together."""
    seeds = some_seeds(seeds)
    grid = [{"subject": name, "seed": seed} for name in subjects for seed in seeds]
    table = sweep.rows(lambda subject, seed: one(subjects[subject], seed).to_dict("records"), grid, workers=workers)
    runs = {name: table[table["subject"] == name].drop(columns=["subject", "seed"]) for name in subjects}
    return runs | {"all": pd.concat(runs.values())}


def _shares(runs: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Return how often each column is true, with its interval."""
    rows = {
        name: {key: value for column in table for key, value in share_interval(str(column), table[column]).items()}
        for name, table in runs.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index")
