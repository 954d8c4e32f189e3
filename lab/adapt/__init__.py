"""Methods that revise a design for a changed environment, and PACE-Bench's metrics of them."""

from lab.adapt.failures import CLASSES, jaccard
from lab.adapt.loop import adapt
from lab.adapt.method import Method
from lab.adapt.methods import METHODS, named
from lab.adapt.methods.search import Found, search
from lab.adapt.metrics import published
from lab.adapt.record import Attempt, Draft, Record
from lab.adapt.results import Results, load
from lab.adapt.run import Run
from lab.adapt.settings import MODES, Settings

__all__ = [
    "CLASSES",
    "METHODS",
    "MODES",
    "Attempt",
    "Draft",
    "Found",
    "Method",
    "Record",
    "Results",
    "Run",
    "Settings",
    "adapt",
    "jaccard",
    "load",
    "named",
    "published",
    "search",
]
