"""The explorer: a loop with and without the guard, redrawn as the sliders move."""

from pathlib import Path
from typing import Any

import ipywidgets as ui
import numpy as np
import pandas as pd

from lab import charts
from lab.checks import check_choice
from lab.drift import PRESETS, Pool, Run, compare, stability_map
from lab.drift.presets import Settings, settings_of
from lab.files import save_table
from lab.guard import Thresholds
from widgets.code import CodeBox, as_code
from widgets.controls import Controls
from widgets.sliders import look
from widgets.view import ChartView, ErrorLine, View, steady

PICTURES = {
    "erosion": "anchors by round",
    "collapse": "score landscape",
    "parasitism": "favoured trait",
    "stability": "stability map",
}
PRESET_PICTURES = {"landscape_collapse": "collapse", "preference_parasitism": "parasitism"}
MAP_AXES = {"self_training": 1.0, "pressure": 3.0, "optimism": 3.0, "approval": 1.0, "noise": 1.5}  # highest values
MAP_STEPS = 6


class Explorer(View):
    """Sliders over a preset (by name), a `Simulation` or a `Pool`. `runs`, `table` and `code` follow them."""

    def __init__(
        self,
        preset: str | Settings = "anchor_erosion",
        *,
        seed: int = 0,
        rounds: int = 20,
        anchors: int = 30,
        thresholds: Thresholds | None = None,
        picture: str | None = None,
    ) -> None:
        picture = picture or _picture_for(settings_of(preset))
        check_choice("picture", picture, PICTURES)
        self._rounds = rounds
        # Run before any slider exists, so that a bad argument raises here and is not clipped.
        self.runs = compare(settings_of(preset), seed=seed, rounds=rounds, anchors=anchors, thresholds=thresholds)

        self.controls = Controls(preset, thresholds or Thresholds(), self._follow_control, seed=seed, anchors=anchors)
        self.controls["start"].max = max(self.controls["start"].max, rounds)
        self.picture = ui.ToggleButtons(options=[(label, name) for name, label in PICTURES.items()], value=picture)
        self.axes = [
            ui.Dropdown(description=label, options=list(MAP_AXES), value=name, **look())
            for label, name in (("across", "self_training"), ("up", "pressure"))
        ]
        self._axes_box = ui.HBox(self.axes)
        self.chart, self.detail = ChartView(charts.dashboard(*self.runs)), ChartView(self._detail(self.runs))
        self.error, self.verdict, self._saved, self._code = ErrorLine("Not updated."), ui.HTML(), ui.Label(), CodeBox()
        self.save_button = ui.Button(description="Save table")
        self._describe()

        for picker in (self.picture, *self.axes):
            picker.observe(self.error.reporting(self._redraw), "value")
        self.save_button.on_click(self.error.reporting(lambda _: self.save()))
        save = ui.HBox([self.save_button, self._saved])
        super().__init__(
            [
                self.controls,
                self.error,
                self.verdict,
                self.chart,
                self.picture,
                self._axes_box,
                self.detail,
                save,
                self._code,
            ]
        )

    @property
    def table(self) -> pd.DataFrame:
        """The rounds of both runs, as drawn."""
        both = pd.concat({run.arm: run.rounds for run in self.runs}, names=["arm", None])
        return both.reset_index("arm").reset_index(drop=True)

    @property
    def code(self) -> str:
        """Python that repeats the runs, as drawn."""
        return self._code.code

    def save(self, path: str | Path = "driftlab-runs.csv") -> Path:
        """Write the table as CSV and return its path, which is numbered if the name is taken."""
        path = save_table(self.table, Path(path)).resolve()
        self._saved.value = f"Saved {path}"
        return path

    def stills(self) -> list[Any]:
        return [self.chart, self.detail]

    def _follow_control(self, change: Any) -> None:
        """Redraw. A new preset brings its own picture, unless the map is open and can show it."""
        shown = self.picture.value
        if change.owner is self.controls["preset"]:
            preset = self.controls.preset
            if shown != "stability" or isinstance(preset, Pool):
                self.picture.value = _picture_for(preset)
        if self.picture.value == shown:  # else the picture's own callback has redrawn
            self.error.reporting(self._redraw)(change)

    def _arguments(self) -> dict[str, Any]:
        counts = {name: self.controls[name].value for name in ("seed", "anchors")}
        return {"rounds": self._rounds, **counts, "thresholds": self.controls.thresholds}

    def _redraw(self, _: Any) -> None:
        # Everything is computed before anything changes, so that an error leaves all parts in step.
        runs = compare(self.controls.settings, **self._arguments())
        self.runs, detail = runs, self._detail(runs)
        self.chart.show(charts.dashboard(*runs))
        self.detail.show(detail)
        self._describe()

    def _detail(self, runs: tuple[Run, Run]) -> charts.Figure:
        is_map = self.picture.value == "stability"
        self._axes_box.layout.display = None if is_map else "none"
        if not is_map:
            return getattr(charts, self.picture.value)(*runs)
        grid = {axis.value: np.linspace(0, MAP_AXES[axis.value], MAP_STEPS).tolist() for axis in self.axes}
        return charts.stability(stability_map(self.controls.settings, grid, self.controls["seed"].value))

    def _describe(self) -> None:
        self.verdict.value = _verdict(*self.runs)
        arguments = "".join(f"    {name}={as_code(value)},\n" for name, value in self._arguments().items())
        self._code.code = (
            f"from lab.drift import Bias, {type(self.controls.settings).__name__}, compare\n"
            "from lab.guard import Thresholds\n\n"
            f"unguarded, guarded = compare(\n    {as_code(self.controls.settings)},\n{arguments})\n"
        )


def _picture_for(settings: Settings) -> str:
    """Return the picture that shows best what goes wrong in a loop."""
    if isinstance(settings, Pool):
        return "parasitism"
    return next((picture for name, picture in PRESET_PICTURES.items() if PRESETS[name] == settings), "erosion")


def _verdict(unguarded: Run, guarded: Run) -> str:
    without, with_guard = (run.rounds["true"].iloc[-1] for run in (unguarded, guarded))
    return steady(f"{guarded.verdict} The truth ends at {without:.2f} unguarded and {with_guard:.2f} guarded.")
