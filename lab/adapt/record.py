"""What a run did, and its file: the settings, then a line of JSON for each call, each attempt and the end."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

from lab.adapt.settings import HIDDEN
from lab.llm import Reply

FORMAT, MARK = 1, "driftlab_adapt"


@dataclass(frozen=True)
class Call:
    """One question to a model, and its reply."""

    purpose: str
    seed: int
    prompt: str
    reply: Reply

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> Self:
        """Return what a line holds."""
        saved = saved | {"reply": Reply(**saved["reply"])}
        return cls(**saved)


@dataclass(frozen=True)
class Draft:
    """A design that waits to be verified."""

    code: str
    parent: int | None = None  # the number of the attempt that it revises; by default the best so far
    call: Call | None = None  # that wrote it

    def __post_init__(self) -> None:
        if not (isinstance(self.code, str) and isinstance(self.parent, int | None)):
            raise ValueError("a Draft takes a design's text, and the number of the attempt that it revises")


@dataclass(frozen=True)
class Attempt:
    """A verified design. Number 0 is the source's."""

    number: int
    code: str
    score: float
    outcome: str  # passed, failed, limit or broken
    feedback: str
    joints_broken: int = 0
    diverged: bool = False
    seconds: float = 0.0  # of the verification
    parent: int | None = None
    call: Call | None = None

    @property
    def passed(self) -> bool:
        """Whether the design met the goal."""
        return self.outcome == "passed"

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> Self:
        """Return what a line holds."""
        saved = saved | {"call": saved["call"] and Call.restored(saved["call"])}
        return cls(**saved)


@dataclass(repr=False)
class Record:
    """One run of a method on a pair."""

    settings: dict[str, Any]
    attempts: list[Attempt] = field(default_factory=list)
    practice: list[Attempt] = field(default_factory=list)  # in the source, which costs no attempt
    calls: list[Call] = field(default_factory=list)
    stop: str | None = None  # passed, budget or no design; None while it is unfinished
    seconds: float = 0.0
    recorded: dict[str, Any] = field(default_factory=dict)  # figures that another program's file states

    @property
    def best(self) -> Attempt | None:
        """The attempt with the highest score, the earliest among equals."""
        return max(self.attempts, key=lambda attempt: attempt.score, default=None)

    @property
    def revisions(self) -> list[Attempt]:
        """The attempts that count against the budget."""
        return [attempt for attempt in self.attempts if attempt.number]

    @property
    def passed(self) -> bool:
        """Whether any attempt met the goal."""
        return any(attempt.passed for attempt in self.attempts)

    def __repr__(self) -> str:
        own = self.settings
        ending = f"best {self.best.score:g} after attempt {len(self.revisions)}" if self.best else "no attempt"
        who = ", ".join(filter(None, [own["method"], own["model"], own["mode"] != HIDDEN and own["mode"]]))
        return f"{own['task']}, {own['environment']}, run {own['run']} ({who}): {ending}"

    @staticmethod
    def marks(data: bytes) -> bool:
        """Whether a file begins as ours do."""
        return f'"{MARK}"'.encode() in data.partition(b"\n")[0]

    @classmethod
    def parse(cls, data: bytes) -> Self:
        """Read a file. A last line that a kill cut short is left out."""
        *lines, last = data.split(b"\n")
        with suppress(ValueError):
            lines += [last] if json.loads(last) else []
        if not (lines and cls.marks(data)):
            raise ValueError("it is no result of driftlab adapt")
        record = cls(json.loads(lines[0]))
        if (version := record.settings.pop(MARK)) != FORMAT:
            raise ValueError(f"it has format {version!r}, and this driftlab reads {FORMAT}; upgrade driftlab")
        for number, line in enumerate(lines[1:], 2):
            try:
                if line.strip():
                    record._take(json.loads(line))
            except (ValueError, KeyError, TypeError) as error:
                raise ValueError(f"line {number} is damaged: {error}") from None
        return record

    def _take(self, line: dict[str, Any]) -> None:
        self.seconds = float(line["elapsed"])
        if "call" in line:
            self.calls.append(Call.restored(line["call"]))
        elif "stop" in line:
            self.stop = line["stop"]
        elif "practice" in line:
            self.practice.append(Attempt.restored(line["practice"]))
        else:
            self.attempts.append(Attempt.restored(line["attempt"]))


def plain(event: Any) -> Any:
    """Return a call or an attempt as a line holds it. It is many times quicker than `asdict`."""
    return {name: plain(value) for name, value in vars(event).items()} if hasattr(event, "__dict__") else event
