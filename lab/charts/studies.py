"""Pictures of many runs: stability, outcomes and the cost of a threshold."""

from typing import Any

import altair as alt
import pandas as pd

from lab.charts.course import ARM_COLOURS
from lab.charts.figure import BLUE, GREY, Figure, layout, panel, rows


def stability(table: pd.DataFrame) -> Figure:
    """Show a `stability_map` over two settings: above 1, some error of the judge keeps growing."""
    settings = table.columns.drop(["operator_norm", "spectral_radius"])
    if len(settings) != 2:
        raise ValueError(f"a stability picture needs a map over two settings, got {list(settings)}")
    cells = rows(x=table[settings[0]], y=table[settings[1]], gain=table["spectral_radius"])
    return Figure(_stability_layout(*settings), {"cells": cells})


def endings(table: pd.DataFrame, units: str = "final true quality") -> Figure:
    """Show the table of `outcomes`: one dot for each seed, and a bar at the mean."""
    return Figure(_endings_layout(units), {"runs": rows(loop=table["loop"], arm=table["arm"], true=table["true"])})


def tradeoff(table: pd.DataFrame) -> Figure:
    """Show the table of `threshold_curve`: false alarms, delay and final quality against the threshold."""
    name = table.columns[0]
    points = zip(rows(**table.iloc[:, 1:]), table[name].tolist(), strict=True)  # rounding would lose a small alpha
    return Figure(_tradeoff_layout(name), {"curve": [row | {"threshold": value} for row, value in points]})


def leads(table: pd.DataFrame, title: str = "the guard's lead") -> Figure:
    """Show the `lead` of `against` or `standings` in each row, with its 95% interval."""
    columns = {name: table[name] for name in ("lead", "lead_low", "lead_high")}
    return Figure(_leads_layout(title), {"leads": rows(name=table.index.astype(str), **columns)})


@layout
def _stability_layout(across: str, up: str) -> Any:
    cells = panel("cells", height=230, width=420).encode(
        x=alt.X("x:O", title=across, axis=alt.Axis(labelAngle=0)), y=alt.Y("y:O", title=up, sort="descending")
    )
    scale = alt.Scale(scheme=alt.SchemeParams("blueorange", extent=[0.15, 0.85]), domain=[0.5, 1.5], clamp=True)
    colour = alt.Color("gain:Q", title="spectral radius", scale=scale, legend=alt.Legend(orient="right"))
    numbers = cells.mark_text().encode(text=alt.Text("gain:Q", format=".2f"))
    return alt.layer(
        cells.mark_rect().encode(color=colour), numbers, title="Exact gain in round 1: errors grow above 1"
    )


@layout
def _endings_layout(units: str) -> Any:
    arms = list(ARM_COLOURS)
    runs = alt.Chart(alt.NamedData("runs"), width=520, height=alt.Step(22)).encode(
        y=alt.Y("loop:N", title=None, sort=None, axis=alt.Axis(labelLimit=250)),
        yOffset=alt.YOffset("arm:N", scale=alt.Scale(domain=arms)),
        color=alt.Color("arm:N", title=None, scale=alt.Scale(domain=arms, range=list(ARM_COLOURS.values()))),
    )
    dots = runs.mark_point(filled=True, opacity=0.6).encode(
        x=alt.X("true:Q", title=units), shape=alt.Shape("arm:N", title=None, scale=alt.Scale(domain=arms))
    )
    return dots + runs.mark_tick(thickness=3, opacity=1).encode(x="mean(true):Q")


@layout
def _tradeoff_layout(threshold: str) -> Any:
    scale = alt.Scale(type="log" if threshold == "alpha" else "linear")
    across = alt.X("threshold:Q", title=f"{threshold} threshold", scale=scale, axis=alt.Axis(tickCount=5))
    curve = panel("curve", height=160, width=300).encode(x=across)
    titles = {
        "false_alarms": ("False alarms", "share of healthy runs that trip"),
        "delay": ("Delay", "rounds until a drifting run trips"),
        "true": ("Outcome", "its final true quality"),
    }
    panels = (
        alt.layer(
            curve.mark_area(color=BLUE, opacity=0.2).encode(
                y=alt.Y(f"{name}_low:Q", title=unit, scale=alt.Scale(zero=False)), y2=f"{name}_high:Q"
            ),
            curve.mark_line(color=BLUE, point={"color": BLUE}).encode(y=f"{name}:Q"),
            title=title,
        )
        for name, (title, unit) in titles.items()
    )
    points = panel("curve", height=160, width=300).encode(
        x=alt.X("false_alarms:Q", title="share of healthy runs that trip"),
        y=alt.Y("delay:Q", title="rounds until a drifting run trips", scale=alt.Scale(zero=False)),
    )
    front = alt.layer(
        points.mark_line(color=BLUE, point={"color": BLUE}).encode(order="threshold:Q"),
        points.mark_text(align="left", dx=6, dy=-6, fontSize=10).encode(text="threshold:Q"),
        title="False alarms against delay",
    )
    return alt.concat(front, *panels, columns=2)


@layout
def _leads_layout(title: str) -> Any:
    base = alt.Chart(alt.NamedData("leads"), width=420, height=alt.Step(17)).encode(
        y=alt.Y("name:N", title=None, sort=None, axis=alt.Axis(labelLimit=260))
    )
    return alt.layer(
        base.mark_rule(color=BLUE, strokeWidth=2).encode(x=alt.X("lead_low:Q", title=title), x2="lead_high:Q"),
        base.mark_circle(color=BLUE, opacity=1, size=45).encode(x="lead:Q"),
        alt.Chart(alt.InlineData([{"even": 0}])).mark_rule(color=GREY).encode(x="even:Q"),
    )
