"""Confined processes that play a benchmark's tasks, one on each core."""

import json
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import joblib

from lab.checks import printable
from lab.jail import jail

ADAPTERS = Path(__file__).with_name("adapters")
MOST_WORKERS = 16
UNCONFINED = (
    "a benchmark's checker runs model-written code, and bubblewrap cannot confine it here; "
    "on Linux, install bubblewrap (bwrap) 0.7 or newer, and allow it user namespaces"
)


class Workers:
    """Describes the benchmark when made, and starts processes as they are needed."""

    def __init__(self, name: str, python: Path, adapter: str, options: dict[str, Any]) -> None:
        self._name, self._script = name, [str(python), "-I", str(ADAPTERS / "worker.py"), str(ADAPTERS / adapter)]
        # No model-written code runs yet, and the benchmark may have to download its tasks.
        told = subprocess.run([*self._script, "describe", json.dumps(options)], input=b"", capture_output=True)
        self.description = self._greeting(told.stdout)
        self._options = json.dumps(options | self.description.get("options", {}))
        self._jail = jail([*self.description["folders"], str(ADAPTERS)], scratch=True)
        if not self._jail:
            raise PermissionError(UNCONFINED)
        # A jail ends with the thread that started it, so each has a thread that lasts.
        self._threads = ThreadPoolExecutor(min(joblib.cpu_count(), MOST_WORKERS))
        self._processes: dict[int, subprocess.Popen[bytes]] = {}
        self._closed = False

    def ask(self, task: str, replies: list[str]) -> dict[str, Any]:
        """Return the next chat of a task, or its verdict."""
        return self._threads.submit(self._ask, task, replies).result()

    def close(self) -> None:
        """End the processes."""
        self._closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process in list(self._processes.values()):
            process.kill()
        self._threads.shutdown()
        for thread in list(self._processes):
            self._end(thread)

    def _ask(self, task: str, replies: list[str]) -> dict[str, Any]:
        thread = threading.get_ident()
        for _ in range(2):  # an answer is blamed for a dead process only if it kills a fresh one too
            process: Any = self._processes.get(thread) or self._start(thread)
            with suppress(BrokenPipeError, ValueError):
                process.stdin.write(json.dumps([task, replies]).encode() + b"\n")
                process.stdin.flush()
                found = json.loads(process.stdout.readline())
                if found.pop("littered"):
                    self._end(thread)
                return found
            self._end(thread)
            if self._closed:
                raise InterruptedError(f"{self._name} was closed during a check")
        return {"error": "the answer ended the checker's process"}

    def _start(self, thread: int) -> subprocess.Popen[bytes]:
        command = [*self._jail, *self._script, "play", self._options]
        quiet = {"HOME": "/tmp", "OPENBLAS_NUM_THREADS": "1"}
        pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        process: Any = subprocess.Popen(command, env=quiet, start_new_session=True, **pipes)
        self._processes[thread] = process
        try:
            self._greeting(process.stdout.readline())
        except ValueError:
            self._end(thread)
            raise
        return process

    def _end(self, thread: int) -> None:
        with suppress(BrokenPipeError), self._processes.pop(thread) as process:
            process.kill()

    def _greeting(self, line: bytes) -> dict[str, Any]:
        try:
            found = json.loads(line)
        except ValueError:
            found = {"error": f"{self._script[0]} cannot run it. {line.decode(errors='replace')}"}
        if "error" in found:
            raise ValueError(f"{self._name}: {printable(found['error']).strip()[:800]}")
        return found
