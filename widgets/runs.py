"""Stored runs of `lab.adapt`, one attempt at a time."""

from difflib import SequenceMatcher
from html import escape
from os import PathLike
from typing import Any

import ipywidgets as ui

from lab import adapt, charts, physics
from widgets.player import Player, panels
from widgets.view import ChartView, ErrorLine, View

TINTS = {"-": "rgba(193, 39, 45, 0.15)", "+": "rgba(0, 158, 115, 0.2)", " ": "none"}


class RunBrowser(View):
    """The score by attempt, the change in the code, and the feedback and replay beside those of its parent."""

    def __init__(self, results: adapt.Results | str | PathLike[str]) -> None:
        results = results if isinstance(results, adapt.Results) else adapt.load(results)
        self._records = [record for record in results.records if record.attempts]
        if not self._records:
            raise ValueError("none of these runs has an attempt")
        options = [(repr(record), at) for at, record in enumerate(self._records)]
        self.run = ui.Dropdown(options=options, description="run", layout={"width": "560px"}).add_class("driftlab-run")
        self.attempt = ui.IntSlider(description="attempt").add_class("driftlab-attempt")
        self.chart, self.player = ChartView(charts.attempts(self.record)), Player()
        self.difference, self.feedback, self.exchange = ui.HTML().add_class("driftlab-difference"), ui.HTML(), ui.HTML()
        self.error = ErrorLine("It cannot be shown:")
        self.run.observe(self.error.reporting(self._open), "value")
        self.attempt.observe(self.error.reporting(self._redraw), "value")
        self._open()
        rows = [ui.HBox([self.run, self.attempt]), self.error, ui.HBox([self.chart, self.difference])]
        super().__init__(
            [*rows, self.player, self.feedback, ui.Accordion([self.exchange], titles=["Prompt and reply"])]
        )

    @property
    def record(self) -> adapt.Record:
        """The run that is shown."""
        return self._records[self.run.value]

    def _open(self, *_: Any) -> None:
        attempts, self._opening = self.record.attempts, True
        with self.attempt.hold_trait_notifications():
            self.attempt.min, self.attempt.max = attempts[0].number, attempts[-1].number
            self.attempt.value = (self.record.best or attempts[0]).number
        self._opening = False
        self._redraw()

    def _redraw(self, *_: Any) -> None:
        if self._opening:
            return
        record, numbered = self.record, {attempt.number: attempt for attempt in self.record.attempts}
        attempt = numbered[self.attempt.value]
        parent = numbered.get(attempt.number - 1 if attempt.parent is None else attempt.parent)
        shown = [parent, attempt] if parent else [attempt]
        self.chart.show(charts.attempts(record, attempt.number))
        self.difference.value = _difference(shown[0].code, attempt.code)
        self.told = [f"Attempt {own.number} scores {own.score:g}. {own.feedback}" for own in shown]
        self.feedback.value = panels(self.told, 150)
        call = attempt.call
        self.exchange.value = panels([call.prompt, call.reply.text] if call else ["None is stored."], 400)
        task, environment = record.settings["task"], record.settings["environment"]
        known = task in physics.tasks()  # PACE-Bench's are not
        self.player.layout.display = None if known else "none"
        if known:
            self.player.show(*(physics.replay(task, environment, own.code) for own in shown))

    def stills(self) -> list[Any]:
        return [str(self.record), *map(str, self.told), self.chart.figure]


def _difference(old: str, new: str) -> str:
    before, after, lines = old.splitlines(), new.splitlines(), []
    for kind, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes():
        lines += [("-", line) for line in before[a:b] if kind != "equal"]
        lines += [(" " if kind == "equal" else "+", line) for line in after[c:d]]
    rows = "".join(f'<div style="background: {TINTS[mark]}">{mark} {escape(line)}</div>' for mark, line in lines)
    style = (
        "margin-left: 12px; width: 440px; height: 240px; overflow: auto; white-space: pre; font: 12px/1.35 monospace"
    )
    return f'<div style="{style}">{rows}</div>'
