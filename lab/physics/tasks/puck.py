"""A puck to steer through fields that cannot be seen."""

import math
from collections.abc import Mapping

from lab.physics.task import Standing, Task, hidden
from lab.physics.tasks import register
from lab.physics.tuning import tuned

GAINS = """
on_place = tune(0.08, 0, 3)
on_speed = tune(0.22, 0, 3)


def toward(s, x, y):
    return on_place * (x - s["x"]) - on_speed * s["vx"], on_place * (y - s["y"]) - on_speed * s["vy"]

"""
DIRECT = f"""{GAINS}
def control(s):
    right, up = toward(s, 10, 0)
    return {{"right": right, "up": up}}
"""
AROUND = f"""{GAINS}
def control(s):
    if s["x"] < 2 and s["y"] < 3.6:
        right, up = toward(s, 0, 5)
    else:
        right, up = toward(s, 10, 4.5 if s["x"] < 7.5 else 0)
    return {{"right": right, "up": up}}
"""
CALIBRATED = f"""
import math
{GAINS}
turn = []


def control(s):
    if s["time"] < 0.25:
        return {{"right": 1, "up": 0}}
    if not turn:
        turn.append(math.atan2(s["vy"], s["vx"]))
    x, y = toward(s, 10, 0)
    c, n = math.cos(turn[0]), math.sin(turn[0])
    return {{"right": c * x + n * y, "up": c * y - n * x}}
"""


@register
class Puck(Task):
    id, domain = "puck", "exotic"
    goal = """A puck floats at (0, 0), without gravity, among fields that cannot be seen. Hold it within 0.3 m of (10,
        0) for two seconds. It must stay within 8 m of the line between the two."""
    view, seconds, gravity = (-5, -5.5, 15, 5.5), 20, 0
    sensors = {"x": "the puck's place, in m", "y": "in m", "vx": "in m/s", "vy": "in m/s"}
    controls = {"right": "one thruster", "up": "the other, at a right angle to it"}

    drag = hidden(0.3, "1/s", "the air's damping")
    pull = hidden(0, "N", "a steady pull, upwards")
    barrier = hidden(0, "N", "the strength of a field that pushes back in one region")
    twist = hidden(0, "rad", "how far the thrusters are turned")

    mutations = ({"drag": 3}, {"pull": -6}, {"barrier": 70}, {"twist": 2.1})
    designs = (
        DIRECT,
        tuned(DIRECT, {"on_place": 1, "on_speed": 0.3}),
        tuned(DIRECT, {"on_place": 2, "on_speed": 2}),
        tuned(AROUND, {"on_place": 0.5, "on_speed": 0.65}),
        CALIBRATED,
    )

    def build(self) -> None:
        self.world.disc((10, 0), 0.55, role="water", maskBits=0)
        self.puck = self.world.disc((0, 0), 0.25, 5, role="part")
        self.puck.linearDamping = self.drag

    def act(self, commands: Mapping[str, float]) -> None:
        (x, y), thrust = self.puck.position.tuple, 20 * complex(commands["right"], commands["up"])
        force = thrust * complex(math.cos(self.twist), math.sin(self.twist)) + complex(0, self.pull)
        self.puck.ApplyForceToCenter((force.real - self.barrier * (4 < x < 7 and abs(y) < 3), force.imag), True)

    def sense(self) -> dict[str, float]:
        return dict(zip(self.sensors, (*self.puck.position.tuple, *self.puck.linearVelocity.tuple), strict=True))

    def judge(self) -> Standing:
        x, y = self.puck.position.tuple
        away = math.hypot(x - 10, y)
        steady, lost = self.held(away < 0.3), math.hypot(x - min(max(x, 0), 10), y) > 8
        text = f"the puck is at ({x:z.2f}, {y:z.2f}), {away:z.2f} m from its goal"
        return Standing(0.8 * (1 - away / 20) + 0.1 * steady, text, steady >= 2, lost)
