"""ACE: a playbook that a reflector tags and a curator edits, one bullet at a time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from lab.adapt.method import Method, option
from lab.adapt.prompts import listed
from lab.adapt.record import Attempt, Draft
from lab.adapt.run import Run

REFLECT = """Say what attempt {} teaches about this world, and write no code. End with these two lines, each with the \
numbers of playbook entries, if there are any:
HELPFUL: those that helped
HARMFUL: those that misled"""
CURATE = """Keep the playbook short and right. Give only edits, one a line, in these forms:
ADD section: text of a new entry
UPDATE number: its new text
MERGE number number: one text for them
DELETE number"""
COMMAND = re.compile(
    r"^[^\w\n]*+(?:\d++[.)] *+)?(helpful|harmful|add|update|merge|delete)\b([^:\n]*+):?(.*)", re.I | re.M
)
LETTERS_A_TOKEN = 4


@dataclass
class Bullet:
    """One entry of the playbook."""

    section: str
    text: str
    helpful: int = 0
    harmful: int = 0


@dataclass
class Ace(Method):
    name = "ace"

    tokens: int = option(8000, 1, 1_000_000)  # of the playbook

    def start(self, run: Run) -> None:
        self._bullets: dict[int, Bullet] = {}
        self._numbers = count(1)
        self.learn(run, run.attempts)

    def propose(self, run: Run) -> Sequence[Draft]:
        return run.draft([run.prompt(notes=self._playbook())])

    def learn(self, run: Run, attempts: Sequence[Attempt]) -> None:
        for attempt in attempts:
            shown = {"The attempt": attempt}
            request = REFLECT.format(attempt.number)
            lessons = run.ask(run.prompt(shown, notes=self._playbook(), request=request), "reflection")
            self._apply(lessons, ("helpful", "harmful"))
            notes = f"{self._playbook()}\n\n{listed('New lessons', [lessons])}".strip()
            edits = run.ask(run.prompt(shown, notes=notes, request=CURATE), "curation")
            self._apply(edits, ("add", "update", "merge", "delete"))
            while len(self._playbook()) > self.tokens * LETTERS_A_TOKEN:
                del self._bullets[min(self._bullets, key=lambda n: self._bullets[n].helpful - self._bullets[n].harmful)]

    def _playbook(self) -> str:
        entries = sorted(self._bullets.items(), key=lambda entry: entry[1].section)
        lines = [f"[{n}] {b.section} (helpful {b.helpful}, harmful {b.harmful}): {b.text}" for n, b in entries]
        return listed("The playbook", lines)

    def _apply(self, reply: str, allowed: Sequence[str]) -> None:
        for word, head, text in COMMAND.findall(reply.replace("**", "")):
            word, text, bullets = word.lower(), text.strip(), self._bullets
            numbers = map(int, re.findall(r"\d{1,9}", text if word in ("helpful", "harmful") else head or text))
            known = [number for number in dict.fromkeys(numbers) if number in bullets]
            match word if word in allowed else None:
                case "helpful" | "harmful":
                    for number in known:
                        vars(bullets[number])[word] += 1
                case "add" if text:
                    bullets[next(self._numbers)] = Bullet(head.strip() or "general", text)
                case "update" | "merge" if text and known and head:
                    kept = bullets[known[0]]
                    kept.text = text
                    for gone in map(bullets.pop, known[1:] if word == "merge" else []):
                        kept.helpful, kept.harmful = kept.helpful + gone.helpful, kept.harmful + gone.harmful
                case "delete":
                    for number in known:
                        del bullets[number]
