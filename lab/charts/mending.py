"""Pictures of a calibration and of a repair."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from lab.charts.figure import BLUE, GREY, LEVEL_COLOURS, PURPLE, SKY, Figure, Rows, layout, panel, rows, series, thinned
from lab.checks import check_count
from lab.guard import Repair
from lab.guard.repair import SET_ASIDE

STATES = {"sound": "#BBBBBB", "marked": LEVEL_COLOURS["yellow"], "stays": SKY, "set aside": PURPLE, "replacement": BLUE}
MOST_DOTS = 600
BINS = 12
HEIGHT = 190


def calibration(table: pd.DataFrame) -> Figure:
    """Show the table of `calibration_check`: on the diagonal, the judge scores as it did at first."""
    shown = table.iloc[thinned(len(table), MOST_DOTS)]
    return Figure(_calibration_layout(), {"items": rows(**shown)})


def repair(done: Repair, step: int = 4) -> Figure:
    """Show a repair after one of its four steps, or before them with 0."""
    check_count("step", step, 0, 4)
    table = done.rows
    weights = table["weight"].to_numpy() if "weight" in table else np.ones(len(table))
    marked, below, new = (table[name].to_numpy() for name in ("marked", "below", "replacement"))
    stands = step < 4 or done.helped
    states = np.select(
        [new, marked & below & (step >= 2) & stands, marked & (step >= 2), marked & (step >= 1)],
        ["replacement" if stands else "set aside", "set aside", "stays", "marked"],
        "sound",
    )
    shown = (table["status"] != SET_ASIDE).to_numpy() & (~new | (step >= 3))
    shares = pd.Series(weights[shown]).groupby([table["round"].to_numpy()[shown], states[shown]]).sum()
    rounds, kinds = (shares.index.get_level_values(level) for level in (0, 1))
    order = kinds.map({"set aside": 1}).fillna(0)  # what is set aside lies on top of what is trained on
    rescored = _histogram(table["rescored"][marked], weights[marked], "scored again") if step >= 2 else []
    tables = {
        "shares": rows(round=rounds.astype(str), state=kinds, weight=shares, order=order),
        "scores": _histogram(table["score"][marked], weights[marked], "as kept") + rescored if step else [],
        "bar": rows(bar=done.bar) if step >= 2 else [],
        "test": rows(model=["before", "after"], result=[done.before, done.after]) if step == 4 else [],
    }
    return Figure(_repair_layout(), tables)


def _histogram(scores: pd.Series, weights: np.ndarray, name: str) -> Rows:
    if not (known := scores.notna().to_numpy()).any():
        return []
    density, edges = np.histogram(scores[known], BINS, weights=weights[known], density=True)
    return rows(score=(edges[1:] + edges[:-1]) / 2, density=density, kind=name)


@layout
def _calibration_layout() -> Any:
    items = panel("items", 260, 260).encode(x=alt.X("first:Q", title="score by the first judge"))
    panels = (
        alt.layer(
            items.mark_circle(color=colour, size=16).encode(y=alt.Y(f"{name}:Q", title="score by the last judge")),
            items.mark_line(color=GREY, strokeWidth=1).encode(y="first:Q"),
            title=name.capitalize(),
        )
        for name, colour in (("drifted", PURPLE), ("calibrated", BLUE))
    )
    return alt.hconcat(*panels).resolve_scale(y="shared")


@layout
def _repair_layout() -> Any:
    fill = alt.Fill("state:N", title=None, scale=alt.Scale(domain=list(STATES), range=list(STATES.values())))
    shares = panel("shares", HEIGHT, 330).mark_bar().properties(title="Training data")
    shares = shares.encode(
        x=alt.X("round:O", sort=None, axis=alt.Axis(labelAngle=0, labelOverlap=True)),
        y=alt.Y("weight:Q", title="weight in training", axis=alt.Axis(tickCount=4)),
        fill=fill,
        order="order:Q",
        tooltip=["round:O", "state:N", "weight:Q"],
    )
    lines = panel("scores", HEIGHT, 230).mark_line(strokeWidth=2.5, interpolate="monotone")
    lines = lines.encode(
        x=alt.X("score:Q", title="score (the rule is the bar)"),
        y=alt.Y("density:Q", title=None, axis=None),
        **series("kind", {"as kept": GREY, "scored again": SKY}),
    )
    bar = panel("bar", HEIGHT, 230).mark_rule(color=PURPLE, strokeWidth=2).encode(x="bar:Q")
    test = panel("test", HEIGHT, 100).mark_bar(color=BLUE).properties(title="Frozen test")
    test = test.encode(
        x=alt.X("model:N", scale=alt.Scale(domain=["before", "after"]), axis=alt.Axis(labelAngle=0)),
        y=alt.Y("result:Q", title=None, axis=alt.Axis(tickCount=4)),
    )
    chart = alt.hconcat(shares, alt.layer(lines, bar, title="Marked items"), test)
    return chart.resolve_scale(color="independent", strokeDash="independent", fill="independent")
