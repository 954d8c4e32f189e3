"""Scores as a loop hands them over: by name or by position."""

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from lab.guard.journal import Entry
from lab.guard.observation import Array


@dataclass(frozen=True)
class Scores:
    """A group's scores, with what else is known. Each part is a sequence, or a mapping from names or positions."""

    scores: Any  # None or NaN is a failed judgement
    gold: Any = None  # trusted quality, higher being better; a mapping may leave items out
    features: Any = None  # a number, or a row of them, for each item: what may sway the judge, such as length
    reference: Any = None  # the scores of a frozen second evaluator


def names_of(scores: Any) -> list[Hashable] | None:
    """Return the names of scores that came as a mapping or a Series."""
    return list(scores.keys()) if hasattr(scores, "keys") else None


def numbers(label: str, values: Any, names: list[Hashable] | range | None = None) -> Array:
    """Return one number for each name, with NaN for what is missing or infinite."""
    array = _floats(label, _in_order(label, values, names, None))
    if array.ndim != 1 or len(array) != len(array if names is None else names):
        wanted = "each item" if names is None else f"each of the {len(names)} items"
        raise ValueError(f"{label} must have one number for {wanted}, got the shape {array.shape}")
    return np.where(np.isfinite(array), array, np.nan)


def feature_rows(label: str, features: Any, names: list[Hashable] | range) -> Array:
    """Return a row of features for each name."""
    if hasattr(features, "columns"):  # a DataFrame, by its index if that holds the names
        features = (features if isinstance(names, range) else features.reindex(names)).to_numpy()
    rows = _floats(label, _in_order(label, features, names, np.nan))
    rows = rows[:, None] if rows.ndim == 1 else rows
    if rows.ndim != 2 or len(rows) != len(names) or not np.isfinite(rows).all():
        raise ValueError(f"{label} must have the same count of finite numbers for each of the {len(names)} items")
    return rows


def entry_of(round: float, groups: Mapping[str, Scores]) -> Entry:
    """Check a round's groups, by role, and return them as the journal stores them."""
    entry: Entry = {"round": round, "item": [], "role": [], "score": [], "gold": [], "reference": [], "features": []}
    for role, group in groups.items():
        scores, given = numbers(f"the {role} scores", group.scores), names_of(group.scores)
        names = range(len(scores)) if given is None else given
        items = [f"{role} {position}" for position in names] if given is None else list(map(_storable, given))
        if len(set(items)) < len(items):
            raise ValueError(f"the {role} scores name {Counter(items).most_common(1)[0][0]!r} twice; average repeats")
        blank = [None] * len(items)
        entry["item"] += items
        entry["role"] += [role] * len(items)
        entry["score"] += _plain(scores)
        for name, part in (("gold", group.gold), ("reference", group.reference)):
            entry[name] += blank if part is None else _plain(numbers(f"the {role} {name}", part, names))
        entry["features"] += (
            blank if group.features is None else feature_rows(f"the {role} features", group.features, names).tolist()
        )
    if not entry["item"]:
        raise ValueError("a round needs at least one score")
    return {name: part for name, part in entry.items() if name in ("round", "score") or part.count(None) < len(part)}


def _in_order(label: str, values: Any, names: list[Hashable] | range | None, missing: float | None) -> Any:
    if not hasattr(values, "keys"):
        return values
    if names is None:
        return [value for _, value in values.items()]
    values = dict(values.items())
    if values and values.keys().isdisjoint(names) and len(names):
        raise ValueError(f"{label} is for items such as {next(iter(values))!r}, but the scores are for {names[0]!r}")
    return [values.get(name, missing) for name in names]


def _floats(label: str, values: Any) -> Array:
    try:
        return np.asarray(values, dtype=float)
    except (ValueError, TypeError) as error:
        raise ValueError(f"{label} must be numbers, with None for a missing one: {error}") from None


def _storable(name: Hashable) -> str | int:
    return name if isinstance(name, str) else int(name) if isinstance(name, Integral) else str(name)


def _plain(values: Array) -> list[float | None]:
    return [value if value == value else None for value in values.tolist()]
