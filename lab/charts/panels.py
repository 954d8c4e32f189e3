"""The panels that show a breaker's readings, whether of a run or of a log."""

from typing import Any

import altair as alt

from lab.charts.figure import GREY, LEVEL_COLOURS, Rows, panel, round_axis, rows
from lab.guard import LEVELS, Thresholds

MOST_ROUNDS = 500  # more than a panel has pixels for
# Title, unit, and the least range of the axis, so that noise is not blown up into a trend.
SIGNALS = {
    "drift": ("Anchor distance", "spreads", [0, 1]),
    "adr": ("Anchor drift rate", "ADR", [0, 0.2]),
    "dd": ("Discrimination decay", "DD", [-0.1, 0.1]),
    "pqd": ("Preference vs. quality", "PQD", [0, 0.5]),
}
LEVEL = alt.Fill(
    "level:N",
    scale=alt.Scale(domain=list(LEVELS), range=list(LEVEL_COLOURS.values())),
    legend=alt.Legend(symbolType="square", symbolOpacity=1, title=None, labelExpr="datum.label + ' level'"),
)


def bands(limits: Thresholds, **rounds: float) -> Rows:
    """Return the table of the gain's levels, from round `start` to round `end`."""
    edges = [0.0, limits.yellow, limits.orange, limits.red, limits.red + 0.5]
    return rows(level=LEVELS, low=edges[:-1], high=edges[1:], **rounds)


def level_strip(table: str, height: int) -> Any:
    """Show each round's level as a strip under a panel."""
    strip = panel(table, height).transform_filter("datum.level").mark_rect(y=height + 1, y2=height + 9)
    return strip.encode(
        x=round_axis("start", offset=10), x2="end:Q", fill=LEVEL, tooltip=["round:Q", "level:N", "reason:N"]
    )


def gain_panel(number: int, height: int) -> Any:
    """Show the gain in the table `run<number>` over the table `bands<number>`."""
    run, levels = panel(f"run{number}", height), panel(f"bands{number}", height)
    gain_axis = alt.Y("low:Q", title="gain (CDG)", scale=alt.Scale(nice=False), axis=alt.Axis(tickCount=4, grid=False))
    tooltip = ["round:Q", "cdg:Q", "cdg_low:Q", "cdg_high:Q"]
    return alt.layer(
        levels.mark_rect(opacity=0.4).encode(
            x=round_axis("start", offset=0), x2="end:Q", y=gain_axis, y2="high:Q", fill=LEVEL
        ),
        run.mark_rule(color=GREY, strokeWidth=1.5).encode(x="round:Q", y="cdg_low:Q", y2="cdg_high:Q"),
        run.mark_circle(color=GREY, opacity=1, size=28).encode(x="round:Q", y="cdg:Q", tooltip=tooltip),
    )


def signal_panel(name: str, **encodings: Any) -> Any:
    """Show a column of the table `signals`, with its threshold from the table `limits`."""
    title, unit, least = SIGNALS[name]
    y = alt.Y(f"{name}:Q", title=unit, scale=alt.Scale(domain={"unionWith": least}), axis=alt.Axis(tickCount=3))
    lines = panel("signals", 80, 150).mark_line().encode(x=round_axis(), y=y, **encodings)
    if name in ("drift", "adr"):
        lines = panel("limits", 80, 150).mark_rule(color=LEVEL_COLOURS["orange"]).encode(y=f"{name}:Q") + lines
    return lines.properties(title=alt.Title(title, fontSize=12))
