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
NUMBERS = r"((?:[ ,#\[\]\d]|and\b|entry\b|entries\b)*+)"
TAG = re.compile(rf"\b(helpful|harmful):{NUMBERS}", re.IGNORECASE)
EDIT = re.compile(
    rf"^[^\w\n]*+(?:\d++[.)] *+)?(?:ADD\b(.*)|(UPDATE|MERGE|DELETE):?{NUMBERS}[-:= ]*+(.*))", re.MULTILINE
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
            for tag, numbers in TAG.findall(lessons.replace("**", "")):
                for number in self._known(numbers):
                    vars(self._bullets[number])[tag.lower()] += 1
            notes = f"{self._playbook()}\n\n{listed('New lessons', [lessons])}".strip()
            for edit in EDIT.findall(
                run.ask(run.prompt(shown, notes=notes, request=CURATE), "curation").replace("**", "")
            ):
                self._edit(*edit)
            while len(self._playbook()) > self.tokens * LETTERS_A_TOKEN:
                del self._bullets[min(self._bullets, key=lambda n: self._bullets[n].helpful - self._bullets[n].harmful)]

    def _playbook(self) -> str:
        entries = sorted(self._bullets.items(), key=lambda entry: entry[1].section)
        lines = [f"[{n}] {b.section} (helpful {b.helpful}, harmful {b.harmful}): {b.text}" for n, b in entries]
        return listed("The playbook", lines)

    def _known(self, numbers: str) -> list[int]:
        return [n for n in dict.fromkeys(map(int, re.findall(r"\d{1,9}", numbers))) if n in self._bullets]

    def _edit(self, added: str, word: str, numbers: str, text: str) -> None:
        known = self._known(numbers)
        if added := added.strip(" :"):
            section, _, text = added.partition(":") if ":" in added else ("general", "", added)
            self._bullets[next(self._numbers)] = Bullet(section.strip(), text.strip())
        elif word == "DELETE":
            for number in known:
                del self._bullets[number]
        elif known and text:
            kept = self._bullets[known[0]]
            kept.text = text.strip()
            for gone in map(self._bullets.pop, known[1:] if word == "MERGE" else []):
                kept.helpful, kept.harmful = kept.helpful + gone.helpful, kept.harmful + gone.harmful
