"""A process that runs trials, one after another, until its input closes."""

import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any

import cloudpickle

LIFETIME = 1000  # trials in one process, since Box2D leaks a little with each


class Worker:
    """Starts its process when first needed, and anew when that is old, dead or stuck."""

    def __init__(self) -> None:
        self._process: Any = None
        self._jobs = 0

    def call(self, job: tuple[Any, ...], patience: float) -> Any:
        """Return or raise what `trial` does. Raises TimeoutError or ChildProcessError if the process hangs or dies."""
        message = cloudpickle.dumps((job, patience))  # a task from a notebook travels by value
        if self._process is None or self._process.poll() is not None or self._jobs >= LIFETIME:
            self._start()
        self._jobs, start = self._jobs + 1, time.monotonic()
        try:
            self._process.stdin.write(message)
            self._process.stdin.flush()
            answer = pickle.load(self._process.stdout)
        except BaseException as error:
            self.stop()
            if isinstance(error, EOFError | OSError | pickle.UnpicklingError):
                raise (TimeoutError if time.monotonic() - start >= patience else ChildProcessError) from None
            raise
        if isinstance(answer, Exception):
            raise answer
        return answer

    def stop(self) -> None:
        """End the process, if there is one."""
        if process := self._process:
            self._process = None
            with suppress(OSError), process:
                process.kill()

    def _start(self) -> None:
        self.stop()
        command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
        self._process, self._jobs = process, 0
        if not self._process.stdout.read(1):
            raise RuntimeError("the verifier's process could not start; its error is above")


def serve() -> None:
    """Answer jobs on the standard streams."""
    from lab.physics.trial import trial

    # Monty looks for this at every call. Not finding it would take a third of the time, and a trial has no traces.
    sys.modules.setdefault("opentelemetry", None)  # type: ignore[arg-type]
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the caller decides what Ctrl-C ends
    answers, nowhere = os.fdopen(os.dup(1), "wb"), os.open(os.devnull, os.O_WRONLY)
    os.dup2(2, 1)  # a task may print
    answers.write(b"!")
    answers.flush()
    jobs = os.fdopen(0, "rb")
    while jobs.peek(1):
        try:
            job, patience = pickle.load(jobs)
            faulthandler.dump_traceback_later(patience, exit=True, file=nowhere)  # it works even inside Box2D
            answer: object = trial(*job)
        except Exception as error:
            answer = error
        faulthandler.cancel_dump_traceback_later()
        answers.write(cloudpickle.dumps(answer))
        answers.flush()
