"""Describes a benchmark, or else plays its tasks: a line of JSON in, and one out.

A task is played from its start with the replies so far, up to the next one that it needs or to its verdict. So no
process waits for a model, and each play has a fork of its own for model-written code to spoil.
"""

import json
import os
import runpy
import select
import shutil
import signal
import sys
from contextlib import suppress
from typing import Any, NoReturn

MOST_BYTES, MOST_WRITTEN, LITTER = 4 * 2**30, 2**25, 2**20


def play(adapter: Any, task: str, replies: list[str], pipe: int) -> NoReturn:
    import resource

    def finish(found: dict[str, Any]) -> NoReturn:
        with os.fdopen(pipe, "w") as file:
            file.write(json.dumps(found) + "\n")
        os._exit(0)

    def say(chat: list[dict[str, str]], speaker: str = "model") -> str:
        return replies.pop(0) if replies else finish({"chat": chat, "speaker": speaker})

    try:
        resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
        finish(adapter.play(task, say))
    except BaseException as error:
        finish({"error": f"{type(error).__name__}: {error}"[:300]})


def forked(adapter: Any, task: str, replies: list[str], private: list[int]) -> dict[str, Any]:
    adapter.prepare(task)
    reading, writing = os.pipe()
    if not (child := os.fork()):
        os.setsid()
        for descriptor in (reading, *private):
            os.close(descriptor)
        play(adapter, task, replies, writing)
    os.close(writing)
    written, found = b"", {"error": f"no verdict: the process ended, or took over {adapter.patience} s"}
    while (
        b"\n" not in written and len(written) < MOST_WRITTEN and select.select([reading], [], [], adapter.patience)[0]
    ):
        if not (piece := os.read(reading, 2**20)):
            break
        written += piece
    os.close(reading)
    with suppress(ProcessLookupError):
        os.killpg(child, signal.SIGKILL)
    os.waitpid(child, 0)
    with suppress(ValueError, TypeError, RecursionError):
        found = dict(json.loads(written))
    return found


def main(script: str, job: str, options: str) -> None:
    requests, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w", buffering=1)
    for descriptor in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    try:
        adapter = runpy.run_path(script)["Adapter"](**json.loads(options))
        found = adapter.describe() if job == "describe" else {"folders": []}
        found["folders"] += [sys.prefix, sys.base_prefix]
    except Exception as error:
        found = {"error": str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"}
    print(json.dumps(found), file=answers)
    for line in requests:
        task, replies = json.loads(line)
        found = forked(adapter, task, replies, [requests.fileno(), answers.fileno()])
        littered = any(shutil.disk_usage(folder).used > LITTER for folder in ("/tmp", "/dev/shm"))
        print(json.dumps(found | {"littered": littered}), file=answers)


if __name__ == "__main__":
    main(*sys.argv[1:])
