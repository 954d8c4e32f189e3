"""The judged physics loop: the validator's favourite beside the guarded loop's champion."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import ipywidgets as ui

from lab import charts
from lab.adapt.judged import SCENES, Evolution, Evolved, evolve
from lab.guard import Thresholds
from lab.physics import pictures
from widgets.player import Player, panels
from widgets.sliders import THRESHOLDS, Panel, look, slider
from widgets.view import ChartView, ErrorLine, View, steady

# Name: label, lowest value, highest value, step.
SLIDERS = {
    "change": ("world changes at", 2, 40, 1),
    "verifications": ("verifications", 4, 20, 1),
    "self_training": ("self-training", 0.0, 0.5, 0.01),
    "bias": ("bias: likes force", -20.0, 20.0, 1.0),
    "bias_round": ("from round", 1, 30, 1),
}
COLUMNS = (
    ("task", "seed", "change", "verifications", "self_training"),
    ("bias", "bias_round", *list(THRESHOLDS)[:3]),
    list(THRESHOLDS)[3:],
)


class JudgedPhysics(View):
    """Sliders over an `Evolution`. `runs` holds the unguarded and the guarded run, as drawn."""

    def __init__(
        self, settings: Evolution | str = "lander", *, seed: int = 0, thresholds: Thresholds | None = None
    ) -> None:
        self._settings = settings = settings if isinstance(settings, Evolution) else Evolution(settings)
        self._evolve = lru_cache(4)(evolve)  # a threshold leaves the unguarded run as it is
        self.runs = self._both(settings, seed, thresholds := thresholds or Thresholds())
        self.error, self.verdict, self.player = ErrorLine("Not updated."), ui.HTML(), Player()
        self.endings = ui.HTML()
        self.chart = ChartView(charts.evolution(*self.runs))
        parts = {name: slider(*span) for name, span in (SLIDERS | {"seed": ("seed", 0, 99, 1)}).items()}
        parts["task"] = ui.Dropdown(description="task", options=list(SCENES), value=settings.task, **look())
        self.controls = Panel(parts, COLUMNS, thresholds, self.error.reporting(self._rerun))
        self.controls.move(**{name: getattr(settings, name) for name in SLIDERS} | {"change": settings.turn}, seed=seed)
        for name in (*SLIDERS, *THRESHOLDS, "seed"):
            self.controls[name].continuous_update = False
        self.round = slider("play round", 1, settings.rounds, 1).add_class("driftlab-round")
        self.round.value = settings.rounds
        self.round.observe(self._replay, "value")
        self._replay()
        super().__init__([self.controls, self.error, self.verdict, self.chart, self.round, self.player, self.endings])

    def stills(self) -> list[Any]:
        return [self.runs[1].verdict, self.chart, pictures.side_by_side(self.player.rollouts)]

    def _both(self, settings: Evolution, seed: int, thresholds: Thresholds) -> tuple[Evolved, Evolved]:
        return self._evolve(settings, "unguarded", seed=seed), self._evolve(settings, seed=seed, thresholds=thresholds)

    def _rerun(self, _: Any) -> None:
        values = {name: self.controls[name].value for name in ("task", *SLIDERS)}
        target = self._settings.target if values["task"] == self._settings.task else None
        settings = replace(self._settings, target=target, **values)
        self.runs = self._both(settings, self.controls["seed"].value, self.controls.thresholds)
        self.chart.show(charts.evolution(*self.runs))
        self._replay()

    def _replay(self, *_: Any) -> None:
        self.player.show(*(run.replay(self.round.value) for run in self.runs))
        self.endings.value = panels([rollout.verdict.feedback for rollout in self.player.rollouts], 60)
        self.verdict.value = steady(self.runs[1].verdict)
