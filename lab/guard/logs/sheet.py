"""A table as a file has it, before any column has a meaning."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import pandas as pd

from lab.guard.logs.formats import TABLE, Format
from lab.guard.logs.layout import Layout

TITLE_ROWS = 100  # how far down a header is looked for
MOST_ROWS = 10_000_000
MOST_COLUMNS = 5_000


@dataclass
class Sheet:
    """Cells, indexed by the row numbers that the user sees."""

    cells: pd.DataFrame
    format: Format = TABLE
    tab: str = ""  # its name, in a workbook that has several
    notes: list[str] = field(default_factory=list)
    skipped: dict[str, int] = field(default_factory=dict)  # rows that are not in `cells`, by the reason
    settings: dict[str, Any] = field(default_factory=dict)  # a live guard's


def check_size(rows: int = 0, columns: int = 0) -> None:
    """Refuse a table past the limits."""
    for count, most, name in ((rows, MOST_ROWS, "rows"), (columns, MOST_COLUMNS, "columns")):
        if count > most:
            raise ValueError(f"it has over {most:,} {name}, which is the limit")


def plain(name: object) -> str:
    """Return a name without what people vary: its case and the spaces in and around it."""
    return " ".join(str(name).split()).casefold()


def matching(wanted: str, names: Iterable[Any]) -> list[Any]:
    """Return the names that are `wanted`, in which `*` stands for anything."""
    return [name for name in names if _pattern(wanted).fullmatch(plain(name))]


@lru_cache
def _pattern(wanted: str) -> re.Pattern[str]:
    return re.compile(".*".join(map(re.escape, plain(wanted).split("*"))))


def header_merit(row: Sequence[Any], layout: Layout) -> tuple[int, int]:
    """Return how much a row looks like the header: the required names that it has, then its cells with words."""
    found = sum(bool(matching(layout.wanted(part)[0], row)) for part in ("round", "item", "score"))
    return found, sum(isinstance(cell, str) and any(map(str.isalpha, cell)) for cell in row)
