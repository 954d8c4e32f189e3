"""From a log of scores to the observations that the breaker reads."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from lab.checks import check_choice
from lab.guard.observation import Observation

REQUIRED = ("round", "item", "score")
OPTIONAL = ("gold", "role", "output", "reference")
FROZEN_ROLES = ("anchor", "replay")
FRESH_ROLES = ("audit", "batch")


def tidy(log: pd.DataFrame) -> pd.DataFrame:
    """Check a log and return one row for each round and item, in round order, with repeats averaged."""
    log = _contract_columns(log)
    roles = _roles(log["role"])
    fresh = roles.isin(FRESH_ROLES)
    # Only the same output judged again is the same item: a new answer is the model changing.
    identity = log.groupby([log["item"], log["output"], fresh], dropna=False, sort=False, observed=True).ngroup()
    rows = pd.DataFrame({"round": _rounds(log["round"]), "item": identity, "score": _numbers(log["score"])})
    rows = rows.assign(gold=_numbers(log["gold"]), reference=_numbers(log["reference"]), failed=rows["score"].isna())
    if rows["failed"].all():
        raise ValueError("column 'score' holds no score: every judgement failed")

    first_round = rows["round"] == rows["round"][~rows["failed"]].min()
    # Until round two has come, nobody knows which of round one's items are anchors and which are audits.
    undecided = first_round & roles.isna()
    frozen = identity.isin(identity[roles.isin(FROZEN_ROLES) | undecided])
    rows["again"] = frozen & (rows.groupby("item")["round"].transform("nunique") > 1)
    # An item that was scored only once can tell nothing, unless it has gold; but it is no part of the batch either.
    watched = rows["again"] | (frozen & (rows["gold"].notna() | ~undecided))
    rows["replay"] = watched & identity.isin(identity[roles == "replay"])
    rows["anchor"] = watched & ~rows["replay"]
    rows["audit"] = rows["gold"].notna() & ~frozen
    _check_gold(rows[watched], log["item"])

    merge = dict.fromkeys(("score", "gold", "reference"), "mean") | dict.fromkeys(
        ("anchor", "replay", "audit", "again"), "any"
    )
    return rows.groupby(["round", "item"], observed=True).agg(merge | {"failed": "sum"}).reset_index()


def observations(rows: pd.DataFrame) -> Iterator[tuple[Any, Observation]]:
    """Yield each round of a tidy log with what the breaker may see of it."""
    values = rows[["score", "gold", "reference"]].to_numpy().T
    anchor, replay, audit = (rows[role].to_numpy() for role in ("anchor", "replay", "audit"))
    slot = np.zeros(len(rows), dtype=int)
    slot[anchor], slot[replay] = (pd.factorize(rows["item"][role])[0] for role in (anchor, replay))
    starts, slots = np.flatnonzero(~rows["round"].duplicated()), [0, 0]
    for label, at in zip(rows["round"].iloc[starts], np.split(np.arange(len(rows)), starts[1:]), strict=True):
        groups, unasked = [], 0
        for kind, frozen in enumerate((at[anchor[at]], at[replay[at]])):
            slots[kind] = max(slots[kind], slot[frozen].max(initial=-1) + 1)
            groups.append(np.full((3, slots[kind]), np.nan))
            groups[-1][:, slot[frozen]] = values[:, frozen]
            unasked += slots[kind] - len(frozen)
        groups += [values[:, at[audit[at]]], values[:, at[~(anchor[at] | replay[at] | audit[at])]]]
        anchors, replayed, audits, rest = groups
        scored = {"anchors": anchors[0], "replay": replayed[0], "audits": audits[0], "batch": rest[0]}
        gold = {"anchor_gold": anchors[1], "replay_gold": replayed[1], "audit_gold": audits[1]}
        yield label, Observation(**scored, **gold, reference=np.hstack(groups)[2], unasked=unasked)


def _contract_columns(log: pd.DataFrame) -> pd.DataFrame:
    names = [str(name).strip().lower() for name in log.columns]
    for name in REQUIRED + OPTIONAL:
        if names.count(name) > 1:
            raise ValueError(f"the log has more than one column named {name!r}")
    if missing := [name for name in REQUIRED if name not in names]:
        raise ValueError(f"the log lacks the columns {missing}; it has {list(log.columns)}")
    log = log.set_axis(names, axis=1).reset_index(drop=True)
    log = log[[name for name in REQUIRED + OPTIONAL if name in names]].dropna(how="all")
    if log.empty:
        raise ValueError("the log has no rows")
    for name in ("round", "item"):
        if (blank := log[name].isna()).any():
            raise ValueError(f"column {name!r} is empty in row {log.index[blank][0] + 1}")
    return log.reindex(columns=REQUIRED + OPTIONAL)


def _roles(column: pd.Series) -> pd.Series:
    spellings = {value: str(value).strip().lower() or None for value in column.dropna().unique()}
    for role in filter(None, spellings.values()):
        check_choice("role", role, FROZEN_ROLES + FRESH_ROLES)
    return column.map(spellings)


def _numbers(column: pd.Series) -> pd.Series:
    """Return a column as floats, with NaN for what is empty or infinite."""
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    unread = column[numbers.isna() & column.notna()].astype(str).str.strip()
    if len(unread := unread[unread != ""]):
        raise ValueError(
            f"column {column.name!r} must hold numbers, but row {unread.index[0] + 1} has {unread.iloc[0]!r}"
        )
    return numbers.where(np.isfinite(numbers))


def _rounds(column: pd.Series) -> pd.Series:
    """Return the rounds in a type whose order is beyond doubt."""
    ordered = isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered
    if ordered or pd.api.types.is_datetime64_any_dtype(column):
        return column
    numbers = _numbers(column)
    if (blank := numbers.isna()).any():
        raise ValueError(f"column 'round' has no usable number in row {column.index[blank][0] + 1}")
    return numbers.astype(int) if (numbers % 1 == 0).all() else numbers


def _check_gold(anchors: pd.DataFrame, names: pd.Series) -> None:
    first = anchors.groupby("item")["gold"].transform("first")
    differs = anchors["gold"].notna() & ~np.isclose(anchors["gold"], first, rtol=1e-6, atol=0)
    if differs.any():
        row = anchors.index[differs][0]
        raise ValueError(
            f"item {str(names[row])!r} has conflicting gold ({first[row]:g} and {anchors['gold'][row]:g}); "
            "if its output changed, log that in a column named 'output'"
        )
