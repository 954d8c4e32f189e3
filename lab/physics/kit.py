"""The primitives that a design builds with. They take and return plain numbers, never a piece of the world."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from lab.physics.task import Task
from lab.physics.world import Body, Link, Point, covers, overlap

PRIMITIVES = ("beam", "wheel", "weld", "pivot", "slider", "motor", "thruster")
MOST_CALLS = 500
FARTHEST = 1000.0
SLACK = 0.06  # outside the zone, for the corners of a thin beam that ends on its edge
APART = -1  # Box2D's group for bodies that pass through each other


class Margin(NamedTuple):
    """What a design uses of a hard limit."""

    name: str
    used: float
    most: float
    unit: str = ""


class Kit:
    """One design's parts, joints and actuators in a task's world."""

    def __init__(self, task: Task) -> None:
        self._task, self._world = task, task.world
        self._scene = [body for body in task.world.bodies if body.mass]
        self._parts: dict[str, Body] = {}
        self._joints: dict[str, list[Link]] = {}
        self._joined: set[frozenset[int]] = set()
        self._drives: list[tuple[str, Callable[[float], None]]] = []
        self._longest = self._fastest = self._outside = 0.0
        self.notes: list[str] = []

    def beam(self, start: Any, end: Any, thickness: Any = 0.1, density: Any = 100, solid: Any = True) -> str:
        """Returns a straight part, 0.05 to 1 m thick, of 20 to 2000 kg/m². One that is not solid touches nothing."""
        (x, y), (u, v) = _point("start", start), _point("end", end)
        length = _number("a beam's length", math.hypot(u - x, v - y), 0.05, FARTHEST)
        thickness = _number("thickness", thickness, 0.05, 1)
        dx, dy = (y - v) * thickness / 2 / length, (u - x) * thickness / 2 / length
        corners = [(x - dx, y - dy), (u - dx, v - dy), (u + dx, v + dy), (x + dx, y + dy)]
        mass, material = length * thickness * _number("density", density, 20, 2000), {"maskBits": 0xFFFF * bool(solid)}
        body = self._world.polygon(corners, mass, "part" if solid else "ghost", groupIndex=APART, **material)
        return self._part(body, length, corners)

    def wheel(self, centre: Any, radius: Any, density: Any = 100) -> str:
        """Returns a round part. No length or radius is below 0.05 m."""
        (x, y), radius = _point("centre", centre), _number("radius", radius, 0.05, 5)
        mass = math.pi * radius**2 * _number("density", density, 20, 2000)
        body = self._world.disc((x, y), radius, mass, "part", groupIndex=APART)
        return self._part(body, 2 * radius, [(x - radius, y - radius), (x + radius, y + radius)])

    def weld(self, at: Any, *parts: Any) -> str:
        """Returns a rigid joint between the parts given, or else between all that is at the point, mounts included."""
        return self._join(self._world.weld, at, parts)

    def pivot(self, at: Any, *parts: Any) -> str:
        """Returns a joint that turns freely, between the parts given, or else between all that is at the point."""
        return self._join(self._world.pivot, at, parts)

    def slider(self, at: Any, angle: Any, stroke: Any, *parts: Any) -> str:
        """Returns a joint in which the later part can move so far in one direction. Angle 0 is right, pi/2 up."""
        angle, stroke = _number("angle", angle, -100, 100), _number("stroke", stroke, 0.05, FARTHEST)
        self._longest = max(self._longest, stroke)
        return self._join(partial(self._world.slider, angle=angle, travel=(0, stroke)), at, parts)

    def motor(self, joint: Any, speed: Any, name: Any = "motor") -> None:
        """Drives a pivot (anticlockwise) or slider at this speed times its command, at first 1. Motors add up."""
        links, speed = self._joints[_handle("joint", joint, self._joints)], _number("speed", speed, -100, 100)
        if len(links) > 1 or any(not hasattr(link.joint, "motorSpeed") for link in links):
            raise ValueError("a motor needs a pivot or a slider between two things")
        self._fastest = max(self._fastest, abs(speed))
        for link in links:
            most = "maxMotorForce" if hasattr(link.joint, "translation") else "maxMotorTorque"
            link.power, link.joint.motorEnabled = link.power + self._task.power, True
            setattr(link.joint, most, link.power)
        self._drives.append((_name(name), partial(_turn, links, speed)))

    def thruster(self, at: Any, angle: Any, name: Any = "thruster") -> None:
        """Pushes the first thing at the point in a direction that turns with it. Its command, 0 to 1, is at first 1."""
        at, angle, power = _point("at", at), _number("angle", angle, -100, 100), self._task.power
        force, bodies = (power * math.cos(angle), power * math.sin(angle)), self._found(at, (), 1, "thruster")[:1]
        places = [(body, body.GetLocalPoint(at), body.GetLocalVector(force)) for body in bodies]
        self._drives.append((_name(name), partial(_push, places)))

    @property
    def actuators(self) -> list[str]:
        """The names of the motors and thrusters, which several may share."""
        return [name for name, _ in self._drives]

    def drive(self, commands: Mapping[str, float]) -> None:
        """Set each actuator until the next tick."""
        for name, drive in self._drives:
            drive(commands[name])

    def margins(self) -> Iterator[Margin]:
        """Yield what the design uses of each hard limit."""
        task = self._task
        solid = [part for part in task.parts if part.fixtures[0].filterData.maskBits]
        yield Margin("parts", len(task.parts), task.most_parts)
        yield Margin("mass", sum(part.mass for part in task.parts), task.most_mass, " kg")
        yield Margin("longest part or stroke", self._longest, task.most_length, " m")
        yield Margin("actuators", len(self._drives), task.most_actuators)
        yield Margin("motor speed", self._fastest, task.most_speed)
        yield Margin("distance outside the zone", self._outside, SLACK, " m")
        yield Margin("overlaps with loose things", sum(overlap(*pair) for pair in product(solid, self._scene)), 0)

    def _part(self, body: Body, length: float, ends: list[Point]) -> str:
        left, bottom, right, top = self._task.zone
        self._outside = max(self._outside, *(max(left - x, bottom - y, x - right, y - top) for x, y in ends))
        self._longest = max(self._longest, length)
        self._task.parts.append(body)
        self._parts[handle := f"part {len(self._parts)}"] = body
        return handle

    def _join(self, make: Callable[[Body, Body, Point], Any], at: Any, parts: tuple[Any, ...]) -> str:
        bodies = self._found(at := _point("at", at), parts, 2, "joint")
        holds = [strength for mount, strength in self._world.mounts if bodies and mount is bodies[0]]
        links = self._joints[handle := f"joint {len(self._joints)}"] = []
        for body in bodies[1:]:
            if (pair := frozenset([id(bodies[0]), id(body)])) in self._joined:  # else more joints are free strength
                self.notes.append(f"A joint at ({at[0]:z.2f}, {at[1]:z.2f}) is left out: those two are joined already.")
            else:
                self._joined.add(pair)
                links.append(Link(make(bodies[0], body, at), min([self._task.strength, *holds])))
        self._world.links += links
        return handle

    def _found(self, at: Point, parts: tuple[Any, ...], least: int, what: str) -> list[Body]:
        """Return the bodies to fasten at a point: at most one mount, which comes first, and the design's parts."""
        own = self._task.parts
        named = [self._parts[name] for name in dict.fromkeys(_handle("part", part, self._parts) for part in parts)]
        mounts = [mount for mount, _ in self._world.mounts if len(named) < 2 and covers(mount, at)]
        bodies = mounts[:1] + [body for body in named or own if covers(body, at)]
        if len(bodies) < max(least, len(named)):
            self.notes.append(f"The {what} at ({at[0]:z.2f}, {at[1]:z.2f}) has nothing to hold on to.")
            return []
        if len(self._world.links) + len(bodies) > MOST_CALLS:
            raise ValueError(f"a design can have at most {MOST_CALLS} joints")
        return bodies


