"""A live guard's memory of its frozen items by name: their seats, gold and features."""

from typing import NamedTuple

import numpy as np

from lab.guard.journal import Entry
from lab.guard.observation import Array, Observation
from lab.guard.roster import GOLD, SCORE, Roster, Seated, conflicts

FROZEN = ("anchor", "replay")


class Batch(NamedTuple):
    """A round's fresh items."""

    names: list[str | int]
    scores: Array
    features: Array | None
    audited: Array | None  # the features of those with gold


class Register:
    """Turns a journal's entries into observations. `sign` makes higher scores better."""

    def __init__(self, sign: float) -> None:
        self.features = np.empty((0, 0))  # a row for each anchor; NaN where none were given
        self._roster, self._signs = Roster(), np.array([[sign], [1.0], [sign]])
        self._seats: tuple[dict[str | int, int], ...] = {}, {}

    def check(self, entry: Entry) -> None:
        """Refuse a round that contradicts the earlier ones, before anything has changed."""
        self.check_width({len(row) for row in entry.get("features", ()) if row is not None})
        parts = _parts(entry)[:2]
        anchors, replay = (entry["item"][part] for part in parts)
        if (replay or self._seats[1]) and (both := {*anchors, *self._seats[0]} & {*replay, *self._seats[1]}):
            raise ValueError(f"item {both.pop()!r} is both an anchor and a replayed item; give them different names")
        for part, seats, known in zip(parts, self._seats, self._roster.gold, strict=True):
            if "gold" not in entry or not seats:
                continue
            names, gold = entry["item"][part], np.array(entry["gold"][part], dtype=float)
            first = np.append(known, np.nan)[[seats.get(name, -1) for name in names]]
            for at in np.flatnonzero(conflicts(gold, first)):
                raise ValueError(f"item {names[at]!r} has conflicting gold ({first[at]:g} and {gold[at]:g})")

    def check_width(self, widths: set[int]) -> None:
        """Require every item to have the same number of features."""
        if len(widths := widths | ({self.features.shape[1]} - {0})) > 1:
            raise ValueError(f"every item needs the same features, but some have {min(widths)} and some {max(widths)}")

    def take(self, entry: Entry) -> tuple[Observation, Batch]:
        """Take in a round."""
        values = np.full((3, len(entry["item"])), np.nan)
        for row, name in enumerate(("score", "gold", "reference")):
            values[row] = entry.get(name, np.nan)
        values *= self._signs
        *parts, fresh = _parts(entry)
        anchors, replay = (
            Seated(np.array([seats.setdefault(name, len(seats)) for name in entry["item"][part]], int), values[:, part])
            for part, seats in zip(parts, self._seats, strict=True)
        )
        anchored, features = _features(entry, parts[0]), _features(entry, fresh)
        width = max([self.features.shape[1], *(rows.shape[1] for rows in (anchored, features) if rows is not None)])
        if self.features.shape != (len(self._seats[0]), width):
            known, self.features = self.features, np.full((len(self._seats[0]), width), np.nan)
            self.features[: len(known), : known.shape[1]] = known
        if anchored is not None:
            self.features[anchors.seats] = anchored
        audited = None if features is None else features[~np.isnan(values[GOLD, fresh])]
        batch = Batch(entry["item"][fresh], values[SCORE, fresh], features, audited)
        return self._roster.observe(anchors, replay, values[:, fresh]), batch


def _parts(entry: Entry) -> tuple[slice, slice, slice]:
    """Return where an entry has its anchors, its replayed items and its batch."""
    anchors, replayed = map(entry["role"].count, FROZEN)
    return slice(anchors), slice(anchors, anchors + replayed), slice(anchors + replayed, None)


def _features(entry: Entry, part: slice) -> Array | None:
    rows = entry.get("features", [])[part]
    return np.array(rows, dtype=float) if rows and rows[0] is not None else None
