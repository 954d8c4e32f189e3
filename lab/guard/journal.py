"""A live guard's file: its settings, then a line of JSON for each round. It is both the state and the log.

A round counts once its line has ended, so a process that is killed in mid-line leaves the round before's state.
"""

from pathlib import Path
from typing import Any, NamedTuple

from jiter import from_json

from lab.lines import Lines

FORMAT = 1
MARK = b'{"driftlab_guard":'

Entry = dict[str, Any]  # `round`, and a list for each of `item`, `role`, `score`, `gold`, `reference` and `features`


class Contents(NamedTuple):
    """What a journal holds."""

    settings: dict[str, Any]
    entries: list[Entry]
    superseded: list[Entry]  # by a loop that went back to an earlier round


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
    return Contents(settings, entries, superseded)


class Journal:
    """A live guard's hold on its file."""

    def __init__(self, path: Path, settings: dict[str, Any]) -> None:
        self._lines = Lines(path)
        self.append = self._lines.append
        if not self._lines.begun:
            self._lines.begin({"driftlab_guard": FORMAT, **settings})

    def read(self) -> Contents:
        """Return what the file holds. Appending goes on from there."""
        try:
            return parse(self._lines.read())
        except ValueError as error:
            raise ValueError(f"cannot resume from {self._lines.path}: {error}") from None
