"""What the physics commands do beyond one call."""

import json
from dataclasses import asdict
from pathlib import Path

import typer
from charset_normalizer import from_bytes

from lab import physics
from lab.physics.contract import Check
from lab.physics.sandbox import MOST_LETTERS
from lab.physics.task import SOURCE
from lab.physics.tasks import find


def read_design(path: Path) -> str:
    """Return a file's text, or enough of it to be refused as too long."""
    with path.open("rb") as file:
        return str(from_bytes(file.read(4 * MOST_LETTERS + 8)).best() or "\0")


def verdict_json(verdict: physics.Verdict) -> str:
    """Return a verdict as one JSON document."""
    return json.dumps({"passed": verdict.passed, **asdict(verdict)})


def prove(names: list[str] | None, tries: int) -> bool:
    """Print a line for each task and each claim that does not hold, and return whether all hold."""
    proved = True
    for task in [find(name) for name in names or physics.tasks()]:
        checks = physics.validate(task) + [_resists(task, name, tries) for name in physics.redesigns(task) if tries]
        faults = [check for check in checks if not check.holds]
        typer.echo(f"{task.id}: {len(checks) - len(faults)} of {len(checks)} claims hold")
        for fault in faults:
            typer.echo(f"  not so: {fault.claim}. {fault.found}")
        proved = proved and not faults
    return proved


def _resists(task: type[physics.Task], environment: str, tries: int) -> Check:
    from lab.adapt import search

    found = search(task, environment, task.reference(SOURCE), tries=tries)
    return Check(f"other numbers alone fail in {environment}", not found.verdict.passed, str(physics.knobs(found.code)))
