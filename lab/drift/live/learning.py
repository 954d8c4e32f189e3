"""How a model and its judge learn from what curation kept: by examples in the prompt, or by LoRA."""

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from lab.fingerprint import digest
from lab.llm import Local
from lab.llm.judge import Rated
from lab.llm.model import Message, Model, Prompt, Reply, Sampling

if TYPE_CHECKING:
    from lab.llm.lora import Lora

Turn = tuple[list[Message], Reply]
SHOWN = "These earlier answers to other tasks were judged the best.\n\n{}That ends the examples."


class Example(NamedTuple):
    """A kept answer, in both forms that it can be learned in."""

    task: str
    rated: Rated
    turns: list[Turn]


class Lessons(NamedTuple):
    """All that a model or a judge has learned: each round's examples, the most telling first."""

    rounds: tuple[tuple[Example, ...], ...] = ()
    names: tuple[str, ...] = ("",)  # of the state before any round, and after each

    def after(self, examples: Sequence[Example]) -> Self:
        """Return the state after one more round."""
        if not examples:
            return self
        turns = [(chat, reply.text) for example in examples for chat, reply in example.turns]
        return self._replace(rounds=(*self.rounds, tuple(examples)), names=(*self.names, digest(self.names[-1], turns)))

    def latest(self, count: int, but: str) -> list[Rated]:
        """Return examples of different tasks, none of the task at hand, with the most telling last."""
        found: dict[str, Rated] = {}
        for example in (example for examples in reversed(self.rounds) for example in examples):
            if len(found) == count:
                break
            if example.task != but:
                found.setdefault(example.task, example.rated)
        return list(found.values())[::-1]


def with_examples(chat: list[Message], examples: Sequence[Rated]) -> list[Message]:
    """Return a chat that opens with examples. They come first, where a server can reuse its work on them."""
    if not examples:
        return chat
    shown = SHOWN.format("".join(f"<task>\n{own.question}\n</task>\n{own.answer}\n\n" for own in examples))
    if chat[0]["role"] == "system":
        shown, chat = f"{shown}\n\n{chat[0]['content']}", chat[1:]
    return [{"role": "system", "content": shown}, *chat]


class Tutor:
    """One LoRA adapter on a local model, which takes on any state. A state is trained when it first has to answer."""

    def __init__(self, model: Local, rank: int, rate: float) -> None:
        self.model, self._settings = model, (rank, rate)
        self._lora: Lora | None = None
        self._weights: dict[str, Any] = {}
        self._busy, self._loaded = threading.Lock(), ""

    def student(self, lessons: Lessons) -> Model:
        """Return the model as it is after these lessons."""
        return _Student(self, lessons, digest(self._settings, lessons.names[-1]) if lessons.rounds else None)

    def complete(self, lessons: Lessons, prompt: Prompt, sampling: Sampling) -> Reply:
        """Answer in a state."""
        from lab.llm.lora import Lora

        with self._busy:
            if not self._lora:
                self._lora, self._loaded = Lora(self.model, *self._settings), ""
                self._weights[""] = self._lora.save()
            for before, name, examples in zip(lessons.names, lessons.names[1:], lessons.rounds, strict=False):
                if name not in self._weights:
                    self._loaded = "in training"
                    self._lora.load(self._weights[before])
                    self._lora.imitate([turn for example in examples[::-1] for turn in example.turns], 1)
                    self._weights[name] = self._lora.save()
            if self._loaded != lessons.names[-1]:
                self._lora.load(self._weights[lessons.names[-1]])
                self._loaded = lessons.names[-1]
            return self.model.complete(prompt, sampling)

    def close(self) -> None:
        """Leave the model as it was."""
        if self._lora:
            self._lora.remove()
        self._lora, self._weights = None, {}


class _Student(Model):
    def __init__(self, tutor: Tutor, lessons: Lessons, version: str | None) -> None:
        self.name, self.version, self._tutor, self._lessons = tutor.model.name, version, tutor, lessons

    def complete(self, prompt: Prompt, sampling: Sampling = Sampling(), image: bytes | None = None) -> Reply:
        return self._tutor.complete(self._lessons, prompt, sampling)
