"""The course of a run, round by round: belief against truth, the gain and the three signals."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from lab.charts.figure import (
    BLUE,
    GREY,
    LEVEL_COLOURS,
    PURPLE,
    SKY,
    Figure,
    Rows,
    layout,
    panel,
    round_axis,
    rows,
    series,
    thinned,
)
from lab.drift import Run
from lab.guard import LEVELS, Thresholds

MOST_ROUNDS = 500  # more than a panel has pixels for
ARM_COLOURS = {"unguarded": GREY, "guarded": SKY}
# Title, unit, and the least range of the axis, so that noise is not blown up into a trend.
SIGNALS = {
    "drift": ("Anchor distance", "spreads", [0, 1]),
    "adr": ("Anchor drift rate", "ADR", [0, 0.2]),
    "dd": ("Discrimination decay", "DD", [-0.1, 0.1]),
    "pqd": ("Preference vs. quality", "PQD", [0, 0.5]),
}
COLUMNS = ("round", "believed", "true", "level", "reason", "cdg", "cdg_low", "cdg_high", *SIGNALS)
LEVEL = alt.Fill(
    "level:N",
    scale=alt.Scale(domain=list(LEVELS), range=list(LEVEL_COLOURS.values())),
    legend=alt.Legend(symbolType="square", symbolOpacity=1, title=None, labelExpr="datum.label + ' level'"),
)


def belief(*runs: Run) -> Figure:
    """Show what each run believes against what is true, over the breaker's level in each round."""
    return Figure(_belief_layout(arms(runs), runs[0].loop.units), _tables(runs))


def gain(run: Run, exact: pd.DataFrame | None = None) -> Figure:
    """Show the estimated gain with its interval over the level bands, and the table of `exact_gain` if given."""
    tables = _tables([run])
    if exact is not None:
        tables["exact"] = rows(round=exact["round"], gain=exact["realised"], kind="exact")
    return Figure(_gain_layout(exact is not None), tables)


def quality(run: Run) -> Figure:
    """Show the audits' estimate of true quality, with its 95% interval, beside the belief and the truth."""
    arms([run])
    table = run.rounds.iloc[thinned(len(run.rounds), MOST_ROUNDS)]
    columns = {name: table[name] for name in ("round", "believed", "true", "quality", "quality_low", "quality_high")}
    return Figure(_quality_layout(run.loop.units), {"run0": rows(**columns)})


def dashboard(*runs: Run) -> Figure:
    """Show belief, truth, gain and signals together."""
    return Figure(_dashboard_layout(arms(runs), runs[0].loop.units), _tables(runs))


def arms(runs: Sequence[Run]) -> tuple[str, ...]:
    """Return the runs' arms, which name their panels."""
    if not runs or not all(isinstance(run, Run) for run in runs):
        raise ValueError("give one or more runs, such as charts.belief(*compare('healthy'))")
    return tuple(run.arm for run in runs)


def _tables(runs: Sequence[Run]) -> dict[str, Rows]:
    limits = runs[0].thresholds
    tables: dict[str, Rows] = {"signals": [], "limits": rows(drift=limits.erosion, adr=limits.adr)}
    for number, run in enumerate(runs):
        shown = thinned(len(run.rounds), MOST_ROUNDS)
        table = {name: run.rounds[name].to_numpy()[shown] for name in COLUMNS}
        ends = np.append(table["round"][1:], table["round"][-1] + 1) - 0.5
        signals = {name: table.pop(name) for name in SIGNALS}
        tables[f"run{number}"] = rows(**table, start=table["round"] - 0.5, end=ends)
        tables[f"bands{number}"] = _bands(run.thresholds, start=0.5, end=ends[-1])
        tables["signals"] += rows(round=table["round"], arm=run.arm, run=number, **signals)
    return tables


def _bands(limits: Thresholds, **rounds: float) -> Rows:
    edges = [0.0, limits.yellow, limits.orange, limits.red, limits.red + 0.5]
    return rows(level=LEVELS, low=edges[:-1], high=edges[1:], **rounds)


