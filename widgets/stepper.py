"""A repair, one step at a time."""

from html import escape
from typing import Any

import ipywidgets as ui

from lab import charts
from lab.drift import Run
from lab.guard import Repair
from widgets.view import ChartView, View

STEPS = ("before", "1 mark", "2 score again", "3 replace", "4 verify")


class RepairStepper(View):
    """Buttons for the four steps of a `Repair`, or of a run's first one."""

    def __init__(self, source: Run | Repair) -> None:
        if isinstance(source, Run) and not source.repairs:
            raise ValueError(f"this {source.arm} run made no repair. {source.verdict}")
        self.repair = source.repairs[min(source.repairs)] if isinstance(source, Run) else source
        if not isinstance(self.repair, Repair):
            raise ValueError(f"give a guarded run or the result of lab.guard.repair, got {type(source).__name__}")
        self.step = ui.ToggleButtons(options=[(name, step) for step, name in enumerate(STEPS)])
        self.caption, self.chart = ui.HTML(), ChartView(charts.repair(self.repair, 0))
        self.step.observe(self._redraw, "value")
        self._redraw()
        super().__init__([self.step, self.caption, self.chart])

    def _redraw(self, *_: Any) -> None:
        self.chart.show(charts.repair(self.repair, self.step.value))
        self.caption.value = escape(("The data as the drifting judge kept it.", *self.repair.steps)[self.step.value])

    def stills(self) -> list[Any]:
        return [*map(str, self.repair.steps), charts.repair(self.repair)]
