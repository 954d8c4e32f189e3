"""Telling functions and their arguments apart, so that what one has stored is not taken for another's."""

import dis
import json
from collections.abc import Iterable, Mapping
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
    """Return a name that changes with a function's code, its module's functions and classes, and the data they read.

    Other modules' functions and objects count by their names alone.
    """
    inner = function
    while isinstance(inner, partial) or hasattr(inner, "__wrapped__"):
        inner = inner.func if isinstance(inner, partial) else inner.__wrapped__
    return digest(_plain(function, getattr(inner, "__module__", None) or "", set()))


def argument(value: Any) -> Any:
    """Return all that tells a value from others, as JSON can hold it. An object that shows nothing is refused."""
    return repr(value) if type(value) in (str, int, float) else _plain(value, None, set())


def _plain(value: Any, home: str | None, entered: set[int]) -> Any:
    if hasattr(type(value), "tobytes") and hasattr(value, "dtype"):  # NumPy's
        if value.ndim and value.dtype != object:
            return str(value.dtype), value.shape, sha256(value.tobytes()).hexdigest()
        value = value.tolist()
    if value is None or isinstance(value, str | int | float | complex | bytes | range | PurePath):
        return repr(value)
    name = str(getattr(value, "__qualname__", type(value).__qualname__))
    if (parts := () if id(value) in entered else _parts(value, home)) is None and home is None and not callable(value):
        raise ValueError(
            f"a setting holds numbers, text, paths, containers, arrays, tables and dataclasses, got {name}"
        )
    again = id(value) in entered
    entered.add(id(value))
    found = [_plain(part, home, entered) for part in parts or ()]
    # Code is read once, however many paths lead to it. Data is skipped only inside itself.
    if not (again or isinstance(value, FunctionType | type)):
        entered.remove(id(value))
    return name, sorted(found, key=str) if isinstance(value, set | frozenset) else found


def _parts(value: Any, home: str | None) -> Iterable[Any] | None:
    match value:
        case partial():
            return value.func, value.args, value.keywords
        case MethodType():
            return value.__func__, value.__self__
        case FunctionType() if home in (None, value.__module__ or ""):
            closed = [cell.cell_contents for cell in value.__closure__ or () if cell != CellType()]
            read = [value.__globals__.get(name) for name in sorted(_globals(value.__code__))]
            parts = value.__code__, value.__defaults__, value.__kwdefaults__, closed, read
            return [fingerprint(value)] if home is None else parts
        case CodeType():
            return value.co_code, value.co_names, value.co_consts
        case type():
            own = vars(value).items() if value.__module__ == home else ()
            return [part for name, part in own if not name.startswith("__") or isinstance(part, FunctionType)]
        case property():
            return [value.fget]
        case Mapping():
            return list(value.items())
        case tuple() | list() | set() | frozenset():
            return value
    if hasattr(type(value), "to_numpy"):  # pandas'
        return [own.to_numpy() for own in (value, *getattr(value, "axes", ()))]
    if hasattr(value, "__wrapped__"):
        return [value.__wrapped__]
    if is_dataclass(value):
        return [type(value), *(getattr(value, own.name) for own in fields(value))]
    return [type(value), getattr(value, "__dict__", None)] if type(value).__module__ == home else None


def _globals(code: CodeType) -> set[str]:
    read = {own.argval for own in dis.get_instructions(code) if own.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    return read.union(*(_globals(own) for own in code.co_consts if isinstance(own, CodeType)))
