"""Sliders over any function that draws."""

from collections.abc import Callable
from inspect import signature
from typing import Any

import ipywidgets as ui

from lab.charts import Figure
from lab.checks import check_choice
from widgets.sliders import slider
from widgets.view import ChartView, ErrorLine, View


class Dials(View):
    """A slider for each named argument of a function that returns a `Figure`, as (lowest, highest, step).

    Each starts at the argument's default, and redraws when it is let go.
    """

    def __init__(self, draw: Callable[..., Figure], **ranges: tuple[float, float, float]) -> None:
        self._draw, self.chart, self.error = draw, ChartView(draw()), ErrorLine("Not updated.")
        self.sliders = {name: slider(name.replace("_", " "), *span) for name, span in ranges.items()}
        for name, part in self.sliders.items():
            check_choice("argument", name, arguments := signature(draw).parameters)
            start = arguments[name].default
            part.min, part.max = min(part.min, start), max(part.max, start)
            part.value, part.continuous_update = start, False
            part.add_class(f"driftlab-{name}").observe(self.error.reporting(self._redraw), "value")
        super().__init__([ui.HBox([*self.sliders.values()]), self.error, self.chart])

    def _redraw(self, _: Any) -> None:
        self.chart.show(self._draw(**{name: part.value for name, part in self.sliders.items()}))

    def stills(self) -> list[Any]:
        return [self.chart]
