"""A craft to set down on a pad."""

import math
from collections.abc import Mapping

from lab.physics.task import Standing, Task, hidden, visible
from lab.physics.tasks import register
from lab.physics.tuning import tuned
from lab.physics.world import RATE

GAINS = """
hover = tune(0.4, 0, 1)
sink = tune(0.35, 0.05, 2)
on_climb = tune(0.12, 0.02, 1)
on_place = tune(0.12, 0, 1.5)
on_speed = tune(0.25, 0, 1.5)


def fly(s, x, climb):
    up = hover + on_climb * (climb - s["vy"])
    return {"up": up, "side": on_place * (x - s["x"]) - on_speed * s["vx"]}

"""
STRAIGHT = f"""{GAINS}
def control(s):
    return fly(s, 0, -0.3 - sink * s["y"])
"""
OVER = f"""{GAINS}
def control(s):
    if s["x"] < -2 and s["y"] < 11:
        return fly(s, -6, 2)
    return fly(s, 0, 0 if s["x"] < -1.5 else -0.3 - sink * s["y"])
"""
UNDER = f"""{GAINS}
def control(s):
    if s["y"] < 1.2:
        return fly(s, 0, -0.4 if abs(s["x"]) < 0.2 else 0.8 - s["y"])
    return fly(s, 4.5, -1.5 if s["x"] > 3.5 else 0)
"""


@register
class Lander(Task):
    id, domain = "lander", "control"
    goal = """A craft, 0.6 m wide, starts at (-6, 8). Set it down within 0.4 m of (0, 0), the middle of a pad, at under
        1 m/s, and touch nothing else. A wall {wall} m high stands at x = -3."""
    view, seconds = (-13, -1.5, 13, 13), 20
    sensors = {"x": "the craft's place, in m", "y": "its base above the pad", "vx": "in m/s", "vy": "in m/s"}
    controls = {"up": "the main engine, from 0 to 1", "side": "the push to the right"}

    wall = visible(1, "m", "the height of the wall")
    roof = visible(0, "m", "the width of a roof at y = 2, on a wall at x = -1.5, that reaches to the right")
    wind = hidden(0, "N", "the wind's push, to the right")

    mutations = ({"gravity": 14}, {"wind": 20}, {"wall": 10.5}, {"roof": 4})
    designs = (
        STRAIGHT,
        tuned(STRAIGHT, {"hover": 0.56}),
        tuned(STRAIGHT, {"on_place": 1, "on_speed": 0.9}),
        OVER,
        tuned(UNDER, {"on_climb": 0.3, "on_place": 0.3, "on_speed": 0.4}),
    )

    def build(self) -> None:
        world = self.world
        world.block(-60, -2, 60, -0.5)
        world.block(-3.1, -0.5, -2.9, self.wall)
        world.block(-0.7, -0.5, 0.7, 0)
        if self.roof:
            world.block(-1.7, -0.5, -1.5, 2.2)
            world.block(-1.5, 2, self.roof - 1.5, 2.2)
        self.craft = world.block(-6.3, 8, -5.7, 8.6, 10, role="part")
        self.craft.fixedRotation = True
        self.closing = 0.0

    def act(self, commands: Mapping[str, float]) -> None:
        x, y = self.wind + 80 * commands["side"], 250 * max(commands["up"], 0)
        self.craft.ApplyForceToCenter((x, y), True)
        # A touch will have changed the speed by the next tick, so take the most that it can be until then.
        (vx, vy), mass, tick = self.craft.linearVelocity.tuple, self.craft.mass, self.every / RATE
        self.closing = max(math.hypot(vx, vy), math.hypot(vx + x / mass * tick, vy + (y / mass - self.gravity) * tick))

    def sense(self) -> dict[str, float]:
        (x, y), (vx, vy) = self.craft.position.tuple, self.craft.linearVelocity.tuple
        return {"x": x, "y": y - 0.3, "vx": vx, "vy": vy}

    def judge(self) -> Standing:
        x, y = self.craft.position.tuple
        miss, height = x, y - 0.3
        progress, where = (
            1 / (1 + math.hypot(miss, height, self.closing) / 4),
            f"{abs(miss):z.2f} m to the pad's {'right' if miss > 0 else 'left'} at a height of {height:z.2f} m",
        )
        if not any(edge.contact.touching for edge in self.craft.contacts):
            return Standing(progress, f"the craft is {where}")
        good = abs(miss) < 0.4 and abs(height) < 0.1 and self.closing < 1
        return Standing(progress, f"the craft touched at up to {self.closing:z.2f} m/s, {where}", good, not good)
