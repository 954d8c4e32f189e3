"""A workbook's tabs as sheets."""

import re
from io import BytesIO

import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook

from lab.guard.logs.layout import Layout
from lab.guard.logs.sheet import TITLE_ROWS, Sheet, check_size, header_merit


def read_workbook(content: bytes, layout: Layout) -> list[Sheet]:
    """Read the tabs that have the most of the required columns."""
    book, found = CalamineWorkbook.from_filelike(BytesIO(content)), []
    for name in book.sheet_names:
        cells = _cells(book.get_sheet_by_name(name, load_merged_cells=True))
        if merits := [header_merit(row, layout) for row in cells.head(TITLE_ROWS).to_numpy().tolist()]:
            at = merits.index(max(merits))
            body = cells.iloc[at + 1 :].set_axis(cells.iloc[at], axis=1)
            found.append((merits[at][0], Sheet(body.set_axis(body.index + 1), tab=name)))
    if not found:
        raise ValueError("it is empty")
    best = max(merit for merit, _ in found)
    # A tab that looks like those but for a misspelt header is read too, and so refused: a round must not go missing.
    looks = {_look(sheet) for merit, sheet in found if merit == best}
    sheets = [sheet for merit, sheet in found if merit == best or (merit and _look(sheet) in looks)]
    if others := [sheet for merit, sheet in found if all(sheet is not read for read in sheets)]:
        sheets[0].notes += [f"the tab {other.tab!r} lacks the columns, so it is not read" for other in others]
        sheets[0].skipped["in tabs that are not read"] = sum(len(other.cells) for other in others)
    if len(sheets) == 1:
        sheets[0].tab = ""
    return sheets


def _look(sheet: Sheet) -> tuple[str, int]:
    return re.sub(r"\d+", "", sheet.tab), sheet.cells.shape[1]


def _cells(tab: CalamineSheet) -> pd.DataFrame:
    """Return a tab's cells. One that is merged downward, as a round often is, stands in each of its rows."""
    check_size(tab.total_height, tab.total_width)
    rows = tab.to_python(skip_empty_area=False)
    for (top, column), (bottom, _) in tab.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    return pd.DataFrame(rows, dtype=object)
