"""What the commands `adapt` and `scores` do beyond one call."""

import json

import pandas as pd

from lab.adapt import Results
from lab.checks import printable

MOST_RUNS = 16  # that are listed one by one


def as_json(results: Results, by: list[str], k: int) -> str:
    """Return the runs and their summary as one JSON document."""
    runs = results.runs.convert_dtypes(convert_floating=False, convert_string=False)
    runs = runs.assign(best_score=results.runs["best_score"])
    tables = {"runs": runs, "summary": results.summary(by, k)}
    return json.dumps({"k": k} | {name: json.loads(own.to_json(orient="records")) for name, own in tables.items()})


def as_text(results: Results, by: list[str], k: int) -> str:
    """Return the runs if they are few, their summary, and the classes of the pairs that failed."""
    runs, summary, pairs = results.runs, results.summary(by, k), results.pairs(k)
    lines = [f"{results}."]
    if len(runs) <= MOST_RUNS:
        endings = runs["failure_class"].fillna(runs["stop"]).fillna("unfinished")
        lines = [f"{record}, {ending}" for record, ending in zip(results.records, endings, strict=True)]
    table = summary.loc[:, :"pairs"].astype(object).fillna("-")
    for name, title in {"pass": f"Pass@{k} %", "score": f"Score@{k}", "score_per_hour": "score per hour"}.items():
        table[title] = [_figure(*own) for own in summary[[name, f"{name}_low", f"{name}_high"]].to_numpy()]
    lines += ["", *table.to_string(index=False).splitlines()] if len(table) else []
    if len(classes := pairs["failure_class"].value_counts()):
        lines += ["", f"Failed pairs: {', '.join(f'{count} {name}' for name, count in classes.items())}."]
    counts = {
        "Runs that ended early, for want of a design": (runs["stop"] == "no design").sum(),
        "Replies cut at the limit on tokens": runs["cut"].sum(),
        f"Runs left out, as unfinished or of a pair with fewer than {k} (see --k)": len(runs) - pairs["runs"].sum(),
    }
    lines += [f"{what}: {count:.0f}." for what, count in counts.items() if count]
    return "\n".join(map(printable, lines))


def _figure(value: float, low: float, high: float) -> str:
    digits = 0 if abs(value) >= 1000 else 1
    return f"{value:,.{digits}f}" + ("" if pd.isna(low) else f" [{low:,.{digits}f}, {high:,.{digits}f}]")
