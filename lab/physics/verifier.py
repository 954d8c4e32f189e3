"""Verification in worker processes, so that no design can hang or crash the caller."""

import os
from concurrent.futures import BrokenExecutor
from queue import LifoQueue
from typing import Any

from loky import ProcessPoolExecutor, cpu_count

from lab.physics.task import Task
from lab.physics.tasks import find
from lab.physics.trial import trial
from lab.physics.upstream import connected
from lab.physics.verdict import BROKEN, Rollout, Verdict

PATIENCE = 10  # seconds for one verification
LIFETIME = 1000  # verifications in one worker, since Box2D leaks a little with each


class Worker:
    """One process, started when first needed and replaced when it is old, dead or stuck."""

    def __init__(self) -> None:
        self._executor: Any = None
        self._jobs = 0

    def call(self, *job: Any) -> Any:
        """Return what `trial` does. Raises TimeoutError or BrokenExecutor if the process hangs or dies."""
        try:
            if self._executor is None:
                self._executor, self._jobs = ProcessPoolExecutor(1), 0
                self._executor.submit(_ready).result()  # the start does not count against the design
            self._jobs += 1
            return self._executor.submit(trial, *job).result(PATIENCE)
        except BaseException:
            self._jobs = LIFETIME
            raise
        finally:
            if self._jobs >= LIFETIME and self._executor:
                self._executor.shutdown(kill_workers=True)
                self._executor = None


_idle: LifoQueue[Worker] = LifoQueue()  # the last one used is warm, so one thread needs only one process


def _hire() -> None:
    _idle.queue[:] = [Worker() for _ in range(cpu_count())]


_hire()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_hire)  # a fork cannot use its parent's processes


def verify(task_id: str | type[Task], environment: str, code: str) -> Verdict:
    """Run a design and return its verdict. It raises for an unknown task or environment, never for a bad design."""
    if isinstance(task_id, str) and task_id in connected:
        return connected[task_id].verify(environment, code)
    return attempt(task_id, environment, code).verdict


def replay(task_id: str | type[Task], environment: str, code: str) -> Rollout:
    """Return the same verdict with the frames of its run."""
    return attempt(task_id, environment, code, record=True)


def attempt(task_id: str | type[Task], environment: str, code: str, record: bool = False, nudge: float = 0) -> Rollout:
    """Run `trial` in a worker. Threads may call this at once, and then share the cores."""
    task = find(task_id)
    task.values(environment)
    if not isinstance(code, str):
        raise ValueError(f"a design is Python text, got {type(code).__name__}")
    worker = _idle.get()
    try:
        return worker.call(task, environment, code, record, nudge)
    except TimeoutError:
        feedback = f"The simulation took over {PATIENCE} s."
    except BrokenExecutor:
        feedback = "The simulation crashed."
    finally:
        _idle.put(worker)
    return Rollout(f"{task.id}, {environment}", Verdict(BROKEN, "broken", feedback), task.view)


def _ready() -> None:
    """Do nothing, in a process that has had to import this module."""
