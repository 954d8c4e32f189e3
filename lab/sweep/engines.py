"""Where a sweep's runs are made: in this process, in others on this machine, or on a Dask cluster."""

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Executor, Future, wait
from contextlib import contextmanager
from typing import Any, NamedTuple

import joblib
from joblib.externals.loky import ProcessPoolExecutor

from lab.checks import needs
from lab.sweep.stints import Job, Outcome, packed, stint_of, travelling

MOST_AT_ONCE, FEWEST_STINTS = 1000, 50  # runs in a stint; stints that each worker has ahead before they are bundled
THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class Engine(NamedTuple):
    """An executor, and how many stints it can make at once."""

    executor: Executor
    width: Callable[[], int]


class Queue:
    """The settings that have yet to run. Quick ones are handed out in bundles."""

    def __init__(self, settings: Sequence[Mapping[str, Any]], places: list[int]) -> None:
        self._settings, self._size = settings, 1
        self.waiting = deque(places)
        self.suspects = deque[int]()  # under way when a process died; each runs alone, to find the culprit

    def __len__(self) -> int:
        return len(self.waiting) + len(self.suspects)

    def take(self, width: int) -> list[Job]:
        """Return a stint's runs."""
        size = max(min(self._size, MOST_AT_ONCE, len(self.waiting) // (FEWEST_STINTS * width)), 1)
        places = [self.suspects.popleft()] if self.suspects else [self.waiting.popleft() for _ in range(size)]
        return [(at, self._settings[at]) for at in places]

    def settle(self, jobs: list[Job], ended: list[Outcome]) -> list[Outcome]:
        """Take back the runs that a stint had no time for."""
        self.waiting.extendleft(at for at, _ in reversed(jobs[len(ended) :]))
        self._size = len(ended) * (2 if len(ended) == len(jobs) else 1)
        return ended


def outcomes(
    function: Callable[..., Any],
    settings: Sequence[Mapping[str, Any]],
    places: list[int],
    scheduler: str | None,
    workers: int,
) -> Generator[list[Outcome], None, None]:
    """Run the settings at some places, and yield their outcomes as they end."""
    stint, queue = stint_of(function), Queue(settings, places)
    while queue:
        if workers == 1 and not scheduler:
            yield queue.settle(jobs := queue.take(1), stint(jobs))
        else:
            count = min(joblib.effective_n_jobs(workers), len(queue))
            with _cluster(scheduler) if scheduler else _processes(count) as engine:
                yield from _drain(queue, engine, travelling(stint))


def _drain(queue: Queue, engine: Engine, stint: Callable[[bytes], list[Outcome]]) -> Iterator[list[Outcome]]:
    """Run until the queue is empty, or the engine is broken and has to be started anew."""
    under_way: dict[Future, list[Job]] = {}
    broken = alone = False
    while under_way or (queue and not broken):
        width, alone = engine.width(), alone and bool(under_way)
        while queue and not broken and len(under_way) < (1 if queue.suspects or alone else 2 * width):
            alone, jobs = bool(queue.suspects), queue.take(width)
            try:
                under_way[engine.executor.submit(stint, packed(jobs))] = jobs
            except BrokenExecutor:
                broken = True
                queue.settle(jobs, [])
        for future in wait(under_way, return_when=FIRST_COMPLETED).done:
            jobs = under_way.pop(future)
            if future.cancelled() or isinstance(error := future.exception(), CancelledError):
                raise ConnectionError("the Dask scheduler is gone; what has finished is kept, so run it again")
            broken = broken or isinstance(error, BrokenExecutor)
            if not error:
                yield queue.settle(jobs, future.result())
            elif alone:
                yield [(jobs[0][0], False, "its process died" if broken else f"{type(error).__name__}: {error}")]
            else:
                queue.suspects.extend(at for at, _ in jobs)


@contextmanager
def _processes(count: int) -> Iterator[Engine]:
    share = str(max(joblib.cpu_count() // count, 1))
    # The timeout ends the workers of a sweep that was killed.
    pool = ProcessPoolExecutor(count, timeout=20, env={name: os.environ.get(name, share) for name in THREADS})
    try:
        yield Engine(pool, lambda: count)
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def _cluster(address: str) -> Iterator[Engine]:
    with needs("dask"):
        from distributed import Client
    with Client(address, timeout=10, set_as_default=False) as client:
        if not client.nthreads():
            print(f"Waiting for workers at {address}.", file=sys.stderr)
        yield Engine(client.get_executor(pure=False), lambda: max(sum(client.nthreads().values()), 1))
