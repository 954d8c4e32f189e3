"""Holding Ctrl-C back while a search changes its state, so that it can always be saved."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def uninterrupted() -> Iterator[Callable[..., None]]:
    """Yield a function that calls another, and lets an interruption through only once that has returned."""
    usual, holding = signal.getsignal(signal.SIGINT), False
    held: list[Any] = []

    def call(function: Callable[..., object], *arguments: object) -> None:
        nonlocal holding
        holding = True
        try:
            function(*arguments)
        finally:
            holding = False
        if held and callable(usual):
            usual(*held.pop())

    def receive(*event: Any) -> None:
        if holding and not held:  # a second one gets through, in case a selector hangs
            held.append(event)
        elif callable(usual):
            usual(*event)

    if ours := callable(usual) and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, receive)
    try:
        yield call
    finally:
        if ours:
            signal.signal(signal.SIGINT, usual)
