"""Telling functions apart, so that what one has stored is not taken for another's."""

import json
from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from functools import partial
from hashlib import sha256
from pathlib import PurePath
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any


def digest(*parts: Any) -> str:
    """Return a short name for anything that JSON can hold."""
    return sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def fingerprint(function: Any) -> str:
    """Return a name that changes with a function's code, its module's helpers, and the data that these read.

    Other modules' functions and all other objects count by name alone.
    """
    inner = function
    while isinstance(inner, partial):
        inner = next(filter(callable, inner.args), inner.func)
    return digest(_plain(function, getattr(inner, "__module__", None), ()))


def _plain(value: Any, home: str | None, within: tuple[int, ...]) -> Any:
    if value is None or isinstance(value, str | int | float | bytes | PurePath):
        return repr(value)
    if hasattr(type(value), "tobytes"):
        return sha256(value.tobytes()).hexdigest()
    name = getattr(value, "__qualname__", type(value).__qualname__)
    parts = [_plain(part, home, (*within, id(value))) for part in (() if id(value) in within else _parts(value, home))]
    return str(name), sorted(parts, key=str) if isinstance(value, set | frozenset) else parts


def _parts(value: Any, home: str | None) -> Iterable[Any]:
    match value:
        case partial():
            return value.func, value.args, value.keywords
        case MethodType():
            return value.__func__, value.__self__
        case FunctionType() if value.__module__ == home:
            closed = [cell.cell_contents for cell in value.__closure__ or () if cell != CellType()]
            read = [value.__globals__.get(name) for name in sorted(_names(value.__code__))]
            return value.__code__, value.__defaults__, value.__kwdefaults__, closed, read
        case CodeType():
            return value.co_code, value.co_names, value.co_consts
        case dict():
            return value.items()
        case tuple() | list() | set() | frozenset():
            return value
    return [getattr(value, own.name) for own in fields(value)] if is_dataclass(type(value)) else ()


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(own) for own in code.co_consts if isinstance(own, CodeType)))
