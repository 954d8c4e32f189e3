"""From files to sheets, by their endings."""

import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
from charset_normalizer import from_bytes
from python_calamine import CalamineError

from lab.guard import journal
from lab.guard.logs.delimited import read_delimited
from lab.guard.logs.formats import INSPECT
from lab.guard.logs.layout import Layout
from lab.guard.logs.records import flattened, parse_json, read_document, read_json
from lab.guard.logs.sheet import Sheet, check_size
from lab.guard.logs.workbook import read_workbook

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

MOST_BYTES = 2 << 30  # of one file, unpacked
ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # in order of preference, as any UTF-8 may pass for the last


class Upload(NamedTuple):
    """A file that is not on disk."""

    name: str
    content: bytes


Source = Path | Upload


def files_of(given: Any) -> list[Source]:
    """Return the files that one or more paths, folders or uploads stand for."""
    if isinstance(given, Upload):
        return [given]
    if isinstance(given, list | tuple):
        return [file for part in given for file in files_of(part)]
    if not isinstance(given, str | os.PathLike):
        raise ValueError(f"a log is a DataFrame, a path or a list of paths, got {type(given).__name__}")
    if not (path := Path(given).expanduser()).is_dir():
        return [path]
    for depth in ("[!.~]*", "[!.]*/[!.~]*"):  # Office keeps a lock file, ~$name, beside an open workbook
        if found := [file for file in sorted(path.glob(depth)) if _ending(file.name) in SUFFIXES]:
            return list(found)
    raise ValueError(f"the folder {path} has no file that ends in {', '.join(SUFFIXES)}")


def read_sheets(source: Source, layout: Layout) -> list[Sheet]:
    """Read a file."""
    ending = _ending(source.name)
    if ending in (".pkl", ".pickle", ".bin"):
        raise ValueError("a pickle can run code, so it is never loaded; save the scores as CSV, JSON or Parquet")
    content = _content(source)
    if not content or content.isspace():
        raise ValueError("it is empty")
    if content.startswith(journal.MARK):  # a live guard's file may have any name
        return _json(content, layout)
    if ending not in READERS:
        raise ValueError(f"its name must end in one of {', '.join(SUFFIXES)}, which says how to read it")
    return READERS[ending](content, layout)


def _ending(name: str) -> str:
    return Path(name.lower().removesuffix(".gz")).suffix


def _check_bytes(count: int) -> None:
    if count > MOST_BYTES:
        raise ValueError(
            f"it holds over {MOST_BYTES >> 30} GiB, which is the limit; leave out long texts, or hash them"
        )


def _content(source: Source) -> bytes:
    _check_bytes(len(source.content) if isinstance(source, Upload) else source.stat().st_size)
    content = source.content if isinstance(source, Upload) else source.read_bytes()
    if not source.name.lower().endswith(".gz"):
        return content
    with _unpacking("gzip file"), pa.input_stream(pa.py_buffer(content), "gzip") as stream:
        content = stream.read(MOST_BYTES + 1)
    _check_bytes(len(content))
    return content


@contextmanager
def _unpacking(kind: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, ZstdError, EOFError, CalamineError, pa.ArrowException, OSError) as error:
        raise ValueError(f"it is cut off, damaged or not a {kind}: {error}") from None


def _utf8(content: bytes) -> bytes:
    if not (matches := from_bytes(content, cp_isolation=ENCODINGS, threshold=10)):
        raise ValueError("it is not text; save it as UTF-8")
    return str(min(matches, key=lambda match: ENCODINGS.index(match.encoding))).encode()


def _archive(content: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(BytesIO(content))
    _check_bytes(sum(member.file_size for member in archive.infolist()))
    return archive


def _delimited(content: bytes, layout: Layout) -> list[Sheet]:
    return [read_delimited(_utf8(content), layout)]


def _json(content: bytes, layout: Layout) -> list[Sheet]:
    return [read_json(_utf8(content), layout)]


def _parquet(content: bytes, layout: Layout) -> list[Sheet]:
    from pyarrow.parquet import ParquetFile

    with _unpacking("Parquet file"):
        file = ParquetFile(pa.py_buffer(content))
        check_size(file.metadata.num_rows, file.metadata.num_columns)
        _check_bytes(sum(file.metadata.row_group(at).total_byte_size for at in range(file.num_row_groups)))
        cells = file.read().to_pandas()
    return [sheet_of(cells)]


def sheet_of(table: pd.DataFrame) -> Sheet:
    """Return a DataFrame as a sheet. The named levels of its index are columns too."""
    if levels := [name for name in table.index.names if name is not None and name not in table.columns]:
        table = table.reset_index(levels)
    return Sheet(flattened(table.set_axis(pd.RangeIndex(1, len(table) + 1))))


def _workbook(content: bytes, layout: Layout) -> list[Sheet]:
    with _unpacking("workbook"), _archive(content):
        return read_workbook(content, layout)


def _inspect_archive(content: bytes, layout: Layout) -> list[Sheet]:
    with _unpacking("log of Inspect AI"), _archive(content) as archive:
        names, samples = dict.fromkeys(archive.namelist()), []  # a retried sample is stored again under its name
        for name in names:
            if name.startswith("samples/") and name.endswith(".json"):
                sample = parse_json(archive.read(name), name)
                samples.append({key: value for key, value in sample.items() if key not in INSPECT.bulky})
        # A run that was killed has no header.
        header = parse_json(archive.read("header.json")) if "header.json" in names else {"status": "started"}
    return [read_document({**dict.fromkeys(INSPECT.marks), **header, "samples": samples}, layout)]


READERS: dict[str, Callable[[bytes, Layout], list[Sheet]]] = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), _delimited),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), _json),
    ".parquet": _parquet,
    ".xlsx": _workbook,
    ".eval": _inspect_archive,
}
SUFFIXES = tuple(READERS)
