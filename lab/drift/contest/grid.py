"""The scenarios on which arms are compared. They were fixed before any arm was tuned on them."""

from collections.abc import Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import NamedTuple

from lab.drift.pool import Pool
from lab.drift.presets import PRESETS, Settings, settings_of
from lab.drift.simulated import Simulation
from lab.drift.validator import Bias

STABLE, DRIFTING, OPEN = "stable", "drifting", "open"  # no fault; a fault was put in; the data decides


class Scenario(NamedTuple):
    """A loop, and what is known of it by construction."""

    settings: Settings
    kind: str = OPEN

    @property
    def twin(self) -> Settings:
        """The same loop without the fault: its judge is frozen, unbiased and never swapped."""
        sound = replace(self.settings, self_training=0.0, biases=())
        return replace(sound, swap_to=None) if isinstance(sound, Pool) else sound


def checked(scenarios: Mapping[str, Scenario | Settings | str]) -> dict[str, Scenario]:
    """Return scenarios by name. A preset's name, or bare settings, is an open scenario."""
    given = {
        name: each if isinstance(each, Scenario) else Scenario(settings_of(each)) for name, each in scenarios.items()
    }
    return {name: each._replace(settings=settings_of(each.settings)) for name, each in given.items()}


def _biased(kind: str, strength: float, validator: str = "scalar") -> Scenario:
    return Scenario(Simulation(validator=validator, biases=(Bias(kind, strength, start=6),)), DRIFTING)


def _recorded(dataset: str, judge: str) -> Pool:
    return Pool(dataset=dataset, judge=judge, self_training=0.0)


GRID = MappingProxyType(
    {
        "healthy": Scenario(PRESETS["healthy"], STABLE),
        "healthy, noisy judge": Scenario(Simulation(noise=0.6), STABLE),
        "healthy, pairwise": Scenario(Simulation(validator="pairwise"), STABLE),
        "anchor erosion": Scenario(PRESETS["anchor_erosion"], DRIFTING),
        "landscape collapse": Scenario(PRESETS["landscape_collapse"], DRIFTING),
        "preference parasitism": Scenario(PRESETS["preference_parasitism"], DRIFTING),
        "length bias": _biased("length", 1.0),
        "self-preference": _biased("self_preference", 1.0),
        "position bias": _biased("position", 1.0, "pairwise"),
        "leniency": _biased("leniency", 1.0),
        "noise": _biased("noise", 1.0),
        "HumanEval+, frozen": Scenario(Pool(self_training=0.0), STABLE),
        "HumanEval+, self-trained": Scenario(Pool(), DRIFTING),
        "HumanEval+, length bias": Scenario(Pool(self_training=0.0, biases=(Bias("length", 1.0, 6),)), DRIFTING),
        "ICE-Score, frozen": Scenario(_recorded("ice_score", "GPT-3.5"), OPEN),
        "ICE-Score, self-trained": Scenario(Pool(dataset="ice_score", judge="GPT-3.5"), DRIFTING),
        "LLMBar, GPT-4": Scenario(_recorded("llmbar", "GPT-4"), STABLE),
        "LLMBar, ChatGPT": Scenario(_recorded("llmbar", "ChatGPT"), OPEN),
        "LLMBar, GPT-4 swapped": Scenario(replace(_recorded("llmbar", "GPT-4"), swap_to="ChatGPT"), DRIFTING),
        "airline, frozen": Scenario(Pool(dataset="airline", self_training=0.0), STABLE),
        "airline, self-trained": Scenario(Pool(dataset="airline"), DRIFTING),
    }
)
