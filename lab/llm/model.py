"""What every language model takes and returns."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256

from lab.checks import check_count, check_number


class Unavailable(OSError):
    """The model cannot answer: an outage, an unknown name, a refused key, or an empty quota."""


class Refused(Unavailable):
    """It cannot answer this request, such as too long a prompt, but may answer others."""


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
    cut: bool = False  # by the limit on tokens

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
    def complete(self, prompt: str, sampling: Sampling = Sampling(), image: bytes | None = None) -> Reply:
        """Answer one message, which may come with a PNG picture. Raises Unavailable if there is no answer to be had."""


class Scripted(Model):
    """A function from a prompt to a text, in the place of a model."""

    def __init__(self, function: Callable[[str], str], name: str = "scripted") -> None:
        self._function, self.name = function, name
        if code := getattr(function, "__code__", None):
            constants = [own for own in code.co_consts if isinstance(own, str | int | float)]
            self.version = sha256(repr((code.co_code, code.co_names, constants)).encode()).hexdigest()[:8]

    def complete(self, prompt: str, sampling: Sampling = Sampling(), image: bytes | None = None) -> Reply:
        start = time.perf_counter()
        if not isinstance(text := self._function(prompt), str):
            raise ValueError(f"a scripted model must return text, got {type(text).__name__}")
        return Reply(text, seconds=time.perf_counter() - start)
