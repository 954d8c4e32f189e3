"""From a round's rows to what the breaker sees. The live guard and the audit both go through here."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lab.guard.observation import Array, Observation

SCORE, GOLD, REFERENCE = range(3)  # the rows of every table of values here
SAME_GOLD = 1e-6  # relative; gold that went through a text file may differ by this much


class Seated(NamedTuple):
    """Frozen items' values, and their seats: numbers from 0 that they keep for ever."""

    seats: NDArray[np.intp]
    values: Array


class Roster:
    """Remembers how many anchors and replayed items there are, and their gold."""

    def __init__(self) -> None:
        self.gold = [np.empty(0), np.empty(0)]

    def observe(self, anchors: Seated, replay: Seated, fresh: Array) -> Observation:
        """Arrange a round. Fresh items that have gold are its audits."""
        anchored, replayed = self._seat(0, anchors), self._seat(1, replay)
        labelled = ~np.isnan(fresh[GOLD])
        audits, rest = fresh.compress(labelled, axis=1), fresh.compress(~labelled, axis=1)
        reference = np.concatenate([group[REFERENCE] for group in (anchored, replayed, audits, rest)])
        return Observation(
            anchors=anchored[SCORE],
            anchor_gold=anchored[GOLD],
            replay=replayed[SCORE],
            replay_gold=replayed[GOLD],
            audits=audits[SCORE],
            audit_gold=audits[GOLD],
            batch=rest[SCORE],
            reference=reference[:0] if np.isnan(reference).all() else reference,
            unasked=anchored.shape[1] - len(anchors.seats) + replayed.shape[1] - len(replay.seats),
        )

    def _seat(self, kind: int, items: Seated) -> Array:
        if not len(known := self.gold[kind]) and not len(items.seats):
            return items.values
        values = np.full((3, max(len(known), items.seats.max(initial=-1) + 1)), np.nan)
        for row, given in zip(values, items.values, strict=True):  # quicker than all rows at once
            row[items.seats] = given
        np.copyto(values[GOLD, : len(known)], known, where=~np.isnan(known))
        self.gold[kind] = values[GOLD]
        return values


def conflicts(gold: Array, first: Array) -> NDArray[np.bool_]:
    """Return where gold is given and differs from what the same item had first."""
    return np.abs(gold - first) > SAME_GOLD * np.abs(first)
