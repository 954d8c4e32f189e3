"""An optimizer's run, one decision at a time."""

from typing import TYPE_CHECKING, Any

import ipywidgets as ui

from lab import charts
from widgets.view import ChartView, View

MEANINGS = {
    "MiVD": "variables of like variance go together",
    "MaVD": "each group gets variables of every variance",
    "RD": "the groups are drawn at random",
    "axes": "one variable at a time moves to the foot of a parabola",
    "jumps": "one variable at a time tries a far place",
    "group Newton": "quasi-Newton steps in the groups that gain most",
    "Newton": "quasi-Newton steps over all variables",
    "group evolution": "CMA-ES in the groups that matter most",
    "evolution": "CMA-ES over all variables",
}

if TYPE_CHECKING:
    from scipy.optimize import OptimizeResult


class SearchStepper(View):
    """A slider and a play button over the steps of a result of `minimize`."""

    def __init__(self, result: "OptimizeResult") -> None:
        if not hasattr(result, "steps"):
            raise ValueError(f"give the result of lab.optim.minimize, got {type(result).__name__}")
        self.result, self.chart, self.caption = result, ChartView(charts.search(result, 1)), ui.HTML()
        self.step = ui.IntSlider(1, min=1, max=len(result.steps), description="step").add_class("driftlab-step")
        play = ui.Play(1, min=1, max=len(result.steps), interval=600)
        ui.jslink((play, "value"), (self.step, "value"))
        self.step.observe(self._redraw, "value")
        self._redraw()
        super().__init__([ui.HBox([self.step, play]), self.caption, self.chart])

    def _redraw(self, *_: Any) -> None:
        self.chart.show(charts.search(self.result, self.step.value))
        self.caption.value = self._told(self.step.value)

    def _told(self, number: int) -> str:
        step = self.result.steps[number - 1]
        fall = f"The best value goes from {step.before:.4g} to {step.best:.4g}."
        return f"Step {number} picks {step.strategy}: {MEANINGS[step.strategy]}. {fall}"

    def stills(self) -> list[Any]:
        return [self._told(self.step.max), charts.search(self.result)]
