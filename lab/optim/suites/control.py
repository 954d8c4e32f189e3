"""Neuroevolution: the weights of a small network that steers a MuJoCo body."""

import logging
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lab.checks import check_choice, check_count
from lab.optim.suites.problem import as_rows

HIDDEN = 64
TASKS: dict[str, dict[str, Any]] = {
    "InvertedDoublePendulum": {},
    "HalfCheetah": {},
    "Pusher": {},
    "Ant": {"include_cfrc_ext_in_observation": False},  # the paper's 27 observations
}


class Control:
    """Minus the return of one episode, which starts the same each time, under a network with one tanh layer."""

    def __init__(self, task: str, seed: int = 0, horizon: int = 1000) -> None:
        check_choice("task", task, TASKS)
        check_count("horizon", horizon, 1)
        try:
            import gymnasium
            import mujoco
        except ImportError as error:
            raise ImportError(f"{error}; install it with: pip install -e '.[mujoco]' in driftlab's folder") from None
        if mujoco.get_mju_user_warning() is None:  # else it writes a log file into the working folder
            mujoco.set_mju_user_warning(logging.getLogger("mujoco").info)
        self.name, self._seed, self._horizon = task, seed, horizon
        world: Any = gymnasium.make(f"{task}-v5", disable_env_checker=True, **TASKS[task])
        self._world, self._split = world, (world.observation_space.shape[0] + 1) * HIDDEN
        self.dimension = self._split + (HIDDEN + 1) * world.action_space.shape[0]
        self.lower, self.upper = -np.ones(self.dimension), np.ones(self.dimension)

    def __call__(self, x: ArrayLike) -> Any:
        values = np.array([-self._episode(weights) for weights in as_rows(x, self.dimension, self.name)])
        return values if np.ndim(x) == 2 else float(values[0])

    def _episode(self, weights: NDArray) -> float:
        first, second = weights[: self._split].reshape(-1, HIDDEN), weights[self._split :].reshape(HIDDEN + 1, -1)
        (seen, _), total, reach = self._world.reset(seed=self._seed), 0.0, self._world.action_space.high
        for _ in range(self._horizon):
            hidden = np.tanh(seen @ first[:-1] + first[-1])
            seen, reward, fell, timed_out, _ = self._world.step(reach * np.tanh(hidden @ second[:-1] + second[-1]))
            total += reward
            if fell or timed_out:
                break
        return total
