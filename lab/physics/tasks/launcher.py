"""A launcher that throws a ball into a basket."""

import math
from collections.abc import Mapping

from lab.physics.task import Standing, Task, hidden, visible
from lab.physics.tasks import register
from lab.physics.tuning import tuned

CUP = """
import math

angle = tune(0.9, 0.3, 1.5)
speed = tune(7.2, 2, 9)


def at(ahead, aside):
    c, s = math.cos(angle), math.sin(angle)
    return (ahead * c - aside * s, 1 + ahead * s + aside * c)


back = at(-0.23, 0)
plate = beam(at(-0.23, -0.23), at(-0.23, 0.23))
lip = beam(at(-0.23, -0.23), at(0.05, -0.23))
weld(at(-0.23, -0.23), plate, lip)
post = beam((back[0], 0), back, solid=False)
weld((back[0], 0), post)
"""
RAM = f"""{CUP}motor(slider(back, angle, 1, post, plate), speed)
"""
PATIENT = f"""{RAM}

def control(sensors):
    return {{"motor": 1 if sensors["time"] > 4 else 0}}
"""
STAGED = f"""{CUP}sleeve = beam(at(-0.6, 0), back, 0.2, 100, solid=False)
motor(slider(back, angle, 1.5, post, sleeve), 8)
motor(slider(back, angle, 1, sleeve, plate), speed)
"""


@register
class Launcher(Task):
    id, domain = "launcher", "dynamics"
    goal = """A ball of radius 0.15 m is let go at (0, 1). Throw it into a basket, 1.2 m wide and 0.6 m high, at
        x = {distance}. The basket's pointed lid is taken away at {opens} s. The ground, at y = 0, is a mount, and the
        ball must not touch it outside the basket."""
    view, seconds, kit = (-2, -0.5, 16, 9), 8, ("beam", "wheel", "weld", "pivot", "slider", "motor")
    sensors = {"x": "the ball's place, in m", "y": "its height"}

    distance = visible(6, "m", "the middle of the basket")
    opens = visible(0, "s", "when the lid goes")
    wind = hidden(0, "N", "the wind's push on the ball, to the right")
    zone, most_parts, most_mass, most_length = (-1.5, 0, 1.5, 2.5), 10, 100, 2
    most_actuators, most_speed, power = 3, 9, 4000

    mutations = ({"distance": 8}, {"wind": -6}, {"opens": 4}, {"distance": 14})
    designs = (RAM, tuned(RAM, {"speed": 8.5}), tuned(RAM, {"speed": 8.6}), PATIENT, tuned(STAGED, {"speed": 2.93}))

    def build(self) -> None:
        world, x = self.world, self.distance
        world.mount(world.block(-6, -1, 40, 0))
        for side in (-0.65, 0.65):
            world.block(x + side - 0.05, 0, x + side + 0.05, 0.6)
        self.lid = world.polygon([(x - 0.7, 0.6), (x + 0.7, 0.6), (x, 1.4)])
        self.ball = world.disc((0, 1), 0.15, 2)

    def act(self, commands: Mapping[str, float]) -> None:
        self.ball.ApplyForceToCenter((self.wind, 0), True)
        if self.world.seconds >= self.opens and self.lid.position.y > 0:
            self.lid.position = (0, -100)

    def sense(self) -> dict[str, float]:
        return dict(zip("xy", self.ball.position.tuple, strict=True))

    def judge(self) -> Standing:
        x, y = self.ball.position.tuple
        miss = x - self.distance
        progress, down = 1 - math.hypot(miss, y - 0.15) / (self.distance + 1), y < 0.2
        if down and abs(miss) < 0.6:
            return Standing(1, "the ball is in the basket", passed=True)
        where = f"{abs(miss):z.2f} m {'beyond' if miss > 0 else 'short of'} the basket's middle"
        return Standing(progress, f"the ball {'landed' if down else 'is'} {where}", failed=down)
