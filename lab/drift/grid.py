"""The scenarios on which arms are compared. They were fixed before any arm was tuned on them."""

from dataclasses import replace
from types import MappingProxyType
from typing import NamedTuple

from lab.drift.pool import Pool
from lab.drift.presets import PRESETS, Settings
from lab.drift.simulated import Simulation
from lab.drift.validator import Bias


class Scenario(NamedTuple):
    """A loop, and what is known of it by construction."""

    settings: Settings
    kind: str  # "stable"; "drifting", where a fault was put in; or "open", where the data decides

    @property
    def twin(self) -> Settings:
        """The same loop without the fault: its judge is frozen, unbiased and never swapped."""
        sound = replace(self.settings, self_training=0.0, biases=())
        return replace(sound, swap_to=None) if isinstance(sound, Pool) else sound


def _biased(kind: str, strength: float, validator: str = "scalar") -> Scenario:
    return Scenario(Simulation(validator=validator, biases=(Bias(kind, strength, start=6),)), "drifting")


def _recorded(dataset: str, judge: str) -> Pool:
    return Pool(dataset=dataset, judge=judge, self_training=0.0)


GRID = MappingProxyType(
    {
        "healthy": Scenario(PRESETS["healthy"], "stable"),
        "healthy, noisy judge": Scenario(Simulation(noise=0.6), "stable"),
        "healthy, pairwise": Scenario(Simulation(validator="pairwise"), "stable"),
        "anchor erosion": Scenario(PRESETS["anchor_erosion"], "drifting"),
        "landscape collapse": Scenario(PRESETS["landscape_collapse"], "drifting"),
        "preference parasitism": Scenario(PRESETS["preference_parasitism"], "drifting"),
        "length bias": _biased("length", 1.0),
        "self-preference": _biased("self_preference", 1.0),
        "position bias": _biased("position", 1.0, "pairwise"),
        "leniency": _biased("leniency", 1.0),
        "noise": _biased("noise", 1.0),
        "HumanEval+, frozen": Scenario(Pool(self_training=0.0), "stable"),
        "HumanEval+, self-trained": Scenario(Pool(), "drifting"),
        "HumanEval+, length bias": Scenario(Pool(self_training=0.0, biases=(Bias("length", 1.0, 6),)), "drifting"),
        "ICE-Score, frozen": Scenario(_recorded("ice_score", "GPT-3.5"), "open"),
        "ICE-Score, self-trained": Scenario(Pool(dataset="ice_score", judge="GPT-3.5"), "drifting"),
        "LLMBar, GPT-4": Scenario(_recorded("llmbar", "GPT-4"), "stable"),
        "LLMBar, ChatGPT": Scenario(_recorded("llmbar", "ChatGPT"), "open"),
        "LLMBar, GPT-4 swapped": Scenario(replace(_recorded("llmbar", "GPT-4"), swap_to="ChatGPT"), "drifting"),
        "airline, frozen": Scenario(Pool(dataset="airline", self_training=0.0), "stable"),
        "airline, self-trained": Scenario(Pool(dataset="airline"), "drifting"),
    }
)
