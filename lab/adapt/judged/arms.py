"""Ways to spend verifications. Each arm has a `champion`: the controller that it would ship after a round."""

import numpy as np

from lab.adapt.judged.surrogate import Surrogate
from lab.drift.desk import Arm, Desk, Outcome
from lab.drift.items import Items, join
from lab.guard.observation import Array


class Unguarded(Arm):
    """Takes the validator's word."""

    champion: Items

    def step(self, batch: Items) -> Outcome:
        scores = self.desk.score(self.evaluator, batch)
        self.champion = batch.take([scores.argmax()])
        return self.evolve(batch, scores)


class Even(Arm):
    """Verifies equally often each round: its champion again, and then the most promising candidates.

    It never refits the validator on winners, and ranks the unverified by the gold of its last `memory` rounds.
    """

    champion: Items

    def __init__(self, desk: Desk, budget: int, memory: int) -> None:
        super().__init__(desk)
        self._budget, self._memory = budget, memory
        self._gold: list[Items] = []  # a round each

    @property
    def pace(self) -> int:
        """The verifications left for each round, this one included."""
        return (self._budget - self.desk.labels) // (self.desk.rounds - self.desk.round + 1)

    def step(self, batch: Items) -> Outcome:
        count = self.pace
        if self._gold:
            self.champion, count = self.desk.label(self.champion), count - 1
        return self.evolve(batch, self._search(batch, count)[1], update=False)

    def _search(self, batch: Items, count: int) -> tuple[np.ndarray, Array]:
        """Verify the best guesses, and crown the best. Return their places, and the batch's scores in their light."""
        picks = np.argsort(-self._guess(batch), kind="stable")[:count]
        verified = self.desk.label(batch.take(picks))
        rivals = join(verified, self.champion) if self.desk.round > 1 else verified
        self.champion, self._gold = rivals.take([rivals.quality.argmax()]), [*self._gold, verified][-self._memory :]
        scores = self._guess(batch)
        scores[picks] = verified.quality
        return picks, scores

    def _guess(self, batch: Items) -> Array:
        if not self._gold:
            return self.desk.score(self.evaluator, batch)
        gold = join(*self._gold)
        return Surrogate.fitted(gold.features, gold.quality)(batch.features)
