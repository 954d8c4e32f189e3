"""Any number of files as one log."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lab.guard.logs.columns import chosen
from lab.guard.logs.formats import TABLE
from lab.guard.logs.layout import Layout
from lab.guard.logs.log import Log, Origins, parsed, summary
from lab.guard.logs.sheet import Sheet, check_size
from lab.guard.logs.sources import Upload, files_of, read_sheets, sheet_of


def read_log(log: Any, layout: Layout | None = None) -> Log:
    """Read a DataFrame, or one or more files, folders or uploads."""
    layout, sheets, tables = layout or Layout(), {}, []
    for file, sheet in _sheets(log, layout):
        name = f"{file} [{sheet.tab}]" if sheet.tab else file
        if name in sheets:
            raise ValueError(f"{name} is given twice")
        sheets[name] = sheet
    for name, sheet in sheets.items():
        with _named(name):
            tables.append(chosen(sheet, layout, alone=len(sheets) == 1))
        sheet.cells = pd.DataFrame()  # the columns that play no part may be large
    for part in ("round", "output"):
        if len(set(has := [part in table for table in tables])) > 1:
            raise ValueError(f"{list(sheets)[has.index(False)]}: it lacks the {part} column that other files have")

    table = pd.concat(tables)
    plain_tables = all(sheet.format is TABLE for sheet in sheets.values())
    if plain_tables and "output" in table and (table["output"].isna() | (table["output"] == "")).all():
        del table["output"]  # a template's column that was never filled in
    files = np.repeat(np.arange(len(tables)), [len(part) for part in tables])
    origins = Origins(list(sheets), files, table.index.to_numpy())
    if by_file := "round" not in table:
        table["round"] = pd.Categorical(_round_names(origins.files))[files]
    if isinstance(kind := table["round"].dtype, pd.CategoricalDtype) and kind.ordered and not layout.order:
        layout = replace(layout, order=list(map(str, kind.categories)))
    settings = next(iter(sheets.values())).settings
    layout = replace(layout, lower_is_better=layout.lower_is_better or settings.get("lower_is_better", False))
    skipped = sum((Counter(sheet.skipped) for sheet in sheets.values()), Counter())
    notes = dict.fromkeys(note for sheet in sheets.values() for note in sheet.notes)
    noted = {note: [name for name, sheet in sheets.items() if note in sheet.notes] for note in notes}
    told = [f"{summary(names)}: {note}." for note, names in noted.items()]
    return parsed(table, origins, layout, by_file, skipped, told, settings.get("thresholds", {}))


def column_names(log: Any, layout: Layout) -> list[str]:
    """Return the columns of a log's first file."""
    return [name for name in map(str, next(_sheets(log, layout))[1].cells.columns) if name.strip()]


def _sheets(log: Any, layout: Layout) -> Iterator[tuple[str, Sheet]]:
    if isinstance(log, pd.DataFrame):
        yield "the log", sheet_of(log)
        return
    if not (sources := files_of(log)):
        raise ValueError("no file was given")
    rows = 0
    for source in sources:
        with _named(name := source.name if isinstance(source, Upload) else str(source)):
            for sheet in read_sheets(source, layout):
                check_size(rows := rows + len(sheet.cells))
                yield name, sheet


@contextmanager
def _named(file: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{file}: {error}") from None


def _round_names(files: list[str]) -> list[str]:
    """Return what tells the files apart: their paths without the folders and the ending that they share."""
    if len({file.partition(" [")[0] for file in files}) == 1 < len(files) and all(" [" in file for file in files):
        return [file.partition(" [")[2].removesuffix("]") for file in files]
    paths = [Path(file.removesuffix(".gz")).with_suffix("").absolute() for file in files]
    if len({path.name for path in paths}) == 1 < len(paths):
        paths = [path.parent for path in paths]
    folder = os.path.commonpath([path.parent for path in paths])
    return [path.relative_to(folder).as_posix() for path in paths]
