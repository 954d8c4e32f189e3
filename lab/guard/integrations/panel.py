"""Has the user's judge score the anchors."""

import math
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from lab.guard.history import FEWEST_ANCHORS
from lab.guard.integrations.oversight import Oversight
from lab.guard.scores import Scores


class Panel:
    """The anchors and their judge. A judgement that raises, or is no finite number, is missing and never a zero."""

    def __init__(self, oversight: Oversight, evaluator: Callable[[Any], float | None] | None) -> None:
        if (judge := oversight.judge or evaluator) is None:
            raise ValueError("this framework has no evaluator for a lone output, so Oversight needs a judge")
        self._oversight, self._judge = oversight, judge
        columns = [column for column in (oversight.questions, oversight.anchors) if column is not None]
        calls = list(zip(*columns, strict=True))
        self._calls = dict(zip(_names(calls), calls, strict=True))
        self._width: int | None = None
        self._features = [self.describe(anchor) for anchor in oversight.anchors] if oversight.features else None
        self._scored = len(calls)
        self.error: Exception | None = None  # the judge's last, in the latest round

    @property
    def outage(self) -> str | None:
        """What went wrong, if too few anchors got a score in the latest round to vouch for the judge."""
        if self._scored >= max(FEWEST_ANCHORS, len(self._calls) / 2):
            return None
        # This goes into logs, and a server's error message may quote the key.
        cause = f", and raised {type(self.error).__name__}" if self.error else ""
        return f"the judge scored only {self._scored} of {len(self._calls)} anchors{cause}"

    def describe(self, output: Any) -> list[float] | None:
        """Return an output's features: none if none are wanted, and None if there is no output."""
        if self._oversight.features is None:
            return []
        if output is None:
            return None
        row = np.asarray(self._oversight.features(output), float).ravel().tolist()
        self._width = self._width or len(row)
        if len(row) != self._width or not all(map(math.isfinite, row)):  # calibration finds out only after a trip
            raise ValueError(f"features must give the same count of finite numbers for every output, got {row}")
        return row

    def score(self) -> Scores:
        """Judge every anchor once."""
        self.error = None
        with ThreadPoolExecutor(self._oversight.workers) as threads:
            each = threads.map if self._oversight.workers > 1 else map
            scores = dict(zip(self._calls, each(self._ask, self._calls.values()), strict=True))
        self._scored = sum(map(math.isfinite, scores.values()))
        gold = self._oversight.gold
        return Scores(scores, None if gold is None else list(gold), self._features)

    def _ask(self, call: tuple[Any, ...]) -> float:
        try:
            score = self._judge(*call)
            return math.nan if score is None else float(score)
        except Exception as error:
            self.error = error
            return math.nan


def _names(calls: Iterable[tuple[Any, ...]]) -> Iterator[str]:
    """Name anchors by their text, so that editing or reordering them before a run resumes is no drift."""
    seen = Counter[int]()
    for call in calls:
        checksum = zlib.crc32("\0".join(part for part in call if isinstance(part, str)).encode(errors="replace"))
        seen[checksum] += 1
        yield f"anchor {checksum:08x} {seen[checksum]}"
