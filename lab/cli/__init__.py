"""The `driftlab` command. Its modules load only when a command needs them, so that it starts at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

HEADLESS = "DRIFTLAB_HEADLESS"  # set in the kernels of `driftlab run`

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Turn what stops a command from being done into one message and exit status 2."""
    try:
        yield
    except (ValueError, OSError) as error:
        typer.echo(f"driftlab: {error}", err=True)
        raise typer.Exit(2) from None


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
    if context.invoked_subcommand is None:
        from lab.cli.launch import launch

        with _plain_errors():
            launch(folder, port, browser)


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
    with _plain_errors():
        for job in plan(notebooks or [], dict(parameters or []), out):
            if failure := execute(job, timeout):
                typer.echo(f"{job.result}: FAILED: {failure}", err=True)
                failed = True
            else:
                typer.echo(job.result)
    raise typer.Exit(int(failed))
