"""Tree-of-Thoughts: a beam search over whole designs, valued by the verifier."""

from collections.abc import Sequence
from dataclasses import dataclass

from lab.adapt.method import Method, option
from lab.adapt.record import Attempt, Draft
from lab.adapt.run import Run


@dataclass
class TreeOfThoughts(Method):
    name = "tree-of-thoughts"

    width: int = option(3)
    children: int = option(2)

    def start(self, run: Run) -> None:
        self._beam: list[Attempt] = []

    def propose(self, run: Run) -> Sequence[Draft]:
        if not self._beam:
            return run.draft([run.prompt()])
        parents = [parent for parent in self._beam for _ in range(self.children)]
        return run.draft([run.prompt_from(parent, {"The best attempt": run.best}) for parent in parents], parents)

    def learn(self, run: Run, attempts: Sequence[Attempt]) -> None:
        self._beam = sorted(attempts, key=lambda attempt: -attempt.score)[: self.width]
