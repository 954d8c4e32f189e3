"""A task's clock: ticks of commands, forces, steps and judgement."""

import math
from collections.abc import Callable, Mapping

from lab.physics.kit import Kit
from lab.physics.task import Standing, Task
from lab.physics.verdict import BEST_FAILURE, PASSED


class Run:
    """A task under way. `commands` hold until they are changed."""

    def __init__(self, task: Task, kit: Kit) -> None:
        self.task, self._kit = task, kit
        self.commands = dict.fromkeys(kit.actuators, 1.0) | dict.fromkeys(task.controls, 0.0)
        self.commanded = False
        self.standing, self.progress = Standing(0.0, "Nothing has happened"), 0.0

    @property
    def over(self) -> bool:
        """Whether it has passed, failed or run out of time."""
        return self.standing.passed or self.standing.failed or self.task.world.seconds >= self.task.seconds

    @property
    def passed(self) -> bool:
        """Whether the goal is met."""
        return self.standing.passed and not self.standing.failed

    @property
    def score(self) -> float:
        """The score if it ended now."""
        return PASSED if self.passed else round(BEST_FAILURE * self.progress, 2)

    def sensors(self) -> dict[str, float]:
        """Return the readings."""
        return {"time": self.task.world.seconds, **self.task.sense()}

    def command(self, commands: Mapping[str, float]) -> None:
        """Change some commands, holding each within -1 to 1."""
        for name, value in commands.items():
            if name not in self.commands:
                unknown = f" {name[:40]!r}" if isinstance(name, str) else ""
                raise ValueError(f"there is no actuator{unknown}; there are: {', '.join(self.commands) or 'none'}")
            if not isinstance(value, int | float) or not -math.inf < value < math.inf:
                raise ValueError(f"the command for {name} must be a finite number")
            self.commands[name], self.commanded = float(min(max(value, -1), 1)), True

    def tick(self, watch: Callable[[], None] | None = None) -> None:
        """Go on to the next tick. `watch` is called after every third step."""
        task, world = self.task, self.task.world
        world.clear()
        self._kit.drive(self.commands)
        task.act(self.commands)
        for _ in range(task.every if watch else 1):
            world.advance(1 if watch else task.every)
            if watch and world.steps % 3 == 0:
                watch()
        world.weigh()
        self.standing = task.judge()
        if math.isnan(self.standing.progress):
            raise FloatingPointError
        self.progress = min(max(self.progress, self.standing.progress), 1.0)
