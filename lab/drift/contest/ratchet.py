"""A metric that is selected again and again on anchors, in the style of Double Ratchet.

The paper is known from its abstract and notes alone; this is no reproduction. Its metric passes or fails an item;
this one counts how far each chosen detector objects, which gives curation more to go by.
"""

import numpy as np

from lab.drift.desk import Arm, Desk, Outcome
from lab.drift.items import Items, join
from lab.drift.monitor import Watch
from lab.guard.observation import Array

MOST_DETECTORS = 8


class Ratchet(Arm):
    """Every `phase` rounds, picks the detectors that maximise agreement x consensus^alpha - penalty x size."""

    def __init__(self, desk: Desk, labels: int, alpha: float = 0.5, penalty: float = 0.01, phase: int = 5) -> None:
        super().__init__(desk)
        self._labels, self._alpha, self._penalty, self._phase = labels, alpha, penalty, phase
        self._anchors, self._metric = desk.anchors(Watch.anchors), np.empty(0)

    def step(self, batch: Items) -> Outcome:
        detectors = self._detect(batch)
        self._anchors = join(self._anchors, self.desk.label(batch.take(slice(self._labels))))
        judged = detectors[~np.isnan(detectors).any(axis=1)]
        centre, spread = judged.mean(axis=0), judged.std(axis=0) + 1e-9
        if (self.desk.round - 1) % self._phase == 0:
            anchors = self._detect(self._anchors)
            known = ~np.isnan(anchors).any(axis=1)
            spread = np.maximum(spread, anchors[known].std(axis=0))
            self._metric = self._select(anchors[known] / spread, self._anchors.quality[known], judged / spread) / spread
        scores = (detectors - centre) @ self._metric
        return self.evolve(batch, scores * max(judged[:, 1].std(), 1.0) / (np.nanstd(scores) or 1.0))

    def _detect(self, items: Items) -> Array:
        """Return the opinions of the present judge, of the first one, and of each feature taken as a drawback."""
        judges = (self.desk.score(evaluator, items) for evaluator in (self.evaluator, self.loop.evaluator))
        return np.column_stack([*judges, items.features])

    def _select(self, anchors: Array, gold: Array, outputs: Array) -> Array:
        """Grow a metric one detector at a time, for as long as that helps."""
        moves = np.concatenate([np.eye(anchors.shape[1]), -np.eye(anchors.shape[1])])
        panel = outputs @ _correlations(anchors, gold)  # all detectors, each weighted by its agreement
        metric, best = moves[1] * 0, -np.inf
        for size in range(1, MOST_DETECTORS + 1):
            metrics = (metric + moves).T
            consensus = np.maximum(_correlations(outputs @ metrics, panel), 0)
            merits = _correlations(anchors @ metrics, gold) * consensus**self._alpha - self._penalty * size
            merits[(outputs @ metrics).std(axis=0) < 1e-6] = -np.inf  # it passes or fails everything
            if merits.max() <= best:
                break
            metric, best = metrics[:, merits.argmax()], merits.max()
        return metric


def _correlations(columns: Array, target: Array) -> Array:
    columns, target = columns - columns.mean(axis=0), target - target.mean()
    return target @ columns / (np.linalg.norm(columns, axis=0) * np.linalg.norm(target) + 1e-12)
