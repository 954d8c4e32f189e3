"""SEAL, without its learned self-edits: a fresh adapter imitates all designs that scored."""

from collections.abc import Sequence
from dataclasses import dataclass

from lab.adapt.method import option
from lab.adapt.methods.tuned import Tuned
from lab.adapt.prompts import fenced
from lab.adapt.record import Attempt
from lab.adapt.run import Run
from lab.llm import Reply


@dataclass
class Seal(Tuned):
    name = "seal"

    rank: int = option(128)

    def learn(self, run: Run, attempts: Sequence[Attempt]) -> None:
        if any(attempt.score > 0 for attempt in attempts):
            good = [(own.call.prompt, Reply(fenced(own.code))) for own in run.attempts if own.call and own.score > 0]
            self.adapter(run).imitate(good, self.epochs)
