"""RAGEN: PPO on episodes of several turns, each turn revising the one before."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, pstdev

from lab.adapt.method import option
from lab.adapt.methods.tuned import Tuned, examples
from lab.adapt.record import Attempt, Draft
from lab.adapt.run import Run


@dataclass
class Ragen(Tuned):
    name = "ragen"

    rank: int = option(64)
    rate: float = option(1e-5, 0, 1)
    episodes: int = option(2, 2)
    turns: int = option(2)

    def start(self, run: Run) -> None:
        self._lora = self.adapter(run)
        self._episodes: list[list[Attempt]] = []

    def propose(self, run: Run) -> Sequence[Draft]:
        if not self._episodes:
            return run.draft([run.prompt()] * self.episodes)
        parents = [episode[-1] for episode in self._episodes]
        return run.draft([run.prompt_from(parent) for parent in parents], parents)

    def learn(self, run: Run, attempts: Sequence[Attempt]) -> None:
        earlier = {episode[-1].number: episode for episode in self._episodes}
        # An episode whose turn brought no design is dropped: its return cannot be compared with the others'.
        self._episodes = [[*earlier.get(attempt.parent or 0, []), attempt] for attempt in attempts]
        if len(self._episodes[0]) < self.turns:
            return
        returns = [sum(turn.score for turn in episode) / 100 for episode in self._episodes]
        if spread := pstdev(returns):
            advantages = [(own - fmean(returns)) / spread for own in returns for _ in range(self.turns)]
            self._lora.reinforce(examples([turn for own in self._episodes for turn in own]), advantages, self.epochs)
        self._episodes = []
