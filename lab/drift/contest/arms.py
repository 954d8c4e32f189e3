"""The arms of the comparison, each with the settings that tuning chooses among."""

from collections.abc import Callable, Mapping
from itertools import product
from typing import Any, NamedTuple

from lab.drift.contest.detectors import DETECTORS, Alarmed
from lab.drift.contest.gates import Pairwise, Significance
from lab.drift.contest.ratchet import Ratchet
from lab.drift.contest.simple import Frozen, Oracle, Relabel
from lab.drift.desk import Arm, Desk
from lab.drift.monitor import Watch
from lab.drift.response import Guarded
from lab.drift.thrifty import Thrifty

Settings = dict[str, Any]
TWICE = 22  # labels a round that, with the anchors, come to twice the guard's over 20 rounds
MEMORIES = (3, 6, 12, 20)
RATCHETS = {"alpha": (0, 0.5, 2), "penalty": (0, 0.02), "phase": (1, 5)}


class Entrant(NamedTuple):
    """How to build an arm, and the values of each setting that tuning tries."""

    build: Callable[..., Arm]
    choices: Mapping[str, tuple[Any, ...]] = {}

    @property
    def candidates(self) -> list[Settings]:
        """Every combination of the choices."""
        return [dict(zip(self.choices, values, strict=True)) for values in product(*self.choices.values())]


def _alarmed(name: str) -> Entrant:
    def build(desk: Desk, memory: int, **detector: float) -> Arm:
        return Alarmed(desk, DETECTORS[name].build(**detector), memory)

    return Entrant(build, {"memory": MEMORIES})


ARMS = {
    "unguarded": Entrant(Arm),
    "oracle": Entrant(Oracle),
    "frozen": Entrant(Frozen),
    "relabel": Entrant(Relabel, {"labels": (TWICE,), "memory": MEMORIES}),
    "relabel, same labels": Entrant(Relabel, {"labels": (Watch.audits,), "memory": MEMORIES}),
    **{name: _alarmed(name) for name in DETECTORS if name != "breaker"},
    "Double Ratchet": Entrant(Ratchet, {"labels": (Watch.audits,), **RATCHETS}),
    "Double Ratchet, anchors only": Entrant(Ratchet, {"labels": (0,), **RATCHETS}),
    "GSME": Entrant(Significance, {"update": (False, True), "z": (0, 1, 1.96)}),
    "pairwise": Entrant(Pairwise, {"update": (False, True)}),
    "guard": Entrant(lambda desk: Guarded(desk, Watch())),
    "guard, no grace": Entrant(lambda desk: Guarded(desk, Watch(grace=0))),
    "guard, thrifty": Entrant(Thrifty),
}
