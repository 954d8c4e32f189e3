"""What a verification returns."""

from dataclasses import dataclass, field
from typing import NamedTuple

from lab.physics.task import Area
from lab.physics.world import Point, Shape

PASSED, BEST_FAILURE, BROKEN = 100.0, 80.0, -100.0


@dataclass(frozen=True)
class Verdict:
    """The score is 100 for a pass, 0 to 80 by progress, -10 to -50 past a hard limit, and -100 for broken code."""

    score: float
    outcome: str  # passed, failed, limit or broken
    feedback: str
    steps: int = 0
    physics_seconds: float = field(default=0.0, compare=False)
    joints_broken: int = 0
    line: int | None = None  # of the design, where its code broke
    diverged: bool = False  # whether it was the simulation that broke

    @property
    def passed(self) -> bool:
        """Whether the design met the goal."""
        return self.outcome == "passed"

    def __str__(self) -> str:
        return f"Score {self.score:g}. {self.feedback}"


class Frame(NamedTuple):
    """One moment of a run."""

    seconds: float
    poses: list[tuple[float, float, float]]  # each body's x, y and angle
    joints: list[tuple[Point, Point, float]]  # the two ends, which only a slider parts, and the load of each that holds
    breaks: list[Point]  # where joints have broken so far


@dataclass(frozen=True, repr=False)
class Rollout:
    """A verdict with all that is needed to draw its run, and no piece of Box2D."""

    title: str
    verdict: Verdict
    view: Area = (0, 0, 1, 1)
    zone: Area | None = None
    strength: float = 0.0
    shapes: list[Shape] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"{self.title}: {self.verdict}"
