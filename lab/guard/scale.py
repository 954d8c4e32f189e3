"""The judge's own scale, so that no level depends on it."""

import math

import numpy as np

from lab.guard.observation import Array

FENCE_FROM = 10  # scores needed before any can be called wild
FENCE = 10  # ranges of the middle 80%: far enough that a rare 0 among 8s and 9s is still a score


class Scale:
    """Turns scores into spreads. The unit is fixed by the first scores that differ."""

    def __init__(self) -> None:
        self._origin = math.nan
        self.spread = 0.0

    def convert(self, *groups: Array) -> list[Array]:
        """Return a round's groups of scores in spreads, with NaN for those that cannot be used."""
        fenced = [self._fence(np.asarray(scores, float)) if len(scores) else scores for scores in groups]
        if not self.spread:
            self._measure(np.concatenate(fenced))
        return [(scores - self._origin) / (self.spread or 1.0) if len(scores) else scores for scores in fenced]

    def _fence(self, scores: Array) -> Array:
        """Blank what is infinite or wild, such as 80 typed for 8.0: one would swamp the unit or the mean."""
        ordered = np.sort(scores)
        if not (math.isfinite(ordered[0]) and math.isfinite(ordered[-1])):
            scores, ordered = np.where(np.isfinite(scores), scores, np.nan), ordered[np.isfinite(ordered)]
        if len(ordered) >= FENCE_FROM:
            low, high = ordered.item(len(ordered) // 10), ordered.item(-1 - len(ordered) // 10)
            reach = FENCE * max(high - low, self.spread) * (1 + 1e-6)  # round-off must not decide a tie
            if high > low and (ordered[0] < low - reach or ordered[-1] > high + reach):
                return np.where((scores >= low - reach) & (scores <= high + reach), scores, np.nan)
        return scores

    def _measure(self, scores: Array) -> None:
        if len(scores := scores[~np.isnan(scores)]):
            if math.isnan(self._origin):
                self._origin = float(scores.min())
            self.spread = float(scores.std() if scores.max() > scores.min() else abs(scores[0] - self._origin))
