"""A shelf that holds a crate far from a wall."""

import math
from collections.abc import Mapping

from lab.physics.task import Standing, Task, hidden, visible
from lab.physics.tasks import register
from lab.physics.tuning import tuned

BRACKET = """
length = tune(2, 1, 3)
node = tune(1.2, 0.5, 3)
drop = tune(0.8, 0.3, 2.5)

beam((0, 0), (length, 0))
beam((0, -drop), (node, 0), solid=False)
pivot((0, 0))
pivot((0, -drop))
pivot((node, 0))
"""
RIMMED = f"""{BRACKET}for x in (1.15, 1.85):
    beam((x, 0), (x, 0.5))
    weld((x, 0))
"""
LONG = """
beam((0, 0), (2.4, 0))
beam((2.4, 0), (5, 0))
for start, end in [((0, -1.7), (2.4, 0)), ((0, -1.7), (2.6, -1.3)), ((2.6, -1.3), (2.4, 0)), ((2.6, -1.3), (5, 0))]:
    beam(start, end, 0.05, solid=False)
for node in [(0, 0), (0, -1.7), (2.4, 0), (2.6, -1.3), (5, 0)]:
    pivot(node)
"""


@register
class Shelf(Task):
    id, domain = "shelf", "statics"
    goal = """A crate, 0.5 m square, is let go at x = {reach} m with its base at y = 0.1. Keep it above y = -0.3 to the
        end. The wall at x = 0 is a mount."""
    view, seconds, kit = (-1.5, -3.5, 7.5, 1.5), 6, ("beam", "weld", "pivot")

    reach = visible(1.5, "m", "the crate's distance from the wall")
    load = hidden(60, "kg", "the crate's mass")
    gust = hidden(0, "N", "the wind's strongest push on the crate")
    zone, most_parts, most_mass, most_length, strength = (0, -3, 6, 1), 12, 200, 3, 3000

    mutations = ({"reach": 2.5}, {"load": 160}, {"gust": 640}, {"reach": 4.5})
    designs = (
        BRACKET,
        tuned(BRACKET, {"length": 2.9, "node": 2.2, "drop": 1.8}),
        tuned(BRACKET, {"node": 1.6, "drop": 2.3}),
        tuned(RIMMED, {"node": 1.7, "drop": 1.8}),
        LONG,
    )

    def build(self) -> None:
        self.world.mount(self.world.block(-2, -6, 0, 4))
        self.crate = self.world.block(self.reach - 0.25, 0.1, self.reach + 0.25, 0.6, self.load)

    def act(self, commands: Mapping[str, float]) -> None:
        self.crate.ApplyForceToCenter((self.gust * math.sin(self.world.seconds), 0), True)

    def judge(self) -> Standing:
        (x, y), progress = self.crate.position.tuple, self.world.seconds / self.seconds
        if y - 0.25 < -0.3:
            return Standing(progress, f"the crate fell at x = {x:z.2f}", failed=True)
        return Standing(progress, f"the crate is {y + 0.05:z.2f} m above the line", passed=progress >= 1)
