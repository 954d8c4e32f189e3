"""The judged physics loop: a controller evolves against a learned validator, and the simulator is the truth."""

from lab.adapt.judged.controller import SCENES
from lab.adapt.judged.evolution import Evolution
from lab.adapt.judged.runs import ARMS, Evolved, evolve
from lab.adapt.judged.study import standings, trials

__all__ = ["ARMS", "SCENES", "Evolution", "Evolved", "evolve", "standings", "trials"]
