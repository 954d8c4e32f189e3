"""Control tasks as Gymnasium environments. Importing this registers each as `driftlab/ID-v0`."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from lab.physics.kit import Kit
from lab.physics.run import Run
from lab.physics.task import SOURCE, Task
from lab.physics.tasks import find, tasks
from lab.physics.verdict import PASSED

LARGEST = 1000.0  # of a reading


class Environment(gymnasium.Env):
    """Observations are the time and then the sensors, and actions the controls. Rewards add up to the score / 100."""

    def __init__(self, task: str | type[Task], environment: str = SOURCE, render_mode: None = None) -> None:
        self._task, self._environment = find(task), environment
        if not self._task.controls:
            raise ValueError(f"{self._task.id} has no controls of its own: it needs a design that builds something")
        self.observation_space = gymnasium.spaces.Box(-LARGEST, LARGEST, (1 + len(self._task.sensors),))
        self.action_space = gymnasium.spaces.Box(-1, 1, (len(self._task.controls),))
        self.reset()

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[NDArray, dict[str, Any]]:
        super().reset(seed=seed)
        scene = self._task(self._environment)
        self._run, self._score = Run(scene, Kit(scene)), 0.0
        return self._observed(), {}

    def step(self, action: Any) -> tuple[NDArray, float, bool, bool, dict[str, Any]]:
        run, before = self._run, self._score
        run.command(dict(zip(self._task.controls, np.ravel(action).tolist(), strict=True)))
        if not run.over:
            run.tick()
        self._score, ended = run.score, run.standing.passed or run.standing.failed
        info = {"passed": run.passed, "standing": run.standing.text}
        return self._observed(), (self._score - before) / PASSED, ended, run.over and not ended, info

    def _observed(self) -> NDArray:
        readings = self._run.sensors()
        return np.array([readings[name] for name in ("time", *self._task.sensors)], np.float32).clip(-LARGEST, LARGEST)


for _id, _task in tasks().items():
    if _task.controls:
        gymnasium.register(f"driftlab/{_id}-v0", f"{__name__}:Environment", kwargs={"task": _id})
