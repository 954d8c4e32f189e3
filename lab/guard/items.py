"""Which of a log's rows are the same item, and what part each plays."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from lab.guard.logs import Log
from lab.guard.logs.cells import BLANK, Codes
from lab.guard.logs.layout import BadRow
from lab.guard.logs.log import ROLES
from lab.guard.observation import Array, Observation
from lab.guard.roster import GOLD, SCORE, Roster, Seated, conflicts

ANCHOR, REPLAY, FRESH = (ROLES.index(role) for role in ("anchor", "replay", "audit"))
MOST_SEATS = 100_000_000  # frozen items times rounds: the breaker keeps a place for each, scored or not


@dataclass(frozen=True)
class Items:
    """An entry in each array for each item in each round, in the order of the rounds. Higher values are better."""

    round: Codes
    identity: Codes
    values: Array  # score, gold and reference, with repeats averaged
    kinds: Codes  # for each identity: ANCHOR, REPLAY or FRESH
    again: np.ndarray  # for each identity: whether it is frozen and comes in several rounds
    rows: Codes  # for each identity: a row of the log that has it

    def observations(self) -> Iterator[Observation]:
        """Yield what the breaker may see of each round."""
        roster, kinds = Roster(), self.kinds[self.identity]
        groups = (self._by_round(kinds == kind, seated=kind != FRESH) for kind in (ANCHOR, REPLAY, FRESH))
        for anchors, replay, fresh in zip(*groups, strict=True):
            yield roster.observe(anchors, replay, fresh.values)

    def _by_round(self, chosen: np.ndarray, seated: bool) -> Iterator[Seated]:
        """Yield some entries round by round. Seats go to items in the order in which they first come."""
        at = slice(None) if chosen.all() else np.flatnonzero(chosen)
        seats, values = pd.factorize(self.identity[at])[0] if seated else self.identity[:0], self.values[:, at]
        for start, end in pairwise(self.round[at].searchsorted(np.arange(self.round[-1] + 2)).tolist()):
            yield Seated(seats[start:end], values[:, start:end])


def items_of(log: Log) -> Items:
    """Sort a log's judgements into frozen and fresh items."""
    identity = _identities(log)
    count, labelled = int(identity.max()) + 1, ~np.isnan(log.values[GOLD])
    rounds, identities, values = _averaged(log.round, identity, log.values, count)

    def having(rows: np.ndarray) -> np.ndarray:
        found = np.zeros(count, bool)
        found[identity[rows]] = True
        return found

    replayed = having(log.role == REPLAY)
    declared = having(log.role == ANCHOR) | replayed
    # Until round two has come, nobody knows which of round one's items are anchors and which are audits.
    first = log.round.min(where=~np.isnan(log.values[SCORE]), initial=len(log.rounds.labels))
    undecided = (log.round == first) & (log.role == BLANK)
    again = (declared | having(undecided)) & (np.bincount(identities, minlength=count) > 1)
    frozen = declared | again | having(undecided & labelled)
    rows = np.empty(count, np.intp)
    rows[identity] = np.arange(len(identity))
    with log.origins.blamed():
        _check_gold(log, identity, count, frozen)
        if (seats := int(frozen.sum()) * len(log.rounds.labels)) > MOST_SEATS:
            raise ValueError(f"its frozen items times its rounds come to {seats:,}, and the limit is {MOST_SEATS:,}")
    score, gold = (-1 if lower else 1 for lower in (log.layout.lower_is_better, log.layout.gold_lower_is_better))
    values = values if score == gold == 1 else values * [[score], [gold], [score]]
    return Items(rounds, identities, values, np.where(replayed, REPLAY, np.where(frozen, ANCHOR, FRESH)), again, rows)


def _identities(log: Log) -> Codes:
    """Number the items. Only the same output judged again is the same item: a new answer is the model changing."""
    identity = log.item.codes
    if log.output is not None:
        # An empty output, such as a tool call's, may stand for another answer in each round.
        known = len(log.output.texts)
        outputs = np.where(log.unknown_output, known + 1 + log.round, log.output.codes + 1)
        identity = pd.factorize(identity * (known + 1 + len(log.rounds.labels)) + outputs)[0]
    if (fresh := log.role >= FRESH).any():
        identity = identity + fresh * (identity.max() + 1)
    return identity


def _averaged(round: Codes, identity: Codes, values: Array, count: int) -> tuple[Codes, Codes, Array]:
    keys = round * count + identity
    if (keys[1:] > keys[:-1]).all():
        return round, identity, values
    order = keys.argsort()
    keys, values = keys[order], values.take(order, axis=1)
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    if len(starts) < len(keys):
        sums, counts = (np.add.reduceat(part, starts, 1, float) for part in (np.nan_to_num(values), ~np.isnan(values)))
        order, values = order[starts], sums / np.where(counts, counts, np.nan)
    return round[order], identity[order], values


def _check_gold(log: Log, identity: Codes, count: int, frozen: np.ndarray) -> None:
    gold, first = log.values[GOLD], np.full(count, np.nan)
    given = frozen[identity] & ~np.isnan(gold)
    first[identity[given][::-1]] = gold[given][::-1]
    unequal = np.flatnonzero(given & (gold != first[identity]))
    for row in unequal[conflicts(gold[unequal], first[identity[unequal]])]:
        raise BadRow(
            row,
            f"item {log.item.at([row])[0]!r} has conflicting gold ({first[identity[row]]:g} and {gold[row]:g}); "
            "if its output changed, log that in a column named 'output'",
        )
