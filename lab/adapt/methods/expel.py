"""ExpeL: rules are drawn from practice in the source, and then frozen."""

from collections.abc import Sequence
from dataclasses import dataclass

from lab import llm
from lab.adapt.method import Method, option
from lab.adapt.prompts import REQUEST, Briefing, items, listed
from lab.adapt.record import Attempt, Draft
from lab.adapt.run import Run
from lab.adapt.settings import SCRATCH
from lab.physics.task import SOURCE

DISTIL = """Compare these trials. Write up to {} general rules for designs of this kind, which would still hold if the \
world changed. Give a list with one rule a line, and no code."""


@dataclass
class Expel(Method):
    name, needs_source = "expel", True

    practice: int = option(4, 0)  # designs that the model tries in the source
    rules: int = option(20)
    retrieved: int = option(5)
    embedder: str | None = None

    def start(self, run: Run) -> None:
        briefing = Briefing(run.task, SOURCE, SCRATCH)
        trials: list[tuple[str, Attempt]] = []
        while len(trials) < self.practice and not (trials and trials[-1][1].passed):
            prompt = briefing.prompt(trials[-1:], "", "", REQUEST)
            if not (draft := run.design(prompt, purpose="practice", offset=len(trials))):
                break
            trials.append((f"Trial {len(trials) + 1}", run.practise(draft.code)))
        trials.append(("A design that is known to work", run.practise()))
        self._rules = items(run.ask(briefing.prompt(trials, "", "", DISTIL.format(self.rules)), "rules"))[: self.rules]

    def propose(self, run: Run) -> Sequence[Draft]:
        rules = llm.nearest(run.attempts[-1].feedback, self._rules, self.retrieved, self.embedder)
        return run.draft([run.prompt(notes=listed("Rules from experience before the change", rules))])
