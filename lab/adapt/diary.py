"""A run's memory on disk. A stopped run is played again from its start, and what it had done is answered from here."""

import json
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from lab.adapt.record import FORMAT, MARK, Attempt, Call, Record, plain
from lab.lines import Lines

_under_way: dict[threading.Event, Path] = {}  # calls go on after Ctrl-C, and are stored when they end


class Diary:
    """Opening it writes nothing. It refuses a file of other settings, unless no model or revision is in it."""

    def __init__(self, path: Path, settings: dict[str, Any]) -> None:
        self._lines, self._lock = Lines(path), threading.Lock()
        self.path = self._lines.path
        try:
            self.record, self._fresh = Record(json.loads(json.dumps(settings))), True
        except TypeError as error:
            raise ValueError(f"a method's options are stored; begin the name of any other with _ ({error})") from None
        for ended, own in _under_way.copy().items():
            if own == self.path:
                ended.wait()
        if self._lines.begun:
            try:
                stored = Record.parse(self._lines.read())
            except ValueError as error:
                raise ValueError(f"cannot resume from {path}: {error}") from None
            if stored.calls or stored.revisions or stored.stop:
                _compare(path, stored.settings, self.record.settings)
                self.record, self._fresh = stored, False
        self._calls: dict[tuple[int, str], deque[Call]] = defaultdict(deque)
        for call in self.record.calls:
            self._calls[call.seed, call.prompt].append(call)
        self._verified = {"attempt": deque(self.record.attempts), "practice": deque(self.record.practice)}

    def start(self) -> None:
        """Start the clock, and the file."""
        self._resume_clock()
        if self._fresh:
            self._lines.begin({MARK: FORMAT, **self.record.settings})

    def call(self, seed: int, prompt: str, make: Callable[[], Call]) -> Call:
        """Return a stored call, or else make and store it."""
        if stored := self._calls.get((seed, prompt)):
            self._resume_clock()
            return stored.popleft()
        if self._verified["attempt"] or self.record.stop:
            raise self._astray()
        _under_way[ended := threading.Event()] = self.path
        try:
            self._write("call", call := make(), self.record.calls)
        finally:
            del _under_way[ended]
            ended.set()
        return call

    def verified(self, kind: str, code: str, make: Callable[[], Attempt]) -> Attempt:
        """Return the next stored attempt or practice, or else make and store it."""
        if stored := self._verified[kind]:
            if stored[0].code != code:
                raise self._astray()
            self._resume_clock()
            return stored.popleft()
        if self.record.stop:
            raise self._astray()
        self._write(kind, attempt := make(), self.record.attempts if kind == "attempt" else self.record.practice)
        return attempt

    def end(self, stop: str) -> None:
        """Store why the run is over."""
        if self._verified["attempt"]:
            raise self._astray()
        if not self.record.stop:
            self._write("stop", stop, [])
            self.record.stop = stop

    def _resume_clock(self) -> None:
        self._began = time.monotonic() - self.record.seconds

    def _write(self, kind: str, event: Any, kept: list[Any]) -> None:
        with self._lock:
            self.record.seconds = round(time.monotonic() - self._began, 6)
            self._lines.append({"elapsed": self.record.seconds, kind: plain(event)})
            kept.append(event)

    def _astray(self) -> ValueError:
        return ValueError(
            f"cannot resume from {self.path}: the method or the task now takes another course; use a new folder"
        )


def _compare(path: Path, old: dict[str, Any], new: dict[str, Any]) -> None:
    old, new = ({**own["options"], **own, "options": None} for own in (old, new))
    changed = [name for name in old | new if old.get(name) != new.get(name)]
    if changed:
        told = ", ".join(f"{name} was {old.get(name)!r} and is now {new.get(name)!r}" for name in changed)
        raise ValueError(f"{path} has other settings: {told}. Keep them, or use a new folder")
