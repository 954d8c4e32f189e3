"""PACE-Bench's own tasks, where a user has installed it. It runs designs in plain Python, so bubblewrap confines it."""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from lab.checks import check_choice, printable
from lab.jail import jail
from lab.physics.verdict import BROKEN, Verdict

SCRIPT = Path(__file__).with_name("upstream_child.py")
connected: dict[str, "Outside"] = {}


@dataclass(frozen=True)
class Installation:
    """An interpreter that has PACE-Bench."""

    python: str
    patience: float
    jail: tuple[str, ...] = ()  # the command that confines it

    def ask(self, **question: str) -> Any:
        """Return the child's answer. Raises TimeoutExpired, or ChildProcessError if it gives none."""
        command = [*self.jail, self.python, "-I", "-c", SCRIPT.read_text(encoding="utf-8")]
        with tempfile.TemporaryFile() as answer:
            options: Any = {"stdout": answer, "stderr": subprocess.STDOUT, "env": {"SDL_VIDEODRIVER": "dummy"}}
            subprocess.run(command, input=json.dumps(question).encode(), timeout=self.patience, check=False, **options)
            answer.seek(0)
            text = answer.read().decode(errors="replace").strip()
        try:
            return json.loads(text.rpartition("\n")[2])
        except (ValueError, RecursionError):
            raise ChildProcessError(printable(text.rpartition("\n")[2][:300])) from None


@dataclass(frozen=True)
class Outside:
    """One of PACE-Bench's tasks."""

    id: str
    domain: str
    environments: tuple[str, ...]
    installation: Installation
    trusted: bool

    def reference(self, environment: str) -> str:
        """Return PACE-Bench's design for an environment."""
        return self._ask("reference", environment)

    def brief(self, environment: str) -> str:
        """Return PACE-Bench's text of the task."""
        return self._ask("brief", environment)

    def pace(self) -> dict[str, float]:
        """Return the steps, seconds and parts of its source's design, less the start of the process."""
        return self._ask("pace", self.environments[0], code=self.reference(self.environments[0]))

    def verify(self, environment: str, code: str) -> Verdict:
        """Return its verdict, on its own scale, except that broken code gets -100."""
        if not (self.installation.jail or self.trusted):
            raise PermissionError(
                "PACE-Bench runs designs in plain Python, and bubblewrap (bwrap, on Linux) is not here to confine it; "
                "for designs that you wrote yourself, connect with trusted=True"
            )
        try:
            found = self._ask("verify", environment, code=code)
        except subprocess.TimeoutExpired:
            return Verdict(BROKEN, "broken", f"The design took over {self.installation.patience:g} s.")
        except ChildProcessError:
            found = None
        match found:
            case [False, bool(passed), float(score), str(feedback), int(steps)] if abs(score) <= 100:
                return Verdict(score, "passed" if passed else "failed", feedback, steps)
            case [True, _, _, str(feedback), _]:
                return Verdict(BROKEN, "broken", feedback)
        return Verdict(BROKEN, "broken", "The design ended its process.")

    def _ask(self, job: str, environment: str, **more: str) -> Any:
        check_choice("environment", environment, self.environments)
        return self.installation.ask(job=job, task=self.id, environment=environment, **more)


def connect(
    python: str | PathLike[str] = sys.executable, *, trusted: bool = False, patience: float = 60
) -> dict[str, Outside]:
    """Return the tasks of the PACE-Bench that an interpreter has. `verify` and `brief` then take their ids too."""
    python = str(Path(python).absolute())
    try:
        found = Installation(python, patience).ask(job="list")
    except ChildProcessError as error:
        raise ValueError(f"{python} cannot run PACE-Bench: {error}") from None
    installation = Installation(python, patience, jail(found["folders"]))
    tasks = {id: Outside(id, domain, tuple(names), installation, trusted) for id, domain, names in found["tasks"]}
    connected.update(tasks)
    return tasks
