"""The auditor: upload a log, say which column is which, and move the thresholds."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import ipywidgets as ui
from IPython.display import HTML

from lab import charts
from lab.charts.page import fragment
from lab.files import unused
from lab.guard import Report, Thresholds, audit
from lab.guard.logs import SUFFIXES, Layout, Log, Upload, column_names, read_log
from widgets.sliders import THRESHOLDS, Panel, look
from widgets.view import ChartView, ErrorLine, View

PARTS = ("round", "item", "score", "gold", "output")
FLAGS = {"lower_is_better": "lower score is better", "gold_lower_is_better": "lower gold is better"}
QUICK_ROWS = 20_000  # a longer log is read again when a slider is let go, not while it moves


class Auditor(View):
    """`audit` with an upload button and sliders. It takes the same arguments, but needs no log. See `report`."""

    def __init__(self, log: Any = None, thresholds: Thresholds | None = None, **layout: Any) -> None:
        self.report: Report | None = None
        self._source, self._layout, self._thresholds = log, Layout.of(layout), thresholds
        self._log: Log | None = None
        parts = {
            part: ui.Combobox(description=part, placeholder="as in the file", continuous_update=False, **look())
            for part in PARTS
        }
        parts |= {
            flag: ui.Checkbox(getattr(self._layout, flag), description=text, layout=ui.Layout(width="auto"))
            for flag, text in FLAGS.items()
        }
        names = [*parts, *THRESHOLDS]
        self.error = ErrorLine("No result.")
        self.controls = Panel(
            parts, [names[:5], names[5:10], names[10:]], thresholds or Thresholds(), self.error.reporting(self._follow)
        )
        self.upload = ui.FileUpload(description="Upload log", accept=",".join([*SUFFIXES, ".gz"]), multiple=True)
        self.upload.observe(self.error.reporting(self._take_upload), "value")
        self.verdict, self.details, self._saved = ui.HTML(), ui.HTML(), ui.Label()
        self.save_button = ui.Button(description="Save page and tables", layout=ui.Layout(width="auto"))
        self.save_button.on_click(self.error.reporting(lambda _: self.save()))
        self.chart: ChartView | None = None
        self._result = ui.VBox()
        super().__init__([self.upload, self.controls, self.error, self._result])
        if log is not None:
            self._offer_columns()
            # A column that is missing can be picked in a browser; under `driftlab run` this raises.
            self.error.reporting(lambda _: self._read())(None)

    def save(self, folder: str | Path = "driftlab-audit") -> Path:
        """Write the page and the tables into a folder and return its path, which is numbered if the name is taken."""
        if self.report is None:
            raise ValueError("there is no result to save; upload a log first")
        folder = unused(Path(folder)).resolve()
        charts.save_page(self.report, folder / "report.html")
        self.report.save_tables(folder)
        self._saved.value = f"Saved {folder}"
        return folder

    def stills(self) -> list[Any]:
        return (
            [report.verdict, report.account, *report.notes, self.chart, HTML(self.details.value)]
            if (report := self.report)
            else []
        )

    def _take_upload(self, change: Any) -> None:
        if files := [Upload(file.name, bytes(file.content)) for file in change.new]:
            self._source, self.upload.value = files, ()  # so that the same file can come again
            self._offer_columns()
            self._read()

    def _offer_columns(self) -> None:
        """List the log's columns in the pickers, and forget choices that were for another log."""
        self._clear()
        names = column_names(self._source, self._layout)
        for part in PARTS:
            self.controls[part].options = names
        self.controls.move(**{part: "" for part in PARTS if self.controls[part].value not in names})

    def _follow(self, change: Any) -> None:
        if change.owner in map(self.controls.__getitem__, THRESHOLDS):
            self._thresholds = self.controls.thresholds
            if self._log:
                return self._show(self._log)
        return None if self._source is None else self._read()

    def _clear(self) -> None:
        """Take the result away, as it is of another log."""
        self.report, self._log, self._result.children = None, None, ()

    def _read(self) -> None:
        self._clear()
        chosen = {part: self.controls[part].value for part in PARTS if self.controls[part].value}
        log = read_log(
            self._source, replace(self._layout, **chosen, **{flag: self.controls[flag].value for flag in FLAGS})
        )
        self.controls.thresholds = self._thresholds or Thresholds(**log.thresholds)
        for name in THRESHOLDS:
            self.controls[name].continuous_update = len(log.round) <= QUICK_ROWS
        self._show(log)

    def _show(self, log: Log) -> None:
        report = audit(log, self.controls.thresholds)
        figure = charts.audit(report)
        if self.chart is None:
            self.chart = ChartView(figure)
        self.chart.show(figure)
        self.report, self._log = report, log
        self.verdict.value, self.details.value = fragment("verdict", report), fragment("details", report)
        if not self._result.children:
            self._saved.value = ""
            self._result.children = self.verdict, self.chart, ui.HBox([self.save_button, self._saved]), self.details
