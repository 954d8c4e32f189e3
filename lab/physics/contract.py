"""What every task must satisfy, as checks that can be run on any."""

import math
from collections.abc import Iterator
from string import Formatter
from typing import NamedTuple

from lab.physics.brief import brief
from lab.physics.kit import PRIMITIVES, Kit
from lab.physics.run import Run
from lab.physics.task import SOURCE, Parameter, Task
from lab.physics.tasks import find
from lab.physics.tuning import knobs, same_structure, tuned
from lab.physics.verifier import attempt, verify

NUDGE, SLIP = 1e-3, 1e-3  # of the step and of each knob; both are far above any rounding


class Check(NamedTuple):
    """One claim about a task, and what was found."""

    claim: str
    holds: bool
    found: str = ""


def validate(task_id: str | type[Task]) -> list[Check]:
    """Prove that a task is well declared, not trivial, and solvable in each environment."""
    task = find(task_id)
    declared = list(_declaration(task))
    try:
        return declared + list(_behaviour(task)) if all(check.holds for check in declared) else declared
    except Exception as error:
        return [*declared, Check("its own code runs", False, f"{type(error).__name__}: {error}")]


def redesigns(task_id: str | type[Task]) -> list[str]:
    """Return the targets whose reference is more than the source's with other numbers."""
    task = find(task_id)
    return [name for name in task.environments if not same_structure(task.reference(name), task.reference(SOURCE))]


def _declaration(task: type[Task]) -> Iterator[Check]:
    def nothing(claim: str, faults: set[str] | frozenset[str]) -> Check:
        return Check(claim, not faults, ", ".join(sorted(faults)))

    needed = ("id", "domain", "goal", "view", "seconds", "mutations", "designs")
    yield nothing(
        "it declares all that a task needs",
        missing := {n for n in needed if not hasattr(task, n)} | task.__abstractmethods__,
    )
    if missing:
        return
    named = {field for _, field, _, _ in Formatter().parse(task.goal) if field}
    yield nothing(
        "its goal names only visible parameters", named - {n for n, p in task.parameters.items() if p.visible}
    )
    yield nothing("its targets change only declared parameters", set().union(*task.mutations) - set(task.parameters))
    limits = {name for name, own in vars(Task).items() if isinstance(own, Parameter) and own.visible}
    yield nothing("its limits are visible", {name for name in limits if not task.parameters[name].visible})
    yield nothing("its kit has only primitives", set(task.kit) - set(PRIMITIVES))
    yield Check("parts have a zone", not {"beam", "wheel"} & set(task.kit) or task.values(SOURCE)["zone"] is not None)
    yield Check("it has a target, and a design for each environment", len(task.designs) == len(task.mutations) + 1 > 1)


def _behaviour(task: type[Task]) -> Iterator[Check]:
    scene, source = task(), task.reference(SOURCE)
    read = set(Run(scene, Kit(scene)).sensors()) - {"time"}
    yield Check("its sensors are those that it declares", read == set(task.sensors), ", ".join(sorted(read)))
    for name in task.environments:
        yield _always(f"the reference passes in {name}", "passed", task, name, task.reference(name))
        idle = verify(task, name, "")
        yield Check(f"doing nothing fails in {name}", idle.outcome == "failed", str(idle))
        if name != SOURCE:
            yield _always(f"the source's design fails in {name}", "failed limit", task, name, source)
    yield Check("a design gets the same verdict twice", verify(task, SOURCE, source) == verify(task, SOURCE, source))
    yield _discreet(task)


def _discreet(task: type[Task]) -> Check:
    """Give each hidden number an odd value, and look for it in what the designer gets."""
    hidden = {name: own.value for name, own in task.parameters.items() if not own.visible}
    odd = {name: value * 1.0123 + 0.0123 for name, value in hidden.items() if isinstance(value, float | int)}
    variant = type(task.__name__, (task,), {"mutations": [odd]})
    told = brief(variant, "target-1") + verify(variant, "target-1", task.reference(SOURCE)).feedback
    leaks = [name for name, value in odd.items() if value < math.inf and any(map(told.__contains__, _spellings(value)))]
    return Check("it tells no hidden value", not leaks, ", ".join(leaks))


def _spellings(value: float) -> list[str]:
    return [text for text in (str(value), *(f"{value:.{n}f}" for n in range(1, 5))) if len(text.strip("-0.")) > 4]


def _always(claim: str, outcomes: str, task: type[Task], environment: str, code: str) -> Check:
    """Check an outcome, also with the step and the knobs a little larger and smaller."""
    for way in (0, 1, -1):
        slipped = {name: k.within(k.value * (1 + way * SLIP)) for name, k in knobs(code).items()}
        verdict = attempt(task, environment, tuned(code, slipped) if way else code, nudge=way * NUDGE).verdict
        if verdict.outcome not in outcomes.split():
            return Check(claim, False, f"{'When nudged: ' * bool(way)}{verdict}")
    return Check(claim, True)
