"""Notebook views over `lab`."""

from widgets.explorer import Explorer
from widgets.stepper import RepairStepper
from widgets.view import ChartView

__all__ = ["ChartView", "Explorer", "RepairStepper"]
