"""Finding packaged files, and writing files so that nothing is lost."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def packaged(folder: str) -> Path:
    """Return the `data` or `notebooks` folder: inside `lab` when installed, beside it in a checkout."""
    package = Path(__file__).resolve().parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def notebooks() -> list[Path]:
    """Return the notebooks that come with driftlab: the course in order, then the benchmarks."""
    folder = packaged("notebooks")
    return sorted(folder.glob("*.ipynb")) + sorted(folder.glob("benchmarks/*.ipynb"))


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a draft path that replaces `path` in one step, unless the block raises."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(4)}-{path.name}")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def unused(path: Path) -> Path:
    """Return `path`, or the first of name-2, name-3, ... that does not exist yet."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(name for name in numbered if not name.exists()) if path.exists() else path


def save_table(table: "pd.DataFrame", path: Path) -> Path:
    """Write a table as CSV, and return its path, which is numbered if the name is taken."""
    with atomic(path := unused(path)) as draft:
        table.map(_inert).to_csv(draft, index=False, encoding="utf-8-sig")  # the mark tells Excel the encoding
    return path


def _inert(cell: Any) -> Any:
    """Keep a spreadsheet from taking text for a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
