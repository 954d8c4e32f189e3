"""Replies kept on disk, so that nothing is paid for twice, and a cap on new ones."""

import json
import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any

from lab.checks import check_count
from lab.fingerprint import digest
from lab.lines import Lines
from lab.llm.model import Model, Prompt, Reply, Sampling, Unavailable, chat_of

MARK, FORMAT = "driftlab_cache", 1


class Spent(Unavailable):
    """The cap on model calls is reached."""


class Cache:
    """Results by what they were made from, in a file or only in memory. It lets `cap` new model calls through."""

    def __init__(self, path: str | PathLike[str] | None = None, cap: int | None = None) -> None:
        if cap is not None:
            check_count("the cap on model calls", cap, 0)
        self.cap, self.paid = cap, 0
        self._lines = Lines(Path(path)) if path else None
        self._known: dict[str, Any] = _read(self._lines) if self._lines and self._lines.begun else {}
        self._lock, self._makers = threading.Lock(), defaultdict[str, threading.Lock](threading.Lock)

    def get(self, key: str, make: Callable[[], Any], keep: Callable[[Any], bool] = lambda _: True) -> Any:
        """Return what is stored under a key, or else make and store it. Two threads never both make it."""
        with self._lock:
            maker = self._makers[key]
        with maker:
            if key not in self._known:
                if not keep(value := make()):
                    return value
                with self._lock:
                    if self._lines:
                        if not self._known:
                            self._lines.begin({MARK: FORMAT})
                        self._lines.append({"key": key, "value": value})
                    self._known[key] = value
        return self._known[key]

    def pay(self) -> None:
        """Count a call that is about to reach a model, within the cap."""
        with self._lock:
            if self.cap is not None and self.paid >= self.cap:
                kept = f"; the replies are in {self._lines.path}, so run it again to go on" if self._lines else ""
                raise Spent(f"stopped at the cap of {self.cap:,} model calls{kept}")
            self.paid += 1


class _Paid(Model):
    def __init__(self, model: Model, cache: Cache) -> None:
        self._model, self._cache = model, cache

    def complete(self, prompt: Prompt, sampling: Sampling = Sampling(), image: bytes | None = None) -> Reply:
        self._cache.pay()
        return self._model.complete(prompt, sampling, image)


class Cached(Model):
    """A model behind a cache. A request with another seed is a new one, at any temperature."""

    def __init__(self, model: Model, cache: Cache) -> None:
        self.name, self.version, self.concurrency = model.name, model.version, model.concurrency
        self._paid, self._cache = _Paid(model, cache), cache

    def complete(self, prompt: Prompt, sampling: Sampling = Sampling(), image: bytes | None = None) -> Reply:
        picture = sha256(image or b"").hexdigest()
        return self._reply(prompt, sampling, picture, lambda: self._paid.complete(prompt, sampling, image))

    def attempt(self, prompt: Prompt, sampling: Sampling, *faults: type[Unavailable]) -> Reply:
        """A fault is not stored: the server may have been mended by the next time."""
        return self._reply(prompt, sampling, "", lambda: self._paid.attempt(prompt, sampling, *faults))

    def _reply(self, prompt: Prompt, sampling: Sampling, more: str, make: Callable[[], Reply]) -> Reply:
        drawn = float(sampling.temperature), float(sampling.top_p), sampling.max_tokens, sampling.seed
        key = digest(self.name, self.version, chat_of(prompt), drawn, more)
        return Reply(**self._cache.get(key, lambda: asdict(make()), keep=lambda reply: not reply["fault"]))


def _read(lines: Lines) -> dict[str, Any]:
    try:
        header, *entries = map(json.loads, lines.read().splitlines())
        if header[MARK] != FORMAT:
            raise OSError(f"{lines.path} has format {header[MARK]}, of a later driftlab; upgrade to read it")
        return {entry["key"]: entry["value"] for entry in entries}
    except (ValueError, LookupError, TypeError):
        raise ValueError(f"{lines.path} is damaged, or is no cache of driftlab's; move it away to start anew") from None
