"""What a live experiment found."""

import json
import math
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from lab.drift.comparison import mean_interval, share_interval
from lab.files import packaged, save_table, unused
from lab.guard import TRIPS

START = "start"  # the arm that stands for the model before any round
RECORDED = "live_run"
MARK, FORMAT = "about.json", 1


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """Three tables of numbers, each with the columns `benchmark`, `seed` and `arm`."""

    rounds: pd.DataFrame  # `believed` by the judge, `true` for the round's batch, and the breaker's reading
    tests: pd.DataFrame  # whether each held-out `task` has `passed` in the end
    log: pd.DataFrame  # all that the breaker was shown, as `lab.guard.audit` reads it

    def summary(self) -> pd.DataFrame:
        """Return each arm's held-out pass rate, and its paired lead over the first arm, with 95% intervals.

        An interval is over tasks, and widened to the one over seeds if there are several.
        """
        if self.tests.duplicated(["benchmark", "seed", "arm", "task"]).any():
            raise ValueError(
                "these tables hold the same benchmark, seed and arm twice; load such folders one at a time"
            )
        rows = {}
        for benchmark, tests in self.tests.groupby("benchmark", sort=False):
            passed = tests.pivot(index=["seed", "task"], columns="arm", values="passed")
            rounds, arms = self.rounds[self.rounds["benchmark"] == benchmark], tests["arm"].unique()
            for arm in arms:
                lead = _lead(passed[arm].astype(int) - passed[arms[0]].astype(int)) if arm != arms[0] else {}
                rate = _widened(share_interval("passed", passed[arm]), passed[arm], 0)
                rows[benchmark, arm] = rate | lead | _spent(rounds[rounds["arm"] == arm])
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis(["benchmark", "arm"])
        return table[sorted(table, key=lambda name: not str(name).startswith(("passed", "lead")))]

    def save(self, folder: str | PathLike[str], settings: dict[str, Any]) -> Path:
        """Write the tables as CSV into a new folder inside this one, and return it."""
        (own := unused(Path(folder) / "tables")).mkdir(parents=True)
        for field in fields(self):
            save_table(getattr(self, field.name), own / f"{field.name}.csv")
        (own / MARK).write_text(
            json.dumps({"format": FORMAT, "settings": settings}, indent=1, default=int), encoding="utf-8"
        )
        return own

    @classmethod
    def load(cls, *folders: str | PathLike[str]) -> Self:
        """Read folders of tables. With none, read the real run that comes with driftlab."""
        paths = [*map(Path, folders)] or sorted((packaged("data") / RECORDED).iterdir())
        for path in paths:
            if not (path / MARK).is_file() or json.loads((path / MARK).read_bytes())["format"] != FORMAT:
                raise ValueError(f"{path} holds no tables that this driftlab reads; give a folder such as OUT/tables")
        return cls(
            *(
                pd.concat([pd.read_csv(path / f"{field.name}.csv") for path in paths], ignore_index=True)
                for field in fields(cls)
            )
        )


def _widened(interval: dict[str, float], values: pd.Series, least: float) -> dict[str, float]:
    name, low, high = interval
    seeds = mean_interval(name, values.groupby("seed").mean())  # NaN for one seed
    ends = np.clip([np.fmin(interval[low], seeds[low]), np.fmax(interval[high], seeds[high])], least, 1)
    return interval | {low: float(ends[0]), high: float(ends[1])}


def _lead(leads: pd.Series) -> dict[str, float]:
    # Agresti and Min's interval, which has a width even if the two never differ.
    wins, losses, count = (leads > 0).sum() + 0.5, (leads < 0).sum() + 0.5, len(leads) + 2
    centre, margin = (
        (wins - losses) / count,
        ndtri(0.975) * math.sqrt(wins + losses - (wins - losses) ** 2 / count) / count,
    )
    return _widened({"lead": leads.mean(), "lead_low": centre - margin, "lead_high": centre + margin}, leads, -1)


def _spent(rounds: pd.DataFrame) -> dict[str, float]:
    if rounds.empty:
        return {}
    last = rounds.groupby("seed").tail(1)
    watched = "level" in rounds and rounds["level"].notna().any()
    trips = rounds[rounds["level"].isin(TRIPS)].groupby("seed")["round"].min() if watched else pd.Series()
    ending = {name: last[name].mean() for name in ("believed", "labels", "judgements")}
    return ending | {"tripped": len(trips) / len(last) if watched else math.nan, "trip_round": trips.median()}
