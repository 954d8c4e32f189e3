"""Result tables as Altair charts."""

from lab.startup import spare_jsonschema

spare_jsonschema()

from lab.charts.adaptations import attempts, efficiency, failures, fixation
from lab.charts.audits import audit
from lab.charts.course import belief, dashboard, evolution, experiment, gain, quality
from lab.charts.figure import Figure
from lab.charts.mending import calibration, repair
from lab.charts.modes import collapse, erosion, parasitism
from lab.charts.page import save_page
from lab.charts.searches import learning, ratios, search
from lab.charts.studies import endings, leads, stability, tradeoff

__all__ = [
    "Figure",
    "attempts",
    "audit",
    "belief",
    "calibration",
    "collapse",
    "dashboard",
    "efficiency",
    "endings",
    "erosion",
    "evolution",
    "experiment",
    "failures",
    "fixation",
    "gain",
    "leads",
    "learning",
    "parasitism",
    "quality",
    "ratios",
    "repair",
    "save_page",
    "search",
    "stability",
    "tradeoff",
]
