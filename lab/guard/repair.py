"""Reverse repair of the data that a drifting judge let through: mark, re-score, replace, verify."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lab.checks import check_number
from lab.guard.history import Mask
from lab.guard.observation import Array

KEPT, SET_ASIDE = "kept", "set aside"
COLUMNS = ("round", "evaluator", "score")
BAR = 0.25  # quantile of the sound data's scores


@dataclass(frozen=True, eq=False)
class Repair:
    """One attempt, and whether it stands."""

    _rows: pd.DataFrame = field(repr=False)  # the ledger's, then the replacements
    _marked: Mask = field(repr=False)
    _rescored: Array = field(repr=False)
    added: int
    onset: Any
    bar: float
    before: float  # on the frozen test set
    after: float

    @property
    def helped(self) -> bool:
        """Whether the test rose. If not, the repair is undone."""
        return self.after > self.before

    @property
    def rows(self) -> pd.DataFrame:
        """The ledger's rows and then the replacements, with what each step did to them."""
        return self._rows.assign(marked=self._marked, rescored=self._rescored, below=self._below, replacement=self._new)

    @property
    def lost(self) -> Mask:
        """Which rows lose their place: those below the bar, or else their replacements."""
        return self._below if self.helped else self._new

    @property
    def ledger(self) -> pd.DataFrame:
        """The ledger to go on with. No row is gone: those that lost their place are set aside."""
        return self._rows.assign(status=np.where(self.lost, SET_ASIDE, self._rows["status"]))

    @property
    def _below(self) -> Mask:
        return self._rescored < self.bar

    @property
    def _new(self) -> Mask:
        return np.arange(len(self._rows)) >= len(self._rows) - self.added

    @property
    def steps(self) -> tuple[str, str, str, str]:
        """What each of the four steps did."""
        marked, below, added = np.count_nonzero(self._marked), np.count_nonzero(self._below), self.added
        failed = marked - np.count_nonzero(~np.isnan(self._rescored))
        unscored = f" {failed:,} could not be scored and stay." if failed else ""
        tested = f"The frozen test went from {self.before:.3g} to {self.after:.3g}"
        if not below:
            verdict = "Nothing fell below the bar, so nothing changes."
        elif math.isnan(self.after - self.before):
            verdict = "The frozen test gave no result, so the repair is undone."
        else:
            verdict = f"{tested}: {'the repair stands' if self.helped else 'no better, so the repair is undone'}."
        return (
            f"Marked the {marked:,} items kept from round {self.onset} on.",
            f"Scored them again: {below:,} fall below the bar of {self.bar:.3g}.{unscored}",
            f"Set those aside, and added {added:,} new items in their place.",
            verdict,
        )


def repair(
    ledger: pd.DataFrame,
    onset: Any,
    *,
    rescore: Callable[[pd.DataFrame], ArrayLike],
    replace: Callable[[pd.DataFrame], pd.DataFrame],
    test: Callable[[pd.DataFrame], float],
    bar: float | None = None,
) -> Repair:
    """Repair a ledger, which has a row for each kept item with its `round`, `evaluator` and `score`.

    `rescore` gives the calibrated score of the marked rows, and of no others. `replace` gets the rows that fell
    below the bar and returns new ones. `test` gives the frozen test set's result for a model trained on some rows.
    """
    rows = _checked(ledger, "the ledger")
    if pd.isna(onset):
        raise ValueError("onset is empty: only a round that has tripped has one")
    kept = (rows["status"] != SET_ASIDE).to_numpy()
    marked = kept & (rows["round"] >= onset).to_numpy()
    if not marked.any():
        raise ValueError(f"there is nothing to repair: the ledger keeps no item from round {onset} on")

    scores = _in_order(rescore(asked := rows[marked]), asked.index)
    if scores.shape != (marked.sum(),):
        raise ValueError(f"rescore must return one score for each of {marked.sum()} rows, got shape {scores.shape}")
    rescored = np.full(len(rows), np.nan)
    rescored[marked] = np.where(np.isfinite(scores), scores, np.nan)
    if bar is None:
        sound = kept & ~marked
        bar = _low_quantile(rows, np.where(sound, rows["score"], np.nan) if sound.any() else rescored)
    else:
        check_number("bar", bar)
    below = rescored < bar  # a failed judgement is missing, not low

    new = _checked(replace(rows[below]), "what replace returns") if below.any() else rows[:0]
    before = float(test(rows[kept]))
    more = np.zeros(len(new), dtype=bool)
    rows, stays = (
        pd.concat([rows, new], ignore_index=isinstance(rows.index, pd.RangeIndex)),
        np.append(kept & ~below, ~more),
    )
    after = float(test(rows[stays])) if below.any() else before
    return Repair(
        rows, np.append(marked, more), np.append(rescored, more * np.nan), len(new), onset, bar, before, after
    )


def _checked(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    if not isinstance(rows, pd.DataFrame):
        raise ValueError(f"{name} must be a DataFrame, got {type(rows).__name__}")
    if missing := [column for column in COLUMNS if column not in rows]:
        raise ValueError(f"{name} lacks the columns {missing}; it has {list(rows.columns)}")
    return rows if "status" in rows else rows.assign(status=KEPT)


def _in_order(scores: ArrayLike, index: pd.Index) -> Array:
    """Return scores by position, unless they come labelled with the rows' own index."""
    if (
        isinstance(scores, pd.Series)
        and index.is_unique
        and len(scores) == len(index)
        and index.isin(scores.index).all()
    ):
        scores = scores[index]
    return np.asarray(scores, dtype=float)


def _low_quantile(rows: pd.DataFrame, scores: Array) -> float:
    if not (known := ~np.isnan(scores)).any():
        return math.nan
    scores, weights = scores[known], rows["weight"].to_numpy()[known] if "weight" in rows else None
    bar = np.quantile(scores, BAR, weights=weights, method="inverted_cdf")
    # Nothing can fall below the lowest of a few grades, so then the bar is the next one.
    return float(bar if bar > scores.min() else scores.min(where=scores > bar, initial=scores.max()))
