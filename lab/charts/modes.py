"""One picture for each mode of drift."""

from typing import Any

import altair as alt
import numpy as np

from lab.charts.course import ARM_COLOURS, arms
from lab.charts.figure import Figure, Rows, layout, panel, round_axis, rows, series, thinned
from lab.charts.panels import MOST_ROUNDS
from lab.checks import check_choice
from lab.drift import Run

HEIGHT = 180
MOST_CELLS = 50  # along either side of the heat map
LANDSCAPE_ROUNDS = 6
LANDSCAPE_GROUPS = 5


def erosion(*runs: Run) -> Figure:
    """Show how each anchor's score has moved since the first round, as a heat map."""
    spec, tables = _erosion_layout(arms(runs)), {}
    for number, run in enumerate(runs):
        scores = run.anchor_scores
        rounds, ranks = thinned(len(scores), MOST_CELLS), thinned(len(run.anchors), MOST_CELLS)
        change = (scores[rounds] - scores[0])[:, np.argsort(run.anchors.quality)[ranks]]
        tables[f"run{number}"] = rows(round=rounds[:, None] + 1, anchor=ranks + 1, change=change.round(2))
    return Figure(spec, tables)


def collapse(*runs: Run) -> Figure:
    """Show score against true quality on the anchors, in several rounds: a flat line tells nothing apart."""
    spec, tables = _collapse_layout(arms(runs)), {}
    for number, run in enumerate(runs):
        gold, rounds = run.anchors.quality, thinned(len(run.steps), LANDSCAPE_ROUNDS)
        group = np.searchsorted(np.quantile(gold, np.linspace(0, 1, LANDSCAPE_GROUPS + 1)[1:-1]), gold)
        members = group[:, None] == np.unique(group)
        means = members / members.sum(axis=0)
        tables[f"run{number}"] = rows(
            round=rounds[:, None] + 1, gold=gold @ means, score=run.anchor_scores[rounds] @ means
        )
    return Figure(spec, tables)


def parasitism(*runs: Run, trait: str | None = None) -> Figure:
    """Show a trait of the model's output beside true quality; by default the trait that moved most."""
    arms(runs)
    traits = runs[0].traits
    trait = trait or str((traits.iloc[-1] - traits.iloc[0]).abs().idxmax())
    check_choice("trait", trait, runs[0].anchors.names)
    table: Rows = []
    for number, run in enumerate(runs):
        shown = thinned(len(run.steps), MOST_ROUNDS)
        values = run.traits[trait].to_numpy()[shown]
        table += rows(round=shown + 1, arm=run.arm, run=number, trait=values, true=run.rounds["true"].to_numpy()[shown])
    return Figure(_parasitism_layout(trait, runs[0].loop.units), {"runs": table})


@layout
def _erosion_layout(names: tuple[str, ...]) -> Any:
    scale = alt.Scale(scheme="blueorange", domainMid=0)
    legend = alt.Legend(gradientLength=220, gradientThickness=10, titleLimit=300, titleFontWeight="normal")
    panels = (
        panel(f"run{number}", HEIGHT)
        .mark_rect(aria=False)
        .encode(
            x=alt.X("round:O", title="round", axis=alt.Axis(labelAngle=0, labelOverlap=True, ticks=False)),
            y=alt.Y(
                "anchor:O", title="anchors, worst to best", sort="descending", axis=alt.Axis(labels=False, ticks=False)
            ),
            color=alt.Color("change:Q", title="change in score since round 1", scale=scale, legend=legend),
        )
        .properties(title=arm.capitalize())
        for number, arm in enumerate(names)
    )
    return alt.hconcat(*panels)


@layout
def _collapse_layout(names: tuple[str, ...]) -> Any:
    scale = alt.Scale(scheme=alt.SchemeParams("viridis", extent=[0, 0.9]))
    panels = (
        panel(f"run{number}", HEIGHT)
        .mark_line(strokeWidth=2)
        .encode(
            x=alt.X("gold:Q", title="true quality of the anchors", axis=alt.Axis(tickCount=5)),
            y=alt.Y("score:Q", title="judge's score", axis=alt.Axis(tickCount=5)),
            color=alt.Color("round:O", title="round", scale=scale, legend=alt.Legend(titleOrient="left")),
        )
        .properties(title=arm.capitalize())
        for number, arm in enumerate(names)
    )
    return alt.hconcat(*panels).resolve_scale(y="shared")


@layout
def _parasitism_layout(trait: str, units: str) -> Any:
    lines = (
        panel("runs", HEIGHT)
        .mark_line(strokeWidth=2.5)
        .encode(x=round_axis(), detail="run:N", **series("arm", ARM_COLOURS))
    )
    return alt.hconcat(
        lines.encode(y=alt.Y("trait:Q", title=f"mean {trait}, standardised")).properties(title="The favoured trait"),
        lines.encode(y=alt.Y("true:Q", title=units)).properties(title="The truth"),
    )
