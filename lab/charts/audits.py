"""An audited log: its scores, levels, gain and signals. A panel is left out where the log has nothing for it."""

import json
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from lab.charts.figure import BLUE, GREY, PURPLE, Figure, Spec, layout, panel, round_axis, rows, series, thinned
from lab.charts.panels import MOST_ROUNDS, SIGNALS, bands, gain_panel, level_strip, signal_panel
from lab.checks import printable
from lab.guard import LEVELS, Report
from lab.guard.roster import SCORE

HEIGHT = 170
LONGEST_TICK = 12  # characters
MEANS = {"frozen": "items judged again", "fresh": "fresh items"}
COLOURS = {"frozen": BLUE, "fresh": PURPLE}


def audit(report: Report) -> Figure:
    """Show a log's mean scores over the level of each round, and the gain, signals and quality that it can tell."""
    if not isinstance(report, Report):
        raise ValueError("give a report, such as charts.audit(audit('log.csv'))")
    table = report.rounds.join(report.means[list(MEANS)])
    named = not pd.api.types.is_numeric_dtype(table["round"])
    places = np.arange(1.0, len(table) + 1) if named else table["round"].to_numpy(float)
    step = float(np.diff(places).min(initial=np.inf)) if len(places) > 1 else 1.0
    table, shown = table.assign(round=places), _worst_rounds(table["level"])
    starts = places[thinned(len(table), MOST_ROUNDS)] - step / 2
    ends, table = np.append(starts[1:], places[-1] + step / 2), table.iloc[shown]
    known = tuple(name for name in ("cdg", "quality", *SIGNALS) if table[name].notna().any())
    columns = ["round", "level", "reason", "cdg", "cdg_low", "cdg_high", "quality", "quality_low", "quality_high"]
    means = table.melt("round", list(MEANS), "items").dropna()
    tables: dict[str, Any] = {
        "run0": rows(**table[columns], start=starts, end=ends),
        "means": means.assign(items=means["items"].map(MEANS)).to_dict("records"),  # unrounded: any scale may come
        "span": [{"value": float(end)} for end in _least_span(report, means["value"])],
        "bands0": bands(report.thresholds, start=starts[0], end=ends[-1]),
        "signals": rows(**table[["round", *SIGNALS]]),
        "limits": rows(drift=report.thresholds.erosion, adr=report.thresholds.adr),
    }
    spec = _layout(known, tuple(name for name in MEANS if table[name].notna().any()))
    return Figure(_with_names(spec, report.rounds["round"].tolist()) if named else spec, tables)


def _least_span(report: Report, means: pd.Series) -> np.ndarray:
    """Return an axis range as wide as the scores' spread, so that noise is not blown up into a trend."""
    return means.mean() + np.nanstd(report.log.values[SCORE]) * np.array([-0.5, 0.5])


def _worst_rounds(levels: pd.Series) -> np.ndarray:
    """Thin the rounds to the worst of each stretch, so that a short trip in a long log still shows."""
    stretch = thinned(len(levels), MOST_ROUNDS).searchsorted(np.arange(len(levels)), "right")
    return levels.map(LEVELS.index).groupby(stretch).idxmax().to_numpy()


def _with_names(spec: Spec, names: list[Any]) -> Spec:
    step = 10 ** max(len(str(len(names))) - 2, 0)  # of which every tick that Vega picks is a multiple
    texts = ["", *map(printable, names[step - 1 :: step])]
    labels = [text if len(text) <= LONGEST_TICK else "…" + text[1 - LONGEST_TICK :] for text in texts]
    axis = {"labelExpr": f"{json.dumps(labels)}[datum.value / {step}]", "labelOverlap": "greedy", "labelSeparation": 6}
    return {**spec, "config": {**spec["config"], "axisX": axis}}


def _scores_panel(groups: tuple[str, ...]) -> Any:
    y = alt.Y("value:Q", title="mean score", scale=alt.Scale(zero=False), axis=alt.Axis(tickCount=4))
    colours = series("items", {MEANS[name]: COLOURS[name] for name in reversed(groups)})
    means = panel("means", HEIGHT).encode(x=alt.X("round:Q", title="round"), y=y, tooltip=["items:N", "value:Q"])
    # A dot shows a round that has no neighbour to draw a line to.
    dots = means.mark_circle(size=14, opacity=1).encode(color=colours["color"])
    lines = means.mark_line(strokeWidth=2.5).encode(**colours)
    span = panel("span", HEIGHT).mark_rule(opacity=0).encode(y=y)
    return alt.layer(level_strip("run0", HEIGHT), span, lines, dots, title="Scores, over the level of each round")


def _quality_panel() -> Any:
    run = panel("run0", HEIGHT).encode(x=round_axis())
    y = alt.Y("quality_low:Q", title="gold", scale=alt.Scale(zero=False), axis=alt.Axis(tickCount=4))
    return alt.layer(
        run.mark_rule(color=GREY).encode(y=y, y2="quality_high:Q"),
        run.mark_circle(color=GREY, opacity=1, size=28).encode(y="quality:Q"),
        title="True quality by the audits, with its 95% interval",
    )


@layout
def _layout(known: tuple[str, ...], groups: tuple[str, ...]) -> Any:
    large = [_scores_panel(groups)]
    if "cdg" in known:
        large.append(gain_panel(0, HEIGHT).properties(title="Gain of the judge's error, with its 95% interval"))
    if "quality" in known:
        large.append(_quality_panel())
    small = [signal_panel(name, color=alt.value(GREY)) for name in SIGNALS if name in known]
    lines = [alt.hconcat(*line, spacing=10) for line in (large[:2], small, large[2:]) if line]
    return alt.vconcat(*lines, spacing=14)
