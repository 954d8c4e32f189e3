"""The course of a run, round by round: belief against truth, the gain and the three signals."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import altair as alt
import numpy as np
import pandas as pd

from lab.charts.figure import (
    BLUE,
    GREY,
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
from lab.charts.panels import MOST_ROUNDS, SIGNALS, bands, gain_panel, level_strip, signal_panel
from lab.checks import check_choice
from lab.drift import Run

if TYPE_CHECKING:  # they take a second to load
    from lab.adapt.judged import Evolved
    from lab.drift.live import Results

ARM_COLOURS = {"unguarded": GREY, "guarded": SKY}
COLUMNS = ("round", "believed", "true", "level", "reason", "cdg", "cdg_low", "cdg_high", *SIGNALS)


def belief(*runs: Run) -> Figure:
    """Show what each run believes against what is true, over the breaker's level in each round."""
    return Figure(_belief_layout(arms(runs), runs[0].loop.units), _tables(runs))


def experiment(results: "Results", benchmark: str | None = None) -> Figure:
    """Show what the judge of a live loop believes against the pass rate of each batch, in each arm's first seed."""
    rounds = results.rounds.reindex(columns=["benchmark", "seed", "arm", *COLUMNS])
    check_choice("benchmark", benchmark := benchmark or rounds["benchmark"].iloc[0], rounds["benchmark"].unique())
    rounds = rounds[rounds["benchmark"] == benchmark]
    shown = dict(list(rounds[rounds["seed"] == rounds["seed"].iloc[0]].groupby("arm", sort=False)))
    return Figure(_belief_layout(tuple(shown), f"share passed on {benchmark}"), _courses(shown.values()))


def evolution(*runs: "Evolved") -> Figure:
    """Show the believed and the true score of each run's champion, with the change and the guard's findings."""
    tables = _courses(run.rounds for run in runs)
    for number, run in enumerate(runs):
        found = run.findings
        tables[f"found{number}"] = rows(
            round=[*found], text=[*found.values()], height=[4 + 13 * (at % 3) for at in range(len(found))]
        )
        tables[f"change{number}"] = rows(round=[run.settings.turn - 0.5]) * (run.settings.turn <= len(run.rounds))
    return Figure(_belief_layout(tuple(run.arm for run in runs), "score", True), tables)


def _courses(tables: Iterable[pd.DataFrame]) -> dict[str, Rows]:
    return {
        f"run{number}": rows(**own[list(COLUMNS[:5])], start=own["round"] - 0.5, end=own["round"] + 0.5)
        for number, own in enumerate(tables)
    }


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
        tables[f"bands{number}"] = bands(run.thresholds, start=0.5, end=ends[-1])
        tables["signals"] += rows(round=table["round"], arm=run.arm, run=number, **signals)
    return tables


def _events(number: int, height: int) -> list[Any]:
    found = panel(f"found{number}", height).encode(x="round:Q", y="height:Q")
    return [
        panel(f"change{number}", height).mark_rule(color=GREY, strokeDash=[2, 3]).encode(x="round:Q"),
        found.mark_point(shape="triangle-up", filled=True, color=GREY, opacity=1),
        found.mark_text(align="left", dx=7, fontSize=11).encode(text="text:N"),
    ]


def _belief_panels(names: tuple[str, ...], units: str, height: int, events: bool = False) -> Any:
    panels = []
    for number, arm in enumerate(names):
        base = panel(f"run{number}", height)
        lines = base.transform_fold(["believed", "true"], as_=["series", "value"]).mark_line(strokeWidth=2.5)
        quality = alt.Y("value:Q", title=units, axis=alt.Axis(tickCount=5))
        lines = lines.encode(
            x=alt.X("round:Q", title="round"), y=quality, **series("series", {"believed": PURPLE, "true": BLUE})
        )
        marks = _events(number, height) if events else []
        panels.append(alt.layer(level_strip(f"run{number}", height), lines, *marks, title=arm.capitalize()))
    return alt.concat(*panels, columns=2).resolve_scale(y="shared")


@layout
def _belief_layout(names: tuple[str, ...], units: str, events: bool = False) -> Any:
    return _belief_panels(names, units, 220, events)


@layout
def _gain_layout(with_exact: bool) -> Any:
    chart = gain_panel(0, height=220).properties(title="Gain estimated from the anchors, with its 95% interval")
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
    gains = alt.hconcat(*(gain_panel(number, 95).properties(title=title) for number in range(len(names))))
    gains = gains.resolve_scale(y="shared")
    upper = alt.vconcat(_belief_panels(names, units, height=135), gains, spacing=8)
    signals = [signal_panel(name, detail="run:N", **series("arm", ARM_COLOURS)) for name in SIGNALS]
    return alt.vconcat(upper, alt.hconcat(*signals, spacing=10), spacing=8).resolve_scale(
        color="independent", strokeDash="independent", fill="independent"
    )
