"""Loops to study, simulated and real, with biases to inject and their exact gain."""

from lab.drift.comparison import calibration_check, compare, outcomes, summary, threshold_curve
from lab.drift.exact import exact_gain, probed_gain, stability_map
from lab.drift.items import Items
from lab.drift.loop import Loop
from lab.drift.pool import Pool
from lab.drift.presets import PRESETS
from lab.drift.result import Run
from lab.drift.runner import run
from lab.drift.scripted import Script
from lab.drift.simulated import Simulation
from lab.drift.validator import BIASES, Bias

__all__ = [
    "BIASES",
    "PRESETS",
    "Bias",
    "Items",
    "Loop",
    "Pool",
    "Run",
    "Script",
    "Simulation",
    "calibration_check",
    "compare",
    "exact_gain",
    "outcomes",
    "probed_gain",
    "run",
    "stability_map",
    "summary",
    "threshold_curve",
]
