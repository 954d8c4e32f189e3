"""The public benchmarks, each played and checked by its own package."""

import shutil
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

from lab.checks import check_choice
from lab.drift.live.packages import BFCL, EVALPLUS, TAU2_BENCH
from lab.drift.live.tasks import Task, Tasks
from lab.drift.live.workers import Workers
from lab.drift.pool.traits import describe_code
from lab.fingerprint import digest
from lab.llm.cache import Cache

BENCHMARKS = {"humaneval+": EVALPLUS, "mbpp+": EVALPLUS, "bfcl": BFCL, "tau2": TAU2_BENCH}


class Benchmark(Tasks):
    """`humaneval+`, `mbpp+`, `bfcl` or `tau2`. Categories or a domain follow a colon: `bfcl:simple_python,multiple`.

    `python` is an interpreter that has the benchmark's package; without one, it is installed into the user's cache.
    `data` is a file of EvalPlus's problems, in place of its download. With `extract=False` a reply is run as it is.
    """

    def __init__(
        self,
        name: str,
        *,
        python: str | PathLike[str] | None = None,
        data: str | PathLike[str] | None = None,
        extract: bool = True,
    ) -> None:
        kind, _, parts = (text.strip() for text in name.lower().partition(":"))
        check_choice("benchmark", kind, BENCHMARKS)
        package = BENCHMARKS[kind]
        options: dict[str, Any] = {"parts": parts.replace(",", " ").split()}
        if package is EVALPLUS:
            if parts:
                raise ValueError(f"{kind} has no categories, got {parts!r}")
            options = {"dataset": kind[:-1], "data": data and str(Path(data).resolve(True)), "extract": extract}
        elif data:
            raise ValueError(f"{kind} brings its own tasks; `data` is for humaneval+ and mbpp+")
        self._workers = Workers(
            kind,
            Path(shutil.which(python) or python).absolute() if python else package.python(),
            package.adapter,
            options,
        )
        told = self._workers.description
        self.name, self.rules = name, told["rules"]
        self.tasks = {id: Task(id, question, calls) for id, question, calls in told["tasks"]}
        self._traits, self._edition = told.get("traits"), digest(told["version"], extract)
        self._openings: dict[str, dict[str, Any]] = {}
        # EvalPlus reports its own faults as wrong answers.
        if "proof" in told and not self.check(*told["proof"]):
            self.close()
            raise ValueError(f"{kind}'s checker does not work here: it fails its own solution of {told['proof'][0]}")

    def check(self, task: str, replies: str | Sequence[str]) -> bool:
        """Return whether a reply passes, or all the replies of a dialogue."""
        if task not in self.tasks:
            raise ValueError(f"{self.name} has no task {task!r}; their ids are like {next(iter(self.tasks))!r}")
        found = self.advance(task, [replies] if isinstance(replies, str) else list(replies))
        if "chat" in found:
            raise ValueError(f"{task} is not over: the {found['speaker']} has to reply again")
        return found.get("passed") is True

    def advance(self, task: str, replies: list[str], cache: Cache | None = None) -> dict[str, Any]:
        """A cache keeps the verdict, as a test near its time limit may go either way."""
        if replies and cache:
            key = digest(self._edition, task, replies)
            return cache.get(key, lambda: self.advance(task, replies), keep=lambda found: "chat" not in found)
        if replies:
            return self._workers.ask(task, replies)
        if task not in self._openings:
            if "error" in (found := self._workers.ask(task, [])):
                raise ValueError(f"{self.name} cannot begin {task}: {found['error']}")
            self._openings[task] = found
        return self._openings[task]

    def counts(self, verdict: dict[str, Any]) -> Mapping[str, float]:
        if self._traits is None:
            return describe_code("", *verdict.get("code", ("", "")))
        return {name: verdict.get("traits", {}).get(name, 0) for name in self._traits}

    def close(self) -> None:
        """End the checker's processes."""
        self._workers.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
