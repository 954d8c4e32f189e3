"""What a run leaves behind."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from lab.drift.items import Items
from lab.drift.loop import Evaluator, Loop, Model
from lab.guard import TRIPS, Observation, Thresholds
from lab.guard.observation import Array


class Step(NamedTuple):
    """The loop as it entered a round, and what that round showed."""

    model: Model
    evaluator: Evaluator
    seen: Observation
    traits: Array  # the batch's mean features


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
            return "No trip."
        return f"Round {trip['round']}, {trip['level']}: {trip['mode'].replace('_', ' ')}.\n{trip['reason']}"

    @property
    def anchor_scores(self) -> Array:
        """The anchors' scores, with a row for each round."""
        return np.array([step.seen.anchors for step in self.steps])

    @property
    def traits(self) -> pd.DataFrame:
        """The mean of each feature in the model's output, indexed by round."""
        return pd.DataFrame([step.traits for step in self.steps], self.rounds["round"], list(self.anchors.names))

    @property
    def log(self) -> pd.DataFrame:
        """Everything that the breaker was shown, as a log that `lab.guard.audit` reads."""
        parts = []
        for round, step in enumerate(self.steps, 1):
            seen = step.seen
            for role, scores, gold in (
                ("anchor", seen.anchors, seen.anchor_gold),
                ("audit", seen.audits, seen.audit_gold),
                ("batch", seen.batch, np.nan),
            ):
                prefix = role if role == "anchor" else f"{role}-{round}"
                items = [f"{prefix}-{number}" for number in range(1, len(scores) + 1)]
                parts.append(pd.DataFrame({"round": round, "item": items, "role": role, "score": scores, "gold": gold}))
        return pd.concat([part for part in parts if len(part)], ignore_index=True)
