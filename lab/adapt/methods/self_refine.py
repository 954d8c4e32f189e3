"""Self-Refine: the model criticises and rewrites its draft before anything is simulated."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from lab.adapt.method import Method, option
from lab.adapt.prompts import fenced, listed, section
from lab.adapt.record import Draft
from lab.adapt.run import Run

CRITICISE = """Review the draft against the goal, the limits and the evidence. List its faults, and write no code. \
If it has none, end with a line that says only APPROVED."""
REWRITE = "Rewrite the draft so that it meets the criticism. Give the whole design in one fenced Python block."
APPROVAL = re.compile(r"(^|[.!:])\W*+approved\W*+$", re.IGNORECASE)


@dataclass
class SelfRefine(Method):
    name = "self-refine"

    rounds: int = option(5)

    def propose(self, run: Run) -> Sequence[Draft]:
        if not (draft := run.design(run.prompt())):
            return []
        for _ in range(self.rounds):
            shown = section("Your draft, not yet simulated", fenced(draft.code))
            criticism = run.ask(run.prompt(notes=shown, request=CRITICISE), "criticism")
            if not criticism or APPROVAL.search(criticism.splitlines()[-1]):
                break
            notes = f"{shown}\n\n{listed('Its criticism', [criticism])}"
            if not (better := run.design(run.prompt(notes=notes, request=REWRITE), purpose="rewrite")):
                break
            draft = better
        return [draft]
