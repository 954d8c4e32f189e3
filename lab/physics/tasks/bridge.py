"""A bridge for a truck."""

import math
from collections.abc import Mapping

from lab.physics.task import Standing, Task, hidden, visible
from lab.physics.tasks import register
from lab.physics.tuning import tuned

PROPPED = """
span = tune(6, 4, 12)
panel = tune(2, 1, 3)
drop = tune(1.3, 0.5, 2.8)

y = -0.05
beam((0, y), (panel, y))
beam((panel, y), (span - panel, y))
beam((span - panel, y), (span, y))
for bank, node in ((0, panel), (span, span - panel)):
    beam((bank, -drop), (node, y), solid=False)
    pivot((bank, y))
    pivot((bank, -drop))
    pivot((node, y))
"""
TRUSS = """
span = tune(6, 4, 12)
depth = tune(2, 0.5, 2.6)

panels = int((span + 0.8) / 3) + 1
width = (span + 0.8) / panels
top = [(i * width - 0.4, 0.07) for i in range(panels + 1)]
bottom = [(x + width / 2, -depth) for x, _ in top[:-1]]
for i in range(panels):
    beam(top[i], top[i + 1])
    beam(top[i], bottom[i], 0.05, solid=False)
    beam(bottom[i], top[i + 1], 0.05, solid=False)
    if i:
        beam(bottom[i - 1], bottom[i], 0.05, solid=False)
for node in top + bottom:
    pivot(node)
"""


@register
class Bridge(Task):
    id, domain = "bridge", "statics"
    goal = """A truck, which is one wheel of radius 0.5 m, drives from the left at 2 m/s. Carry it over the gap from
        x = 0 to {span} m, and 1 m beyond, without its axle falling below y = -0.3. Both banks are mounts, with their
        tops at y = 0."""
    view, seconds, kit = (-3, -4, 14, 3), 12, ("beam", "weld", "pivot")

    span = visible(6, "m", "the width of the gap")
    load = hidden(200, "kg", "the truck's mass")
    rock = hidden(math.inf, "N", "the load that the banks hold a joint against")
    zone, most_parts, most_mass, most_length, strength = (-1, -3, 13, 3), 24, 400, 3, 6000

    mutations = ({"span": 7}, {"load": 380}, {"rock": 700}, {"span": 11})
    designs = (
        PROPPED,
        tuned(PROPPED, {"span": 7, "panel": 2.2, "drop": 1.8}),
        tuned(PROPPED, {"panel": 1.6, "drop": 2.5}),
        TRUSS,
        tuned(TRUSS, {"span": 11, "depth": 2.4}),
    )

    def build(self) -> None:
        self.world.mount(self.world.block(-6, -6, 0, 0), self.rock)
        self.world.mount(self.world.block(self.span, -6, self.span + 12, 0), self.rock)
        self.truck = self.world.disc((-2, 0.5), 0.5, self.load)

    def act(self, commands: Mapping[str, float]) -> None:
        self.truck.angularVelocity = -4

    def judge(self) -> Standing:
        x, y = self.truck.position.tuple
        progress, short = x / (self.span + 1), self.span + 1 - x
        if y < -0.3:
            return Standing(progress, f"the truck fell at x = {x:z.2f}, {short:z.2f} m short", failed=True)
        if short <= 0:
            return Standing(1, "the truck is across", passed=True)
        return Standing(progress, f"the truck is at x = {x:z.2f}, {short:z.2f} m short")
