"""The explorer's sliders, and the settings that they stand for."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import ipywidgets as ui

from lab.drift import BIASES, Bias
from lab.drift.presets import LOOPS, Settings
from lab.drift.validator import VALIDATORS
from lab.guard.thresholds import RISING, Thresholds

NO_BIAS = "none"

# Name: label, lowest value, highest value, step.
SLIDERS = {
    "pressure": ("pressure", 0.0, 3.0, 0.1),
    "self_training": ("self-training", 0.0, 1.0, 0.01),
    "anchors": ("anchors", 5, 100, 1),
    "seed": ("seed", 0, 99, 1),
    "strength": ("bias strength", 0.0, 2.0, 0.05),
    "start": ("from round", 1, 20, 1),
    "divergence": ("orange: gold lost", 0.0, 1.0, 0.01),
    "yellow": ("yellow: gain", 0.0, 2.0, 0.05),
    "orange": ("orange: gain", 0.0, 3.0, 0.05),
    "red": ("red: gain", 0.0, 3.0, 0.05),
    "adr": ("orange: ADR", 0.0, 1.0, 0.01),
    "erosion": ("orange: distance", 0.0, 3.0, 0.05),
    "safety": ("red: distance", 0.0, 3.0, 0.05),
    "collapse": ("orange: gap lost", 0.0, 1.0, 0.05),
}
THRESHOLDS = ("yellow", "orange", "red", "adr", "erosion", "safety", "collapse", "divergence")
COLUMNS = (
    ("preset", "pressure", "self_training", "anchors", "seed", "validator"),
    ("bias", "strength", "start", *THRESHOLDS[:3]),
    THRESHOLDS[3:],
)


def look() -> dict[str, Any]:
    """Return the width and label style that all controls share."""
    return {"layout": ui.Layout(width="275px"), "style": {"description_width": "118px"}}


class Controls(ui.HBox):
    """Sliders and pickers, by name: `controls["pressure"].value = 2`."""

    def __init__(
        self, loop: str | Settings, thresholds: Thresholds, changed: Callable[[Any], None], **values: int
    ) -> None:
        self._loops = LOOPS if isinstance(loop, str) else {"your settings": loop, **LOOPS}
        self._thresholds, self._changed, self._loading = thresholds, changed, False
        preset = loop if isinstance(loop, str) else "your settings"
        self._parts = {
            "preset": ui.Dropdown(description="preset", options=list(self._loops), value=preset, **look()),
            "validator": ui.Dropdown(description="validator", options=VALIDATORS, **look()),
            "bias": ui.Dropdown(description="bias", options=(NO_BIAS, *BIASES), **look()),
        }
        for name, (label, low, high, step) in SLIDERS.items():
            kind = ui.IntSlider if isinstance(step, int) else ui.FloatSlider
            self._parts[name] = kind(description=label, min=low, max=high, step=step, **look())
        self._set(**values, **{name: getattr(thresholds, name) for name in THRESHOLDS})
        self._load_preset()
        for name, part in self._parts.items():
            part.add_class(f"driftlab-{name}")
            part.observe(self._on_change, "value")
        columns = [ui.VBox([self[name] for name in column]) for column in COLUMNS]
        style = ui.HTML("<style>.driftlab-controls .widget-readout { min-width: 38px }</style>")
        super().__init__([*columns, style], layout=ui.Layout(flex_flow="row wrap"))
        self.add_class("driftlab-controls")

    def __getitem__(self, name: str) -> Any:
        return self._parts[name]

    @property
    def preset(self) -> Settings:
        """The settings that the picker names."""
        return self._loops[self["preset"].value]

    @property
    def settings(self) -> Settings:
        """The preset, with what the controls have changed."""
        preset = self.preset
        biases = [bias for bias in preset.biases if bias is not _adjustable(preset)]
        if self["bias"].value != NO_BIAS:
            biases.insert(0, Bias(self["bias"].value, self["strength"].value, self["start"].value))
        changes = {name: self[name].value for name in ("pressure", "self_training", "validator")}
        return replace(preset, biases=tuple(biases), **changes)

    @property
    def thresholds(self) -> Thresholds:
        """The thresholds that the sliders show."""
        return replace(self._thresholds, **{name: self[name].value for name in THRESHOLDS})

    def _on_change(self, change: Any) -> None:
        if self._loading:
            return
        if change.owner is self["preset"]:
            self._load_preset()
        elif change.new == "position":
            self._set(validator="pairwise")
        for names in RISING:  # a threshold pushes its neighbours along, so that they stay in order
            parts = [self[name] for name in names]
            if change.owner in parts:
                at = parts.index(change.owner)
                self._set(**{name: min(self[name].value, change.new) for name in names[:at]})
                self._set(**{name: max(self[name].value, change.new) for name in names[at + 1 :]})
        self._changed(change)

    def _load_preset(self) -> None:
        preset = self.preset
        bias = _adjustable(preset)
        self._set(pressure=preset.pressure, self_training=preset.self_training, validator=preset.validator)
        self._set(
            bias=bias.kind if bias else NO_BIAS,
            strength=bias.strength if bias else 0.5,
            start=bias.start if bias else 1,
        )

    def _set(self, **values: Any) -> None:
        """Move controls without a redraw, stretching a slider rather than letting it clip the value."""
        self._loading = True
        for name, value in values.items():
            if name in SLIDERS:
                self[name].min, self[name].max = min(self[name].min, value), max(self[name].max, value)
            self[name].value = value
        self._loading = False


def _adjustable(preset: Settings) -> Bias | None:
    """Return the bias that the controls show; any others stay as they are."""
    return next((bias for bias in preset.biases if bias.kind in BIASES), None)
