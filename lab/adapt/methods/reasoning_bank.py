"""ReasoningBank: memories are drawn from successes, failures and contrasts, and retrieved."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from lab import llm
from lab.adapt.method import Method, option
from lab.adapt.prompts import items, listed, section, told
from lab.adapt.record import Attempt, Draft
from lab.adapt.run import Run

SUCCESS = "The original design passed before the change. Say what made it work."
FAILURE = "Attempt {} failed. Say what to avoid, and what to do instead."
CONTRAST = "Contrast the attempts {}. Say what set the better ones apart."
FORM = """Write up to {} memories that would help on a like problem, as a list with one a line and no code, in the form:
- title | when it applies | the lesson"""
FROM_ONE, FROM_SEVERAL = 3, 5


@dataclass
class ReasoningBank(Method):
    name = "reasoning-bank"

    batch: int = option(2)
    retrieved: int = option(5)
    capacity: int = option(200)
    embedder: str | None = None

    def start(self, run: Run) -> None:
        self._bank: deque[str] = deque(maxlen=self.capacity)
        if run.attempts:
            before = section("The original design, before the change", told(run.practise()))
            self._remember(run, [], SUCCESS, "worked", before)
            self.learn(run, run.attempts)

    def propose(self, run: Run) -> Sequence[Draft]:
        query = run.attempts[-1].feedback if run.attempts else ""
        memories = llm.nearest(query, self._bank, self.retrieved, self.embedder)
        return run.draft([run.prompt(notes=listed("Memories", memories))] * self.batch)

    def learn(self, run: Run, attempts: Sequence[Attempt]) -> None:
        numbers = ", ".join(str(attempt.number) for attempt in attempts)
        question, origin = (CONTRAST, "contrast") if len(attempts) > 1 else (FAILURE, "failed")
        self._remember(run, attempts, question.format(numbers), origin)

    def _remember(self, run: Run, attempts: Sequence[Attempt], question: str, origin: str, notes: str = "") -> None:
        most = FROM_SEVERAL if len(attempts) > 1 else FROM_ONE
        shown = {f"Design {at}": attempt for at, attempt in enumerate(attempts, 1)}
        reply = run.ask(run.prompt(shown, notes=notes, request=f"{question} {FORM.format(most)}"), "memories")
        for memory in (f"({origin}) {line}" for line in items(reply)[:most]):
            if memory not in self._bank:
                self._bank.append(memory)
