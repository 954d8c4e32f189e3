"""CSV and its relatives, as programs and spreadsheets save them."""

import csv
import io
from itertools import islice

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from lab.guard.logs.layout import Layout
from lab.guard.logs.sheet import TITLE_ROWS, Sheet, check_size, header_merit

SEPARATORS = ",;\t|"
HEAD = 1 << 16  # bytes in which the header is looked for
BLOCK = 1 << 23  # bytes parsed at a time, and so the most that one row may have


def read_delimited(text: bytes, layout: Layout) -> Sheet:
    """Read UTF-8 text, keeping every cell as text: else items 1.1 and 1.10 would merge."""
    separator, names, header_row, start = _header(text, layout)
    check_size(columns=len(names))
    body, quotes = memoryview(text)[start:], text.count(b'"', start) if b'"' in text else 0
    try:
        # Arrow would let a quote that is never closed swallow the rest of the file.
        cells = None if quotes % 2 else _parse(body, separator, len(names), quoted=quotes > 0)
    except pa.ArrowInvalid:
        cells = None
    if cells is None:
        cells = _parse(_squared(bytes(body), separator, len(names), header_row), separator, len(names))
    cells.columns, cells.index = pd.Index(names), cells.index + header_row + 1
    return Sheet(cells)


def _header(text: bytes, layout: Layout) -> tuple[str, list[str], int, int]:
    """Return the separator, the header's names, its row number, and the byte at which the next row starts."""
    lines, candidates = text[:HEAD].splitlines(keepends=True), []
    for separator in SEPARATORS:
        reader = csv.reader((line.decode(errors="replace") for line in lines), delimiter=separator)
        for number, row in enumerate(islice(reader, TITLE_ROWS), 1):
            candidates.append((header_merit(row, layout), -number, separator, row, reader.line_num))
    _, number, separator, names, used = max(candidates, key=lambda candidate: candidate[:2])
    return separator, names, -number, sum(map(len, lines[:used]))


def _parse(body: bytes | memoryview, separator: str, width: int, quoted: bool = True) -> pd.DataFrame:
    if not len(body) or not width:
        return pd.DataFrame(columns=range(width))
    names = list(map(str, range(width)))
    table = pyarrow.csv.read_csv(
        pa.py_buffer(body),
        pyarrow.csv.ReadOptions(column_names=names, block_size=BLOCK),
        pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=quoted, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True, check_utf8=False
        ),
    )
    return table.to_pandas(types_mapper=pd.ArrowDtype)


def _squared(body: bytes, separator: str, width: int, header_row: int) -> bytes:
    """Give every row the header's width, as some programs leave out empty cells; or say what is wrong with one."""
    squared, number, row = io.StringIO(), header_row, [""] * width
    writer = csv.writer(squared, delimiter=separator)
    limit = csv.field_size_limit(BLOCK)
    try:
        for row in csv.reader(io.StringIO(body.decode(), newline=""), delimiter=separator, strict=True):
            number += 1
            if "".join(row[width:]).strip():
                raise ValueError(
                    f"row {number} has {len(row)} cells, but the header has {width}; "
                    f"put quotes around text or numbers that hold {separator!r}"
                )
            writer.writerow(row[:width] + [""] * (width - len(row)))
    except csv.Error as error:
        raise ValueError(f"it is cut off, or row {number + 1} opens a quote that it does not close: {error}") from None
    finally:
        csv.field_size_limit(limit)
    if len(row) < width and "".join(row).strip() and not body.endswith((b"\n", b"\r")):
        raise ValueError(f"it is cut off: row {number}, the last, has only {len(row)} of {width} cells")
    return squared.getvalue().encode()
