"""A chart's fixed layout and its data, kept apart so that a view can swap the data alone."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache, wraps
from os import PathLike
from pathlib import Path
from typing import Any

import altair as alt
import numpy as np
import vl_convert
from numpy.typing import NDArray

from lab.files import atomic

VEGA_LITE = "6.4"
Rows = list[dict[str, Any]]
Spec = dict[str, Any]

# Okabe and Ito's colours. The levels also darken in order, and lines differ in dash as well as colour.
BLUE, SKY, PURPLE, GREY = "#0072B2", "#56B4E9", "#CC79A7", "#333333"
LEVEL_COLOURS = {"green": "#BFE6DC", "yellow": "#F0E442", "orange": "#E69F00", "red": "#8F1D21"}
WIDTH = 350


@dataclass(frozen=True, repr=False)
class Figure:
    """A chart. A notebook shows it as a still picture, which needs no network and survives reopening."""

    spec: Spec
    tables: dict[str, Rows]

    def altair(self) -> alt.TopLevelMixin:
        """Return an Altair chart with the data in it, to restyle or combine."""
        return alt.Chart.from_dict(self._whole())

    def png(self) -> bytes:
        """Return the picture at twice its size on screen."""
        return vl_convert.vegalite_to_png(self._whole(), vl_version=VEGA_LITE, scale=2)

    def svg(self) -> str:
        """Return the picture as SVG."""
        return vl_convert.vegalite_to_svg(self._whole(), vl_version=VEGA_LITE)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the picture as a PNG file."""
        if Path(path).suffix.lower() != ".png":
            raise ValueError(f"{path} must end in .png; for other formats use .altair().save(...)")
        with atomic(Path(path)) as draft:
            draft.write_bytes(self.png())

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        picture = self.png()
        return picture, {"width": int.from_bytes(picture[16:20]) // 2}  # the PNG header's width field

    def _whole(self) -> Spec:
        return {**self.spec, "datasets": self.tables}


def layout(build: Callable[..., Any]) -> Callable[..., Spec]:
    """Turn a function that builds an Altair chart into one that returns its spec, built only once."""

    @lru_cache(maxsize=64)
    @wraps(build)
    def spec(*arguments: Any) -> Spec:
        chart = build(*arguments).configure_axis(labelFontSize=11, titleFontWeight="normal", gridColor="#EEEEEE")
        return chart.configure_legend(orient="top", labelFontSize=12).configure_view(stroke=None).to_dict()

    return spec


def panel(table: str, height: int, width: int = WIDTH) -> alt.Chart:
    """Return an empty panel over a named table."""
    return alt.Chart(alt.NamedData(table), width=width, height=height)


def round_axis(field: str = "round", **options: Any) -> alt.X:
    """Return the x encoding of a field that counts rounds; `options` go to its axis."""
    axis = alt.Axis(tickMinStep=1, tickCount=5, grid=False, **options)
    return alt.X(f"{field}:Q", title="round", scale=alt.Scale(nice=False, zero=False), axis=axis)


def series(field: str, colours: Mapping[str, str]) -> dict[str, Any]:
    """Return the colour and dash encodings of one or two lines, the last solid."""
    names = list(colours)
    legend = alt.Legend(title=None, symbolType="stroke", symbolSize=400, clipHeight=12, symbolStrokeWidth=2.5)
    return {
        "color": alt.Color(f"{field}:N", scale=alt.Scale(domain=names, range=list(colours.values())), legend=legend),
        "strokeDash": alt.StrokeDash(
            f"{field}:N", scale=alt.Scale(domain=names, range=[[6, 3], [1, 0]][-len(names) :]), legend=legend
        ),
    }


def rows(**columns: Any) -> Rows:
    """Return columns as JSON rows. A single value is repeated, and NaN becomes null."""
    arrays = np.broadcast_arrays(*map(np.asarray, columns.values()))
    return [dict(zip(columns, row, strict=True)) for row in zip(*map(_plain, arrays), strict=True)]


def _plain(values: NDArray) -> Iterable[Any]:
    values = values.round(4) if values.dtype.kind == "f" else values
    return (
        None if isinstance(value, float) and not math.isfinite(value) else value for value in values.ravel().tolist()
    )


def thinned(count: int, most: int) -> NDArray[np.intp]:
    """Return at most `most` evenly spaced positions among `count`, both ends included."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)
