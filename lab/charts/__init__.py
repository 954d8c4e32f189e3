"""Result tables as Altair charts."""

from lab.charts.course import belief, dashboard, gain, quality
from lab.charts.figure import Figure
from lab.charts.mending import calibration, repair
from lab.charts.modes import collapse, erosion, parasitism
from lab.charts.studies import endings, leads, stability, tradeoff

__all__ = [
    "Figure",
    "belief",
    "calibration",
    "collapse",
    "dashboard",
    "endings",
    "erosion",
    "gain",
    "leads",
    "parasitism",
    "quality",
    "repair",
    "stability",
    "tradeoff",
]
