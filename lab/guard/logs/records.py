"""JSON in any of its usual shapes, as a table whose columns are dotted paths."""

from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from jiter import from_json

from lab.guard import journal
from lab.guard.logs.formats import GUARD, TABLE, Format, recognise
from lab.guard.logs.layout import Layout
from lab.guard.logs.sheet import Sheet, check_size, matching, plain

CHUNK = 1 << 18  # bytes of lines turned into columns at a time, as dicts weigh several times more
MOST_KEYS = 500  # a field with more different keys than this is data, not structure
SAMPLE = 100  # records that show a list's shape


def read_json(text: bytes, layout: Layout) -> Sheet:
    """Read one JSON document, or one on each line."""
    if text.startswith(journal.MARK):
        return _guard_log(text)
    first, _, rest = text.strip().partition(b"\n")
    if not (rest and _is_whole(first)):
        return read_document(parse_json(text), layout)
    format = recognise(head) if isinstance(head := from_json(first), dict) else TABLE
    return Sheet(_table(_lines(text), format, layout), format)


def read_document(document: Any, layout: Layout) -> Sheet:
    """Read a parsed document."""
    if not isinstance(document, dict):
        return Sheet(_table([document if isinstance(document, list) else [document]], TABLE, layout))
    format, notes = recognise(document), []
    if format.status and (status := document.get(format.status[0])) != format.status[1]:
        notes.append(f"the run did not finish (its status is {status!r}), so it may lack items")
    records: Any = [document]
    if format.records:
        records = document
        for key in format.records:
            records = records.get(key) if isinstance(records, dict) else None
        if not isinstance(records, list):
            raise ValueError(f"this {format.name} file has no list of {'.'.join(format.records)}; log the samples too")
    elif isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        records = [dict(zip(map(str, document["columns"]), row, strict=True)) for row in _rows(document)]
    elif document and all(isinstance(column, dict) for column in document.values()):
        by_row = matching(layout.wanted("score")[0], next(iter(document.values())))
        records = list(document.values()) if by_row else pd.DataFrame(document, dtype=object).to_dict("records")
    return Sheet(_table([records], format, layout), format, notes=notes)


def parse_json(text: bytes, where: str = "it") -> Any:
    """Parse JSON, in which NaN and Infinity are allowed."""
    try:
        return from_json(text)
    except ValueError as error:
        if "recursion" in str(error):
            raise ValueError(f"{where} is nested over 200 levels deep, which is the limit") from None
        raise ValueError(f"{where} is {'cut off' if 'EOF' in str(error) else 'not JSON'}: {error}") from None


def flattened(cells: pd.DataFrame) -> pd.DataFrame:
    """Give each field of a nested record its own column."""
    columns: dict[str, pd.Series] = {}
    waiting = [(str(name), column) for name, column in cells.items()]
    while waiting:
        name, column = waiting.pop(0)
        kinds = set(map(type, column)) if column.dtype == object else set()
        fields = [_fields(value) for value in column] if kinds & {dict, list} else []
        if not 0 < len(set().union(*fields)) <= MOST_KEYS:
            columns[name] = column
            continue
        nested = [bool(found) or isinstance(cell, dict) for found, cell in zip(fields, column, strict=True)]
        if (rest := column.mask(np.array(nested))).count():
            columns[name] = rest
        parts = pd.DataFrame(fields, column.index, dtype=object)
        waiting[:0] = [(f"{name}.{key}", part) for key, part in parts.items()]
        check_size(columns=len(columns) + len(waiting))
    return pd.DataFrame(columns, copy=False)


def _fields(value: Any) -> dict[Any, Any]:
    return value if isinstance(value, dict) else dict(enumerate(value)) if _is_records(value) else {}


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _is_whole(line: bytes) -> bool:
    try:
        from_json(line)
    except ValueError:
        return False
    return True


def _lines(text: bytes) -> Iterator[list[Any]]:
    """Yield the records of JSON Lines, a chunk at a time."""
    stream, first = BytesIO(text), 1
    while lines := [b"{}" if line.isspace() else line for line in stream.readlines(CHUNK)]:
        try:
            yield from_json(b"[%s]" % b",".join(lines))
        except ValueError:
            yield [parse_json(line, f"line {number}") for number, line in enumerate(lines, first)]
        first += len(lines)


def _rows(document: dict[str, Any]) -> Iterator[list[Any]]:
    for number, row in enumerate(document["data"], 1):
        if not isinstance(row, list) or len(row) != len(document["columns"]):
            raise ValueError(f"row {number} does not have a cell for each of the {len(document['columns'])} columns")
        yield row


def _table(chunks: Iterable[list[Any]], format: Format, layout: Layout) -> pd.DataFrame:
    columns: dict[str, list[Any]] = {}
    rows = 0
    for records in map(_checked, chunks):
        records = _unnested(records, layout) if format is TABLE else records
        new = [key for key in dict.fromkeys(chain.from_iterable(records)) if key not in columns]
        check_size(rows + len(records), len(columns) + len(new))
        columns |= {key: [None] * rows for key in new if key not in format.bulky}
        for key, column in columns.items():
            column += [record.get(key) for record in records]
        rows += len(records)
    cells = {key: np.fromiter(column, object, rows) for key, column in columns.items()}
    return flattened(pd.DataFrame(cells, pd.RangeIndex(1, rows + 1), dtype=object, copy=False))


def _checked(records: list[Any]) -> list[dict[str, Any]]:
    for odd in (record for record in records if not isinstance(record, dict)):
        raise ValueError(f"it must hold records with named fields, but it has {str(odd)[:40]!r}")
    return records


def _unnested(records: list[dict[str, Any]], layout: Layout) -> list[dict[str, Any]]:
    """Go down into lists of records until one has the score. Each takes its parent's other fields along."""
    score = plain(layout.wanted("score")[0]) + "."
    while True:
        sample = [pair for record in records[:SAMPLE] for pair in record.items()]
        lists = {key: len(value) for key, value in sample if _is_records(value)}
        if not lists or any(score.startswith(plain(key) + ".") for key, _ in sample):
            return records
        key = max(lists, key=lists.__getitem__)
        children: list[Any] = [found if _is_records(found := record.pop(key, None)) else [{}] for record in records]
        records = [parent | child for parent, own in zip(records, children, strict=True) for child in _checked(own)]


def _guard_log(text: bytes) -> Sheet:
    contents = journal.parse(text)
    superseded = sum(len(entry["item"]) for entry in contents.superseded)
    notes = ["its last line is unfinished, so that round is left out"] * (not text.endswith(b"\n"))
    cells = pd.DataFrame(contents.entries, dtype=object)
    skipped = {"superseded by a repeat of their round": superseded}
    return Sheet(cells.set_axis(cells.index + 2), GUARD, notes=notes, skipped=skipped, settings=contents.settings)
