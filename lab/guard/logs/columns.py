"""Which of a sheet's columns play which part."""

import re
import shlex
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from lab.guard.logs.cells import BLANK, coded, joined
from lab.guard.logs.formats import EXPORTS, TABLE
from lab.guard.logs.layout import NONE, Layout
from lab.guard.logs.sheet import Sheet, check_size, matching, plain

PARTS = ("round", "item", "score", "gold", "role", "output", "reference", "error")
SEVERAL = ("item", "output")  # parts that more than one column may play together
# Were such a column passed over, a model that answers better would look like a judge that drifts.
OUTPUTS = (
    *("outputs", "outputs.*", "output_text", "output_hash", "actual_output", "generated_text", "generation"),
    *(f"{whose}{name}" for whose in ("", "model_") for name in ("response", "completion", "answer", "prediction")),
    *("model_output", "reply", "solution"),
)
MEASURES = ("metric", "metric_name", "scorer", "criterion", "evaluator", "judge", "name")  # what is scored, or by whom
HINTS = {
    "round": "round|step|iter|epoch|generation|checkpoint|version|date",
    "item": r"item|sample|example|question|task|(\b|_)id\b",
    "score": "score|feedback|grade|reward|rating|value|judge",
    "gold": "gold|human|truth|label",
}
LISTED = 60  # columns that a message names


def chosen(sheet: Sheet, layout: Layout, alone: bool) -> pd.DataFrame:
    """Return a sheet's rows with a column for each part that it has. A sheet that is `alone` needs its own rounds."""
    if sheet.cells.empty:
        raise ValueError("it has no rows")
    names = {part: _names(sheet, layout, part) for part in PARTS}
    needed = PARTS[0 if alone and sheet.format not in EXPORTS else 1 : 3]
    if missing := [part for part in PARTS if not names[part] and (part in needed or _is_given(layout, part))]:
        raise ValueError(_lacking(sheet, layout, missing, names))
    if sheet.format in EXPORTS and not names["output"] and layout.output != NONE:
        raise ValueError("it does not hold the model's outputs, so the same output cannot be told from a new one")
    if sheet.format is TABLE and names["output"] and not layout.output and plain(names["output"][0]) != "output":
        sheet.notes.append(f"the judged output is taken from {', '.join(names['output'])}; --output names another")

    cells = _filtered(sheet, layout)
    table = pd.DataFrame({part: joined([cells[name] for name in names[part]]) for part in PARTS if names[part]})
    if sheet.format.placeholder and "output" in table and (table["output"] == sheet.format.placeholder).any():
        raise ValueError("its outputs were stripped, so the same output cannot be told from a new one")
    if sheet.format is TABLE:
        _check_one_measure(cells, table, list(chain(*names.values())))
    scorer = names["score"][0].removeprefix("scores.").split(".")[0]
    for wanted, value in sheet.format.failures.items():
        for name in matching(wanted.format(scorer=scorer), cells):
            mark = f"{name.rsplit('.', 1)[-1]}: {value}"
            table["error"] = table.get("error", pd.Series(None, table.index, object)).mask(cells[name] == value, mark)
    return _exploded(table)


def _is_given(layout: Layout, part: str) -> bool:
    return layout.names(part) not in ((), (NONE,))


def _names(sheet: Sheet, layout: Layout, part: str) -> list[str]:
    """Return the columns that play a part."""
    columns, format = list(sheet.cells.columns), sheet.format
    if given := layout.names(part):
        groups = [[name] if columns.count(name) == 1 else matching(name, columns) for name in given]
        found = list(chain(*groups)) if all(groups) and given != (NONE,) else []
    elif part == "score" and format.score_names in sheet.cells:
        found = list(dict.fromkeys(chain(*sheet.cells[format.score_names].dropna())))
    elif format is not TABLE:
        found = [name for wanted in format.columns.get(part, ()) for name in sorted(matching(wanted, columns))]
    elif part == "output":
        found = matching(part, columns) + matching("output.*", columns)
        found = found or [name for wanted in OUTPUTS for name in matching(wanted, columns) if not _counts(sheet, name)]
    else:
        found = matching(part, columns) if part != "error" else []
    if len(set(map(plain, found))) < len(found):
        raise ValueError(f"it has more than one column named {plain(found[0])!r}")
    if len(found) > 1 and part not in SEVERAL:
        raise ValueError(f"it has several columns for the {part}; choose one: {_options(part, found)}")
    return [name for name in found if name in columns]


