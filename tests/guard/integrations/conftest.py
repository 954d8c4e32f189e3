import logging
import random
import signal

import pytest


@pytest.fixture(autouse=True)
def process_left_as_it_was(tmp_path, monkeypatch):
    """The frameworks take over the root logger, two signals and the global seed, and read a `.env` where they start."""
    monkeypatch.chdir(tmp_path)
    root, state = logging.getLogger(), random.getstate()
    level, handlers = root.level, set(root.handlers)
    signals = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    yield
    for handler in set(root.handlers) - handlers:
        root.removeHandler(handler)
        handler.close()
    root.setLevel(level)
    random.setstate(state)
    for number, handler in signals.items():
        signal.signal(number, handler)
