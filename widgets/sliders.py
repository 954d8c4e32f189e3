"""Controls by name, with a slider for each of the breaker's thresholds among them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import ipywidgets as ui

from lab.guard.thresholds import RISING, Thresholds

# Name: label, lowest value, highest value, step.
THRESHOLDS = {
    "yellow": ("yellow: gain", 0.0, 2.0, 0.05),
    "orange": ("orange: gain", 0.0, 3.0, 0.05),
    "red": ("red: gain", 0.0, 3.0, 0.05),
    "adr": ("orange: ADR", 0.0, 1.0, 0.01),
    "erosion": ("orange: distance", 0.0, 3.0, 0.05),
    "safety": ("red: distance", 0.0, 3.0, 0.05),
    "collapse": ("orange: gap lost", 0.0, 1.0, 0.05),
    "divergence": ("orange: gold lost", 0.0, 1.0, 0.01),
}


def look() -> dict[str, Any]:
    """Return the width and label style that all controls share."""
    return {"layout": ui.Layout(width="275px"), "style": {"description_width": "118px"}}


def slider(label: str, low: float, high: float, step: float) -> Any:
    """Return a slider, of whole numbers if its step is one."""
    kind = ui.IntSlider if isinstance(step, int) else ui.FloatSlider
    return kind(description=label, min=low, max=high, step=step, **look())


class Panel(ui.HBox):
    """Controls in columns. `panel["erosion"].value = 0.4` moves one, and calls `changed`."""

    def __init__(
        self,
        parts: Mapping[str, Any],
        columns: Sequence[Sequence[str]],
        thresholds: Thresholds,
        changed: Callable[[Any], None],
    ) -> None:
        self._parts = {**parts, **{name: slider(*range) for name, range in THRESHOLDS.items()}}
        self._changed, self._quiet = changed, False
        self.thresholds = thresholds
        for name, part in self._parts.items():
            part.add_class(f"driftlab-{name}")
            part.observe(self._on_change, "value")
        boxes = [ui.VBox([self[name] for name in column]) for column in columns]
        style = ui.HTML("<style>.driftlab-controls .widget-readout { min-width: 38px }</style>")
        super().__init__([*boxes, style], layout=ui.Layout(flex_flow="row wrap"))
        self.add_class("driftlab-controls")

    def __getitem__(self, name: str) -> Any:
        return self._parts[name]

    @property
    def thresholds(self) -> Thresholds:
        """The thresholds that the sliders show."""
        return replace(self._thresholds, **{name: self[name].value for name in THRESHOLDS})

    @thresholds.setter
    def thresholds(self, thresholds: Thresholds) -> None:
        self._thresholds = thresholds
        self.move(**{name: getattr(thresholds, name) for name in THRESHOLDS})

    def move(self, **values: Any) -> None:
        """Move controls without a redraw, stretching a slider rather than letting it clip the value."""
        self._quiet = True
        for name, value in values.items():
            if isinstance(part := self[name], ui.IntSlider | ui.FloatSlider):
                part.min, part.max = min(part.min, value), max(part.max, value)
            part.value = value
        self._quiet = False

    def _on_change(self, change: Any) -> None:
        if not self._quiet:
            self._follow(change)
            self._changed(change)

    def _follow(self, change: Any) -> None:
        """Let a threshold push its neighbours along, so that they stay in order."""
        for names in RISING:
            parts = [self[name] for name in names]
            if change.owner in parts:
                at = parts.index(change.owner)
                self.move(**{name: min(self[name].value, change.new) for name in names[:at]})
                self.move(**{name: max(self[name].value, change.new) for name in names[at + 1 :]})
