"""A Box2D world whose joints can break. Units are metres, kilograms, seconds and radians; y points up."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from lab.checks import check_choice
from lab.physics.engine import b2

Point = tuple[float, float]
Body = Any
ROLES = ("water", "ground", "ghost", "part", "load")  # of bodies, as they are drawn from back to front
RATE = 60  # steps a second
ITERATIONS = (20, 8)  # of velocities and positions; fewer let a loaded truss sag
LEVER = 0.5  # a joint's load counts a torque as the force that would give it at this distance
TOUCH = 0.03  # a point this near to a body is on it


class Shape(NamedTuple):
    """A body's outline around its own origin: corners, or else a radius."""

    role: str
    corners: tuple[Point, ...]
    radius: float


@dataclass
class Link:
    """A joint that breaks above a load."""

    joint: Any  # None once it has broken
    strength: float
    power: float = 0.0  # of its motors
    reading: float = 0.0
    load: float = 0.0  # the lesser of the last two readings


class Strain(NamedTuple):
    """A joint's load at some moment."""

    load: float
    seconds: float
    at: Point


class World:
    """Bodies and joints. Forces hold until the next call of `clear`."""

    def __init__(self, gravity: float, step: float) -> None:
        self.b2, self._step = b2.b2World(gravity=(0, -gravity)), step
        self.b2.SetAllowSleeping(False)
        self.b2.autoClearForces = False
        self.bodies: list[Body] = []
        self.shapes: list[Shape] = []
        self.mounts: list[tuple[Body, float]] = []  # what a design may be fastened to, and the load that it holds
        self.links: list[Link] = []
        self.breaks: list[Strain] = []
        self.peak = Strain(0.0, 0.0, (0.0, 0.0))
        self.steps, self.physics_seconds = 0, 0.0

    @property
    def seconds(self) -> float:
        """The simulated time."""
        return self.steps / RATE

    def polygon(self, corners: Sequence[Point], mass: float = 0, role: str = "", **material: Any) -> Body:
        """Add a convex body; without a mass it is fixed. `material` is friction, restitution and so on."""
        # Far from its body's origin, rounding can give a small shape a negative inertia.
        x, y = (sum(corner[axis] for corner in corners) / len(corners) for axis in (0, 1))
        around = tuple((float(a - x), float(b - y)) for a, b in corners)
        twice = sum(a[0] * b[1] - a[1] * b[0] for a, b in zip(around, around[1:] + around[:1], strict=True))
        shape = b2.b2PolygonShape(vertices=list(around))
        return self._add((x, y), shape, Shape(role, around, 0), mass / abs(twice / 2), material)

    def block(self, left: float, bottom: float, right: float, top: float, mass: float = 0, **material: Any) -> Body:
        """Add an upright rectangle."""
        return self.polygon([(left, bottom), (right, bottom), (right, top), (left, top)], mass, **material)

    def disc(self, centre: Point, radius: float, mass: float = 0, role: str = "", **material: Any) -> Body:
        """Add a round body."""
        shape = b2.b2CircleShape(radius=float(radius))
        return self._add(centre, shape, Shape(role, (), radius), mass / (math.pi * radius**2), material)

    def mount(self, body: Body, strength: float = math.inf) -> Body:
        """Let designs fasten parts to a body, with joints that tear out above a load."""
        self.mounts.append((body, strength))
        return body

    def pivot(self, first: Body, second: Body, at: Point) -> Any:
        """Join two bodies so that they turn about a point."""
        return self.b2.CreateRevoluteJoint(bodyA=first, bodyB=second, anchor=at)

    def weld(self, first: Body, second: Body, at: Point) -> Any:
        """Join two bodies rigidly."""
        return self.b2.CreateWeldJoint(bodyA=first, bodyB=second, anchor=at)

    def slider(self, first: Body, second: Body, at: Point, angle: float, travel: tuple[float, float]) -> Any:
        """Join two bodies so that the second slides along a direction, between two distances."""
        limits = {"enableLimit": True, "lowerTranslation": travel[0], "upperTranslation": travel[1]}
        axis = (math.cos(angle), math.sin(angle))
        return self.b2.CreatePrismaticJoint(bodyA=first, bodyB=second, anchor=at, axis=axis, **limits)

    def clear(self) -> None:
        """Take away the forces that were applied."""
        self.b2.ClearForces()

    def advance(self, steps: int) -> None:
        """Take some steps."""
        step, seconds, (velocities, positions), start = self.b2.Step, self._step, ITERATIONS, time.perf_counter()
        try:
            for _ in range(steps):
                step(seconds, velocities, positions)
        except AssertionError:  # Box2D's checks of its own numbers
            raise FloatingPointError from None
        self.physics_seconds += time.perf_counter() - start
        self.steps += steps

    def weigh(self) -> None:
        """Break the joints whose load was too much now and the last time. A single reading may hit a blow by luck."""
        for link in self.links:
            if joint := link.joint:
                reading = joint.GetReactionForce(RATE).length + abs(joint.GetReactionTorque(RATE)) / LEVER
                link.load, link.reading = min(reading, link.reading), reading
                if link.load > min(self.peak.load, link.strength):
                    strain = Strain(link.load, self.seconds, joint.anchorA.tuple)
                    self.peak = max(self.peak, strain)
                    if link.load > link.strength:
                        self.breaks.append(strain)
                        self.b2.DestroyJoint(joint)
                        link.joint = None

    def _add(self, at: Point, shape: Any, outline: Shape, density: float, material: dict[str, Any]) -> Body:
        check_choice("role", role := outline.role or ("load" if density else "ground"), ROLES)
        body = (self.b2.CreateDynamicBody if density else self.b2.CreateStaticBody)(position=tuple(map(float, at)))
        body.CreateFixture(b2.b2FixtureDef(shape=shape, density=density, **{"friction": 0.8, **material}))
        self.bodies.append(body)
        self.shapes.append(outline._replace(role=role))
        return body


def covers(body: Body, point: Point) -> bool:
    """Whether a point is on a body."""
    return _meets(body, b2.b2CircleShape(radius=TOUCH), b2.b2Transform(point, b2.b2Rot(0)))


def overlap(one: Body, other: Body) -> bool:
    """Whether two bodies share any room."""
    return _meets(one, other.fixtures[0].shape, other.transform)


def _meets(body: Body, shape: Any, place: Any) -> bool:
    return b2.b2TestOverlap(body.fixtures[0].shape, 0, shape, 0, body.transform, place)
