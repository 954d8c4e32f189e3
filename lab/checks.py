"""Checks of settings, with errors that name the setting and its value."""

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from numbers import Integral, Real


def check_number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> None:
    """Require a finite number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, got {value!r}")
    if not low <= float(value) <= high:
        bounds = f"{low:,} or more" if high == math.inf else f"from {low:,} to {high:,}"
        raise ValueError(f"{name} must be {bounds}, got {value}")


def check_count(name: str, value: object, low: int, high: float = math.inf) -> None:
    """Require a whole number from `low` to `high`."""
    if not isinstance(value, Integral):
        raise ValueError(f"{name} must be a whole number, got {value!r}")
    check_number(name, value, low, high)


def check_workers(workers: object) -> None:
    """Require a number of processes, or -1 for one on each core."""
    if workers != -1:
        check_count("workers", workers, 1)


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Require one of `choices`, and suggest the nearest for a misspelling."""
    if not isinstance(value, str) or value not in choices:
        nearest = get_close_matches(str(value), list(choices), n=1)
        hint = f" (did you mean {nearest[0]!r}?)" if nearest else ""
        raise ValueError(f"unknown {name} {value!r}{hint}; choose from: {', '.join(choices) or 'none'}")


@contextmanager
def needs(extra: str) -> Iterator[None]:
    """Turn a failed import into advice on what to install."""
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"this needs an extra: in driftlab's folder, run pip install '.[{extra}]' ({error})"
        ) from error


def printable(text: object) -> str:
    """Return a user's text without control characters, which command a terminal and crash the chart renderer."""
    return "".join(letter if letter.isprintable() else " " for letter in str(text))
