"""What a run leaves behind."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from lab.drift.items import Items
from lab.drift.ledger import Ledger
from lab.drift.loop import Loop
from lab.drift.watched import Step
from lab.guard import TRIPS, Repair, Thresholds
from lab.guard.observation import Array


@dataclass(frozen=True, eq=False)
class Run:
    """A finished run. `rounds` is its result table."""

    rounds: pd.DataFrame
    loop: Loop = field(repr=False)
    seed: int
    guarded: bool
    thresholds: Thresholds
    anchors: Items = field(repr=False)
    steps: list[Step] = field(repr=False)
    repairs: dict[int, Repair] = field(repr=False)  # by the round in which each was made
    _ledger: Ledger = field(repr=False)

    @property
    def arm(self) -> str:
        """The run's name in tables and charts."""
        return "guarded" if self.guarded else "unguarded"

    @property
    def trip(self) -> pd.Series | None:
        """The row of the first orange or red round, if there is one."""
        tripped = self.rounds[self.rounds["level"].isin(TRIPS)]
        return tripped.iloc[0] if len(tripped) else None

    @property
    def verdict(self) -> str:
        """When and why the breaker first tripped."""
        if (trip := self.trip) is None:
            calibrated = self.rounds["round"][self.rounds["action"] == "calibrated"]
            corrected = f" From round {calibrated.min()} on, gold labels correct a standing error of the judge."
            return "No trip." + (corrected if len(calibrated) else "")
        return f"Round {trip['round']}, {trip['level']}: {trip['mode'].replace('_', ' ')}.\n{trip['reason']}"

    @property
    def anchor_scores(self) -> Array:
        """The first anchors' scores, with a row for each round."""
        return np.array([step.seen.anchors[: len(self.anchors)] for step in self.steps])

    @property
    def traits(self) -> pd.DataFrame:
        """The mean of each feature in the model's output, indexed by round."""
        return pd.DataFrame([step.traits for step in self.steps], self.rounds["round"], list(self.anchors.names))

    @property
    def ledger(self) -> pd.DataFrame:
        """Every item that was trained on: its round, evaluator, score, weight and status, and then its features."""
        table = self._ledger.table()
        features = self._ledger.items().features if self._ledger else None
        names = [f"{name}_feature" if name in table else name for name in self.anchors.names]
        return table.join(pd.DataFrame(features, columns=names))

    @property
    def log(self) -> pd.DataFrame:
        """Everything that the breaker was shown, as a log that `lab.guard.audit` reads."""
        return log_of(self.steps)


def log_of(steps: list[Step]) -> pd.DataFrame:
    """Return what the breaker was shown in these rounds, a row for each score."""
    parts = []
    for round, step in enumerate(steps, 1):
        seen, sizes = step.seen, [len(scores) for scores in step.seen.groups]
        prefixes = "anchor", "replay", f"audit-{round}", f"batch-{round}"
        gold = seen.anchor_gold, np.full(sizes[1], np.nan), seen.audit_gold, np.full(sizes[3], np.nan)
        columns = {
            "item": [f"{name}-{n + 1}" for name, size in zip(prefixes, sizes, strict=True) for n in range(size)],
            "role": np.repeat(["anchor", "replay", "audit", "batch"], sizes),
            "score": np.concatenate(seen.groups),
            "gold": np.concatenate(gold),
        }
        reference = {"reference": seen.reference} if len(seen.reference) else {}
        parts.append(pd.DataFrame({"round": round, **columns, **reference}))
    return pd.concat(parts, ignore_index=True)