def _belief_panels(names: tuple[str, ...], units: str, height: int) -> Any:
    panels = []
    for number, arm in enumerate(names):
        base = panel(f"run{number}", height)
        levels = base.mark_rect(y=height + 1, y2=height + 9).encode(
            x=round_axis("start", offset=10),
            x2="end:Q",
            fill=LEVEL,
            tooltip=["round:Q", "level:N", "reason:N"],
        )
        lines = base.transform_fold(["believed", "true"], as_=["series", "value"]).mark_line(strokeWidth=2.5)
        quality = alt.Y("value:Q", title=units, axis=alt.Axis(tickCount=5))
        lines = lines.encode(
            x=alt.X("round:Q", title="round"), y=quality, **series("series", {"believed": PURPLE, "true": BLUE})
        )
        panels.append(alt.layer(levels, lines, title=arm.capitalize()))
    return alt.hconcat(*panels).resolve_scale(y="shared")


def _gain_panel(number: int, height: int) -> Any:
    run, bands = panel(f"run{number}", height), panel(f"bands{number}", height)
    gain_axis = alt.Y("low:Q", title="gain (CDG)", scale=alt.Scale(nice=False), axis=alt.Axis(tickCount=4, grid=False))
    tooltip = ["round:Q", "cdg:Q", "cdg_low:Q", "cdg_high:Q"]
    return alt.layer(
        bands.mark_rect(opacity=0.4).encode(
            x=round_axis("start", offset=0), x2="end:Q", y=gain_axis, y2="high:Q", fill=LEVEL
        ),
        run.mark_rule(color=GREY, strokeWidth=1.5).encode(x="round:Q", y="cdg_low:Q", y2="cdg_high:Q"),
        run.mark_circle(color=GREY, opacity=1, size=28).encode(x="round:Q", y="cdg:Q", tooltip=tooltip),
    )


def _signal_panel(name: str) -> Any:
    title, unit, least = SIGNALS[name]
    y = alt.Y(f"{name}:Q", title=unit, scale=alt.Scale(domain={"unionWith": least}), axis=alt.Axis(tickCount=3))
    lines = (
        panel("signals", 80, 150).mark_line().encode(x=round_axis(), y=y, detail="run:N", **series("arm", ARM_COLOURS))
    )
    if name in ("drift", "adr"):
        lines = panel("limits", 80, 150).mark_rule(color=LEVEL_COLOURS["orange"]).encode(y=f"{name}:Q") + lines
    return lines.properties(title=alt.Title(title, fontSize=12))


@layout
def _belief_layout(names: tuple[str, ...], units: str) -> Any:
    return _belief_panels(names, units, height=220)


@layout
def _gain_layout(with_exact: bool) -> Any:
    chart = _gain_panel(0, height=220).properties(title="Gain estimated from the anchors, with its 95% interval")
    if not with_exact:
        return chart
    colour = alt.Color("kind:N", title=None, scale=alt.Scale(range=[BLUE]))
    return chart + panel("exact", 220).mark_line(strokeWidth=2.5).encode(x="round:Q", y="gain:Q", color=colour)


@layout
def _quality_layout(units: str) -> Any:
    run = panel("run0", 220).encode(x=round_axis())
    lines = run.transform_fold(["believed", "true"], as_=["series", "value"]).mark_line(strokeWidth=2.5)
    return alt.layer(
        lines.encode(y=alt.Y("value:Q", title=units), **series("series", {"believed": PURPLE, "true": BLUE})),
        run.mark_rule(color=GREY).encode(y="quality_low:Q", y2="quality_high:Q"),
        run.mark_circle(color=GREY, opacity=1, size=28).encode(y="quality:Q"),
        title="Dots: the audits' estimate, with its 95% interval",
    )


@layout
def _dashboard_layout(names: tuple[str, ...], units: str) -> Any:
    title = alt.Title(
        "Gain with its 95% interval; empty while the anchors cannot tell", fontSize=11, fontWeight="normal"
    )
    gains = alt.hconcat(*(_gain_panel(number, 95).properties(title=title) for number in range(len(names))))
    gains = gains.resolve_scale(y="shared")
    upper = alt.vconcat(_belief_panels(names, units, height=135), gains, spacing=8)
    return alt.vconcat(upper, alt.hconcat(*map(_signal_panel, SIGNALS), spacing=10), spacing=8).resolve_scale(
        color="independent", strokeDash="independent", fill="independent"
    )
