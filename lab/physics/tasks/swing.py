"""A swing that weak thrusters must pump up."""

from lab.physics.task import Standing, Task, hidden, visible
from lab.physics.tasks import register
from lab.physics.tuning import tuned

TIMED = """
period = tune(3.55, 1, 8)
duty = tune(0.5, 0.1, 0.9)

thruster((0, 0), 0)


def control(sensors):
    return {"thruster": 1 if sensors["time"] / period % 1 < duty else 0}
"""
FELT = """
thruster((0, 0), 0, "forth")
thruster((0, 0), 3.1416, "back")


def control(sensors):
    way = 1 if sensors["rate"] >= 0 else -1
    return {"forth": way, "back": -way}
"""


@register
class Swing(Task):
    id, domain = "swing", "dynamics"
    goal = "A seat at (0, 0), which is a mount, hangs from a rod {rod} m long. Swing it {angle} rad from the vertical."
    view, seconds, kit = (-8.5, -0.7, 8.5, 8.3), 24, ("thruster",)
    sensors = {"angle": "from the vertical, in rad, to the right", "rate": "its change, in rad/s"}

    rod = visible(3, "m", "the length of the rod")
    angle = visible(1, "rad", "the angle to reach")
    drag = hidden(0.01, "1/s", "the air's damping")
    most_actuators, power = 2, 24

    mutations = ({"rod": 4.5}, {"gravity": 6}, {"angle": 2.8}, {"drag": 0.19})
    designs = (TIMED, tuned(TIMED, {"period": 4.35}), tuned(TIMED, {"period": 4.6}), FELT, FELT)

    def build(self) -> None:
        world, top = self.world, (0, self.rod)
        hook, rod = world.disc(top, 0.1), world.block(-0.03, 0, 0.03, self.rod, 0.5, role="ghost", maskBits=0)
        self.seat = world.mount(world.disc((0, 0), 0.3, 20))
        self.seat.linearDamping = self.drag
        world.pivot(hook, self.seat, top)
        world.weld(self.seat, rod, (0, 0))
        self.highest = 0.0

    def sense(self) -> dict[str, float]:
        return {"angle": self.seat.angle, "rate": self.seat.angularVelocity}

    def judge(self) -> Standing:
        self.highest = max(self.highest, abs(self.seat.angle))
        text = f"the swing reached {self.highest:z.2f} of {self.angle:g} rad"
        return Standing(self.highest / self.angle, text, passed=self.highest >= self.angle)
