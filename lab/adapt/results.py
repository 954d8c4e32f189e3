"""Runs as tables, fresh from the loop or read from files."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from lab.adapt import metrics, upstream
from lab.adapt.failures import failure_class, similarities
from lab.adapt.methods import METHODS
from lab.adapt.record import Call, Record
from lab.adapt.settings import Settings

SUITE = "driftlab"
WHO = ("method", "model", "mode", "domain", "task", "environment", "run")
VARIED = ("temperature", "top_p", "max_tokens", "vision")
MOST_BYTES = 1_000_000_000  # of one run's file


@dataclass(frozen=True, repr=False)
class Results:
    """Some runs. Two sets add up with `+`, and a run that is in both counts once."""

    records: list[Record]

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each run."""
        return pd.DataFrame(map(_row, self.records))

    @cached_property
    def attempts(self) -> pd.DataFrame:
        """A row for each attempt."""
        names = ("parent", "score", "outcome", "seconds", "feedback", "code")
        return pd.DataFrame(
            {**who, "attempt": own.number, **{name: getattr(own, name) for name in names}}
            | {"prompt": own.call and own.call.prompt, **_tokens([own.call] if own.call else [])}
            for record, who in zip(self.records, map(_who, self.records), strict=True)
            for own in record.attempts
        )

    def pairs(self, k: int = 2) -> pd.DataFrame:
        """Return a row for each pair that has `k` finished runs or more."""
        return metrics.by_pair(self.runs, k)

    def summary(self, by: str | Sequence[str] = ("method", "model"), k: int = 2) -> pd.DataFrame:
        """Return Pass@k, Score@k and the score per hour for each group of pairs, with intervals."""
        return metrics.summary(self.pairs(k), [by] if isinstance(by, str) else by)

    def __add__(self, other: "Results") -> "Results":
        known = defaultdict(list)
        for record in self.records:
            known[record.seconds].append(record)
        return Results(self.records + [record for record in other.records if record not in known[record.seconds]])

    def __repr__(self) -> str:
        return f"{len(self.records)} runs, of which {sum(record.passed for record in self.records)} passed"


def load(*paths: str | PathLike[str]) -> Results:
    """Read result files, ours or PACE-Bench's. In a folder, all below it are read, and other JSON is passed over."""
    named = {Path(path).resolve(): True for path in paths if not Path(path).is_dir()}
    below = (file for path in paths for file in sorted(Path(path).resolve().rglob("[!.]*.json*")) if file.is_file())
    files = {file: False for file in below if file.suffix in (".json", ".jsonl")} | named
    records = [record for file, wanted in files.items() if (record := _read(file, wanted))]
    if not records:
        raise ValueError(f"there is no result in {', '.join(map(str, paths)) or 'nothing; give a file or a folder'}")
    return Results(records)


def _read(path: Path, wanted: bool) -> Record | None:
    with path.open("rb") as file:
        data = file.read(MOST_BYTES + 1)
    try:
        if len(data) > MOST_BYTES:
            raise ValueError(f"it has over {MOST_BYTES // 10**6} MB")
        if Record.marks(data):
            return Record.parse(data)
        if b"schema_version" in data.replace(b"\0", b"") and "attempts" in (found := json.loads(data)):  # also UTF-16
            return upstream.read(found)
        if wanted:
            raise ValueError("it is no result of driftlab adapt or of PACE-Bench")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"cannot read {path}: {'it lacks ' * isinstance(error, KeyError)}{error}") from None
    return None


def _who(record: Record) -> dict[str, Any]:
    own = record.settings
    usual = {**vars(Settings()), "vision": None} | (
        METHODS[own["method"]]().options if own["method"] in METHODS else {}
    )
    given = {name: own[name] for name in VARIED if name in own} | own.get("options", {})
    variant = " ".join(f"{name}={value}" for name, value in given.items() if value != usual.get(name))
    apart = {"suite": own.get("suite", SUITE), "budget": own["attempts"], "variant": variant}
    return {name: own[name] for name in WHO} | apart


def _tokens(calls: Iterable[Call]) -> dict[str, int | None]:
    """Return the sums, each missing if a server left a count out."""
    counts = {name: [getattr(call.reply, name) for call in calls] for name in ("prompt_tokens", "completion_tokens")}
    return {name: None if None in own else sum(own) for name, own in counts.items()}


def _row(record: Record) -> dict[str, Any]:
    best, first = record.best, next((attempt for attempt in record.attempts if not attempt.number), None)
    row = _who(record) | {"passed": record.passed, "best_score": best.score if best else math.nan}
    row |= {"best_attempt": best and best.number, "start_score": first.score if first else math.nan}
    row |= {"attempts": len(record.revisions), "stop": record.stop}
    row |= {"failure_class": failure_class(record.attempts) if record.stop else None, **similarities(record.attempts)}
    row |= {"calls": len(record.calls), "cut": sum(call.reply.cut for call in record.calls)}
    row |= {**_tokens(record.calls), "seconds": record.seconds}
    row |= {"model_seconds": sum(call.reply.seconds for call in record.calls)}
    return row | {"verify_seconds": sum(own.seconds for own in record.attempts + record.practice)} | record.recorded
