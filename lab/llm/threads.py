"""Many requests at once, which all stop when one cannot go on."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.pool import ThreadPool
from typing import TypeVar

from lab.llm.model import Refused

T = TypeVar("T")
U = TypeVar("U")


class Gate:
    """Lets so many requests through at a time, and after an error none."""

    def __init__(self, width: int) -> None:
        self.width, self._places = width, threading.Semaphore(width)
        self._error: Exception | None = None

    def check(self) -> None:
        """Raise the first error, if there has been one."""
        if self._error:
            raise self._error

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Close the gate if the block raises, unless only one request is at fault."""
        self.check()
        try:
            yield
        except Refused:
            raise
        except BaseException as error:
            self._error = self._error or (error if isinstance(error, Exception) else InterruptedError("interrupted"))
            raise

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait for a place."""
        with self._places, self.watching():
            yield

    def map(self, function: Callable[[T], U], items: Sequence[T]) -> list[U]:
        """Call a function on each item, in threads. An error waits for the calls under way, and Ctrl-C does not."""
        if min(self.width, len(items)) <= 1:
            return [function(item) for item in items]
        with self.watching(), ThreadPool(min(self.width, len(items))) as pool:
            return pool.map(function, items, chunksize=1)
