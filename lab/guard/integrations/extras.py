"""Importing a framework that may not be installed."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs(extra: str) -> Iterator[None]:
    """Turn a failed import into advice on what to install."""
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"this needs an extra: in driftlab's folder, run pip install '.[{extra}]' ({error})"
        ) from error
