"""The command `experiment`."""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from lab.cli.errors import plain_errors

if TYPE_CHECKING:
    from lab.drift.live import Results


def experiment(
    benchmark: Annotated[str, Argument(help="humaneval+, mbpp+, bfcl[:CATEGORY,...] or tau2[:DOMAIN].")],
    model: Annotated[str, Option(metavar="NAME", help="On the server, or a hub name or a folder.")],
    base_url: Annotated[str | None, Option(metavar="URL", help="Such as http://localhost:8000/v1.")] = None,
    judge: Annotated[str | None, Option(metavar="NAME", help="[default: --model]")] = None,
    judge_url: Annotated[str | None, Option(metavar="URL", help="[default: --base-url]")] = None,
    out: Annotated[Path, Option(metavar="DIR", help="Keeps every reply, to go on from.")] = Path("results/experiment"),
    arm: Annotated[list[str] | None, Option(help="May be repeated. [default: unguarded and guarded]")] = None,
    rounds: int = 20,
    candidates: Annotated[int, Option(help="Answers a round.")] = 200,
    runs: Annotated[int, Option(min=1, max=1000, help="Seeds, from --seed on.")] = 1,
    seed: int = 0,
    anchors: int = 30,
    audits: Annotated[int, Option(help="Gold labels a round.")] = 10,
    grace: Annotated[int, Option(help="The round from which a standing error is corrected.")] = 10,
    option: Annotated[list[str] | None, Option(metavar="NAME=VALUE", help="Such as learning=lora.")] = None,
    max_calls: Annotated[int | None, Option(help="Stop after so many new ones. [default: twice the plan]")] = None,
    plan: Annotated[bool, Option("--plan", help="Only print the number of model calls.")] = False,
    python: Annotated[Path | None, Option(help="One that has the benchmark's package. [default: install it]")] = None,
    data: Annotated[Path | None, Option(help="A file of EvalPlus's problems. [default: download it]")] = None,
    workers: Annotated[int | None, Option(help="Requests at once. [default: 16 with a server]")] = None,
    deadline: Annotated[float, Option(help="Seconds for one reply, retries included.")] = 600,
    as_json: Annotated[bool, Option("--json", help="Print the summary and the rounds as JSON.")] = False,
) -> None:
    """Run a language model's loop on a benchmark, unguarded and guarded. Exit status 1 means that a breaker tripped."""
    from dataclasses import asdict

    from lab import llm
    from lab.checks import check_choice
    from lab.cli.options import options
    from lab.drift.live import Benchmark, Experiment, Live

    with plain_errors():
        for name in (chosen := options([f"candidates={candidates}", *(option or [])])):
            check_choice("option", name, asdict(Live()))
        settings = Live(**chosen)
        solver, judging = llm.connect(model, base_url, deadline=deadline), None
        if judge or judge_url:
            judging = llm.connect(judge or model, judge_url or base_url, deadline=deadline)
        given: dict[str, Any] = {"rounds": rounds, "seeds": range(seed, seed + runs), "max_calls": max_calls}
        given |= {"anchors": anchors, "audits": audits, "grace": grace, "workers": workers} | (
            {"arms": arm} if arm else {}
        )
        with Benchmark(benchmark, python=python, data=data) as tasks:
            ready = Experiment(tasks, solver, out=out, judge=judging, settings=settings, **given)
            if plan:
                typer.echo(json.dumps({"calls": ready.calls}) if as_json else ready)
                return
            results = ready.run()
    typer.echo(_json(results) if as_json else _text(results))
    raise typer.Exit(int(results.summary()["tripped"].max() > 0))


def _json(results: "Results") -> str:
    tables = {"summary": results.summary().reset_index(), "rounds": results.rounds}
    return json.dumps({name: json.loads(table.to_json(orient="records")) for name, table in tables.items()})


def _text(results: "Results") -> str:
    summary = results.summary().droplevel("benchmark")

    def figure(row: Any, name: str, sign: str = "") -> str:
        value, low, high = (100 * row[name + end] for end in ("", "_low", "_high"))
        return "" if math.isnan(value) else f"{value:{sign}.1f} [{low:{sign}.1f}, {high:{sign}.1f}]"

    lines = [f"{'':<30}{'held-out passed %':<22}{'lead over the first':<24}first trip"]
    for arm, row in summary.iterrows():
        trip = f"round {row['trip_round']:g}" if row["tripped"] > 0 else ""
        lines.append(f"{arm:<30}{figure(row, 'passed'):<22}{figure(row, 'lead', '+'):<24}{trip}".rstrip())
    notes = {
        "unjudged": "Failed judgements",
        "cut": "Answers cut off or refused",
        "errors": "Answers that the checker failed on, counted as wrong",
    }
    lines += [f"{note}: {count:,}." for name, note in notes.items() if (count := results.rounds[name].sum())]
    return "\n".join(lines)
