"""A task is one class: its parameters, goal, scene, targets and reference designs. All else follows from it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from lab.checks import check_choice
from lab.physics.world import RATE, Body, World

DOMAINS = ("statics", "kinematics", "dynamics", "granular and fluid", "control", "exotic")
SOURCE = "source"
Area = tuple[float, float, float, float]  # left, bottom, right, top


class Parameter(NamedTuple):
    """Something that a target may change."""

    value: Any
    unit: str
    meaning: str
    visible: bool


def visible(value: Any, unit: str, meaning: str) -> Any:
    """Declare a parameter whose value the designer is told."""
    return Parameter(value, unit, meaning, True)


def hidden(value: Any, unit: str, meaning: str) -> Any:
    """Declare a parameter that shows only in what happens."""
    return Parameter(value, unit, meaning, False)


class Standing(NamedTuple):
    """How a run stands. The text says where and by how much, never what to do, and holds no hidden value."""

    progress: float  # from 0 to 1
    text: str
    passed: bool = False
    failed: bool = False


class Task(ABC):
    """Subclass this. An instance is one run in one environment, with each parameter's value as an attribute."""

    id: ClassVar[str]
    domain: ClassVar[str]
    goal: ClassVar[str]  # may name visible parameters in braces
    view: ClassVar[Area]
    seconds: ClassVar[float]
    mutations: ClassVar[Sequence[Mapping[str, Any]]]  # each target's changes
    designs: ClassVar[Sequence[str]]  # a reference for the source, then one for each target
    kit: ClassVar[Sequence[str]] = ()  # the primitives that a design may use
    sensors: ClassVar[Mapping[str, str]] = {}  # each one's meaning
    controls: ClassVar[Mapping[str, str]] = {}  # the scene's own actuators
    every: ClassVar[int] = 6  # steps between two ticks, at which the controller, `act` and `judge` are called

    parameters: ClassVar[dict[str, Parameter]] = {}
    environments: ClassVar[tuple[str, ...]]

    # A subclass gives plain values for those of these that it needs.
    gravity: float = hidden(10.0, "m/s²", "gravity")
    zone: Area = visible(None, "m", "the area that parts must start in: left, bottom, right, top")
    most_parts: float = visible(math.inf, "", "the most parts")
    most_mass: float = visible(math.inf, "kg", "the most that they weigh together")
    most_length: float = visible(math.inf, "m", "the longest beam, wheel's diameter or slider's stroke")
    most_actuators: float = visible(math.inf, "", "the most motors and thrusters")
    most_speed: float = visible(math.inf, "rad/s or m/s", "a motor's top speed")
    strength: float = visible(math.inf, "N", "the load at which a joint breaks: its force, plus twice its torque")
    power: float = visible(math.inf, "N or N m", "the force or torque of one motor or thruster")

    def __init_subclass__(cls) -> None:
        own, known = vars(cls), cls.parameters or {k: v for k, v in vars(Task).items() if isinstance(v, Parameter)}
        changed = {name: old._replace(value=own[name]) for name, old in known.items() if name in own}
        cls.parameters = known | changed | {name: new for name, new in own.items() if isinstance(new, Parameter)}
        cls.environments = (SOURCE, *(f"target-{n}" for n, _ in enumerate(getattr(cls, "mutations", ()), 1)))

    def __init__(self, environment: str = SOURCE, nudge: float = 0.0) -> None:
        vars(self).update(self.values(environment))
        self.world = World(self.gravity, (1 + nudge) / RATE)
        self.parts: list[Body] = []  # the design's
        self._since = 0.0
        self.build()

    @classmethod
    def values(cls, environment: str) -> dict[str, Any]:
        """Return every parameter's value, the hidden ones too."""
        changes = ({}, *cls.mutations)[cls._number(environment)]
        return {name: parameter.value for name, parameter in cls.parameters.items()} | dict(changes)

    @classmethod
    def reference(cls, environment: str) -> str:
        """Return a design that passes."""
        return cls.designs[cls._number(environment)].lstrip("\n")

    @classmethod
    def _number(cls, environment: str) -> int:
        check_choice("environment", environment, cls.environments)
        return cls.environments.index(environment)

    @abstractmethod
    def build(self) -> None:
        """Add the scene to `self.world`."""

    @abstractmethod
    def judge(self) -> Standing:
        """Say how the run stands."""

    def act(self, commands: Mapping[str, float]) -> None:  # noqa: B027
        """Apply the scene's forces until the next tick, given each control's command from -1 to 1."""

    def sense(self) -> dict[str, float]:
        """Return each sensor's reading."""
        return {}

    def held(self, condition: bool) -> float:
        """Return the seconds for which a condition, given at every tick, has been true."""
        if not condition:
            self._since = self.world.seconds
        return self.world.seconds - self._since
