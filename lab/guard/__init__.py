"""COMPOUND-GUARD: signals of drift, the breaker that acts on them, calibration and repair."""

from lab.guard.breaker import Breaker, Reading
from lab.guard.calibration import Correction, anchor_calibration, gold_calibration
from lab.guard.frontier import pick_frontier
from lab.guard.live import Decision, Guard
from lab.guard.logs import Layout
from lab.guard.observation import Observation
from lab.guard.planner import Plan, error_bound, plan
from lab.guard.probes import probe_gain
from lab.guard.quality import Estimate, true_quality
from lab.guard.repair import Repair, repair
from lab.guard.report import Report, audit
from lab.guard.scores import Scores
from lab.guard.thresholds import LEVELS, MODES, TRIPS, Thresholds
from lab.guard.trust import Trust, trust_boundary

__all__ = [
    "LEVELS",
    "MODES",
    "TRIPS",
    "Breaker",
    "Correction",
    "Decision",
    "Estimate",
    "Guard",
    "Layout",
    "Observation",
    "Plan",
    "Reading",
    "Repair",
    "Report",
    "Scores",
    "Thresholds",
    "Trust",
    "anchor_calibration",
    "audit",
    "error_bound",
    "gold_calibration",
    "pick_frontier",
    "plan",
    "probe_gain",
    "repair",
    "true_quality",
    "trust_boundary",
]
