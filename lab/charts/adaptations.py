"""Charts of runs that adapt a design: one run's course, and how methods compare."""

from typing import TYPE_CHECKING, Any

import altair as alt
import numpy as np
import pandas as pd

from lab.charts.figure import BLUE, GREY, PURPLE, SKY, WIDTH, Figure, Rows, layout, panel, rows
from lab.checks import printable

if TYPE_CHECKING:
    from lab.adapt import Record, Results

OUTCOMES = {"passed": "#009E73", "failed": BLUE, "limit": "#E69F00", "broken": "#8F1D21"}
SHAPES = ["square", "circle", "triangle-up", "cross"]


def attempts(record: "Record", chosen: int | None = None) -> Figure:
    """Show a run's score by attempt, the best so far, and a mark at the chosen attempt."""
    scores, numbers = [own.score for own in record.attempts], [own.number for own in record.attempts]
    outcomes = [own.outcome for own in record.attempts]
    table = rows(attempt=numbers, score=scores, best=np.maximum.accumulate(scores), outcome=outcomes)
    return Figure(_attempts(), {"attempts": table, "chosen": [] if chosen is None else [{"attempt": chosen}]})


def fixation(results: "Results") -> Figure:
    """Show each run by how much its designs change, and by what it gains over attempt 0."""
    runs = results.runs.dropna(subset=["recent_similarity", "stop"])
    gain, pair = runs["best_score"] - runs["start_score"].fillna(0), runs["task"] + ", " + runs["environment"]
    ending = np.where(runs["passed"], "passed", "failed")
    table = rows(
        arm=_arms(runs), change=1 - runs["recent_similarity"], gain=gain, ending=ending, pair=pair.map(printable)
    )
    return Figure(_fixation(), {"runs": table})


def failures(results: "Results", k: int = 2) -> Figure:
    """Show how each method's pairs end: passed, or in which class of failure."""
    from lab.adapt import CLASSES

    pairs = _enough(results.pairs(k), k)
    endings = pairs["failure_class"].fillna("passed").map(printable).str.replace("_", " ")
    counts = pd.DataFrame({"arm": _arms(pairs), "ending": endings}).value_counts().reset_index()
    share = counts["count"] / counts.groupby("arm")["count"].transform("sum")
    order = tuple(dict.fromkeys(["passed", *(name.replace("_", " ") for name in CLASSES), *endings]))
    return Figure(_failures(order, counts["arm"].nunique()), {"endings": _rows(counts.assign(share=share))})


def efficiency(results: "Results", k: int = 2) -> Figure:
    """Show each method's Pass@k, Score@k and score per hour, with intervals, above PACE-Bench's published table."""
    from lab.adapt import published

    summary = _enough(results.summary(k=k), k)
    paper = published().stack(level=1, future_stack=True).rename_axis(["method", "model"]).reset_index()
    tables = {"summary": _rows(summary.filter(regex="^(pass|score)").assign(arm=_arms(summary))), "paper": _rows(paper)}
    lowest, highest = summary["score_per_hour"].min(), summary["score_per_hour"].max()
    wide = highest > 100 * lowest > 0 and not (summary["score_per_hour_low"] <= 0).any()
    return Figure(_efficiency(k, len(summary), "log" if wide else "linear"), tables)


def _rows(table: pd.DataFrame) -> Rows:
    return rows(**{name: table[name] for name in table.columns})


def _enough(table: pd.DataFrame, k: int) -> pd.DataFrame:
    if table.empty:
        raise ValueError(f"no pair has {k} finished runs; give a smaller k")
    return table


def _arms(table: pd.DataFrame) -> list[str]:
    """Name each row by its method, and by whatever else sets rows apart."""
    from lab.adapt.metrics import APART

    apart = [name for name in ("model", *APART) if name in table and table[name].nunique() > 1]
    named = table[["method", *apart]].map(lambda own: f"{own} attempts" if isinstance(own, int) else own)
    return [printable(", ".join(own for own in row if pd.notna(own) and own)) for row in named.to_numpy()]


@layout
def _attempts() -> Any:
    x = alt.X(
        "attempt:Q", scale=alt.Scale(nice=False, padding=10), axis=alt.Axis(tickMinStep=1, format="d", grid=False)
    )
    base = panel("attempts", 170, WIDTH + 40).encode(x=x)
    best = base.mark_line(color="#BBBBBB", interpolate="step-after").encode(y=alt.Y("best:Q", title="score"))
    dots = base.mark_point(filled=True, opacity=1, size=55).encode(
        y=alt.Y("score:Q", scale=alt.Scale(domainMax=100)),
        color=alt.Color("outcome:N", title=None, scale=alt.Scale(domain=[*OUTCOMES], range=[*OUTCOMES.values()])),
        shape=alt.Shape("outcome:N", title=None, scale=alt.Scale(domain=[*OUTCOMES], range=SHAPES)),
        tooltip=["attempt:Q", "score:Q", "outcome:N"],
    )
    return panel("chosen", 170, WIDTH + 40).mark_rule(color=GREY, strokeDash=[3, 3]).encode(x=x) + best + dots


