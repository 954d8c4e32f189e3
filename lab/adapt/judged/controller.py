"""A neural controller for a physics task, as a vector of weights."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lab.guard.observation import Array
from lab.physics import Rollout, tasks
from lab.physics.kit import Kit
from lab.physics.run import Run
from lab.physics.trial import frame_of, judged

HIDDEN = (32, 32)
CONSTANT = 0.25  # one more input, so that it can push where every sensor is at rest
PROBES = 16


class Scene(NamedTuple):
    """A control task, its change, and each sensor's value at the goal and usual distance from it."""

    task: str
    target: str
    goal: tuple[float, ...]
    scale: tuple[float, ...]


SCENES = {
    "cartpole": Scene("cartpole", "target-3", (0, 0, 0, 0), (2, 2, 0.15, 0.7)),
    "lander": Scene("lander", "target-2", (0, 0, 0, 0), (5, 5, 3, 3)),
    "puck": Scene("puck", "target-4", (10, 0, 0, 0), (4, 4, 2, 2)),
}


class Network:
    """Two tanh layers from sensors to controls. Every method takes many weight vectors, one a row."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._task = scene, tasks()[scene.task]
        sensors, controls = list(self._task.sensors), list(self._task.controls)
        self._shapes = list(pairwise((len(sensors) + 1, *HIDDEN, len(controls))))
        self.size = sum(rows * columns for rows, columns in self._shapes)
        self.gain_names = tuple(f"{control} on {name}" for name in (*sensors, "constant") for control in controls)
        half = 0.6 * np.random.default_rng(0).standard_normal((PROBES, len(sensors)))
        self._probes = np.vstack([half, -half])
        self._fit = np.linalg.pinv(np.column_stack([self._probes, np.full(2 * PROBES, CONSTANT)]))

    def idle(self, rng: np.random.Generator) -> Array:
        """Return random weights whose last layer is 0, so that they command nothing."""
        weights = 0.7 * rng.standard_normal(self.size)
        weights[-np.prod(self._shapes[-1]) :] = 0
        return weights

    def gains(self, weights: Array) -> Array:
        """Return the nearest linear controller's gains, which take no simulation."""
        return (self._fit @ self._policy(weights)(self._probes[None])).reshape(len(weights), -1)

    def scores(self, weights: Array, environment: str) -> Array:
        """Return the simulator's scores."""
        return np.array([run.score for run in self._drive(weights, environment)])

    def replay(self, weights: Array, environment: str, title: str) -> Rollout:
        """Return one controller's run, to draw."""
        frames = []
        (run,) = self._drive(weights[None], environment, lambda run: frames.append(frame_of(run.task.world)))
        return Rollout(title, judged(run), run.task.view, shapes=run.task.world.shapes, frames=frames)

    def _policy(self, weights: Array) -> Callable[[Array], Array]:
        ends = np.cumsum([rows * columns for rows, columns in self._shapes])[:-1]
        first, *others = (
            part.reshape(-1, *shape) / np.sqrt(shape[0])
            for part, shape in zip(np.split(weights, ends, axis=1), self._shapes, strict=True)
        )
        inputs, constant = first[:, :-1], CONSTANT * first[:, -1:]

        def commands(readings: Array) -> Array:
            signals = readings @ inputs + constant
            for layer in others:
                signals = np.tanh(signals) @ layer
            return signals

        return commands

    def _drive(self, weights: Array, environment: str, watch: Callable[[Run], None] | None = None) -> list[Run]:
        """Run all in step, so that each tick asks the networks once."""
        policy, scenes = self._policy(weights), [self._task(environment) for _ in weights]
        runs = [Run(scene, Kit(scene)) for scene in scenes]
        sensors, controls, goal, scale = self._task.sensors, self._task.controls, *map(np.array, self._scene[2:])
        readings, going = np.zeros((len(runs), 1, len(sensors))), dict(enumerate(runs))
        while going:
            for at, run in going.items():
                sensed = run.task.sense()
                readings[at] = [sensed[name] for name in sensors]
            commands = policy((readings - goal) / scale)[:, 0].clip(-1, 1).tolist()
            for at, run in going.items():
                run.commands = dict(zip(controls, commands[at], strict=True))
                run.tick(watch and partial(watch, run))
            going = {at: run for at, run in going.items() if not run.over}
        return runs
