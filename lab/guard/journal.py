"""A live guard's file: its settings, then a line of JSON for each round. It is both the state and the log.

A round counts once its line has ended, so a process that is killed in mid-line leaves the round before's state.
"""

import json
from pathlib import Path
from typing import Any, NamedTuple

from jiter import from_json

from lab.files import atomic

FORMAT = 1
MARK = b'{"driftlab_guard":'

Entry = dict[str, Any]  # `round`, and a list for each of `item`, `role`, `score`, `gold`, `reference` and `features`


class Contents(NamedTuple):
    """What a journal holds."""

    settings: dict[str, Any]
    entries: list[Entry]
    superseded: list[Entry]  # by a loop that went back to an earlier round
    length: int  # in bytes, without an unfinished last line


def parse(data: bytes) -> Contents:
    """Read a journal's bytes."""
    length = data.rfind(b"\n") + 1
    if not data.startswith(MARK) or not length:
        raise ValueError("it is not a guard's log")
    lines = data[:length].splitlines()
    settings = from_json(lines[0])
    if (version := settings.pop("driftlab_guard")) != FORMAT:
        raise ValueError(f"it has format {version}, and this driftlab reads {FORMAT}; upgrade driftlab")
    entries: list[Entry] = []
    superseded = []
    for number, line in enumerate(lines[1:], 2):
        try:
            entry = from_json(line)
            while entries and entries[-1]["round"] >= entry["round"]:
                superseded.append(entries.pop())
            if not len(entry["item"]) == len(entry["role"]) == len(entry["score"]):
                raise ValueError("its lists differ in length")
        except (ValueError, KeyError, TypeError) as error:
            raise ValueError(f"line {number} is damaged: {error}") from None
        entries.append(entry)
    return Contents(settings, entries, superseded, length)


class Journal:
    """Appends to the file, and notices if anything else does."""

    def __init__(self, path: Path, settings: dict[str, Any]) -> None:
        self.path = path.absolute()
        if not path.exists() or not path.stat().st_size:
            with atomic(self.path) as draft:
                draft.write_bytes(_line({"driftlab_guard": FORMAT, **settings}))
        self._size = self._length = 0

    def read(self) -> Contents:
        """Return what the file holds. Appending goes on from there."""
        data = self.path.read_bytes()
        try:
            contents = parse(data)
        except ValueError as error:
            raise ValueError(f"cannot resume from {self.path}: {error}") from None
        self._size, self._length = len(data), contents.length
        return contents

    def append(self, entry: Entry) -> None:
        """Store a round."""
        line = _line(entry)
        with self.path.open("r+b") as file:
            if file.seek(0, 2) != self._size:
                raise OSError(f"{self.path} was changed by something else, such as a second guard; give each its own")
            if self._length < self._size:
                file.truncate(file.seek(self._length))
            file.write(line)
        self._size = self._length = self._length + len(line)


def _line(content: dict[str, Any]) -> bytes:
    return json.dumps(content, separators=(",", ":"), allow_nan=False, default=float).encode() + b"\n"
