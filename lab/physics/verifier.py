"""Verification in worker processes, so that no design can hang or crash the caller."""

import atexit
import os
from queue import LifoQueue

from lab.physics.task import Task
from lab.physics.tasks import find
from lab.physics.upstream import connected
from lab.physics.verdict import BROKEN, Rollout, Verdict
from lab.physics.worker import Worker

PATIENCE = 10  # seconds for one verification
_idle: LifoQueue[Worker]  # the last one used is warm, so one thread needs only one process


def _hire() -> None:
    global _idle
    _idle = LifoQueue()
    for _ in range(os.cpu_count() or 1):
        _idle.put(Worker())


@atexit.register
def _dismiss() -> None:
    for worker in _idle.queue:
        worker.stop()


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
        return worker.call((task, environment, code, record, nudge), PATIENCE)
    except TimeoutError:
        feedback = f"The simulation took over {PATIENCE} s."
    except ChildProcessError:
        feedback = "The simulation crashed."
    finally:
        _idle.put(worker)
    return Rollout(f"{task.id}, {environment}", Verdict(BROKEN, "broken", feedback, diverged=True), task.view)
