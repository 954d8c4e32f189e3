"""The guard inside a running loop."""

import math
from collections.abc import Hashable
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lab.checks import check_number
from lab.guard.breaker import Breaker, Reading
from lab.guard.calibrator import Calibrator
from lab.guard.journal import Entry, Journal
from lab.guard.observation import Array
from lab.guard.register import Register
from lab.guard.scores import Scores, entry_of, feature_rows, names_of, numbers
from lab.guard.thresholds import RED, Thresholds, checked


@dataclass(frozen=True)
class Decision:
    """What to do with a round."""

    round: float
    level: str
    reason: str
    mode: str | None
    tripped: bool  # orange or red: do not update the judge
    halt: bool  # red: stop the loop
    keep: list[Any]  # the names or positions of the batch's items to train on, the best first
    scores: Any = field(repr=False)  # the batch's, calibrated: a dict if they came with names, or else an array
    reading: Reading = field(repr=False)


class Guard:
    """Reads a loop round by round. With a `log`, it stores each round there, and resumes from what is there."""

    def __init__(
        self,
        log: str | PathLike[str] | None = None,
        thresholds: Thresholds | None = None,
        *,
        keep: float = 0.25,
        lower_is_better: bool = False,
    ) -> None:
        check_number("keep", keep, 0, 1)
        self.thresholds, self._keep, self._sign = checked(thresholds), keep, -1.0 if lower_is_better else 1.0
        self.decision: Decision | None = None
        self._journal, self._busy = None, False
        entries: list[Entry] = []
        if log is not None:
            settings = {"thresholds": asdict(self.thresholds), "lower_is_better": bool(lower_is_better)}
            self._journal = Journal(Path(log), settings)
            stored, entries, *_ = self._journal.read()
            self.thresholds = Thresholds(**stored["thresholds"])
            if thresholds not in (None, self.thresholds) or stored["lower_is_better"] != settings["lower_is_better"]:
                raise ValueError(f"{log} was begun with other settings; give the same ones, or another file: {stored}")
        self._resumed = bool(entries)
        self._replay(entries)

    @property
    def round(self) -> float:
        """The number of the latest round; 0 before the first."""
        return self.decision.round if self.decision else 0

    @property
    def rounds(self) -> pd.DataFrame:
        """A row for each round so far, as `audit` gives it."""
        return pd.DataFrame(self._readings, columns=["round", *Reading._fields])

    def update(self, anchors: Any, batch: Any = (), replay: Any = (), *, round: float | None = None) -> Decision:
        """Read a round. Each group is a sequence of scores, a mapping from names to scores, or `Scores`."""
        if self._busy:
            raise RuntimeError("an update of this guard was cut short; make a new Guard on the same log to resume")
        round = self.round + 1 if round is None else round
        check_number("round", round)
        given = {"anchor": anchors, "replay": replay, "batch": batch}
        groups = {role: group if isinstance(group, Scores) else Scores(group) for role, group in given.items()}
        entry = entry_of(int(round) if round % 1 == 0 else float(round), groups)
        if self.decision and round <= self.round:
            if not (self._journal and self._resumed):
                raise ValueError(f"round must rise, but {round} came after {self.round}")
            # The loop has resumed from an older checkpoint than the guard's.
            self._replay([earlier for earlier in self._journal.read().entries if earlier["round"] < round])
        self._register.check(entry)

        self._busy = True
        self._read(entry)
        names = names_of(groups["batch"].scores)
        decision = self._decide(names)
        if self._journal:
            self._journal.append({**entry, "named": names is not None, "level": decision.level})
        self.decision, self._busy, self._resumed = decision, False, False
        return decision

    def calibrate(self, scores: Any, features: Any = None, round: float | None = None) -> Any:
        """Take raw scores of a round, by default the latest, back to the scale from before any trip that covers it."""
        values, names = numbers("scores", scores), names_of(scores)
        if features is not None and len(values):
            features = feature_rows("features", features, names or range(len(values)))
            self._register.check_width({features.shape[1]})
        if (self.decision or round is not None) and len(values):
            number = self.round if round is None else round
            values = self._sign * self._calibrator.apply(self._sign * values, features, number)
        return _named(values, names)

    def _replay(self, entries: list[Entry]) -> None:
        self._breaker, self._register, self._calibrator = Breaker(self.thresholds), Register(self._sign), Calibrator()
        self._readings: list[tuple[Any, ...]] = []
        self.decision = None
        for entry in entries:
            self._read(entry)
        if entries:
            self.decision = self._decide(list(self._batch.names) if entries[-1]["named"] else None)

    def _read(self, entry: Entry) -> None:
        seen, self._batch = self._register.take(entry)
        self._reading = self._breaker.update(seen, entry["round"])
        self._readings.append((entry["round"], *self._reading))
        self._calibrator.add(entry["round"], seen, self._reading, self._register.features, self._batch.audited)

    def _decide(self, names: list[Hashable] | None) -> Decision:
        round, reading, scores, features = (
            self._readings[-1][0],
            self._reading,
            self._batch.scores,
            self._batch.features,
        )
        if len(scores):
            scores = self._calibrator.apply(scores, features, round)
        ranked = np.argsort(-scores, kind="stable")[: np.count_nonzero(~np.isnan(scores))]
        best = ranked[: 0 if reading.level == RED else math.ceil(self._keep * len(ranked) - 1e-9)]
        if reading.tripped and len(best):
            bar = scores[ranked[len(ranked) // 2]] + self._calibrator.doubt(features is not None)
            best = best[scores[best] > bar]
        keep = best.tolist() if names is None else [names[position] for position in best]
        verdict = reading.level, reading.reason, reading.mode, reading.tripped, reading.level == RED
        return Decision(round, *verdict, keep, _named(self._sign * scores, names), reading)


def _named(values: Array, names: list[Hashable] | None) -> Any:
    return values if names is None else dict(zip(names, values.tolist(), strict=True))
