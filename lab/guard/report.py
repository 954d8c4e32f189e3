"""The audit of a finished or running loop's log."""

from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lab.files import save_table
from lab.guard import advice
from lab.guard.breaker import Breaker, Reading
from lab.guard.items import ANCHOR, FRESH, REPLAY, Items, items_of
from lab.guard.logs import Layout, Log, read_log
from lab.guard.roster import GOLD, REFERENCE, SCORE
from lab.guard.thresholds import TRIPS, Thresholds, checked

FORMAT = 1  # of `to_dict`
MOST_MOVED = 15
MOST_FAILURES = 1000  # listed by `to_dict`; all are counted


@dataclass(frozen=True)
class Report:
    """What the breaker makes of a log."""

    rounds: pd.DataFrame = field(repr=False)  # one row a round, each from that round and earlier ones
    thresholds: Thresholds
    log: Log = field(repr=False)
    items: Items = field(repr=False)
    evidence: advice.Evidence = field(repr=False)

    def __repr__(self) -> str:
        return self.verdict

    @property
    def tripped(self) -> bool:
        """Whether any round was orange or red."""
        return bool(self.rounds["level"].isin(TRIPS).any())

    @property
    def failed(self) -> int:
        """How many judgements are left out because they have no score."""
        return len(self.log.why_failed)

    @property
    def verdict(self) -> str:
        """The result in a sentence or two."""
        return advice.verdict(self.rounds)

    @property
    def counts(self) -> dict[str, int]:
        """How many rows there were, and what became of them."""
        judgements = len(self.log.round)
        read = {"judgements": judgements, "failed": self.failed, "averaged": judgements - len(self.items.round)}
        return read | self.log.skipped

    @property
    def account(self) -> str:
        """The counts as a sentence."""
        return advice.account(self.counts)

    @property
    def notes(self) -> list[str]:
        """What was assumed in reading the log, and what looks wrong with it."""
        scores, gold = self.items.values[[SCORE, GOLD]].compress(self.items.round == self.items.round[0], axis=1)
        unknown = advice.unknown_outputs(int(self.log.unknown_output.sum()))
        return self.log.notes + unknown + advice.direction(scores, gold)

    @property
    def cannot_show(self) -> list[str]:
        """What would go unseen in this log, and what to log to see it."""
        return advice.cannot_show(self.evidence, self.rounds)

    @property
    def next_steps(self) -> list[str]:
        """What to do now."""
        return advice.next_steps(self.evidence, self.rounds, self.failed)

    @cached_property
    def means(self) -> pd.DataFrame:
        """Each round's mean score of the frozen and of the fresh items, and its count of failed judgements."""
        items, count = self.items, len(self.rounds)
        scores = pd.Series(_as_written(items.values[SCORE], self.log.layout.lower_is_better))
        kinds = items.kinds[items.identity]
        groups = {"frozen": kinds == (ANCHOR if self.evidence.anchors else REPLAY), "fresh": kinds == FRESH}
        means = {name: scores[at].groupby(items.round[at]).mean().reindex(range(count)) for name, at in groups.items()}
        failed = np.bincount(self.log.round[np.isnan(self.log.values[SCORE])], minlength=count)
        return pd.DataFrame({"round": self.rounds["round"], **means, "failed": failed})

    @cached_property
    def moved(self) -> pd.DataFrame:
        """The frozen items whose scores differ most between their first round and their last."""
        items, layout = self.items, self.log.layout
        at = items.again[items.identity] & ~np.isnan(items.values[SCORE])
        scores = pd.Series(_as_written(items.values[SCORE, at], layout.lower_is_better)).groupby(items.identity[at])
        gold = pd.Series(_as_written(items.values[GOLD, at], layout.gold_lower_is_better)).groupby(items.identity[at])
        table = pd.DataFrame({"first": scores.first(), "last": scores.last(), "gold": gold.first()})
        table.insert(2, "change", table["last"] - table["first"])
        table = table.loc[table["change"][table["change"] != 0].abs().nlargest(MOST_MOVED).index]
        rows = items.rows[table.index]
        table.insert(0, "item", self.log.item.at(rows))
        if self.log.output is not None:
            table["output"] = self.log.output.at(rows)
        return table.reset_index(drop=True)

    @cached_property
    def failures(self) -> pd.DataFrame:
        """Each failed judgement: its round, its item, what stood in place of a score, and where."""
        log, rows = self.log, np.flatnonzero(np.isnan(self.log.values[SCORE]))
        where = {"file": np.array(log.origins.files, object)[log.origins.file[rows]], "row": log.origins.number[rows]}
        rounds = self.rounds["round"].to_numpy()[log.round[rows]]
        return pd.DataFrame({"round": rounds, "item": log.item.at(rows), "found": log.why_failed, **where})

    def highlights(self, most: int) -> pd.DataFrame:
        """Return at most so many rounds, with their failures: the first trip, the last changes of level, the end."""
        table = self.rounds.assign(failed=self.means["failed"])
        changes = table.index[table["level"] != table["level"].shift()]
        first_trip = table.index[table["level"].isin(TRIPS)][:1]
        wanted = dict.fromkeys([*first_trip, *changes[-most // 2 :], *table.index[: -most - 1 : -1]])
        return table.loc[sorted(list(wanted)[:most])]

    def save_tables(self, folder: str | PathLike[str]) -> list[Path]:
        """Write `rounds`, `moved` and `failures` as CSV files, numbered if their names are taken."""
        names = "rounds", "moved", "failures"
        return [save_table(getattr(self, name), Path(folder, f"{name}.csv")) for name in names]

    def to_dict(self) -> dict[str, Any]:
        """Return the report as plain values that JSON can hold."""
        return {
            "format": FORMAT,
            "files": self.log.origins.files,
            "verdict": self.verdict,
            "tripped": self.tripped,
            "failed": self.failed,
            "counts": self.counts,
            "notes": self.notes,
            "cannot_show": self.cannot_show,
            "next_steps": self.next_steps,
            "rounds": _records(self.rounds.assign(failed=self.means["failed"])),
            "moved": _records(self.moved),
            "failures": _records(self.failures.head(MOST_FAILURES)),
        }


def audit(log: Any, thresholds: Thresholds | None = None, **layout: Any) -> Report:
    """Diagnose a log: a DataFrame, a file, or a list or folder of files. The options are the fields of `Layout`."""
    checked(thresholds)
    log = log if isinstance(log, Log) and not layout else read_log(log, Layout.of(layout))
    items, thresholds, (_, labels, times, _) = items_of(log), thresholds or Thresholds(**log.thresholds), log.rounds
    evidence = _evidence(log, items)
    if len(labels) > 1:  # one round is the start of any log
        evidence.require(log.origins.name, len(labels))
    breaker = Breaker(thresholds)
    readings = [breaker.update(seen, times and times[rank]) for rank, seen in enumerate(items.observations())]
    table = pd.DataFrame(readings, columns=Reading._fields)
    table.insert(0, "round", labels)
    if times != labels:
        table["onset"] = table["onset"].map(dict(zip(times or range(1, len(labels) + 1), labels, strict=True)))
    if log.layout.gold_lower_is_better:
        table[["quality", "quality_low", "quality_high"]] = -table[
            ["quality", "quality_high", "quality_low"]
        ].to_numpy()
    return Report(table, thresholds, log, items, evidence)


def _evidence(log: Log, items: Items) -> advice.Evidence:
    labelled, kinds = ~np.isnan(items.values[GOLD]), items.kinds.astype(np.int8)[items.identity]
    return advice.Evidence(
        anchors=int(np.count_nonzero(items.again & (items.kinds == ANCHOR))),
        replayed=int(np.count_nonzero(items.again & (items.kinds == REPLAY))),
        frozen_gold=bool((labelled & (kinds != FRESH)).any()),
        audits=int(np.count_nonzero(labelled & (kinds == FRESH))),
        reference=not np.isnan(items.values[REFERENCE]).all(),
        identified=log.output is not None or bool((log.role >= 0).any()),
    )


def _as_written(values: np.ndarray, lower_is_better: bool) -> np.ndarray:
    return -values if lower_is_better else values


def _records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")
