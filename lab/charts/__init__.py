"""Result tables as Altair charts."""

from lab.charts.course import belief, dashboard, gain
from lab.charts.figure import Figure
from lab.charts.modes import collapse, erosion, parasitism
from lab.charts.studies import endings, stability, tradeoff

__all__ = [
    "Figure",
    "belief",
    "collapse",
    "dashboard",
    "endings",
    "erosion",
    "gain",
    "parasitism",
    "stability",
    "tradeoff",
]
