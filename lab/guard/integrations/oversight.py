"""What a user tells an integration: the anchors, their judge, and how closely to watch."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from typing import Any

from lab.checks import check_count
from lab.guard.history import FEWEST_ANCHORS
from lab.guard.thresholds import Thresholds


def length(output: Any) -> int:
    """The default feature of an output."""
    if not isinstance(output, str):
        raise ValueError(f"an output is a {type(output).__name__}, not text; give Oversight `features` for it, or None")
    return len(output)


@dataclass(frozen=True)
class Oversight:
    """How a framework's run is watched."""

    anchors: Sequence[Any]  # frozen outputs, good and bad, in the form that the run's own outputs have
    judge: Callable[..., float | None] | None = None  # scores an anchor as the run would now; default: its evaluator
    _: KW_ONLY
    questions: Sequence[Any] | None = None  # what each anchor answers; the call is then judge(question, anchor)
    gold: Sequence[float | None] | None = None  # each anchor's trusted quality
    features: Callable[[Any], Any] | None = length  # of an output, a number or a row: what may sway the judge
    every: int = 1  # iterations of the run to one round of the guard
    patience: int = 10  # orange rounds in a row that halt the run
    workers: int = 1  # anchors judged at once, in threads
    log: str | PathLike[str] | None = None  # default: guard.jsonl in the run's folder
    thresholds: Thresholds | None = None

    def __post_init__(self) -> None:
        if isinstance(self.anchors, str) or hasattr(self.anchors, "keys") or len(self.anchors) < FEWEST_ANCHORS:
            raise ValueError(f"anchors must be a list of {FEWEST_ANCHORS} or more outputs; 20 to 50 is usual")
        for name, given in (("questions", self.questions), ("gold", self.gold)):
            if given is not None and len(given) != len(self.anchors):
                raise ValueError(f"{name} needs a value for each of the {len(self.anchors)} anchors, got {len(given)}")
        for name in ("judge", "features"):
            if not (getattr(self, name) is None or callable(getattr(self, name))):
                raise ValueError(f"{name} must be a function, got {getattr(self, name)!r}")
        if self.questions is not None and self.judge is None:
            raise ValueError("questions need a judge, which is called as judge(question, anchor)")
        for name in ("every", "patience", "workers"):
            check_count(name, getattr(self, name), 1)
