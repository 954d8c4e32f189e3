"""Many runs, summed up with intervals."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from scipy.special import stdtrit

from lab.drift.result import Run
from lab.drift.runner import Subject, run


def compare(subject: Subject, **settings: Any) -> tuple[Run, Run]:
    """Return an unguarded and a guarded run that share their luck. `settings` go to `run`."""
    return run(subject, guarded=False, **settings), run(subject, guarded=True, **settings)


def outcomes(subjects: Mapping[str, Subject], seeds: Iterable[int], **settings: Any) -> pd.DataFrame:
    """Return how each named loop ends, unguarded and guarded, with one row for each seed and arm."""
    rows = []
    for seed in seeds:
        for name, subject in subjects.items():
            for result in compare(subject, seed=seed, **settings):
                last, trip = result.rounds.iloc[-1], result.trip
                ending = {column: last[column] for column in ("believed", "true", "labels")}
                tripped = {"trip_round": trip["round"], "mode": trip["mode"]} if trip is not None else {}
                rows.append(
                    {
                        "loop": name,
                        "arm": result.arm,
                        "seed": seed,
                        **ending,
                        "tripped": bool(tripped),
                        **tripped,
                    }
                )
    columns = ["loop", "arm", "seed", "believed", "true", "labels", "tripped", "trip_round", "mode"]
    return pd.DataFrame(rows, columns=columns)


def summary(table: pd.DataFrame) -> pd.DataFrame:
    """Average `outcomes` over seeds. `true_margin` is half the width of a 95% interval for `true`."""
    groups = table.groupby(["loop", "arm"], sort=False)
    means = groups[["believed", "true", "labels", "tripped"]].mean()
    means.insert(2, "true_margin", groups["true"].sem() * stdtrit(groups.size() - 1, 0.975))
    return means.assign(trip_round=groups["trip_round"].median())
