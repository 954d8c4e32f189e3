"""Checkpoints and weights on disk: a NumPy archive of arrays, with a JSON manifest that says where each belongs."""

import json
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from lab.files import atomic

VERSION = 1


def save(path: str | PathLike[str], kind: str, content: dict[str, Any]) -> None:
    """Write nested lists, dicts and dataclasses of numbers, text and arrays."""
    arrays: dict[str, Any] = {}

    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays[name := str(len(arrays))] = value
            return {"array": name}
        return value.item() if isinstance(value, np.generic) else vars(value)

    manifest = json.dumps({"kind": kind, "version": VERSION, "content": content}, default=plain)
    with atomic(Path(path)) as draft, draft.open("wb") as file:
        np.savez(file, manifest=np.frombuffer(manifest.encode(), np.uint8), **arrays)


def load(path: str | PathLike[str], kind: str) -> dict[str, Any]:
    """Read what `save` wrote, with dicts for the dataclasses."""
    with Path(path).open("rb") as file:
        try:
            archive = np.lib.npyio.NpzFile(file)
            whole = json.loads(
                archive["manifest"].tobytes(),
                object_hook=lambda part: archive[part["array"]] if "array" in part else part,
            )
            found, version, content = whole["kind"], whole["version"], whole["content"]
        except (BadZipFile, KeyError, ValueError):
            raise ValueError(f"{path} is not a driftlab {kind}, or it is damaged") from None
    if found != kind:
        raise ValueError(f"{path} is a {found}, not a {kind}")
    if version > VERSION:
        raise ValueError(f"{path} is in format {version}, from a newer driftlab; upgrade to open it")
    return content
