"""A cradle for an egg, in a room where gravity swings."""

import math
from collections.abc import Mapping

from lab.physics.task import Standing, Task, hidden, visible
from lab.physics.tasks import register
from lab.physics.tuning import tuned

BOWL = """
width = tune(0.8, 0.3, 2)
rim = tune(0.2, 0.1, 1.5)
height = tune(0.3, 0.1, 2)

beam((-width / 2, height), (width / 2, height))
for x in (-width / 2, width / 2):
    beam((x, height), (x, height + rim))
    weld((x, height))
"""
CUP = f"""{BOWL}beam((0, 0), (0, height), solid=False)
weld((0, 0))
weld((0, height))
"""
CAGE = f"""{CUP}beam((-width / 2, height + rim), (width / 2, height + rim))
weld((-width / 2, height + rim))
weld((width / 2, height + rim))
"""
TOWER = f"""{BOWL.replace("tune(0.3, 0.1, 2)", "tune(3.9, 2, 4)")}beam((0, 0), (0, height / 2), 0.3, 300, solid=False)
beam((0, height / 2), (0, height), 0.3, solid=False)
for y in (0, height / 2, height):
    weld((0, y))
"""
RADIUS = 0.2


@register
class Cradle(Task):
    id, domain = "cradle", "exotic"
    goal = """Gravity swings from side to side. An egg of radius 0.2 m is let go at x = 0 with its base at y = {base}.
        Keep it within 0.8 m of there, and off the floor, to the end. The floor, at y = 0, is a mount."""
    view, seconds, kit = (-5, -0.5, 5, 5.4), 8, ("beam", "weld", "pivot")

    base = visible(0.4, "m", "the height of the egg's base")
    tilt = hidden(0.4, "rad", "how far gravity swings")
    zone, most_parts, most_mass, most_length, strength = (-2, 0, 2, 5), 10, 300, 2, 20_000

    mutations = ({"tilt": 1.35}, {"base": 1.6}, {"tilt": 3}, {"base": 4.4})
    designs = (
        CUP,
        tuned(CUP, {"width": 0.6, "rim": 0.7}),
        tuned(CUP, {"height": 1.5}),
        tuned(CAGE, {"rim": 0.7}),
        tuned(TOWER, {"rim": 0.8}),
    )

    def build(self) -> None:
        self.floor = self.world.mount(self.world.block(-8, -1, 8, 0))
        self.egg = self.world.disc((0, self.base + RADIUS), RADIUS, 5)

    def act(self, commands: Mapping[str, float]) -> None:
        angle = self.tilt * math.sin(2 * math.pi * self.world.seconds / self.seconds)
        self.world.b2.gravity = (self.gravity * math.sin(angle), -self.gravity * math.cos(angle))

    def judge(self) -> Standing:
        (x, y), progress = self.egg.position.tuple, self.world.seconds / self.seconds
        away = math.hypot(x, y - self.base - RADIUS)
        if away > 0.8 or y < RADIUS + 0.03:
            return Standing(progress, f"the egg got away, to ({x:z.2f}, {y:z.2f})", failed=True)
        return Standing(progress, f"the egg is {away:z.2f} m from its start", passed=progress >= 1)