def _turn(links: list[Link], speed: float, command: float) -> None:
    for link in links:
        if link.joint:
            link.joint.motorSpeed = speed * command


def _push(places: list[tuple[Body, Any, Any]], command: float) -> None:
    for body, at, force in places:
        body.ApplyForce(body.GetWorldVector(force) * max(command, 0.0), body.GetWorldPoint(at), True)


# A design's values are never printed: a small one can stand for a huge text.
def _number(name: str, value: Any, low: float, high: float) -> float:
    if not isinstance(value, int | float) or not low <= value <= high:
        plain = isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**9)
        found = f"{value:.4g}" if plain else f"that {type(value).__name__}"
        raise ValueError(f"{name} must be a number from {low:g} to {high:g}, not {found}")
    return float(value)


def _point(name: str, value: Any) -> Point:
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise ValueError(f"{name} must be a point such as (1.0, 2.0)")
    return _number(f"{name}'s x", value[0], -FARTHEST, FARTHEST), _number(f"{name}'s y", value[1], -FARTHEST, FARTHEST)


def _handle(kind: str, value: Any, known: Mapping[str, Any]) -> str:
    if not isinstance(value, str) or value not in known:
        raise ValueError(f"give a {kind}, as returned when it was made")
    return value


def _name(value: Any) -> str:
    if not isinstance(value, str) or not value.isidentifier() or len(value) > 40:
        raise ValueError("a name must be one short word")
    return value
