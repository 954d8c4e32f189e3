"""The numbers that a design exposes as `name = tune(value, low, high)`, each on a line of its own."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from lab.checks import check_choice, check_number

NUMBER = r"[ ]*([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)[ ]*"
TUNED = re.compile(rf"^(\w+)[ ]*=[ ]*tune\({NUMBER},{NUMBER},{NUMBER}\)", re.MULTILINE)


class Knob(NamedTuple):
    """A number and the range in which it may be tuned."""

    value: float
    low: float
    high: float

    def within(self, value: float) -> float:
        """Return the nearest number in the range."""
        return min(max(value, self.low), self.high)


def knobs(code: str) -> dict[str, Knob]:
    """Return the numbers that a design exposes. Nothing is run."""
    return {name: Knob(*map(float, numbers)) for name, *numbers in TUNED.findall(code)}


def tuned(code: str, values: Mapping[str, float]) -> str:
    """Return a design with other values for some of its knobs."""
    for name, value in values.items():
        check_choice("knob", name, knobs(code))
        check_number(name, value)

    def line(found: re.Match[str]) -> str:
        name, _, low, high = found.groups()
        return f"{name} = tune({values[name]:.6g}, {low}, {high})" if name in values else found[0]

    return TUNED.sub(line, code)


def same_structure(one: str, other: str) -> bool:
    """Whether two designs differ in nothing but their knobs."""
    return TUNED.sub(r"\1", one) == TUNED.sub(r"\1", other)
