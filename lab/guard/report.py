"""The audit of a finished or running loop's log."""

import csv
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd

from lab.guard.audits import FEWEST
from lab.guard.breaker import Breaker, Reading
from lab.guard.history import FEWEST_ANCHORS
from lab.guard.log import observations, tidy
from lab.guard.thresholds import TRIPS, Thresholds


@dataclass(frozen=True)
class Report:
    """What the breaker makes of a log."""

    rounds: pd.DataFrame  # one row a round, each from that round and earlier ones
    failed: int  # judgements that were left out because they have no score

    @property
    def tripped(self) -> bool:
        """Whether any round was orange or red."""
        return bool(self.rounds["level"].isin(TRIPS).any())


def audit(log: pd.DataFrame | str | PathLike[str], thresholds: Thresholds | None = None) -> Report:
    """Diagnose a log with the columns `round`, `item` and `score`, given as a table or a CSV file."""
    rows = tidy(log if isinstance(log, pd.DataFrame) else _read_csv(log))
    frozen = max(rows["item"][rows[role] & rows["again"]].nunique() for role in ("anchor", "replay"))
    compared = rows["audit"].any() or rows["reference"].notna().any()
    if frozen < FEWEST_ANCHORS and not compared and rows["round"].nunique() > 1:
        raise ValueError(
            f"drift cannot be told from progress in this log: score the same {FEWEST_ANCHORS} or more outputs "
            f"again each round (30 is better), give gold for some fresh ones ({FEWEST} a round is enough), "
            "or log a frozen second evaluator's scores in a column named 'reference'"
        )
    breaker = Breaker(thresholds)
    numbered = pd.api.types.is_numeric_dtype(rows["round"])
    readings = [(label, *breaker.update(seen, label if numbered else None)) for label, seen in observations(rows)]
    table = pd.DataFrame(readings, columns=["round", *Reading._fields])
    if not numbered:
        table["onset"] = table["onset"].map(dict(enumerate(table["round"], 1)))
    return Report(table, int(rows["failed"].sum()))


def _read_csv(path: str | PathLike[str]) -> pd.DataFrame:
    # Opened here so that a web address is never fetched.
    with Path(path).open(encoding="utf-8-sig") as file:
        try:
            return pd.read_csv(file, sep=None, engine="python", dtype=str)  # as text, or items 1.1 and 1.10 merge
        except (ValueError, csv.Error) as error:
            raise ValueError(f"{path} is not a UTF-8 table with its header in the first line: {error}") from None
