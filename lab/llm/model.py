"""What every language model takes and returns."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lab.checks import check_count, check_number
from lab.fingerprint import fingerprint

Message = dict[str, str]  # a `role` and a `content`
Prompt = str | Sequence[Message]


class Unavailable(OSError):
    """The model cannot answer: an outage, an unknown name, a refused key, or an empty quota."""


class Refused(Unavailable):
    """It cannot answer this request, such as too long a prompt, but may answer others."""


class Unanswered(Unavailable):
    """Every try of this request met a passing fault, or the deadline passed."""


@dataclass(frozen=True)
class Sampling:
    """How a reply is drawn."""

    temperature: float = 0.7
    top_p: float = 0.95
    max_tokens: int | None = None  # the server's own limit, or 2,048 on this machine
    seed: int = 0

    def __post_init__(self) -> None:
        check_number("temperature", self.temperature, 0, 2)
        check_number("top_p", self.top_p, 0, 1)
        check_count("seed", self.seed, 0, 2**62)
        if self.max_tokens is not None:
            check_count("max_tokens", self.max_tokens, 1)


@dataclass(frozen=True)
class Reply:
    """What a model wrote. A count is None where the server gave none."""

    text: str
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    seconds: float = 0.0
    cut: bool = False  # by the limit on tokens, or by a filter
    fault: str = ""  # why `attempt` got no reply

    @property
    def answer(self) -> str:
        """The text after any reasoning. Reasoning that never ends leaves none."""
        return self.text.rpartition("</think>")[2].partition("<think>")[0].strip()


class Model(ABC):
    """Anything that answers a prompt."""

    name: str
    concurrency = 1  # requests that it is worth making at once
    version: str | None = None  # what tells two models of one name apart

    @abstractmethod
    def complete(self, prompt: Prompt, sampling: Sampling = Sampling(), image: bytes | None = None) -> Reply:
        """Answer a message or a chat, which may end with a PNG picture. Raises Unavailable if there is no answer."""

    def attempt(self, prompt: Prompt, sampling: Sampling, *faults: type[Unavailable]) -> Reply:
        """Answer, or return an empty reply if this request alone meets one of the faults."""
        try:
            return self.complete(prompt, sampling)
        except faults as fault:
            self.complete("Say yes.", sampling)  # raises if the model serves nothing at all
            return Reply("", fault=str(fault))


def chat_of(prompt: Prompt) -> list[Message]:
    """Return a prompt as messages."""
    return [{"role": "user", "content": prompt}] if isinstance(prompt, str) else list(prompt)


class Scripted(Model):
    """A function from a prompt to a text, in the place of a model. A chat comes as one text."""

    def __init__(self, function: Callable[[str], str], name: str = "scripted") -> None:
        self._function, self.name = function, name
        self.version = fingerprint(function)[:8]

    def complete(self, prompt: Prompt, sampling: Sampling = Sampling(), image: bytes | None = None) -> Reply:
        start = time.perf_counter()
        if not isinstance(text := self._function("\n\n".join(own["content"] for own in chat_of(prompt))), str):
            raise ValueError(f"a scripted model must return text, got {type(text).__name__}")
        return Reply(text, seconds=time.perf_counter() - start)
