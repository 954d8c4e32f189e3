"""What the user says about a log."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from lab.checks import check_choice

NONE = "none"  # as a column's name: the log has no such column, whatever its header says


@dataclass(frozen=True)
class Layout:
    """Which columns play which part, where they have other names. In a name, `*` stands for anything."""

    round: str | None = None
    item: str | Sequence[str] | None = None  # several columns may name an item together
    score: str | None = None
    gold: str | None = None
    role: str | None = None
    output: str | Sequence[str] | None = None
    reference: str | None = None
    error: str | None = None  # where this column says anything, the judgement failed
    lower_is_better: bool = False  # of the score and the reference
    gold_lower_is_better: bool = False
    where: Mapping[str, object] = field(default_factory=dict)  # only rows with these values are read
    grades: Mapping[str, float] = field(default_factory=dict)  # what words are worth; NaN is a failed judgement
    order: Sequence[str] = ()  # the rounds' names, first to last
    day_first: bool | None = None  # whether 01/02/2027 is in February, where the other dates do not tell

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Layout":
        """Return the layout with these fields, or say which of them is unknown."""
        for option in options:
            check_choice("option", option, [known.name for known in fields(cls)])
        return cls(**options)

    def names(self, part: str) -> tuple[str, ...]:
        """Return the names that were given for a part."""
        given = getattr(self, part)
        return () if given is None else tuple(given) if isinstance(given, list | tuple) else (str(given),)

    def wanted(self, part: str) -> tuple[str, ...]:
        """Return the names to look for: the given ones, or else the part's own."""
        return self.names(part) or (part,)


class BadRow(ValueError):
    """A fault in the row at this position; the reader adds its file and number."""

    def __init__(self, position: int, message: str) -> None:
        super().__init__(message)
        self.position = position
