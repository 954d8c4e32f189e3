"""A pole to balance on a cart."""

import math
from collections.abc import Mapping

from lab.physics.task import Standing, Task, hidden, visible
from lab.physics.tasks import register
from lab.physics.tuning import tuned

GAINS = """
on_angle = tune(1.5, 0, 12)
on_rate = tune(0.3, 0, 4)
on_place = tune(0.08, 0, 1)
on_speed = tune(0.13, 0, 1.5)
"""
PLAIN = f"""{GAINS}

def control(s):
    return {{"push": on_angle * s["angle"] + on_rate * s["rate"] + on_place * s["x"] + on_speed * s["speed"]}}
"""
INTEGRAL = f"""{GAINS}total = [0.0]


def control(s):
    total[0] += s["x"] * 0.05
    upright = on_angle * s["angle"] + on_rate * s["rate"]
    return {{"push": upright + on_place * s["x"] + on_speed * s["speed"] + 0.05 * total[0]}}
"""
DIFFERENCES = f"""{GAINS}last = {{}}


def control(s):
    rate, speed = [(s[name] - last.get(name, s[name])) / 0.05 for name in ("angle", "x")]
    last.update(s)
    return {{"push": on_angle * s["angle"] + on_rate * rate + on_place * s["x"] + on_speed * speed}}
"""


@register
class CartPole(Task):
    id, domain = "cartpole", "control"
    goal = """A pole {pole} m long leans on a cart. Keep it within 0.8 rad of upright and the cart within 2.4 m of x =
        0. Then hold them within 0.03 rad and 0.1 m for two seconds."""
    view, seconds, every = (-3.6, -0.6, 3.6, 3.4), 15, 3
    sensors = {
        "x": "the cart's place, in m",
        "speed": "in m/s",
        "angle": "the pole's lean to the right, in rad",
        "rate": "in rad/s",
    }
    controls = {"push": "the force on the cart, to the right"}

    pole = visible(1, "m", "the length of the pole")
    force = hidden(20, "N", "the strongest push")
    bias = hidden(0, "rad", "the error of the angle's sensor")
    alive = hidden(1, "", "the gain of the speed's and the rate's sensors")

    mutations = ({"force": 7}, {"pole": 3}, {"bias": 0.06}, {"alive": 0})
    designs = (
        PLAIN,
        tuned(PLAIN, {"on_angle": 4.3, "on_rate": 0.86, "on_place": 0.23, "on_speed": 0.37}),
        tuned(PLAIN, {"on_angle": 2.5, "on_rate": 1}),
        tuned(INTEGRAL, {"on_angle": 2, "on_rate": 0.4, "on_place": 0.16, "on_speed": 0.2}),
        DIFFERENCES,
    )

    def build(self) -> None:
        world, (x, y) = self.world, (self.pole * math.sin(0.12), self.pole * math.cos(0.12))
        rail, self.cart = world.block(-2.7, -0.2, 2.7, -0.15), world.block(-0.3, -0.15, 0.3, 0.15, 1)
        self.stick = world.block(-0.04, 0, 0.04, self.pole, 0.2, role="part", maskBits=0)
        self.stick.transform = ((x / 2, y / 2), -0.12)
        world.slider(rail, self.cart, (0, 0), 0, (-3, 3))
        world.pivot(self.cart, self.stick, (0, 0))

    def act(self, commands: Mapping[str, float]) -> None:
        self.cart.ApplyForceToCenter((self.force * commands["push"], 0), True)

    def sense(self) -> dict[str, float]:
        rates = {"speed": self.alive * self.cart.linearVelocity.x, "rate": -self.alive * self.stick.angularVelocity}
        return {"x": self.cart.position.x, "angle": self.bias - self.stick.angle, **rates}

    def judge(self) -> Standing:
        x, lean = self.cart.position.x, -self.stick.angle
        steady, lost = self.held(abs(x) < 0.1 and abs(lean) < 0.03), abs(x) > 2.4 or abs(lean) > 0.8
        progress = 0.5 * self.world.seconds / self.seconds + 0.25 * steady
        return Standing(progress, f"the cart is at x = {x:z.2f} and the pole leans {lean:z.2f} rad", steady >= 2, lost)
