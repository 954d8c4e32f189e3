"""A vehicle over a step, a trench and a ramp."""

from lab.physics.task import Standing, Task, hidden, visible
from lab.physics.tasks import register
from lab.physics.tuning import tuned

KNOBS = """
radius = tune(0.3, 0.15, 0.6)
base = tune(1.4, 0.6, 3)
speed = tune(5, 1, 5)
density = tune(100, 20, 400)

y = radius + 0.02
beam((-base / 2, y), (base / 2, y), density=density)
"""
CAR = f"""{KNOBS}wheel((-base / 2, y), radius)
wheel((base / 2, y), radius)
motor(pivot((-base / 2, y)), -speed)
pivot((base / 2, y))
"""
DRIVEN = f"""{KNOBS}for x in (-base / 2, base / 2):
    wheel((x, y), radius)
    motor(pivot((x, y)), -speed)
"""
CRAWLER = f"""{KNOBS}for x in (-base / 2, -base / 6, base / 6, base / 2):
    wheel((x, y), radius)
    motor(pivot((x, y)), -speed)
"""


@register
class Rover(Task):
    id, domain = "rover", "kinematics"
    goal = """Bring the centre of mass of the parts past x = 16. The ground, at y = 0, steps up {step} m at x = 4, has a
        trench {trench} m wide from x = 8, and rises {rise} m from x = 11 to 15."""
    view, seconds, kit = (-3, -3, 18, 5), 16, ("beam", "wheel", "weld", "pivot", "motor")
    sensors = {"x": "the centre of mass, in m"}

    step = visible(0.05, "m", "the height of the step")
    trench = visible(0.1, "m", "the width of the trench")
    rise = visible(0.6, "m", "the height of the ramp")
    grip = hidden(0.8, "", "the ramp's friction")
    zone, most_parts, most_mass, most_length = (-2.2, 0, 2.2, 1.3), 8, 500, 3
    most_actuators, most_speed, power = 4, 5, 400

    mutations = ({"step": 0.32}, {"rise": 0.2, "trench": 0.75, "grip": 0.5}, {"rise": 2, "power": 21}, {"trench": 1.4})
    designs = (
        CAR,
        tuned(CAR, {"radius": 0.55}),
        tuned(CAR, {"radius": 0.6}),
        tuned(DRIVEN, {"radius": 0.225, "base": 1, "density": 20}),
        tuned(CRAWLER, {"radius": 0.55, "base": 3}),
    )

    def build(self) -> None:
        world, level, top = self.world, self.step, self.step + self.rise
        world.block(-8, -4, 4, 0)
        world.block(4, -4, 8, level)
        world.block(8 + self.trench, -4, 11, level)
        world.polygon([(11, -4), (15, -4), (15, top), (11, level)], friction=self.grip)
        world.block(15, -4, 22, top)

    def centre(self) -> tuple[float, float]:
        mass = sum(part.mass for part in self.parts) or 1
        places = [(part.mass / mass, *part.position.tuple) for part in self.parts]
        return sum(share * x for share, x, _ in places), sum(share * y for share, _, y in places)

    def sense(self) -> dict[str, float]:
        return {"x": self.centre()[0]}

    def judge(self) -> Standing:
        x, y = self.centre()
        if x >= 16:
            return Standing(1, "the rover has arrived", passed=True)
        return Standing(x / 16, f"the rover is at ({x:z.2f}, {y:z.2f}), {16 - x:z.2f} m short", failed=y < -1)
