"""The guard against its rivals, on a fixed grid of scenarios."""

from lab.drift.contest.arms import ARMS
from lab.drift.contest.grid import GRID, Scenario
from lab.drift.contest.matches import contest, detections
from lab.drift.contest.plugged import plugged, plugged_leads
from lab.drift.contest.standings import against, alarm_standings, data_kept, finals, standings
from lab.drift.contest.trials import record, scripted, tune_thresholds

__all__ = [
    "ARMS",
    "GRID",
    "Scenario",
    "against",
    "alarm_standings",
    "contest",
    "data_kept",
    "detections",
    "finals",
    "plugged",
    "plugged_leads",
    "record",
    "scripted",
    "standings",
    "tune_thresholds",
]
