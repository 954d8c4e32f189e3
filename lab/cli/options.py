"""Options of the form NAME=VALUE."""

from contextlib import suppress
from typing import Any


def pairs(option: str, given: list[str] | None) -> dict[str, str]:
    """Split each NAME=VALUE of an option."""
    if bare := [text for text in given or [] if "=" not in text]:
        raise ValueError(f"--{option} takes NAME=VALUE, got {bare[0]!r}")
    return {name.strip(): value.strip() for name, _, value in (text.partition("=") for text in given or [])}


def options(given: list[str] | None) -> dict[str, Any]:
    """Split each NAME=VALUE of --option. A value is a number if it reads as one."""
    found: dict[str, Any] = pairs("option", given)
    for name, value in found.items():
        with suppress(ValueError):
            found[name] = float(value)
            found[name] = int(value)
    return found
