"""Reverse repair in a running loop: the marked rounds are trained again from the model that stood before them."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from lab.drift.desk import Arm, Curated, Judge
from lab.drift.items import Items, join
from lab.drift.ledger import Ledger
from lab.drift.loop import Model, stream
from lab.guard import Estimate, Repair, repair
from lab.guard.quality import Fit, filled, powered_mean
from lab.guard.repair import KEPT


def frozen_test(arm: Arm, judge: Judge, labelled: Items, labels: int) -> Callable[[Model], Estimate]:
    """Return a test of a model on fixed problems: gold on a few answers, and the judge on how typical those are."""
    desk, fit = arm.desk, Fit.of(filled(judge(labelled), np.empty(0))[0], labelled.quality)

    def test(model: Model) -> Estimate:
        answers = desk.loop.propose(model, stream(desk.seed, 0, "test"))
        gold = desk.label(answers.take(slice(labels))).quality
        audited, rest = filled(*np.split(judge(answers), [labels]))
        return powered_mean(audited, gold, rest, fit, float(np.ptp(labelled.quality)))

    return test


@dataclass
class Mending:
    """One repair of the `recent` rounds, with a calibrated judge that the ledger calls `name`."""

    arm: Arm
    recent: Ledger
    judge: Judge
    name: str
    models: dict[int, Model]  # that each round began with; only the onset's at first
    added: Ledger = field(default_factory=Ledger)

    def attempt(self, test: Callable[[Model], Estimate]) -> Repair:
        """Run the four steps, and set aside whatever lost its place."""
        (onset,), items, rows = self.models, self.recent.items(), self.recent.table()
        first = self._fresh(onset)

        def replace(below: pd.DataFrame) -> pd.DataFrame:
            weights = np.where(rows["status"] == KEPT, rows["weight"], 0.0)
            weights[below.index] = 0
            rounds = rows["round"].to_numpy()
            for round in range(onset, self.arm.desk.round):
                self.models[round + 1] = self.models[round]
                if (rounds == round).any():
                    stays = (rounds == round) & (weights > 0)
                    self._retrain(
                        round, items.take(stays), weights[stays], self._fresh(round) if round > onset else first
                    )
            return self.added.table()

        def result(kept: pd.DataFrame) -> float:
            rebuilt = kept.index[-1] >= len(rows) if len(kept) else True  # only replacements lie past the ledger's end
            return test(self.models[self.arm.desk.round] if rebuilt else self.arm.model).value

        # An item may stay if it is as good as the typical one that would replace it.
        bar = float(np.quantile(first.scores, 0.5, weights=first.weights, method="inverted_cdf")) if first else None
        done = repair(
            rows, onset, rescore=lambda rows: self.judge(items.take(rows.index)), replace=replace, test=result, bar=bar
        )
        Ledger(self.recent + self.added).set_aside(done.lost)
        return done

    def _fresh(self, round: int) -> Curated | None:
        """Return new output of the model as rebuilt up to a round, curated by the calibrated judge."""
        desk = self.arm.desk
        batch = desk.loop.propose(self.models[round], stream(desk.seed, round, f"repair {desk.round}"))
        return self.arm.curate(batch, self.judge(batch))

    def _retrain(self, round: int, items: Items, weights: np.ndarray, fresh: Curated | None) -> None:
        """Train a round again on the items that stay, and give the weight of the others to fresh ones."""
        if fresh:
            fresh = fresh._replace(weights=fresh.weights * max(1 - weights.sum(), 0.0))
            self.added.keep(round, self.name, fresh)
            items, weights = join(items, fresh.items), np.append(weights, fresh.weights)
        if total := weights.sum():
            self.models[round + 1] = self.arm.loop.train(self.models[round], items, weights / total)