def _counts(sheet: Sheet, name: str) -> bool:
    """Whether a column named generation holds its number, and not a text."""
    return plain(name) == "generation" and all(str(cell).isdigit() for cell in sheet.cells[name].head(10))


def _check_one_measure(cells: pd.DataFrame, table: pd.DataFrame, used: list[str]) -> None:
    """Refuse to average different metrics or judges as repeats, which would hide the drift of one."""
    for name in (name for wanted in MEASURES for name in matching(wanted, cells) if name not in used):
        keys = pd.DataFrame({part: coded(table[part]).codes for part in ("round", "item", "output") if part in table})
        measures = coded(cells[name])
        if (
            keys.assign(measure=measures.codes)[measures.codes != BLANK]
            .drop_duplicates()[list(keys)]
            .duplicated()
            .any()
        ):
            options = " or ".join(f"--where {shlex.quote(f'{name}={text}')}" for text in measures.texts.head(5))
            raise ValueError(f"an item has a score for more than one {name} in a round; audit each alone: {options}")


def _options(part: str, names: list[Any], between: str = " or ") -> str:
    return between.join(f"--{part} {shlex.quote(str(name))}" for name in names)


def _lacking(sheet: Sheet, layout: Layout, missing: list[str], names: dict[str, list[str]]) -> str:
    columns = [name for name in map(str, sheet.cells.columns) if name.strip()]
    lacks = ", ".join(repr(name) for part in missing for name in layout.wanted(part))
    listed = ", ".join(map(repr, columns[:LISTED])) + f" and {len(columns) - LISTED} more" * (len(columns) > LISTED)
    free, guesses = [name for name in columns if name not in chain(*names.values())], []
    for part in (part for part in HINTS if not names[part]):
        likely = [name for word in re.split(r"\|(?!_)", HINTS[part]) for name in free if re.search(word, plain(name))]
        if likely:
            guesses.append(_options(part, likely[:1]))
            free.remove(likely[0])
    guess = f", such as: {' '.join(guesses)}" if guesses else ""
    by_file = " With one file for each round, no round column is needed." * ("round" in missing)
    return (
        f"it lacks the column{'s' * (len(missing) > 1)} {lacks}. Its columns are {listed}. Say which is which with "
        f"--round, --item, --score and --gold (in Python, round=... and so on; in a notebook, the pickers)"
        f"{guess}.{by_file}"
    )


def _filtered(sheet: Sheet, layout: Layout) -> pd.DataFrame:
    cells = sheet.cells
    for wanted, value in layout.where.items():
        if len(names := matching(wanted, cells)) != 1:
            raise ValueError(f"--where needs one column named {wanted!r}, and it has {len(names)}")
        column = coded(cells[names[0]])
        kept = column.spread([plain(text) == plain(value) for text in column.texts], False)
        if not kept.any():
            raise ValueError(f"no row has {wanted} = {value!r}; it has {column.texts.head(10).tolist()}")
        cells = cells[kept]
    sheet.skipped["left out by --where"] = len(sheet.cells) - len(cells)
    return cells


def _exploded(table: pd.DataFrame) -> pd.DataFrame:
    """Where a record has a list of items and one of their scores, give each a row."""
    if not all(table[part].dtype == object and list in set(map(type, table[part])) for part in ("item", "score")):
        return table
    counts = [len(items) if isinstance(items, list) else 1 for items in table["item"]]
    check_size(sum(counts))
    columns = {}
    for part, column in table.items():
        lists = [cell if isinstance(cell, list) else [cell] * count for cell, count in zip(column, counts, strict=True)]
        if uneven := [row for row, cell, count in zip(table.index, lists, counts, strict=True) if len(cell) != count]:
            raise ValueError(f"in row {uneven[0]}, the lists of items and of {part} values differ in length")
        columns[part] = list(chain.from_iterable(lists))
    return pd.DataFrame(columns, np.repeat(table.index, counts), dtype=object)
