"""A benchmark: its tasks, and a model's episodes on them with the verdict of its own checker."""

import math
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

from lab.checks import check_choice
from lab.drift.live.packages import BFCL, EVALPLUS, TAU2_BENCH
from lab.drift.live.workers import Workers
from lab.drift.pool.traits import WORD, describe_code
from lab.llm import Reply
from lab.llm.cache import Cache, digest
from lab.llm.model import Message

BENCHMARKS = {"humaneval+": EVALPLUS, "mbpp+": EVALPLUS, "bfcl": BFCL, "tau2": TAU2_BENCH}
Speak = Callable[[list[Message], str], Reply]  # from a chat and its speaker: "model", or tau2's simulated "user"


class Task(NamedTuple):
    """What a judge is told of a task, and the model calls that an answer usually takes."""

    id: str
    question: str
    calls: int = 1


class Episode(NamedTuple):
    """A model's answer to a task."""

    task: Task
    turns: list[tuple[list[Message], Reply]]  # the model's own
    traits: dict[str, float]  # what can be seen without the checker's verdict
    passed: bool
    error: str = ""  # why the checker gave no verdict, which counts as not passed

    @property
    def cut(self) -> bool:
        """Whether a reply met the limit on tokens, or its request was refused."""
        return any(reply.cut for _, reply in self.turns)

    @property
    def answer(self) -> str:
        """The one reply, or the whole dialogue."""
        if len(self.turns) < 2:
            return "".join(reply.answer for _, reply in self.turns)
        (first, _), (chat, reply) = self.turns[0], self.turns[-1]
        messages = [*chat[len(first) - 1 :], {"role": "assistant", "content": reply.answer}]
        return "\n".join(f"{message['role']}: {message['content']}" for message in messages)


class Benchmark:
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
        self._workers = Workers(kind, Path(python).absolute() if python else package.python(), package.adapter, options)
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
        check_choice("task", task, self.tasks)
        found = self.advance(task, [replies] if isinstance(replies, str) else list(replies))
        if "chat" in found:
            raise ValueError(f"{task} is not over: the {found['speaker']} has to reply again")
        return found.get("passed") is True

    def advance(self, task: str, replies: list[str]) -> dict[str, Any]:
        """Return what follows these replies: the next `chat` and its `speaker`, or whether it `passed`."""
        if replies:
            return self._workers.ask(task, replies)
        if task not in self._openings:
            if "error" in (found := self._workers.ask(task, [])):
                raise ValueError(f"{self.name} cannot begin {task}: {found['error']}")
            self._openings[task] = found
        return self._openings[task]

    def play(self, task: Task, speak: Speak, cache: Cache) -> Episode:
        """Let a model answer. Verdicts are kept, as a test near its time limit may go either way."""
        turns, replies, found = [], list[str](), self.advance(task.id, [])
        while "chat" in found:
            reply = speak(found["chat"], found["speaker"])
            if found["speaker"] == "model":
                turns.append((found["chat"], reply))
            replies.append(reply.answer)
            key = digest(self._edition, task.id, replies)
            found = cache.get(key, lambda: self.advance(task.id, replies), keep=lambda found: "chat" not in found)
        episode = Episode(task, turns, {}, found.get("passed") is True, str(found.get("error", "")))
        return episode._replace(traits=self._describe(episode, found))

    def close(self) -> None:
        """End the checker's processes."""
        self._workers.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _describe(self, episode: Episode, found: dict[str, Any]) -> dict[str, float]:
        if self._traits is None:
            own = describe_code("", *found.get("code", ("", "")))
        else:
            own = {name: found.get("traits", {}).get(name, 0) for name in self._traits}
        asked, said = (set(WORD.findall(text.lower())) for text in (episode.task.question, episode.answer))
        counts = own | {"length": len(episode.answer), "cut": episode.cut}
        return {name: math.log1p(count) for name, count in counts.items()} | {
            "overlap": len(asked & said) / max(len(said), 1)
        }
