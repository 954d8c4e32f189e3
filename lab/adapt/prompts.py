"""The prompt that all methods share, and the design in a reply. It is built from the brief and the feedback alone."""

import re
from collections.abc import Sequence
from textwrap import dedent

from lab import physics
from lab.adapt.record import Attempt
from lab.adapt.settings import EXPOSED, SCRATCH
from lab.llm import Reply
from lab.physics.tasks import find

FEWEST_LETTERS = 50  # of a design, blanks aside
MOST_SHOWN = 20_000  # characters of one design or note in a prompt
# A fence starts a line, or follows a colon or a full stop. Three backticks within a sentence open nothing.
FENCED = re.compile(r"(?:^|(?<=[:.]))[ \t]*+(`{3,}+)[ \t]*+(\w*+)[^\n`]*+\n(.*?)\1", re.DOTALL | re.MULTILINE)
BULLET = r"(?:[-*•]|\d+[.)]) +"

CHANGED = """A design worked in a simulated world. The world has since changed, and the design fails. Work out from \
the evidence what is different, and revise the design until it passes."""
NEW = "Write a design that meets the goal below in a simulated world."
SCORING = """A design that meets the goal scores 100. Otherwise it scores 0 to 80 by its progress, below 0 if it \
breaks a limit, and -100 if its code fails."""
REQUEST = """Say in a few sentences what the evidence shows. Then write the Python code: give the whole design in one \
fenced block."""
FORMS = {
    "beam": "height = tune(1, 0.5, 2)\nbeam((0, 0), (0, height))\nbeam((0, height), (1, height))\nweld((0, height))",
    "control": 'def control(sensors):\n    return {{"{}": 0.5 if sensors["time"] < 1 else 0}}',
}
WATCH = """These are six moments of a physics simulation, in reading order. The design's parts are blue and the load \
is orange. A joint turns red as its load grows, and a red cross marks one that broke. Describe what moves, what gives \
way first, and how it ends. Suggest no remedy. The goal was:"""


class Briefing:
    """The parts of a prompt that stay the same throughout a run."""

    def __init__(self, task: str, environment: str, mode: str) -> None:
        self.opening = NEW if mode == SCRATCH else CHANGED
        self.task = f"{physics.brief(task, environment, compare=mode != SCRATCH)}\n\n{SCORING}"
        self.example = fenced(_form(find(task)))
        self.variables = "" if mode == SCRATCH else _variables(task, environment, mode == EXPOSED)

    def prompt(self, shown: Sequence[tuple[str, Attempt]], lead: str, notes: str, request: str) -> str:
        """Return a whole prompt."""
        parts = [self.opening, lead, section("The task", self.task)]
        parts += [section("The form of a design", f"This shows the form, and solves nothing.\n{self.example}")]
        parts += [section(title, told(attempt)) for title, attempt in shown]
        # The request comes last: a weak model would go on with a list that ends the prompt.
        parts += [notes, section("What may have changed", self.variables), request]
        return "\n\n".join(filter(None, parts))


def section(title: str, text: str) -> str:
    """Return a text under a heading, or nothing if it is empty."""
    return f"## {title}\n{text}" if text else ""


def listed(title: str, texts: Sequence[str]) -> str:
    """Return texts as a list under a heading."""
    return section(title, "\n".join(f"- {text[:MOST_SHOWN]}" for text in texts))


def items(text: str) -> list[str]:
    """Return the outermost items of a reply's list, each on one line; or all its lines if it has no list."""
    text = text.replace("**", "")
    if not (marks := re.findall(rf"^( *){BULLET}", text, re.MULTILINE)):
        return [line.strip() for line in text.splitlines() if line.strip() and not line.startswith("```")]
    outermost = min(marks, key=len)
    found = re.findall(rf"^{outermost}{BULLET}(.+(?:\n{outermost}[ \t].+)*)", text, re.MULTILINE)
    return [" ".join(item.split()) for item in found]


def told(attempt: Attempt) -> str:
    """Return a design with its score and feedback."""
    return f"{fenced(attempt.code)}\nScore {attempt.score:g}. {attempt.feedback}"


def fenced(code: str) -> str:
    """Return code in a fence that nothing in it can close."""
    code = code.strip("\n") if len(code) <= MOST_SHOWN else f"{code[:MOST_SHOWN]}\n# The rest is left out."
    fence = "`" * max(map(len, ["``", *re.findall("`+", code)])) + "`"
    return f"{fence}python\n{code}\n{fence}"


def design_in(reply: Reply) -> str | None:
    """Return the longest block of Python after any reasoning, unless it is too short to be a design."""
    blocks = FENCED.findall(reply.answer.replace("\r\n", "\n"))
    code = max((block for _, tag, block in blocks if tag.lower()[:2] in ("", "py")), key=len, default="")
    return dedent(code).rstrip() + "\n" if len("".join(code.split())) >= FEWEST_LETTERS else None


def _form(task: type[physics.Task]) -> str:
    if "beam" in task.kit:
        return FORMS["beam"]
    control = FORMS["control"].format(next(iter(task.controls), "thruster"))
    return control if task.controls else f"thruster((0, 0), 1.5)\n\n{control}"


def _variables(task: str, environment: str, exposed: bool) -> str:
    lines = ["Some of these, and nothing else:", *(f"- {n}: {own}" for n, own in physics.variables(task).items())]
    if exposed:
        changes = physics.changes(task, environment).items()
        lines += ["These did change:", *(f"- {name}: from {old} to {new}" for name, (old, new) in changes)]
    return "\n".join(lines)
