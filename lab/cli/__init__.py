"""The `driftlab` command. Its modules load only when a command needs them, so that it starts at once."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from lab.cli.errors import plain_errors
from lab.cli.experiment import experiment
from lab.startup import spare_jsonschema

HEADLESS = "DRIFTLAB_HEADLESS"  # set in the kernels of `driftlab run`
METHODS = """search, vanilla, reflexion, self-refine, ace, expel, reasoning-bank, tree-of-thoughts, code-evolve, seal, \
ragen or ttt-discover"""

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


@app.callback(invoke_without_command=True)
def main(
    context: typer.Context,
    folder: Annotated[
        Path | None, typer.Option("--dir", help="Where your notebooks live. [default: Documents/driftlab]")
    ] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="JupyterLab's port.")] = None,
    browser: Annotated[bool, typer.Option(help="Open a browser tab.")] = True,
) -> None:
    """See a self-evolving loop drift, and stop it.

    With no command, opens JupyterLab on your own copy of the notebooks.
    """
    spare_jsonschema()
    if context.invoked_subcommand is None:
        from lab.cli.launch import launch

        with plain_errors():
            launch(folder, port, browser)


def _column(help: str) -> Any:
    return typer.Option(metavar="COLUMN", help=help)


@app.command()
def audit(
    logs: Annotated[list[Path], typer.Argument(metavar="LOG...", help="One file, or a file a round, or a folder.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole result as JSON.")] = False,
    page: Annotated[Path | None, typer.Option("--report", metavar="FILE.html", help="Write an offline page.")] = None,
    tables: Annotated[Path | None, typer.Option(metavar="DIR", help="Write the tables as CSV files.")] = None,
    round: Annotated[str | None, _column("The round: a number, name or date.")] = None,
    item: Annotated[list[str] | None, _column("The item's name. Repeat it for a name in several columns.")] = None,
    score: Annotated[str | None, _column("The judge's score.")] = None,
    gold: Annotated[str | None, _column("Trusted quality.")] = None,
    role: Annotated[str | None, _column("anchor, replay, audit or batch.")] = None,
    output: Annotated[list[str] | None, _column("The judged text, or its hash. May be repeated.")] = None,
    reference: Annotated[str | None, _column("A frozen second evaluator's score.")] = None,
    error: Annotated[str | None, _column("Where this says anything, the judgement failed.")] = None,
    lower_is_better: Annotated[bool, typer.Option("--lower-is-better", help="Of score and reference.")] = False,
    gold_lower_is_better: Annotated[bool, typer.Option("--gold-lower-is-better", help="Of gold.")] = False,
    where: Annotated[list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Read only such rows.")] = None,
    grade: Annotated[list[str] | None, typer.Option(metavar="WORD=NUMBER", help="What a grade is worth.")] = None,
    order: Annotated[str | None, typer.Option(metavar="A,B,C", help="The rounds' names, first to last.")] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read 01/02/2027.", show_default=False)
    ] = None,
    threshold: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="Such as erosion=0.4.")] = None,
    latest: Annotated[bool, typer.Option("--latest", help="Exit 1 only if the last round is tripped.")] = False,
) -> None:
    """Tell from a loop's log whether its judge has drifted. Exit status 1 means that the breaker tripped.

    Reads CSV, TSV, JSON, JSON Lines, Parquet and xlsx with the columns round, item and score, and the exports of
    Inspect AI, promptfoo and lm-evaluation-harness.
    """
    from lab import guard
    from lab.cli.options import pairs
    from lab.cli.terminal import adjusted, as_text, numbers
    from lab.guard.logs import Layout, read_log

    with plain_errors():
        layout = Layout(
            *(round, item, score, gold, role, output, reference, error),
            lower_is_better=lower_is_better,
            gold_lower_is_better=gold_lower_is_better,
            where=pairs("where", where),
            grades=numbers("grade", grade),
            order=order.split(",") if order else (),
            day_first=day_first,
        )
        log = read_log(logs, layout)
        report = guard.audit(log, adjusted(guard.Thresholds(**log.thresholds), threshold))
        report.evidence.require(log.origins.name, len(report.rounds))
        written = []
        if page:
            from lab.charts import save_page

            written.append(save_page(report, page))
        written += report.save_tables(tables) if tables else []
    typer.echo(json.dumps(report.to_dict(), allow_nan=False) if as_json else as_text(report))
    for path in written:
        typer.echo(f"Wrote {path}", err=as_json)
    raise typer.Exit(int(report.rounds["level"].iloc[-1] in guard.TRIPS if latest else report.tripped))


@app.command()
def run(
    notebooks: Annotated[
        list[str] | None, typer.Argument(help="Files, or names such as 02_anchor_erosion. [default: the first one]")
    ] = None,
    out: Annotated[Path, typer.Option(help="Folder for the executed notebooks.")] = Path("results"),
    parameters: Annotated[
        list[tuple[str, str]] | None, typer.Option("--parameter", "-p", metavar="NAME VALUE", help="Set a parameter.")
    ] = None,
    timeout: Annotated[int, typer.Option(min=1, help="Seconds that one cell may take.")] = 1800,
) -> None:
    """Execute notebooks without a browser. Exit status 1 means that one of them failed."""
    from lab.cli.execute import execute, plan

    failed = False
    with plain_errors():
        for job in plan(notebooks or [], dict(parameters or []), out):
            if failure := execute(job, timeout):
                typer.echo(f"{job.result}: FAILED: {failure}", err=True)
                failed = True
            else:
                typer.echo(job.result)
    raise typer.Exit(int(failed))


app.command()(experiment)


@app.command()
def tasks(as_json: Annotated[bool, typer.Option("--json", help="Print them as JSON.")] = False) -> None:
    """List the physics tasks."""
    from lab import physics

    found = physics.tasks().values()
    rows = [
        {"id": task.id, "domain": task.domain, "environments": task.environments, "brief": physics.brief(task)}
        for task in found
    ]
    lines = (f"{task.id:<10}{task.domain:<20}{', '.join(task.environments)}" for task in found)
    typer.echo(json.dumps({"tasks": rows}) if as_json else "\n".join(lines))


@app.command()
def brief(
    task: str,
    environment: Annotated[str, typer.Argument()] = "source",
    design: Annotated[bool, typer.Option("--design", help="Print the source's design instead, to start from.")] = False,
) -> None:
    """Print what a designer is told about a physics task."""
    from lab import physics

    with plain_errors():
        text = physics.brief(task, environment)
    typer.echo(physics.tasks()[task].reference("source").rstrip() if design else text)


@app.command()
def verify(
    task: str,
    environment: str,
    design: Annotated[Path, typer.Argument(metavar="DESIGN.py")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the verdict as JSON.")] = False,
    gif: Annotated[Path | None, typer.Option(metavar="FILE.gif", help="Write the run as an animation.")] = None,
) -> None:
    """Run one design in a physics task. The exit status is 1 if it does not pass."""
    from lab import physics
    from lab.cli.physics import read_design, verdict_json

    with plain_errors():
        code = read_design(design)
        if gif:
            from lab.physics import pictures

            pictures.gif(gif, rollout := physics.replay(task, environment, code))
        verdict = rollout.verdict if gif else physics.verify(task, environment, code)
    typer.echo(verdict_json(verdict) if as_json else verdict)
    raise typer.Exit(not verdict.passed)


@app.command()
def validate(
    names: Annotated[list[str] | None, typer.Argument(metavar="[TASK]...", help="[default: all]")] = None,
    tries: Annotated[int, typer.Option(min=0, help="Also search the source design's knobs, so many times.")] = 0,
) -> None:
    """Prove that physics tasks are not trivial, and can be solved. The exit status is 1 if one is not proved."""
    from lab.cli.physics import prove

    with plain_errors():
        proved = prove(names, tries)
    raise typer.Exit(not proved)


@app.command()
def adapt(
    method: Annotated[str | None, typer.Option(help=f"{METHODS}. [default: search; vanilla with --model]")] = None,
    task: Annotated[list[str] | None, typer.Option(help="A task or a domain; repeat it. [default: all]")] = None,
    environment: Annotated[list[str] | None, typer.Option(help="May be repeated. [default: all targets]")] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="On the server, or a hub name or a folder.")] = None,
    base_url: Annotated[str | None, typer.Option(metavar="URL", help="Such as http://localhost:8000/v1.")] = None,
    attempts: Annotated[int, typer.Option(help="Designs that a run may verify.")] = 20,
    runs: Annotated[int, typer.Option(help="On each pair.")] = 2,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Keeps every step, to go on from.")] = Path("results/adapt"),
    as_json: Annotated[bool, typer.Option("--json", help="Print the runs and their summary as JSON.")] = False,
    mode: Annotated[str, typer.Option(help="Or change-exposed, from-scratch, video.")] = "change-hidden",
    option: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="One of the method's own.")] = None,
    vision_model: Annotated[str | None, typer.Option(metavar="NAME", help="For video. [default: --model]")] = None,
    vision_url: Annotated[str | None, typer.Option(metavar="URL", help="[default: --base-url]")] = None,
    seed: int = 0,
    temperature: float = 0.7,
    top_p: float = 0.95,
    max_tokens: Annotated[int | None, typer.Option(help="Of a reply. [default: the server's; 2048 locally]")] = None,
    workers: Annotated[int | None, typer.Option(help="Runs and requests at once. [default: 16 with a server]")] = None,
    deadline: Annotated[float, typer.Option(help="Seconds for one reply, retries included.")] = 600,
) -> None:
    """Revise designs for changed physics. The exit status is 1 if some pair is solved by none of its runs."""
    from lab import adapt, llm
    from lab.cli import adapting
    from lab.cli.options import options

    with plain_errors():
        chosen = adapt.named(method or ("vanilla" if model or base_url else "search"), **options(option))
        local = not chosen.needs_model or (chosen.trains and not base_url)
        solver = model if local or not model else llm.connect(model, base_url, deadline=deadline)
        seeing = vision_model or (model if vision_url else None)
        vision = llm.Server(seeing, vision_url or base_url, deadline=deadline) if seeing else None
        given: dict[str, Any] = {"attempts": attempts, "mode": mode, "seed": seed, "max_tokens": max_tokens}
        given |= {"temperature": temperature, "top_p": top_p, "workers": workers, "progress": sys.stderr.isatty()}
        results = adapt.adapt(chosen, task, environment, out=out, model=solver, vision=vision, runs=runs, **given)
    typer.echo((adapting.as_json if as_json else adapting.as_text)(results, ["method", "model"], runs))
    raise typer.Exit(not results.pairs(runs)["passed"].all())


@app.command()
def scores(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files or folders, ours or PACE-Bench's.")],
    by: Annotated[str, typer.Option(help="Any of method, model, domain, task, environment.")] = "method,model",
    k: Annotated[int, typer.Option(help="Runs that a pair is judged by.")] = 2,
    as_json: Annotated[bool, typer.Option("--json", help="Print the runs and their summary as JSON.")] = False,
) -> None:
    """Print Pass@k, Score@k and the score per hour of stored runs."""
    from lab.adapt import load
    from lab.cli import adapting

    with plain_errors():
        typer.echo((adapting.as_json if as_json else adapting.as_text)(load(*paths), by.replace(",", " ").split(), k))


@app.command()
def train(
    policy: Annotated[Path, typer.Argument(metavar="POLICY.npz", help="Written after each epoch, and resumed.")],
    method: Annotated[str, typer.Option(help="Whose policy: lcc or auto.")] = "lcc",
    epochs: Annotated[int, typer.Option(help="How many the file should have in the end.")] = 90,
    data_dir: Annotated[Path | None, typer.Option(help="CEC 2013's data. [default: download it]")] = None,
    workers: Annotated[int, typer.Option(help="Processes; -1 is one on each core.")] = -1,
    budget: Annotated[int | None, typer.Option(help="Evaluations in an episode. [default: 200000]")] = None,
    generations: Annotated[int | None, typer.Option(help="For each group in each step. [default: 50]")] = None,
    episodes: Annotated[int | None, typer.Option(help="On each function in each epoch. [default: 4]")] = None,
    reward: Annotated[str | None, typer.Option(help="paper, reward1 or reward2. [default: paper]")] = None,
    without: Annotated[str | None, typer.Option(help="Features to hide: GO, SD or AH.")] = None,
    lookalikes: Annotated[int | None, typer.Option(metavar="DIMENSION", help="Train on generated functions.")] = None,
    seed: Annotated[int | None, typer.Option(help="[default: 0]")] = None,
) -> None:
    """Train an optimizer's policy with PPO, on CEC 2013's training functions and, for auto, generated problems."""
    from lab import optim

    given: dict[str, Any] = {"budget": budget, "generations": generations, "episodes": episodes, "reward": reward}
    given |= {"method": method, "without": without, "lookalikes": lookalikes, "seed": seed}
    with plain_errors():
        settings = optim.Training(**{name: value for name, value in given.items() if value is not None})
        optim.train(policy, settings, epochs=epochs, data_dir=data_dir, workers=workers, progress=True)
        curve = optim.learning_curve(policy).drop(columns=["function", "evaluations", "critic"]).groupby("epoch").mean()
    typer.echo(f"{curve.tail().round(3).to_string()}\n{policy} has {len(curve)} epochs")
