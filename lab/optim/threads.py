"""One thread for the search's own algebra.

Its matrices are small. More threads would spin against the objective's, and make results depend on their number.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import LibController, ThreadpoolController


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit BLAS, ten times more cheaply than threadpoolctl's own context does."""
    counts = [(library, count) for library in _libraries() if (count := library.get_num_threads() or 1) > 1]
    for library, _ in counts:
        library.set_num_threads(1)
    try:
        yield
    finally:
        for library, count in counts:
            library.set_num_threads(count)


@cache
def _libraries() -> list[LibController]:
    return ThreadpoolController().select(user_api="blas").lib_controllers
