"""A dam against slippery grains."""

import math

from lab.physics.task import Standing, Task, hidden, visible
from lab.physics.tasks import register
from lab.physics.tuning import tuned

WALL = """
height = tune(1.6, 0.5, 3)
thickness = tune(0.1, 0.05, 1)
density = tune(100, 20, 400)

x = thickness / 2
beam((x, 0), (x, height), thickness, density)
weld((x, 0))
"""
BRACED = """
beam((0.05, 0), (0.05, 3), density=250)
for height in (0.9, 1.9):
    beam((2.2, 0), (0.05, height), solid=False, density=150)
    pivot((0.05, height))
pivot((0.05, 0))
pivot((2.2, 0))
"""
STACKED = """
for y in (0, 0.9):
    beam((0.05, y), (0.05, y + 0.9), density=400)
weld((0.05, 0))
weld((0.05, 0.9))
"""


@register
class Dam(Task):
    id, domain = "dam", "granular and fluid"
    goal = """Slippery grains, 0.3 m across, are stacked {rows} high between x = -2.5 and 0. Keep all of them left of x
        = 0.5 to the end. The ground, at y = 0, is a mount."""
    view, seconds, kit = (-3.2, -0.5, 4.3, 3.7), 4, ("beam", "weld", "pivot")

    rows = visible(6, "", "the layers of grains")
    soil = hidden(math.inf, "N", "the load that the ground holds a joint against")
    grain = hidden(4, "kg", "a grain's mass")
    zone, most_parts, most_mass, most_length, strength = (0, 0, 3, 3), 8, 160, 3, 3500

    mutations = ({"rows": 9, "grain": 1.5}, {"soil": 300}, {"rows": 10, "grain": 11}, {"most_length": 1})
    designs = (WALL, tuned(WALL, {"height": 2.4}), tuned(WALL, {"thickness": 0.95, "density": 100}), BRACED, STACKED)

    def build(self) -> None:
        world = self.world
        world.mount(world.block(-6, -1, 12, 0), self.soil)
        world.block(-3, 0, -2.5, 3.5)
        places = [
            (-2.34 + 0.333 * i + 0.167 * (row % 2), 0.16 + 0.255 * row) for row in range(self.rows) for i in range(7)
        ]
        self.grains = [world.disc(place, 0.15, self.grain, friction=0.02) for place in places]

    def judge(self) -> Standing:
        progress = self.world.seconds / self.seconds
        x, y = max(grain.position.tuple for grain in self.grains)
        if x > 0.5:
            return Standing(progress, f"a grain crossed the line at a height of {y:z.2f} m", failed=True)
        return Standing(progress, f"the foremost grain is {0.5 - x:z.2f} m behind the line", passed=progress >= 1)
