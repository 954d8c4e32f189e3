"""CodeEvolve: islands of designs that are edited, crossed and selected, as is the advice."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from lab.adapt.method import Method, option
from lab.adapt.prompts import listed
from lab.adapt.record import Attempt, Draft
from lab.adapt.run import Run

FIRST_ADVICE = "Keep what works, and borrow what works better in the other designs."
READVISE = """A designer got the advice above. Write better advice in two or three sentences, which points in a \
direction that has not been tried. Write only the advice."""
INSPIRATIONS, MIGRANTS = 2, 0.1


@dataclass
class Island:
    """Designs, and pieces of advice with the best score that each has led to."""

    members: list[Attempt]
    advice: dict[str, float] = field(default_factory=lambda: {FIRST_ADVICE: -math.inf})


@dataclass
class CodeEvolve(Method):
    name = "code-evolve"

    population: int = option(8)
    tournament: int = option(3)
    exploration: float = option(0.3, 0, 1)
    islands: int = option(1)
    migration: int = option(10)  # epochs between two; an epoch is one attempt on each island

    def start(self, run: Run) -> None:
        self._islands = [Island(list(run.attempts)) for _ in range(self.islands)]

    def propose(self, run: Run) -> Sequence[Draft]:
        island = self._island = self._islands[run.spent % self.islands]
        self._advice = max(island.advice, key=island.advice.__getitem__)
        if not island.members:
            return run.draft([run.prompt({})])
        if run.random.random() < self.exploration:
            parent = run.random.choice(island.members)
            prompt = run.prompt({"The design": parent}, notes=listed("Advice", [self._advice]), request=READVISE)
            self._advice = run.ask(prompt, "advice") or self._advice
        else:
            entrants = run.random.sample(island.members, min(self.tournament, len(island.members)))
            parent = max(entrants, key=lambda member: member.score)
        others = [member for member in island.members if member is not parent]
        mates = run.random.sample(others, min(INSPIRATIONS, len(others)))
        shown = {f"Inspiration {at}": mate for at, mate in enumerate(mates, 1)}
        return run.draft([run.prompt_from(parent, shown, notes=listed("Advice", [self._advice]))], [parent])

    def learn(self, run: Run, attempts: Sequence[Attempt]) -> None:
        advice = self._island.advice
        advice[self._advice] = max(advice.get(self._advice, -math.inf), attempts[0].score)
        self._admit(self._island, attempts)
        if run.spent % (self.migration * self.islands) == 0:
            leaving = [island.members[: math.ceil(MIGRANTS * len(island.members))] for island in self._islands]
            for at, island in enumerate(self._islands):
                self._admit(island, leaving[at - 1])

    def _admit(self, island: Island, newcomers: Sequence[Attempt]) -> None:
        members = {member.number: member for member in [*island.members, *newcomers]}.values()
        island.members = sorted(members, key=lambda member: -member.score)[: self.population]
