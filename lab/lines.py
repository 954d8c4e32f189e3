"""A file that grows by a line of JSON at a time. A line counts once it has ended, so a kill loses only that one."""

import json
from pathlib import Path
from typing import Any

from lab.files import atomic


class Lines:
    """Appends to a file, and notices if anything else does."""

    def __init__(self, path: Path) -> None:
        self.path, self._size, self._length = path.absolute(), 0, 0

    @property
    def begun(self) -> bool:
        """Whether the file holds anything."""
        return self.path.exists() and self.path.stat().st_size > 0

    def begin(self, header: dict[str, Any]) -> None:
        """Start the file anew."""
        with atomic(self.path) as draft:
            self._size = self._length = draft.write_bytes(_line(header))

    def read(self) -> bytes:
        """Return the finished lines. Appending goes on from there."""
        data = self.path.read_bytes()
        self._size, self._length = len(data), data.rfind(b"\n") + 1
        return data[: self._length]

    def append(self, entry: dict[str, Any]) -> None:
        """Add a line."""
        line = _line(entry)
        with self.path.open("r+b") as file:
            if file.seek(0, 2) != self._size:
                raise OSError(f"{self.path} was changed by something else, such as a second writer; give each its own")
            if self._length < self._size:
                file.truncate(file.seek(self._length))
            file.write(line)
        self._size = self._length = self._length + len(line)


def _line(content: dict[str, Any]) -> bytes:
    return json.dumps(content, separators=(",", ":"), allow_nan=False, default=float).encode() + b"\n"
