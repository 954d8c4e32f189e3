"""What a worker does with a few settings. Inner functions travel whole, so a worker needs no driftlab."""

import json
import pickle
import sys
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import asdict, is_dataclass
from os import PathLike, fspath
from typing import Any

import cloudpickle

Job = tuple[int, Mapping[str, Any]]  # a setting's place, and the setting
Outcome = tuple[int, bool, str]  # its place, whether it finished, and its result as JSON or else its error
Stint = Callable[[list[Job]], list[Outcome]]
SECONDS = 0.2  # for which a worker may go on to further runs before it reports
TRACE = "\nTraceback"  # what follows an error's message


def stint_of(function: Callable[..., Any]) -> Stint:
    """Return what runs some settings in turn, for as long as there is time."""
    simple = str | int | float

    def plain(value: Any) -> Any:
        if value is None or isinstance(value, simple):
            return value
        if hasattr(value, "items"):
            return {plain(name): plain(own) for name, own in value.items()}
        if isinstance(value, list | tuple):
            return [*map(plain, value)]
        if hasattr(value, "tolist"):
            return plain(value.tolist())
        if is_dataclass(value) and not isinstance(value, type):
            return plain(asdict(value))
        if isinstance(value, PathLike):
            return fspath(value)
        raise TypeError(f"a result holds numbers, text, lists and dicts, got {type(value).__name__}")

    def result_of(setting: Mapping[str, Any]) -> str:
        own = {name: value if isinstance(value, simple) else deepcopy(value) for name, value in setting.items()}
        if not isinstance(result := function(**own), Mapping):
            raise TypeError(f"the function must return a dict, got {type(result).__name__}")
        result = plain(result)
        for name in result.keys() & setting.keys():
            if json.dumps(result.pop(name)) != json.dumps(plain(setting[name])):
                raise ValueError(f"the result's {name!r} would hide the setting's; give it another name")
        if not isinstance(result.get("error"), str | None):
            raise ValueError("the column `error` is for failed runs; give that result another name")
        return json.dumps(result)

    def stint(jobs: list[Job]) -> list[Outcome]:
        ended, end = [], time.monotonic() + SECONDS
        for at, setting in jobs:
            try:
                ended.append((at, True, result_of(setting)))
            except (Exception, SystemExit) as error:
                ended.append((at, False, f"{type(error).__name__}: {error}\n{traceback.format_exc()}"))
            if time.monotonic() > end:
                break
        return ended

    return stint


def packed(content: Any) -> bytes:
    """Return something as only a worker unpacks it, so that a scheduler needs none of its imports."""
    try:
        return cloudpickle.dumps(content)
    except (TypeError, pickle.PicklingError) as error:
        raise ValueError(f"the function cannot go to another process: {error}; or give workers=1") from None


def travelling(stint: Stint) -> Callable[[bytes], list[Outcome]]:
    """Return a stint that takes packed jobs."""
    parcel = packed(stint)

    def unpacking(jobs: bytes) -> list[Outcome]:
        # One at a time in a process: threads would share the global random generators that runs often seed.
        with vars(sys).setdefault("sweep_turn", threading.Lock()):
            return pickle.loads(parcel)(pickle.loads(jobs))

    return unpacking
