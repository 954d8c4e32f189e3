"""An audit as one HTML page that needs no network and runs no script."""

import hashlib
import math
from collections.abc import Iterator
from functools import cache
from os import PathLike
from pathlib import Path

import jinja2
import pandas as pd

from lab.charts.audits import audit
from lab.charts.figure import LEVEL_COLOURS
from lab.files import atomic
from lab.guard import Report

MOST_ROUNDS = 200
MOST_FAILURES = 200
MOST_CAUSES = 10
LONGEST_TEXT = 300  # characters of a cell
SEAL = b"<!-- driftlab report, format 1, sha256 %s -->\n"  # the last line, which shows whether the rest was edited


def save_page(report: Report, path: str | PathLike[str]) -> Path:
    """Write a report as a page. An existing file is replaced only if it is such a page, unedited."""
    page = _template().module.page(report, audit(report).svg()).encode() + b"\n"  # type: ignore[attr-defined]
    path = Path(path)
    if path.exists() and (earlier := path.read_bytes()) and earlier != _sealed(earlier[: -len(_sealed(b""))]):
        raise ValueError(f"{path} is not an unedited report, and would be overwritten; choose another name")
    with atomic(path) as draft:
        draft.write_bytes(_sealed(page))
    return path


def fragment(part: str, report: Report) -> str:
    """Return the page's `verdict` or its `details` as HTML."""
    return str(getattr(_template().module, part)(report))


def _sealed(page: bytes) -> bytes:
    return page + SEAL % hashlib.sha256(page).hexdigest().encode()


@cache
def _template() -> jinja2.Template:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("lab.charts", "."), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    pages.filters |= {"texts": _texts, "figure": lambda value: "" if math.isnan(value) else f"{value:z.2f}"}
    limits = {"rounds": MOST_ROUNDS, "failures": MOST_FAILURES, "causes": MOST_CAUSES}
    return pages.get_template("page.html", globals={"colours": LEVEL_COLOURS, "most": limits})


def _texts(table: pd.DataFrame) -> Iterator[tuple[str, ...]]:
    """Yield a table's rows, with the numbers of a column rounded alike."""
    columns = []
    for _, column in table.items():
        if column.dtype == float and (size := column.abs().max()) > 0:
            places = max(2 - math.floor(math.log10(size)), 0)
            columns.append(["" if math.isnan(value) else f"{value:z.{places}f}" for value in column])
        else:
            columns.append([text[:LONGEST_TEXT] + "…" * (len(text) > LONGEST_TEXT) for text in map(str, column)])
    return zip(*columns, strict=True)
