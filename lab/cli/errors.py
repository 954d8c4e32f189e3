"""How a command ends when it cannot be done."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn what stops a command from being done into one message and exit status 2."""
    try:
        yield
    except (ValueError, OSError, ImportError) as error:
        typer.echo(f"driftlab: {error}", err=True)
        raise typer.Exit(2) from None
