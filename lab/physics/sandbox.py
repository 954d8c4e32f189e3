"""A design's code, run by Monty in a process of its own with no files, network, environment, clock or chance."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from typing import Any

from pydantic_monty import CollectString, Monty, MontyCrashedError, MontyError, MontySession

from lab.checks import printable
from lab.physics.kit import MOST_CALLS

MOST_LETTERS, MOST_PRINTED, MOST_BYTES = 50_000, 100_000, 50_000_000
CALL_SECONDS, ALL_SECONDS = 2, 5
FIRST_FEED = "<python-input-0>"  # Monty's name for the design's own text
TOO_SLOW = f"The design took over {CALL_SECONDS} s in one go, or {ALL_SECONDS} s in all"


class Broken(Exception):
    """The design's code is at fault."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(f"Line {line}: {message}" if line else message)
        self.line = line


class Program:
    """A design that is running."""

    def __init__(self, session: MontySession) -> None:
        self._session, self._output, self._seconds = session, CollectString(MOST_PRINTED), 0.0

    @property
    def printed(self) -> str:
        """What it has printed."""
        return self._output.output

    def start(self, code: str, functions: Mapping[str, Callable[..., Any]]) -> bool:
        """Run its text, which may call these functions now and never again. Return whether it defines `control`."""
        if len(code) > MOST_LETTERS:
            raise Broken(f"The design is longer than {MOST_LETTERS:,} characters")
        text = code.encode(errors="replace").decode()
        self._feed(text, external_lookup={**functions, "tune": _tune})
        try:
            return self._session.feed_run("control is not None") is True
        except MontyError:
            return False

    def control(self, sensors: dict[str, float]) -> Any:
        """Call its controller."""
        try:
            return self._feed("control(__sensors)", inputs={"__sensors": sensors})
        except Broken as error:
            raise error if error.line else Broken(f"In control: {error}") from None

    def _feed(self, code: str, **options: Any) -> Any:
        if self._seconds > ALL_SECONDS:
            raise Broken(TOO_SLOW)
        start = time.perf_counter()
        try:
            return self._session.feed_run(code, print_callback=self._output, **options)
        except MontyError as error:
            raise _explained(error) from None
        finally:
            self._seconds += time.perf_counter() - start


@contextmanager
def program() -> Iterator[Program]:
    """Yield a new, empty program."""
    limits: Any = {"max_feed_duration_secs": CALL_SECONDS, "max_memory": MOST_BYTES, "max_suspensions": 2 * MOST_CALLS}
    fixed: Any = {"datetime": datetime(2000, 1, 1), "sleep": "zero", "random_start": {"seed": 0}}
    with _pool().checkout(limits=limits, os_policy=fixed) as session:
        yield Program(session)


@cache
def _pool() -> Monty:
    return Monty(max_processes=1, request_timeout=ALL_SECONDS).__enter__()


def _tune(value: Any, low: Any, high: Any) -> Any:
    return value


def _explained(error: MontyError) -> Broken:
    """Return an error without measured times and sizes, so that a design always gets the same verdict."""
    if isinstance(error, MontyCrashedError):
        return Broken(TOO_SLOW if error.timed_out else "The design crashed its interpreter")
    lines = [frame.line for frame in getattr(error, "traceback", list)() if frame.filename == FIRST_FEED]
    cause = error.exception()
    if isinstance(cause, TimeoutError):
        message = TOO_SLOW
    elif isinstance(cause, MemoryError):
        message = f"The design used over {MOST_BYTES // 10**6} MB, or printed over {MOST_PRINTED:,} characters"
    else:
        message = f"{type(cause).__name__}: {printable(str(cause)[:300])}"
    return Broken(message, lines[-1] if lines else None)
