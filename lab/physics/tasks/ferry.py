"""A ferry for a crate."""

import math
from collections.abc import Mapping

from lab.physics.task import Standing, Task, hidden, visible
from lab.physics.tasks import register
from lab.physics.tuning import tuned

KNOBS = """
middle = tune(0, -2, 2)
length = tune(2.4, 1, 3)
depth = tune(0.3, 0.1, 1)

y = 0.25 - depth / 2
"""
RAFT = f"""{KNOBS}beam((middle - length / 2, y), (middle + length / 2, y), depth, 20)
thruster((middle, y), 0)
"""
TUG = f"""{RAFT}thruster((middle, y), 0)


def control(sensors):
    return {{"thruster": sensors["time"]}}
"""
BARGE = f"""{KNOBS}beam((-length, y), (0, y), depth, 20)
beam((0, y), (length, y), depth, 20)
weld((0, y))
for _ in range(3):
    thruster((0, y), 0)
"""
WATER, DRAG, SLICES = 100, 2, (0.125, 0.375, 0.625, 0.875)  # kg/m²; 1/s on the water that a part displaces


@register
class Ferry(Task):
    id, domain = "ferry", "granular and fluid"
    goal = """Water of 100 kg/m² lies below y = 0, and bears each solid beam by its own area. A crate, 0.6 m square, is
        let go at x = {start} with its base at y = 0.3. Bring it to x = 8, and keep its middle above the water."""
    view, seconds, every, kit = (-4, -2.5, 12, 3), 14, 3, ("beam", "weld", "thruster")
    sensors = {"x": "the crate's place, in m", "tilt": "its angle, in rad"}

    start = visible(0, "m", "where the crate is let go")
    load = hidden(30, "kg", "the crate's mass")
    current = hidden(0, "m/s", "the water's speed, to the right")
    zone, most_parts, most_mass, most_length = (-3, -1, 3, 1), 6, 200, 3
    most_actuators, power = 3, 160

    mutations = ({"load": 70}, {"start": 1.4}, {"current": -2.2}, {"load": 280, "power": 260})
    designs = (
        RAFT,
        tuned(RAFT, {"length": 3, "depth": 0.4}),
        tuned(RAFT, {"middle": 1.4}),
        TUG,
        tuned(BARGE, {"length": 3, "depth": 0.8}),
    )

    def build(self) -> None:
        self.world.block(-12, -6, 24, 0, role="water", maskBits=0)
        self.crate = self.world.block(self.start - 0.3, 0.3, self.start + 0.3, 0.9, self.load)

    def act(self, commands: Mapping[str, float]) -> None:
        for body, shape in zip(self.world.bodies, self.world.shapes, strict=True):
            if shape.role != "part":
                continue
            (ax, ay), (bx, by), _, (dx, dy) = shape.corners
            thickness, displaced = math.hypot(dx - ax, dy - ay), 0.0
            each = WATER * thickness * math.hypot(bx - ax, by - ay) / len(SLICES)
            for along in SLICES:
                point = body.GetWorldPoint(((bx - ax) * (along - 0.5), (by - ay) * (along - 0.5)))
                water = each * min(max(0.5 - point.y / thickness, 0), 1)
                body.ApplyForce((DRAG * water * self.current, water * self.gravity), point, True)
                displaced += water
            body.linearDamping = body.angularDamping = DRAG * displaced / body.mass

    def sense(self) -> dict[str, float]:
        return {"x": self.crate.position.x, "tilt": self.crate.angle}

    def judge(self) -> Standing:
        x, y = self.crate.position.tuple
        progress = (x + 4) / 12
        if y < 0:
            return Standing(progress, f"the crate sank at x = {x:z.2f}", failed=True)
        if x >= 8:
            return Standing(1, "the crate has arrived", passed=True)
        return Standing(progress, f"the crate is at x = {x:z.2f}, {8 - x:z.2f} m short")
