"""Where a sweep's runs are made: in this process, in others on this machine, or on a Dask cluster."""

import json
import os
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Executor, Future, wait
from contextlib import contextmanager
from typing import Any, NamedTuple

import joblib
from joblib.externals.loky import ProcessPoolExecutor

from lab.checks import needs

Job = tuple[int, Mapping[str, Any]]  # a setting's place, and the setting
Outcome = tuple[int, bool, str]  # its place, whether it finished, and its result as JSON or else its error
STINT = 0.2  # seconds for which a worker may go on to further runs before it reports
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
    stint, queue = _stint(function), Queue(settings, places)
    while queue:
        if workers == 1 and not scheduler:
            yield queue.settle(jobs := queue.take(1), stint(jobs))
        else:
            with (
                _cluster(scheduler)
                if scheduler
                else _processes(min(joblib.effective_n_jobs(workers), len(queue))) as engine
            ):
                yield from _drain(queue, engine, stint)


def _drain(queue: Queue, engine: Engine, stint: Callable[[list[Job]], list[Outcome]]) -> Iterator[list[Outcome]]:
    """Run until the queue is empty, or the engine is broken and has to be started anew."""
    under_way: dict[Future, list[Job]] = {}
    broken = alone = False
    while under_way or (queue and not broken):
        width, alone = engine.width(), alone and bool(under_way)
        while queue and not broken and len(under_way) < (1 if queue.suspects or alone else 2 * width):
            alone, jobs = bool(queue.suspects), queue.take(width)
            try:
                under_way[engine.executor.submit(stint, jobs)] = jobs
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
            elif alone or (len(jobs) == 1 and not broken):
                yield [(jobs[0][0], False, "its process died" if broken else f"{type(error).__name__}: {error}")]
            else:
                queue.suspects.extend(at for at, _ in jobs)


def _stint(function: Callable[..., Any]) -> Callable[[list[Job]], list[Outcome]]:
    """Return what a worker calls. It is made in here to travel whole, so a worker needs no driftlab."""

    def plain(value: Any) -> Any:
        if not hasattr(value, "tolist"):
            raise TypeError(f"a result holds numbers, text, lists and dicts, got {type(value).__name__}")
        return value.tolist()

    def stint(jobs: list[Job]) -> list[Outcome]:
        ended, end = list[Outcome](), time.monotonic() + STINT
        for at, setting in jobs:
            try:
                if not isinstance(result := function(**setting), Mapping):
                    raise TypeError(f"the function must return a dict, got {type(result).__name__}")
                for name in result.keys() & setting.keys():
                    if json.dumps(result[name], default=plain) != json.dumps(setting[name], default=plain):
                        raise ValueError(f"the result's {name!r} would hide the setting's; give it another name")
                ended.append((at, True, json.dumps(dict(result), default=plain)))
            except (Exception, SystemExit) as error:
                ended.append((at, False, f"{type(error).__name__}: {error}"))
            if time.monotonic() > end:
                break
        return ended

    return stint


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
        yield Engine(client.get_executor(pure=False), lambda: max(sum(client.nthreads().values()), 1))
