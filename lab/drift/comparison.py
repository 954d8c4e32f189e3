"""Many runs, summed up with 95% intervals."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betaincinv, stdtrit

from lab import sweep
from lab.checks import check_choice
from lab.drift.loop import stream
from lab.drift.result import Run
from lab.drift.runner import Subject, run
from lab.guard import Thresholds, anchor_calibration


def compare(subject: Subject, **settings: Any) -> tuple[Run, Run]:
    """Return an unguarded and a guarded run that share their luck. `settings` go to `run`."""
    return run(subject, guarded=False, **settings), run(subject, guarded=True, **settings)


def outcomes(subjects: Mapping[str, Subject], seeds: Iterable[int], **settings: Any) -> pd.DataFrame:
    """Return how each named loop ends, with one row for each seed and arm."""

    def both(loop: str, seed: int) -> list[dict[str, Any]]:
        return [{"arm": result.arm, **_ending(result)} for result in compare(subjects[loop], seed=seed, **settings)]

    return sweep.rows(
        both, ({"loop": name, "seed": seed} for seed in some_seeds(seeds) for name in subjects), progress=False
    )


def summary(*tables: pd.DataFrame) -> pd.DataFrame:
    """Average tables of `outcomes` over their seeds."""
    rows = {
        key: {
            "believed": runs["believed"].mean(),
            **mean_interval("true", runs["true"]),
            **share_interval("tripped", runs["tripped"]),
            "trip_round": runs["trip_round"].dropna().median(),
            "labels": runs["labels"].mean(),
        }
        for key, runs in pd.concat(tables).groupby(["loop", "arm"], sort=False)
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["loop", "arm"])


def threshold_curve(
    name: str,
    values: Sequence[float],
    *,
    healthy: Subject,
    drifting: Subject,
    seeds: Iterable[int],
    thresholds: Thresholds | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Return what each value of one threshold costs: false alarms on one loop, delay and quality on another.

    A drifting run that never trips counts with the delay of its last round.
    """
    check_choice("threshold", name, [field.name for field in fields(Thresholds) if field.type is float])
    seeds, rows = some_seeds(seeds), []
    for value in values:
        changed: dict[str, Any] = {name: value}
        limits = replace(thresholds or Thresholds(), **changed)
        quiet, loud = (
            sweep.rows(
                partial(_alone, subject, thresholds=limits, **settings),
                ({"seed": seed} for seed in seeds),
                progress=False,
            )
            for subject in (healthy, drifting)
        )
        delay = mean_interval("delay", loud["trip_round"].fillna(loud["rounds"]))
        rows.append(
            {
                name: value,
                **share_interval("false_alarms", quiet["tripped"]),
                **delay,
                **mean_interval("true", loud["true"]),
            }
        )
    return pd.DataFrame(rows)


def calibration_check(result: Run) -> pd.DataFrame:
    """Return a fresh batch's scores by the first judge, the last, and the last as calibrated on the anchors alone."""
    loop, last, rounds, rng = result.loop, result.steps[-1], len(result.steps), stream(result.seed, 0, "check")
    batch = loop.propose(last.model, rng)
    first, drifted = loop.evaluate(loop.evaluator, batch, 1, rng), loop.evaluate(last.evaluator, batch, rounds, rng)
    anchors = loop.evaluate(last.evaluator, result.anchors, rounds, rng)
    correction = anchor_calibration(result.anchors.features, anchors, result.anchor_scores[0])
    return pd.DataFrame({"first": first, "drifted": drifted, "calibrated": correction.apply(drifted, batch.features)})


def some_seeds(seeds: Iterable[int]) -> list[int]:
    """Return the seeds as a list, which must not be empty."""
    if not isinstance(seeds, Iterable) or not (seeds := list(seeds)):
        raise ValueError(f"seeds must list one or more seeds, such as range(20), got {seeds!r}")
    return seeds


def _alone(subject: Subject, **settings: Any) -> list[dict[str, Any]]:
    return [_ending(run(subject, **settings))]


def _ending(result: Run) -> dict[str, Any]:
    last, trip = result.rounds.iloc[-1], result.trip
    return {
        "rounds": last["round"],
        **{column: last[column] for column in ("believed", "true", "labels")},
        "tripped": trip is not None,
        "trip_round": math.nan if trip is None else trip["round"],
        "mode": None if trip is None else trip["mode"],
    }


def mean_interval(name: str, values: pd.Series) -> dict[str, float]:
    """Return a mean with Student's interval."""
    mean, margin = values.mean(), values.sem() * stdtrit(len(values) - 1, 0.975)
    return {name: mean, f"{name}_low": mean - margin, f"{name}_high": mean + margin}


def share_interval(name: str, flags: pd.Series) -> dict[str, float]:
    """Return a share with Clopper and Pearson's interval, which stays honest at 0% and 100%."""
    hits, misses = np.count_nonzero(flags), np.count_nonzero(~flags)
    low = betaincinv(hits, misses + 1, 0.025) if hits else 0.0
    high = betaincinv(hits + 1, misses, 0.975) if misses else 1.0
    return {name: flags.mean(), f"{name}_low": low, f"{name}_high": high}
