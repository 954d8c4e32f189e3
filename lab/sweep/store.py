"""A sweep's finished runs: JSON in one SQLite file, by a hash of the function and the setting."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from lab.fingerprint import argument, digest

FORMAT = 1
PATIENCE = 60  # seconds to wait for another sweep that writes to the same folder


def key_of(function: str, setting: Mapping[str, Any]) -> bytes:
    """Return what a run is stored under."""
    if not isinstance(setting, Mapping) or not all(isinstance(name, str) for name in setting):
        raise ValueError(f"a setting must be a dict of arguments by name, got {setting!r:.100}")
    if "error" in setting:
        raise ValueError("the column `error` is for failed runs; give that setting another name")
    return bytes.fromhex(digest(function, {name: argument(value) for name, value in setting.items()}))


class Store:
    """The file `sweep.sqlite` in a folder."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / "sweep.sqlite"
        try:
            self._base = sqlite3.connect(path, timeout=PATIENCE)
            (version,) = self._base.execute("pragma user_version").fetchone()
            if not version:
                self._base.execute("create table if not exists runs (key blob primary key, result text) without rowid")
                self._base.execute(f"pragma user_version = {FORMAT}")
        except sqlite3.DatabaseError as error:
            raise ValueError(f"cannot keep a sweep in {path}: {error}") from None
        if version > FORMAT:
            raise ValueError(f"{path} is in format {version}, from a newer driftlab; upgrade to open it")

    def get(self, key: bytes) -> dict[str, Any] | None:
        """Return a run's result, if it has finished."""
        found = self._base.execute("select result from runs where key = ?", [key]).fetchone()
        return json.loads(found[0]) if found else None

    def add(self, results: Iterable[tuple[bytes, str]]) -> None:
        """Store results, all or none."""
        with self._base:
            self._base.executemany("insert or ignore into runs values (?, ?)", results)

    def close(self) -> None:
        """Let go of the file."""
        self._base.close()
