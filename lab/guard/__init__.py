"""COMPOUND-GUARD: signals of drift, the breaker that acts on them, and calibration."""

from lab.guard.breaker import Breaker, Reading
from lab.guard.calibration import Correction, anchor_calibration, gold_calibration
from lab.guard.observation import Observation
from lab.guard.report import Report, audit
from lab.guard.thresholds import LEVELS, MODES, TRIPS, Thresholds

__all__ = [
    "LEVELS",
    "MODES",
    "TRIPS",
    "Breaker",
    "Correction",
    "Observation",
    "Reading",
    "Report",
    "Thresholds",
    "anchor_calibration",
    "audit",
    "gold_calibration",
]
