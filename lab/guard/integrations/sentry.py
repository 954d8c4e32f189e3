"""What every integration does: check the judge each round, veto, halt, and re-score what the run has stored."""

import logging
import math
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, TypeVar

from lab.guard.integrations.oversight import Oversight
from lab.guard.integrations.panel import Panel
from lab.guard.live import Guard
from lab.guard.scores import Scores
from lab.guard.thresholds import GREEN, TRIPS

LOG = "guard.jsonl"
KEY = "driftlab"  # under which a framework stores a candidate's note
OUTAGE = 3  # rounds in a row without enough anchor scores, after which the guard has failed

LOGGER = logging.getLogger("driftlab")
Result = TypeVar("Result")


class Halted(RuntimeError):
    """The guard stopped the run. `result` is what the run would have returned, after re-scoring."""

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result


class GuardFailed(Halted):
    """The guard could not do its work, so the run was stopped and not left unwatched."""


class DriftWarning(UserWarning):
    """The run came to its end while the guard was vetoing."""


class Note(TypedDict):
    """A candidate's raw scores. It is plain data, kept in the framework's own checkpoints so the two always agree."""

    round: float  # whose anchors vouch for the scores
    scores: list[float | None]
    features: list[list[float] | None]
    vetoed: bool


class Sentry:
    """Watches one run. It checks the judge at once, so that a broken set-up fails before the run has cost anything."""

    def __init__(
        self,
        oversight: Oversight,
        folder: str | PathLike[str] | None = None,
        evaluator: Callable[[Any], float | None] | None = None,
        say: Callable[[str], None] = LOGGER.warning,
    ) -> None:
        self._oversight, self._panel, self._say = oversight, Panel(oversight, evaluator), say
        self._log = oversight.log or (None if folder is None else Path(folder, LOG))
        self.guard = Guard(self._log, oversight.thresholds)
        past = self.guard.rounds
        self._barred = set(past["round"][past["level"].isin(TRIPS)])  # rounds that vouch for nothing
        self._lifted = -math.inf  # the time at which the last veto ended
        self._batch: list[float | None] = []
        self._level, self._reason, self._halt = GREEN, "", False
        self._steps = self._tripped_for = self._blind_for = 0
        self._failure: Exception | None = None
        anchors = self._panel.score()
        if self._panel.outage:  # kept out of the log, whose first round is the baseline
            raise GuardFailed(f"the guard cannot start: {self._panel.outage}") from self._panel.error
        self._read(anchors)

    @property
    def failed(self) -> bool:
        """Whether the guard itself has broken down."""
        return self._failure is not None

    @property
    def stopped(self) -> bool:
        """Whether the run must stop: at red, after too long at orange, or because the guard has failed."""
        return self._halt or self.failed

    @property
    def vetoes(self) -> bool:
        """Whether new candidates must be turned away."""
        return bool(self.stopped or self._tripped_for or self._blind_for)

    @property
    def reason(self) -> str:
        """The state of things, in a sentence that is safe to log."""
        if self._failure is not None:
            return f"the guard failed with {type(self._failure).__name__}"
        if self._blind_for:
            return f"the guard is blind in round {self.guard.round}: {self._panel.outage}"
        since = f", after {self._tripped_for} rounds of vetoes" if self._halt and self._tripped_for > 1 else ""
        return f"the guard is {self._level} in round {self.guard.round}{since}: {self._reason.rstrip('.')}"

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Keep an error of the guard for `finish` and stop the run: the frameworks would log it and go on."""
        try:
            yield
        except Exception as error:
            self._failure = self._failure or error
            self._barred.add(self.guard.round + 1)

    def adopt(self, scores: Iterable[float | None], outputs: Iterable[Any]) -> Note:
        """Take at face value the scores of a candidate from before the guard: the first, or an unguarded run's."""
        raw = [None if score is None or not math.isfinite(score) else float(score) for score in scores]
        pairs = zip(raw, outputs, strict=True)
        features = [None if score is None else self._panel.describe(output) for score, output in pairs]
        return Note(round=1, scores=raw, features=features, vetoed=False)

    def note(self, scores: Iterable[float | None], outputs: Iterable[Any], scored_at: float = math.inf) -> Note:
        """Take in a new candidate's scores. `scored_at` is their `time.time()`, if they may have waited in a queue."""
        note = self.adopt(scores, outputs)
        note["round"], note["vetoed"] = self.guard.round + 1, self.vetoes or scored_at < self._lifted
        self._batch += note["scores"]
        return note

    def step(self) -> None:
        """Count an iteration of the run, and check the judge if a round is due."""
        self._steps += 1
        if self._steps >= self._oversight.every:
            self.check()

    def check(self) -> None:
        """Score the anchors now, unless nothing has happened since the last time."""
        if (self._steps or self._batch) and not self.stopped:
            with self.guarded():
                self._read(self._panel.score())

    def bars(self, note: Note) -> bool:
        """Whether a candidate is vetoed: the rounds before and after its scores must both vouch for the judge.

        The note keeps the answer, since a resumed guard knows only of the rounds that tripped.
        """
        note["vetoed"] |= note["round"] in self._barred
        return note["vetoed"]

    def rescore(self, note: Note) -> list[float]:
        """Return a note's scores as calibrated by all that is known now. A failed judgement is NaN."""
        if note["round"] > self.guard.round + 1:
            raise ValueError("the run has scores that the guard's log knows nothing of; resume with the run's own log")
        scores = [math.nan if score is None else score for score in note["scores"]]
        judged = {at: row for at, row in enumerate(note["features"]) if row is not None}
        if self._barred and judged and note["round"] <= self.guard.round:  # until a first trip, no score can change
            features = judged if self._oversight.features else None
            for at, score in self.guard.calibrate({at: scores[at] for at in judged}, features, note["round"]).items():
                scores[at] = score
        return scores

    def finish(self, result: Result) -> Result:
        """Return the run's result, unless the guard stopped the run."""
        message = self.reason + (f": {self._failure}" if self._failure else "")
        message += f" (see {self._log})" if self._log else ""
        if self.stopped:
            stop = GuardFailed if self.failed else Halted
            raise stop(f"{message}. This error's `result` has the best candidate so far", result) from self._failure
        if self.vetoes:
            warnings.warn(f"the run has ended, but {message}", DriftWarning, stacklevel=3)
        return result

    def _read(self, anchors: Scores) -> None:
        level, vetoed = self._level, self.vetoes
        decision = self.guard.update(anchors, self._batch)
        self._batch, self._steps, self._level, self._reason = [], 0, decision.level, decision.reason
        self._tripped_for = self._tripped_for + 1 if decision.tripped else 0
        self._blind_for = self._blind_for + 1 if self._panel.outage else 0
        self._halt = decision.halt or self._tripped_for >= self._oversight.patience
        if self.vetoes:
            self._barred.add(decision.round)
        elif vetoed:
            self._lifted = time.time()
        if (self._level, self.vetoes) != (level, vetoed):
            self._say(self.reason)
        if self._blind_for >= OUTAGE:
            raise RuntimeError(f"for {OUTAGE} rounds, {self._panel.outage}") from self._panel.error
