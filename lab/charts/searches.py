"""Charts of an optimizer's run, of its training, and of its duels."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from lab.charts.figure import BLUE, GREY, PURPLE, SKY, WIDTH, Figure, Rows, layout, panel, rows, thinned
from lab.checks import check_count
from lab.optim.steps import Pass

MOST_POINTS, MOST_STEPS = 1000, 200
COLOURS = [BLUE, "#E69F00", PURPLE, SKY, "#009E73", "#D55E00"]


def search(result: Any, step: int | None = None) -> Figure:
    """Show a search up to a step, the last by default: its best value, the selector's odds, and LCC's groups."""
    if not result.steps:
        raise ValueError("this search made no step; give it a larger budget")
    step = len(result.steps) if step is None else step
    check_count("step", step, 1, len(result.steps))
    shown, trace = result.steps[step - 1], result.trace.dropna()
    trace = trace.iloc[thinned(len(trace), MOST_POINTS)]
    history = result.history.iloc[np.union1d(thinned(len(result.steps), MOST_STEPS), [step - 1])]
    names = tuple(history.columns.drop(["step", "strategy", "evaluations", "best"]))
    odds = history.melt("step", list(names), "name", "chance").rename(columns={"name": "strategy"})
    tables = {
        "trace": _exact(trace.assign(past=trace["evaluations"] <= shown.evaluations)),
        "odds": _exact(odds.assign(past=odds["step"] <= step)),
        "picks": _exact(history.loc[history["step"] <= step, ["step", "strategy"]]),
    }
    if isinstance(shown, Pass):
        variables = thinned(len(shown.groups), MOST_POINTS)
        groups = {"variable": variables, "variance": shown.variances[variables], "group": shown.groups[variables] + 1}
        tables["groups"] = _exact(pd.DataFrame(groups))
    return Figure(_search("log" if trace["best"].min() > 0 else "linear", names, "groups" in tables), tables)


def learning(curve: pd.DataFrame) -> Figure:
    """Show a `learning_curve`: the final values and the policy's mean probabilities, epoch by epoch."""
    names = tuple(curve.columns.drop(["epoch", "function", "evaluations", "log10_best", "critic"]))
    epochs = curve.groupby("epoch", as_index=False)[["log10_best", *names]].mean()
    odds = epochs.melt("epoch", list(names), "strategy", "chance")
    return Figure(_learning(names), {"epochs": _exact(epochs), "odds": _exact(odds)})


def ratios(duels: pd.DataFrame) -> Figure:
    """Show the ratios of a table of `duels`, with their intervals."""
    table = rows(arm=duels.index, **{name: duels[name] for name in ("ratio", "low", "high")})
    return Figure(_ratios(str(duels.index.name), len(duels)), {"duels": table})


def _exact(table: pd.DataFrame) -> Rows:
    """Return rows without rounding, as values span many powers of ten."""
    return table.to_dict("records")  # type: ignore[return-value]


def _coloured(names: tuple[str, ...]) -> alt.Color:
    return alt.Color("strategy:N", title=None, scale=alt.Scale(domain=names, range=COLOURS[: len(names)]))


@layout
def _search(scale: Any, names: tuple[str, ...], grouped: bool) -> Any:
    best = alt.Y(
        "best:Q",
        title="best value",
        scale=alt.Scale(type=scale, zero=False, nice=False, padding=6),
        axis=alt.Axis(format=".2~g"),
    )
    trace = panel("trace", 190).encode(x=alt.X("evaluations:Q", axis=alt.Axis(format="~s", tickCount=5)), y=best)
    converging = trace.mark_line(color="#DDDDDD") + trace.transform_filter("datum.past").mark_line(color=GREY)
    step = alt.X("step:O", axis=alt.Axis(labelAngle=0, labelOverlap=True))
    odds = panel("odds", 178).mark_bar()
    odds = odds.encode(
        x=step,
        y=alt.Y("chance:Q", title="probability", scale=alt.Scale(domain=[0, 1], nice=False)),
        color=_coloured(names),
        opacity=alt.condition("datum.past", alt.value(1), alt.value(0.15)),
        tooltip=["step:O", "strategy:N", alt.Tooltip("chance:Q", format=".2f")],
    )
    picks = panel("picks", 178).mark_circle(y=-8, opacity=1, size=60).encode(x=step, color=_coloured(names))
    groups = panel("groups", 170, 2 * WIDTH + 60).mark_circle(size=22, opacity=1)
    groups = groups.encode(
        x=alt.X("variable:Q", scale=alt.Scale(nice=False), axis=alt.Axis(grid=False)),
        y=alt.Y("variance:Q", scale=alt.Scale(type="log", nice=False, padding=6), axis=alt.Axis(format=".2~g")),
        color=alt.Color("group:N", scale=alt.Scale(scheme="tableau10"), legend=alt.Legend(symbolLimit=12)),
        tooltip=["variable:Q", "group:N", alt.Tooltip("variance:Q", format=".3g")],
    )
    top = converging.properties(title="Convergence") | (odds + picks).properties(title="The selector's odds and picks")
    top = top.resolve_scale(color="independent")
    return (top & groups.properties(title="This step's groups")).resolve_scale(color="independent") if grouped else top


@layout
def _learning(names: tuple[str, ...]) -> Any:
    epoch = alt.X("epoch:Q", scale=alt.Scale(nice=False, zero=False), axis=alt.Axis(tickMinStep=1, grid=False))
    value = alt.Y("log10_best:Q", title="mean log10 of the final value", scale=alt.Scale(zero=False))
    chance = alt.Y("chance:Q", title="mean probability", scale=alt.Scale(domain=[0, 1]))
    values = panel("epochs", 180).mark_line(color=GREY).encode(x=epoch, y=value)
    return values | panel("odds", 180).mark_line().encode(x=epoch, y=chance, color=_coloured(names))


@layout
def _ratios(title: str, count: int) -> Any:
    ratio = alt.X("low:Q", title="ratio of final values: left of 1 is a win", scale=alt.Scale(type="log"))
    duels = panel("duels", 22 * count, 2 * WIDTH - 200)
    arms = duels.encode(y=alt.Y("arm:N", title=title, sort=None))
    even = duels.mark_rule(color="#999999").encode(x=alt.datum(1))
    return (
        arms.mark_rule(color=BLUE).encode(x=ratio, x2="high:Q")
        + arms.mark_circle(color=BLUE, opacity=1, size=50).encode(x="ratio:Q")
        + even
    )