@layout
def _fixation() -> Any:
    from lab.adapt.failures import ALIKE

    change = alt.X("change:Q", title="recent change of the code (1 - Jaccard)", scale=alt.Scale(domain=[0, 1]))
    endings = alt.Scale(domain=["passed", "failed"], range=[OUTCOMES["passed"], BLUE])
    dots = alt.Chart(width=230, height=160).mark_point(filled=True, opacity=0.6, size=35)
    dots = dots.encode(
        x=change,
        y=alt.Y("gain:Q", title="gain over attempt 0"),
        color=alt.Color("ending:N", title=None, scale=endings),
        shape=alt.Shape("ending:N", title=None, scale=alt.Scale(domain=["passed", "failed"], range=SHAPES[:2])),
        tooltip=["pair:N", "gain:Q", "change:Q"],
    )
    edge = alt.Chart().mark_rule(color="#999999", strokeDash=[3, 3]).encode(x=alt.datum(1 - ALIKE))
    chart = alt.layer(edge, dots, data=alt.NamedData("runs")).facet(
        alt.Facet("arm:N", title=None, header=alt.Header(labelFontSize=12)), columns=3
    )
    return chart.properties(title="Fixation, left of the line, against exploration")


@layout
def _failures(order: tuple[str, ...], arms: int) -> Any:
    cells = panel("endings", 26 * arms, 72 * len(order)).encode(
        x=alt.X(
            "ending:N",
            title=None,
            scale=alt.Scale(domain=order),
            axis=alt.Axis(orient="top", labelAngle=0, labelPadding=16, labelExpr="split(datum.label, ' ')"),
        ),
        y=alt.Y("arm:N", title=None, axis=alt.Axis(labelLimit=260)),
    )
    shade = alt.Color("share:Q", scale=alt.Scale(domain=[0, 1], range=["#EEF6FB", SKY]), legend=None)
    chart = cells.mark_rect().encode(color=shade) + cells.mark_text(color=GREY).encode(text="count:Q")
    return chart.properties(title="How the pairs end")


@layout
def _efficiency(k: int, arms: int, hourly: Any) -> Any:
    def ours(name: str, title: str, scale: alt.Scale, first: bool = False) -> Any:
        base = panel("summary", 24 * arms, 190)
        base = base.encode(y=alt.Y("arm:N", title=None, axis=alt.Axis(labelLimit=260) if first else None))
        x = alt.X(f"{name}_low:Q", title=title, scale=scale, axis=alt.Axis(format="~s", tickCount=4))
        dots = base.mark_circle(color=BLUE, opacity=1, size=50).encode(x=f"{name}:Q", tooltip=f"{name}:Q")
        return base.mark_rule(color=BLUE).encode(x=x, x2=f"{name}_high:Q") + dots

    def theirs(name: str, title: str, first: bool = False) -> Any:
        sizes = ["Qwen3-4B", "Qwen3-8B", "Qwen3-14B"]
        return (
            panel("paper", 18 * 11, 190)
            .mark_point(filled=True, opacity=1, size=45)
            .encode(
                x=alt.X(f"{name}:Q", title=title, scale=percent, axis=alt.Axis(tickCount=4)),
                y=alt.Y("method:N", title=None, sort=None, axis=alt.Axis() if first else None),
                color=alt.Color(
                    "model:N", title=None, scale=alt.Scale(domain=sizes, range=[SKY, PURPLE, GREY]), legend=legend
                ),
                shape=alt.Shape("model:N", title=None, scale=alt.Scale(domain=sizes), legend=legend),
                tooltip=["model:N", f"{name}:Q"],
            )
        )

    percent, legend = alt.Scale(domain=[0, 100]), alt.Legend(orient="bottom")
    top = ours("pass", f"Pass@{k}, %", percent, True) | ours("score", f"Score@{k}", alt.Scale(domainMax=100))
    top |= ours("score_per_hour", "score per hour", alt.Scale(type=hourly, padding=8))
    paper = theirs("pass", "Pass@2, %", True) | theirs("score", "Score@2")
    title = "Published for PACE-Bench: other tasks and another scale, so not comparable"
    return top.properties(title="These runs") & paper.properties(title=title)
