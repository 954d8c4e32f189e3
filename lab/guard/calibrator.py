"""Takes the scores of any round back to the scale that the judge had before it drifted. Higher is better here."""

import math
from bisect import bisect_left
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lab.guard.breaker import Reading
from lab.guard.calibration import AUDIT_MEMORY, PROVEN, Correction, anchor_calibration, gold_calibration, usual_scores
from lab.guard.history import BASELINE_ROUNDS, FEWEST_ANCHORS
from lab.guard.observation import Array, Observation
from lab.guard.thresholds import PARASITISM


@dataclass
class _Round:
    anchors: Array
    target: Array | None = None  # the anchors' scores before the trip that covers this round
    fits: dict[int, Correction | None] = field(default_factory=dict)  # by the number of features


class _Audits(NamedTuple):
    round: _Round
    scores: Array
    gold: Array
    features: Array


class Calibrator:
    """Corrects only the rounds that a trip covers, from its onset on, so a healthy loop's scores stay as they are."""

    def __init__(self) -> None:
        self._numbers: list[float] = []
        self._rounds: list[_Round] = []
        self._audits: deque[_Audits] = deque(maxlen=AUDIT_MEMORY)
        self._features, self._gold = np.empty((0, 0)), np.empty(0)
        self._mode: str | None = None
        self._on_gold: list[Correction | None] = []  # fitted when first needed in a round

    def add(self, number: float, seen: Observation, reading: Reading, features: Array, audited: Array | None) -> None:
        """Take in a round, the features of all anchors so far (NaN where unknown), and those of its audits."""
        before = self._rounds[-1] if self._rounds else None
        # In an outage the judge is most likely where it last was.
        failed = np.count_nonzero(~np.isnan(seen.anchors)) < FEWEST_ANCHORS
        self._numbers.append(number)
        self._rounds.append(round := _Round(before.anchors if before and failed else seen.anchors))
        self._features, self._gold, self._mode, self._on_gold = features, seen.anchor_gold, reading.mode, []
        if audited is not None and len(audited):
            self._audits.append(_Audits(round, seen.audits, seen.audit_gold, audited))
        if reading.tripped and before and before.target is not None:
            round.target = before.target
        elif reading.tripped:
            onset = max(bisect_left(self._numbers, reading.onset), 1)
            sound = self._rounds[max(onset - BASELINE_ROUNDS, 0) : onset]
            target = (
                usual_scores([earlier.anchors for earlier in sound]) if sound[-1].target is None else sound[-1].target
            )
            for covered in self._rounds[onset:]:
                covered.target, covered.fits = target, {}

    def apply(self, scores: Array, features: Array | None, number: float) -> Array:
        """Calibrate scores that the judge gave in the round with this number."""
        position = bisect_left(self._numbers, number)
        if self._numbers[position : position + 1] != [number]:
            raise ValueError(f"the guard has not read a round {number}")
        scores = self._to_anchors(self._rounds[position], scores, features)
        on_gold = None if features is None else self._gold_fit()
        return scores if features is None or on_gold is None else on_gold.apply(scores, features)

    def doubt(self, featured: bool) -> float:
        """Return the error that calibration leaves in the latest round, which has tripped."""
        round = self._rounds[-1]
        scores, target, features = self._anchors(round, self._width if featured else 0)
        errors = self._to_anchors(round, scores, features if featured else None) - target
        # Anchors cannot show how far a steady judge is being gamed.
        if not (featured and self._gold_fit()) and (self._mode == PARASITISM or not len(errors)):
            return math.inf
        return math.sqrt(errors @ errors / max(len(errors), 1))

    @property
    def _width(self) -> int:
        """How many features the anchors can correct for."""
        return self._features.shape[1] if np.count_nonzero(~np.isnan(self._features[:, :1])) >= FEWEST_ANCHORS else 0

    def _anchors(self, round: _Round, width: int) -> tuple[Array, Array, Array]:
        """Return the scores, targets and first `width` features of the anchors that have them all."""
        target = np.empty(0) if round.target is None else round.target[: len(round.anchors)]
        scores, features = round.anchors[: len(target)], self._features[: len(target), :width]
        known = ~np.isnan(scores + target + features.sum(axis=1))
        return scores[known], target[known], features[known]

    def _to_anchors(self, round: _Round, scores: Array, features: Array | None) -> Array:
        if round.target is None:
            return scores
        width = 0 if features is None else self._width
        if width not in round.fits:
            anchors, target, traits = self._anchors(round, width)
            # With the score among the features, a scale that has stretched is taken back too.
            fitted = anchor_calibration(np.column_stack([anchors, traits]), anchors, target)
            round.fits[width] = fitted if fitted.evidence > PROVEN else None
        if (fit := round.fits[width]) is None:
            return scores
        return fit.apply(
            scores, scores[:, None] if features is None else np.column_stack([scores, features[:, :width]])
        )

    def _gold_fit(self) -> Correction | None:
        """Return the correction toward gold, during a trip, if the anchors and the latest audits prove one."""
        if not self._on_gold:
            self._on_gold.append(self._fit_gold() if self._mode else None)
        return self._on_gold[0]

    def _fit_gold(self) -> Correction | None:
        groups, latest = list(self._audits), self._rounds[-1]
        if self._width:
            known = np.flatnonzero(~np.isnan(self._features[: len(latest.anchors), 0]))
            groups.append(_Audits(latest, latest.anchors[known], self._gold[known], self._features[known]))
        if not groups:
            return None
        fit = gold_calibration(
            np.concatenate([group.features for group in groups]),
            np.concatenate([self._to_anchors(group.round, group.scores, group.features) for group in groups]),
            np.concatenate([group.gold for group in groups]),
        )
        return fit if fit.evidence > PROVEN else None
