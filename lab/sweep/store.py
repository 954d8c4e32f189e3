"""A sweep's finished runs: JSON in one SQLite file, by a hash of the function and the setting."""

import sqlite3
from collections.abc import Container, Iterable, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

from lab.fingerprint import argument

FORMAT = 1
PATIENCE = 60  # seconds to wait for another sweep that writes to the same folder


def key_of(function: str, setting: Mapping[str, Any]) -> bytes:
    """Return what a run is stored under."""
    if not isinstance(setting, Mapping) or {*map(type, setting)} - {str}:
        raise ValueError(f"a setting must be a dict of arguments by name, got {setting!r:.100}")
    if "error" in setting:
        raise ValueError("the column `error` is for failed runs; give that setting another name")
    return sha256(repr([function, *((name, argument(setting[name])) for name in sorted(setting))]).encode()).digest()[
        :16
    ]


class Store:
    """The file `sweep.sqlite` in a folder."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / "sweep.sqlite"
        try:
            self._base = sqlite3.connect(path, timeout=PATIENCE)
            (version,) = self._base.execute("pragma user_version").fetchone()
            if not version:
                self._base.execute("create table if not exists runs (key blob, result text)")
                self._base.execute(f"pragma user_version = {FORMAT}")
        except sqlite3.DatabaseError as error:
            raise ValueError(f"cannot keep a sweep in {path}: {error}") from None
        if version > FORMAT:
            raise ValueError(f"{path} is in format {version}, from a newer driftlab; upgrade to open it")

    def find(self, keys: Container[bytes]) -> dict[bytes, str]:
        """Return the results of those that have finished. One scan is far cheaper than keeping an index."""
        return {key: result for key, result in self._base.execute("select key, result from runs") if key in keys}

    def add(self, results: Iterable[tuple[bytes, str]]) -> None:
        """Store results, all or none."""
        with self._base:
            self._base.executemany("insert into runs values (?, ?)", results)

    def close(self) -> None:
        """Let go of the file."""
        self._base.close()
