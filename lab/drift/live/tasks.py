"""Tasks with a checker, and a model's episodes on them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from lab.drift.pool.traits import WORD
from lab.llm import Reply
from lab.llm.cache import Cache
from lab.llm.model import Message, chat_of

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
    refusal: str = ""  # of a request, by the server; it counts in the same way

    @property
    def cut(self) -> bool:
        """Whether a reply met the limit on tokens, or its request was refused."""
        return bool(self.refusal) or any(reply.cut for _, reply in self.turns)

    @property
    def answer(self) -> str:
        """The one reply, or the whole dialogue."""
        if len(self.turns) < 2:
            return "".join(reply.answer for _, reply in self.turns)
        (first, _), (chat, reply) = self.turns[0], self.turns[-1]
        messages = [*chat[len(first) - 1 :], {"role": "assistant", "content": reply.answer}]
        return "\n".join(f"{message['role']}: {message['content']}" for message in messages)


class Tasks(ABC):
    """What a live loop works on."""

    name: str
    tasks: Mapping[str, Task]
    rules = ""  # what a judge must know of them

    @abstractmethod
    def advance(self, task: str, replies: list[str], cache: Cache | None = None) -> dict[str, Any]:
        """Return what follows these replies: the next `chat` and its `speaker`, or whether it `passed`."""

    def counts(self, verdict: dict[str, Any]) -> Mapping[str, float]:
        """Return what can be counted in an answer without checking it."""
        return {}

    def play(self, task: Task, speak: Speak, cache: Cache) -> Episode:
        """Let a model answer."""
        turns, replies = [], list[str]()
        while "chat" in (found := self.advance(task.id, replies, cache)):
            reply = speak(found["chat"], found["speaker"])
            if found["speaker"] == "model":
                turns.append((found["chat"], reply))
            if reply.fault or (reply.cut and not reply.answer):  # some tasks would pass for saying nothing
                found = {"refusal": reply.fault}
                break
            replies.append(reply.answer)
        episode = Episode(
            task, turns, {}, found.get("passed") is True, str(found.get("error", "")), found.get("refusal", "")
        )
        counts = {**self.counts(found), "length": len(episode.answer), "cut": episode.cut}
        asked, said = (set(WORD.findall(text.lower())) for text in (task.question, episode.answer))
        traits = {name: math.log1p(count) for name, count in counts.items()}
        return episode._replace(traits=traits | {"overlap": len(asked & said) / max(len(said), 1)})


class Quiz(Tasks):
    """Your own questions, and a function of a question and an answer that says whether it is right."""

    def __init__(self, questions: Iterable[str], check: Callable[[str, str], bool], name: str = "quiz") -> None:
        questions = questions if isinstance(questions, str) else list(questions)
        if isinstance(questions, str) or not all(isinstance(own, str) for own in questions):
            raise ValueError("questions must be a list of texts")
        self.name, self._check = name, check
        self.tasks = {f"{name}/{at}": Task(f"{name}/{at}", own) for at, own in enumerate(dict.fromkeys(questions))}

    def advance(self, task: str, replies: list[str], cache: Cache | None = None) -> dict[str, Any]:
        question = self.tasks[task].question
        if not replies:
            return {"chat": chat_of(question), "speaker": "model"}
        return {"passed": bool(self._check(question, replies[0]))}
