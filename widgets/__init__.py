"""Notebook views over `lab`."""

from widgets.auditor import Auditor
from widgets.dials import Dials
from widgets.explorer import Explorer
from widgets.judged import JudgedPhysics
from widgets.runs import RunBrowser
from widgets.search import SearchStepper
from widgets.stepper import RepairStepper
from widgets.view import ChartView
from widgets.workshop import Workshop

__all__ = [
    "Auditor",
    "ChartView",
    "Dials",
    "Explorer",
    "JudgedPhysics",
    "RepairStepper",
    "RunBrowser",
    "SearchStepper",
    "Workshop",
]
