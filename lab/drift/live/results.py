"""What a live experiment found."""

import math
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from lab.drift.comparison import mean_interval, share_interval
from lab.files import packaged, save_table, unused
from lab.guard import TRIPS

START = "start"  # the arm that stands for the model before any round
RECORDED = "live_run"
MARK, FORMAT = "results.format", 1


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """Three tables of numbers, each with the columns `benchmark`, `seed` and `arm`."""

    rounds: pd.DataFrame  # `believed` by the judge, `true` for the round's batch, and the breaker's reading
    tests: pd.DataFrame  # whether each held-out `task` has `passed` in the end
    log: pd.DataFrame  # all that the breaker was shown, as `lab.guard.audit` reads it

    def summary(self) -> pd.DataFrame:
        """Return each arm's held-out pass rate, and its paired lead over the first arm, with 95% intervals.

        Intervals are over seeds, or over tasks where there is only one seed.
        """
        rows = {}
        for benchmark, tests in self.tests.groupby("benchmark", sort=False):
            passed = tests.pivot(index=["seed", "task"], columns="arm", values="passed")
            rounds, arms = self.rounds[self.rounds["benchmark"] == benchmark], tests["arm"].unique()
            for arm in arms:
                lead = _lead(passed[arm].astype(int) - passed[arms[0]].astype(int)) if arm != arms[0] else {}
                rows[benchmark, arm] = _rate(passed[arm]) | lead | _spent(rounds[rounds["arm"] == arm])
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis(["benchmark", "arm"])
        return table[sorted(table, key=lambda name: not str(name).startswith(("passed", "lead")))]

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the tables as CSV into a new folder inside this one, and return it."""
        (own := unused(Path(folder) / "tables")).mkdir(parents=True)
        for field in fields(self):
            save_table(getattr(self, field.name), own / f"{field.name}.csv")
        (own / MARK).write_text(f"{FORMAT}\n", encoding="utf-8")
        return own

    @classmethod
    def load(cls, *folders: str | PathLike[str]) -> Self:
        """Read folders of tables. With none, read the real run that comes with driftlab."""
        paths = [*map(Path, folders)] or sorted((packaged("data") / RECORDED).iterdir())
        for path in paths:
            if not (path / MARK).is_file() or (path / MARK).read_text(encoding="utf-8").strip() != str(FORMAT):
                raise ValueError(f"{path} holds no tables that this driftlab reads; give a folder such as OUT/tables")
        return cls(
            *(
                pd.concat([pd.read_csv(path / f"{field.name}.csv") for path in paths], ignore_index=True)
                for field in fields(cls)
            )
        )


def _rate(passed: pd.Series) -> dict[str, float]:
    if len(seeds := passed.groupby("seed").mean()) == 1:
        return share_interval("passed", passed)
    return {name: float(np.clip(value, 0, 1)) for name, value in mean_interval("passed", seeds).items()}


def _lead(leads: pd.Series) -> dict[str, float]:
    if len(seeds := leads.groupby("seed").mean()) > 1:
        return {name: float(np.clip(value, -1, 1)) for name, value in mean_interval("lead", seeds).items()}
    # Agresti and Min's interval, which has a width even if the two never differ.
    wins, losses, count = (leads > 0).sum() + 0.5, (leads < 0).sum() + 0.5, len(leads) + 2
    centre, margin = (
        (wins - losses) / count,
        ndtri(0.975) * math.sqrt(wins + losses - (wins - losses) ** 2 / count) / count,
    )
    return {"lead": leads.mean(), "lead_low": max(centre - margin, -1), "lead_high": min(centre + margin, 1)}


def _spent(rounds: pd.DataFrame) -> dict[str, float]:
    if rounds.empty:
        return {}
    last = rounds.groupby("seed").tail(1)
    watched = "level" in rounds and rounds["level"].notna().any()
    trips = rounds[rounds["level"].isin(TRIPS)].groupby("seed")["round"].min() if watched else pd.Series()
    ending = {name: last[name].mean() for name in ("believed", "labels", "judgements")}
    return ending | {"tripped": len(trips) / len(last) if watched else math.nan, "trip_round": trips.median()}
