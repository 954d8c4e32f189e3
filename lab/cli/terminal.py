"""An audit for the terminal: its options as `audit` takes them, and its result as text."""

import math
from dataclasses import fields, replace
from typing import Any

import pandas as pd

from lab.checks import check_choice, printable
from lab.cli.options import pairs
from lab.guard import Report, Thresholds

MOST_ROWS = 30  # of the table; a longer log shows where the level changed, and its end
COLUMNS = {"cdg": "gain", "adr": "ADR", "dd": "DD", "pqd": "PQD"}


def numbers(option: str, given: list[str] | None) -> dict[str, float]:
    """Split each NAME=NUMBER of an option."""
    return {name: _number(option, name, value) for name, value in pairs(option, given).items()}


def adjusted(thresholds: Thresholds, given: list[str] | None) -> Thresholds:
    """Return the thresholds with those of --threshold changed."""
    changes: dict[str, Any] = {}
    for name, value in pairs("threshold", given).items():
        check_choice("threshold", name, [field.name for field in fields(Thresholds)])
        if name == "adaptive":
            check_choice("value of adaptive", value.lower(), ("true", "false"))
        changes[name] = value.lower() == "true" if name == "adaptive" else _number("threshold", name, value)
    return replace(thresholds, **changes)


def as_text(report: Report) -> str:
    """Return the verdict, the table of rounds, the count of rows and what to do."""
    table = _table(report)
    shown = f"(the last changes of level and the last rounds; --json has all {len(report.rounds):,})"
    lines = [report.verdict, "", *table, *[shown] * (len(table) <= len(report.rounds)), "", report.account]
    lines += [f"Note: {note}" for note in report.notes] + [f"Next: {step}" for step in report.next_steps]
    return "\n".join(map(printable, lines))


def _number(option: str, name: str, value: str) -> float:
    try:
        return float(value)
    except ValueError:
        raise ValueError(f"--{option} needs a number for {name!r}, got {value!r}") from None


def _table(report: Report) -> list[str]:
    rounds = report.highlights(MOST_ROWS)
    columns = {"round": rounds["round"].map(str), "level": rounds["level"]}
    columns |= {title: rounds[name].map(_figure) for name, title in COLUMNS.items()}
    interval = rounds["cdg_low"].map(_figure) + " to " + rounds["cdg_high"].map(_figure)
    columns["gain"] += (" (" + interval + ")").where(rounds["cdg"].notna(), "")
    columns |= {"failed": rounds["failed"].map(str), "mode": rounds["mode"].fillna("")}
    table = pd.DataFrame(columns)
    widths = [max(len(name), column.str.len().max()) for name, column in columns.items()]
    rows = [list(columns), *table.to_numpy().tolist()]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in rows]


def _figure(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:z.2f}"
