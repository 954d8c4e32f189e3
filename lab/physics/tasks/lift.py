"""A lift for a fragile crate."""

from lab.physics.task import Standing, Task, hidden, visible
from lab.physics.tasks import register
from lab.physics.tuning import tuned
from lab.physics.world import RATE

TABLE = """
stroke = tune(1.2, 0.2, 2)
speed = tune(0.5, 0.05, 1)

table = beam((-0.6, 0.3), (0.6, 0.3))
stem = beam((0, 0), (0, 0.3), solid=False)
weld((0, 0.3), table, stem)
"""
RAM = f"""{TABLE}motor(slider((0, 0), 1.5708, stroke, stem), speed)
"""
TWIN = f"""{TABLE}ram = slider((0, 0), 1.5708, stroke, stem)
motor(ram, speed)
motor(ram, speed)
"""
TELESCOPE = f"""{TABLE}sleeve = beam((0, 0), (0, 0.3), 0.3, 300, solid=False)
motor(slider((0, 0), 1.5708, stroke, sleeve), speed)
motor(slider((0, 0.2), 1.5708, stroke, sleeve, stem), speed)
"""


@register
class Lift(Task):
    id, domain = "lift", "kinematics"
    goal = """A crate, 0.6 m square, is let go at x = 0 with its base at y = 0.38. Hold its base within 0.1 m of y =
        {height} for a second. It must never rise faster than {gentle} m/s. The ground, at y = 0, is a mount."""
    view, seconds, kit = (-4.5, -0.5, 4.5, 4.8), 10, ("beam", "wheel", "weld", "pivot", "slider", "motor")
    sensors = {"height": "the crate's base, in m"}

    height = visible(1.55, "m", "where the crate must go")
    gentle = visible(0.8, "m/s", "the fastest that it may rise")
    load = hidden(80, "kg", "the crate's mass")
    zone, most_parts, most_mass, most_length = (-2, 0, 2, 0.4), 10, 150, 2
    most_actuators, most_speed, power = 4, 1, 1500

    mutations = ({"height": 2.2}, {"gentle": 0.3}, {"height": 3.75}, {"load": 220})
    designs = (
        RAM,
        tuned(RAM, {"stroke": 1.85}),
        tuned(RAM, {"speed": 0.22}),
        tuned(TELESCOPE, {"stroke": 1.7, "speed": 0.3}),
        TWIN,
    )

    def build(self) -> None:
        self.world.mount(self.world.block(-8, -1, 8, 0))
        self.crate = self.world.block(-0.3, 0.38, 0.3, 0.98, self.load)
        self.base = 0.38

    def sense(self) -> dict[str, float]:
        return {"height": self.crate.position.y - 0.3}

    def judge(self) -> Standing:
        before, self.base = self.base, self.sense()["height"]
        gap, speed = self.height - self.base, max(self.crate.linearVelocity.y, (self.base - before) * RATE / self.every)
        progress = 1 - abs(gap) / self.height
        if speed > self.gentle:
            return Standing(progress, f"the crate rose at {speed:z.2f} m/s, {gap:z.2f} m below its goal", failed=True)
        text = f"the crate is {abs(gap):z.2f} m too {'low' if gap > 0 else 'high'}"
        return Standing(progress, text, passed=self.held(abs(gap) < 0.1) >= 1)
