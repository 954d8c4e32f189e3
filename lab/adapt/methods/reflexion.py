"""Reflexion: each failure is put into words, and the newest of these lead the prompt."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from lab.adapt.method import Method, option
from lab.adapt.prompts import listed
from lab.adapt.record import Attempt, Draft
from lab.adapt.run import Run

REFLECT = """Attempt {} failed. In three to eight sentences, say why it did, and plan what to do differently. Write no \
code."""


@dataclass
class Reflexion(Method):
    name = "reflexion"

    kept: int = option(3)  # reflections

    def start(self, run: Run) -> None:
        self._reflections: deque[str] = deque(maxlen=self.kept)
        self.learn(run, run.attempts)

    def propose(self, run: Run) -> Sequence[Draft]:
        return run.draft([run.prompt(lead=self._lead())])

    def learn(self, run: Run, attempts: Sequence[Attempt]) -> None:
        for attempt in attempts:
            prompt = run.prompt({"The attempt": attempt}, lead=self._lead(), request=REFLECT.format(attempt.number))
            if reflection := run.ask(prompt, "reflection"):
                self._reflections.append(reflection)

    def _lead(self) -> str:
        return listed("Your reflections on earlier failures", self._reflections)
