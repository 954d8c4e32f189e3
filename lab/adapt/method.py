"""The base of every method, which by itself is Vanilla."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar

from lab.adapt.record import Attempt, Draft
from lab.adapt.run import Run
from lab.checks import check_count, check_number


@dataclass
class Method:
    """One call and one verification an attempt, with the best and the latest attempts as its only memory.

    A subclass's fields are its options, which are stored with each result. Every run gets a copy of its own.
    """

    name: ClassVar[str] = "vanilla"
    needs_model: ClassVar[bool] = True
    needs_source: ClassVar[bool] = False  # the source's design or environment
    trains: ClassVar[bool] = False  # whether it updates the weights of a local model

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__)

    def __post_init__(self) -> None:
        for option in fields(self):
            if "range" in option.metadata:
                check = check_count if isinstance(option.default, int) else check_number
                check(option.name, getattr(self, option.name), *option.metadata["range"])

    @property
    def options(self) -> dict[str, Any]:
        """The value of each option."""
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def start(self, run: Run) -> None:
        """Set up the memory, after attempt 0."""

    def propose(self, run: Run) -> Sequence[Draft]:
        """Return the designs to verify next. None at all ends the run."""
        return run.draft([run.prompt()])

    def learn(self, run: Run, attempts: Sequence[Attempt]) -> None:
        """Take those designs' results, if the run goes on."""


def option(default: float, low: float = 1, high: float = 10_000) -> Any:
    """Declare a number among a method's options, with its range."""
    return field(default=default, metadata={"range": (low, high)})
