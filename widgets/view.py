"""What all views share: a live chart that works offline and redraws by swapping its data, and a line for errors."""

import os
from collections.abc import Callable
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

import anywidget
import ipywidgets as ui
import traitlets
import vl_convert
from IPython.display import display

from lab.charts import Figure
from lab.charts.figure import VEGA_LITE
from lab.cli import HEADLESS


def headless() -> bool:
    """Whether `driftlab run` is executing this notebook, with no browser to show a widget."""
    return bool(os.environ.get(HEADLESS))


def steady(text: str) -> str:
    """Return a text as HTML of a fixed height, or the chart below would jump under the user's hand as it changes."""
    return f'<div style="line-height: 1.4; min-height: 2.8em; max-width: 900px">{escape(text)}</div>'


@cache
def _script() -> str:
    source = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    return vl_convert.javascript_bundle(source, vl_version=VEGA_LITE)


class ChartView(anywidget.AnyWidget):
    """Shows a `Figure` with tooltips; `show` replaces it in place."""

    _esm = traitlets.Unicode().tag(sync=True)
    _css = ".vega-embed .mark-rect path { shape-rendering: crispEdges; }"  # no seams between cells
    spec = traitlets.Dict().tag(sync=True)
    tables = traitlets.Dict().tag(sync=True)

    def __init__(self, figure: Figure) -> None:
        super().__init__(_esm="" if headless() else _script(), spec=figure.spec, tables=figure.tables)
        self.figure = figure

    def show(self, figure: Figure) -> None:
        """Draw another figure. If it has the same layout, only its data travels."""
        self.figure = figure
        with self.hold_sync():
            self.spec, self.tables = figure.spec, figure.tables

    def _repr_mimebundle_(self, **options: Any) -> Any:
        if not headless():
            return super()._repr_mimebundle_(**options)
        picture, size = self.figure._repr_png_()
        return {"image/png": picture}, {"image/png": size}


class View(ui.VBox):
    """A widget that leaves texts and still pictures when there is no browser."""

    def stills(self) -> list[Any]:
        """Return them."""
        raise NotImplementedError

    def _ipython_display_(self) -> None:
        if not headless():
            display(self._repr_mimebundle_(), raw=True)
        for still in self.stills() if headless() else ():
            if isinstance(still, str):
                print(still)
            else:
                display(still)


class ErrorLine(ui.HTML):
    """Shows a callback's error, which would otherwise reach only the browser's log and leave a stale chart."""

    def __init__(self, lead: str) -> None:
        super().__init__()
        self._lead = lead
        self.add_class("driftlab-error")

    def reporting(self, action: Callable[[Any], object]) -> Callable[[Any], None]:
        """Wrap a callback."""

        def callback(change: Any) -> None:
            try:
                action(change)
                self.value = ""
            except Exception as error:
                message = escape(str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}")
                self.value = f'<b role="alert" style="color: var(--jp-error-color1)">{self._lead} {message}</b>'
                if headless():
                    raise

        return callback
