"""Telling functions apart, so that what one has stored is not taken for another's."""

import json
from dataclasses import is_dataclass
from functools import partial
from hashlib import sha256
from types import CellType, CodeType
from typing import Any


def digest(*parts: Any) -> str:
    """Return a short name for anything that JSON can hold."""
    return sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def fingerprint(function: Any) -> str:
    """Return a name that changes with a function's own code, and with the plain values that it is bound to or reads."""
    if isinstance(function, partial):
        return digest(
            fingerprint(function.func),
            [fingerprint(own) if callable(own) else _plain(own) for own in function.args],
            _plain(tuple(function.keywords.items())),
        )
    if not (code := getattr(function, "__code__", None)):
        return digest(getattr(function, "__qualname__", type(function).__qualname__), _plain(function))
    closed = [cell.cell_contents for cell in function.__closure__ or () if cell != CellType()]
    read = [function.__globals__.get(name) for name in _names(code)]
    bound = function.__defaults__, *(function.__kwdefaults__ or {}).values(), getattr(function, "__self__", None)
    inner = function.__wrapped__ if hasattr(function, "__wrapped__") else None
    return digest(_plain((code, *closed, *read, *bound)), inner and fingerprint(inner))


def _names(code: CodeType) -> list[str]:
    return [*code.co_names, *(name for own in code.co_consts if isinstance(own, CodeType) for name in _names(own))]


def _plain(value: Any) -> Any:
    """Lists, dicts and other objects are left out: they may change as the function runs."""
    if isinstance(value, CodeType):
        return value.co_code.hex(), value.co_names, _plain(value.co_consts)
    if isinstance(value, tuple):
        return [*map(_plain, value)]
    if is_dataclass(value) and not isinstance(value, type):
        return type(value).__name__, _plain(tuple(getattr(value, name) for name in value.__dataclass_fields__))
    return repr(value) if isinstance(value, str | int | float) else None
