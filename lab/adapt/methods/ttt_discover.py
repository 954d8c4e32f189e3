"""TTT-Discover: PUCT picks a design to revise, and the weights chase the best revision."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lab.adapt.method import option
from lab.adapt.methods.tuned import Tuned, examples
from lab.adapt.record import Attempt, Draft
from lab.adapt.run import Run

SHARPEST = 20  # beta times the rewards' range, where ties for the best put the wanted divergence out of reach


@dataclass
class TttDiscover(Tuned):
    name = "ttt-discover"

    rate: float = option(4e-5, 0, 1)
    epochs: int = option(50)
    rollouts: int = option(4, 2)
    exploration: float = option(1.0, 0, 1000)

    def start(self, run: Run) -> None:
        self._lora = self.adapter(run)
        self._visits: Counter[int] = Counter()
        self._best_child: dict[int, float] = {}

    def propose(self, run: Run) -> Sequence[Draft]:
        self._parent = self._pick(run.attempts) if run.attempts else None
        prompt = run.prompt_from(self._parent) if self._parent else run.prompt()
        return run.draft([prompt] * self.rollouts, [self._parent] * self.rollouts)

    def learn(self, run: Run, attempts: Sequence[Attempt]) -> None:
        scores = [attempt.score for attempt in attempts]
        if self._parent:
            self._visits[number := self._parent.number] += 1
            self._best_child[number] = max(self._best_child.get(number, -math.inf), *scores)
        if min(scores) < max(scores):
            self._lora.reinforce(examples(attempts), advantages(np.array(scores) / 100).tolist(), self.epochs)

    def _pick(self, archive: Sequence[Attempt]) -> Attempt:
        ranked = sorted(archive, key=lambda attempt: -attempt.score)
        reach = self.exploration * (ranked[0].score - ranked[-1].score) * math.sqrt(1 + self._visits.total())

        def promise(rank: int) -> float:
            own, prior = ranked[rank], (len(ranked) - rank) / math.comb(len(ranked) + 1, 2)
            return self._best_child.get(own.number, own.score) + reach * prior / (1 + self._visits[own.number])

        return ranked[max(range(len(ranked)), key=promise)]


def advantages(rewards: NDArray) -> NDArray:
    """Return exp(beta r) over the others' mean, less 1, where softmax(beta r) diverges from uniform by ln 2."""
    from scipy.optimize import brentq
    from scipy.special import softmax
    from scipy.stats import entropy

    gaps = (rewards - rewards.max()) / np.ptp(rewards)

    def excess(beta: float) -> float:
        return math.log(len(gaps) / 2) - entropy(softmax(beta * gaps))

    weights = softmax(gaps * (brentq(excess, 0, SHARPEST) if excess(SHARPEST) > 0 else SHARPEST))
    return weights * (len(gaps) - 1) / (1 - weights) - 1
