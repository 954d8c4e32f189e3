"""What a designer is told about a task. It is made from the task's declaration, and from nothing hidden."""

import inspect
import math
from typing import Any

from lab.physics.kit import Kit
from lab.physics.task import SOURCE, Task
from lab.physics.tasks import find
from lab.physics.upstream import connected
from lab.physics.world import RATE

RULES = """A design is Python text, without `del` or `yield`. It may import math and random. Units are metres, \
kilograms, seconds and radians, and y points up. A line such as `width = tune(2, 1, 3)`, with plain numbers, sets a \
value that an optimizer may change to any number between the other two."""
BUILDING = """The text runs once and builds with these. Parts pass through each other, and through a mount that they \
are joined to. They must not start in touch with anything loose. Two things can share only one joint, whose load \
counts once it has lasted from one tick to the next. An actuator's name is one word."""


def brief(task_id: str | type[Task], environment: str = SOURCE, *, compare: bool = True) -> str:
    """Return the goal, the visible parameters, the primitives and the sensors. `compare` adds the source's values."""
    if isinstance(task_id, str) and task_id in connected:
        return connected[task_id].brief(environment)
    task = find(task_id)
    values, source = task.values(environment), task.values(SOURCE if compare else environment)
    shown = {name: values[name] for name, parameter in task.parameters.items() if parameter.visible}
    lines = [f"{' '.join(task.goal.format_map(shown).split())} There are {task.seconds:g} s.", ""]
    for name, value in shown.items():
        if value not in (None, math.inf):
            parameter, was = task.parameters[name], f" (was {source[name]})" * (value != source[name])
            lines.append(f"- {name} = {f'{value} {parameter.unit}'.strip()}{was}: {parameter.meaning}")
    lines += ["", RULES]
    if task.kit:
        lines += ["", BUILDING, *(f"- {name}{_signature(name)}: {getattr(Kit, name).__doc__}" for name in task.kit)]
    if task.controls or {"motor", "thruster"} & set(task.kit):
        lines += [
            "",
            f"If it defines `control(sensors)`, that is called at each tick, {RATE / task.every:g} times a second.",
        ]
        lines += ["It returns a dict from actuators' names to commands, from -1 to 1. `sensors` is a dict:"]
        lines += [f"- {name}: {meaning}" for name, meaning in {"time": "in s", **task.sensors}.items()]
    if task.controls:
        lines += ["The actuators are:", *(f"- {name}: {meaning}" for name, meaning in task.controls.items())]
    return "\n".join(lines).replace("\n\n\n", "\n\n")


def variables(task_id: str | type[Task]) -> dict[str, str]:
    """Return the meaning of each parameter that some target changes, without saying which target, or how."""
    task = find(task_id)
    return {name: task.parameters[name].meaning for name in sorted(set().union(*task.mutations))}


def changes(task_id: str | type[Task], environment: str) -> dict[str, tuple[Any, Any]]:
    """Return the old and the new value of all that a target changes. This gives the hidden ones away."""
    old, new = (find(task_id).values(name) for name in (SOURCE, environment))
    return {name: (old[name], new[name]) for name in old if old[name] != new[name]}


def _signature(primitive: str) -> str:
    own = list(inspect.signature(getattr(Kit, primitive)).parameters.values())[1:]
    return str(inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in own]))
