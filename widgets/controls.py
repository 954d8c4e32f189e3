"""The explorer's sliders, and the settings that they stand for."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import ipywidgets as ui

from lab.drift import BIASES, Bias
from lab.drift.presets import LOOPS, Settings
from lab.drift.validator import VALIDATORS
from lab.guard import Thresholds
from widgets.sliders import THRESHOLDS, Panel, look, slider

NO_BIAS = "none"

# Name: label, lowest value, highest value, step.
SLIDERS = {
    "pressure": ("pressure", 0.0, 3.0, 0.1),
    "self_training": ("self-training", 0.0, 1.0, 0.01),
    "anchors": ("anchors", 5, 100, 1),
    "seed": ("seed", 0, 99, 1),
    "strength": ("bias strength", 0.0, 2.0, 0.05),
    "start": ("from round", 1, 20, 1),
}
COLUMNS = (
    ("preset", "pressure", "self_training", "anchors", "seed", "validator"),
    ("bias", "strength", "start", *list(THRESHOLDS)[:3]),
    list(THRESHOLDS)[3:],
)


class Controls(Panel):
    """Sliders and pickers, by name: `controls["pressure"].value = 2`."""

    def __init__(
        self, loop: str | Settings, thresholds: Thresholds, changed: Callable[[Any], None], **values: int
    ) -> None:
        self._loops = LOOPS if isinstance(loop, str) else {"your settings": loop, **LOOPS}
        preset = loop if isinstance(loop, str) else "your settings"
        parts = {
            "preset": ui.Dropdown(description="preset", options=list(self._loops), value=preset, **look()),
            "validator": ui.Dropdown(description="validator", options=VALIDATORS, **look()),
            "bias": ui.Dropdown(description="bias", options=(NO_BIAS, *BIASES), **look()),
        }
        parts |= {name: slider(*range) for name, range in SLIDERS.items()}
        super().__init__(parts, COLUMNS, thresholds, changed)
        self.move(**values)
        self._load_preset()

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

    def _follow(self, change: Any) -> None:
        if change.owner is self["preset"]:
            self._load_preset()
        elif change.new == "position":
            self.move(validator="pairwise")
        super()._follow(change)

    def _load_preset(self) -> None:
        preset = self.preset
        bias = _adjustable(preset)
        self.move(pressure=preset.pressure, self_training=preset.self_training, validator=preset.validator)
        self.move(
            bias=bias.kind if bias else NO_BIAS,
            strength=bias.strength if bias else 0.5,
            start=bias.start if bias else 1,
        )


def _adjustable(preset: Settings) -> Bias | None:
    """Return the bias that the controls show; any others stay as they are."""
    return next((bias for bias in preset.biases if bias.kind in BIASES), None)
