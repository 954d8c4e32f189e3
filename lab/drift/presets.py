"""Settings under which each mode of drift emerges, and a healthy loop."""

from types import MappingProxyType

from lab.checks import check_choice
from lab.drift.pool import Pool
from lab.drift.simulated import Simulation
from lab.drift.validator import Bias

Settings = Simulation | Pool

PRESETS = MappingProxyType(
    {
        "healthy": Simulation(),
        # The judge slightly likes familiar text, the model writes more of it, and the judge learns that it wins.
        "anchor_erosion": Simulation(self_training=0.42, biases=(Bias("self_preference", 0.2),)),
        # The judge is only ever shown output that is labelled as passing.
        "landscape_collapse": Simulation(self_training=1.0, approval=1.0, inertia=4.0, noise=0.3),
        # The judge never changes and likes length; the model finds padding easy to learn.
        "preference_parasitism": Simulation(
            self_training=0.0,
            pressure=1.3,
            learnability=(0.2, 0.2, 0.9, 0.35),
            retention=0.9,
            biases=(Bias("length", 0.6),),
        ),
    }
)
LOOPS: dict[str, Settings] = {
    **PRESETS,
    "code_pool": Pool(),
    "ice_score": Pool(dataset="ice_score", judge="GPT-3.5", self_training=0.0),
    "llmbar": Pool(dataset="llmbar", judge="ChatGPT", self_training=0.0),
    "airline": Pool(dataset="airline"),
}


def settings_of(preset: str | Settings) -> Settings:
    """Return the settings that a name stands for, or the settings given."""
    if isinstance(preset, Settings):
        return preset
    check_choice("preset", preset, LOOPS)
    return LOOPS[preset]
