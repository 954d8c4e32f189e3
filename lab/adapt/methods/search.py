"""A search over a design's knobs, with no language model. Where it fails, numbers alone may not be enough."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from lab.adapt.method import Method
from lab.adapt.record import Attempt, Draft
from lab.adapt.run import Run
from lab.checks import check_count
from lab.physics import Task, Verdict, knobs, tuned, verify

REPEATS = 10  # points for each try, since those that round to a design already tried cost nothing


class Search(Method):
    """CMA-ES on the knobs of the source's design."""

    name, needs_model, needs_source = "search", False, True

    def start(self, run: Run) -> None:
        first = run.attempts[0]
        self._scores = {first.code: first.score}
        self._designs = tunings(first.code, self._scores, run.settings.attempts, run.seed)

    def propose(self, run: Run) -> Sequence[Draft]:
        return [Draft(code)] if (code := next(self._designs, None)) else []

    def learn(self, run: Run, attempts: Sequence[Attempt]) -> None:
        self._scores |= {attempt.code: attempt.score for attempt in attempts}


def tunings(code: str, scores: Mapping[str, float], tries: int, seed: int) -> Iterator[str]:
    """Yield designs that are not in `scores`, to which the caller adds each before it asks for the next."""
    from lab.optim import LCC, Settings

    if not (own := knobs(code)):
        raise ValueError("the design has no knob: a line such as `width = tune(2, 1, 3)`")
    start, low, high = zip(*((k.within(k.value), k.low, k.high) for k in own.values()), strict=True)
    # Scores are stepped and often flat, so the steps are wide, after a fifth of the tries at random.
    wide = Settings(groups=1, population=8, sigma=0.5, sample=tries // 5).filled(len(own), tries, True)
    optimizer = LCC(low, high, x0=start, budget=REPEATS * tries, seed=seed, settings=wide)
    while not optimizer.done:
        points = map(tuple, optimizer.ask().tolist())
        texts = [code if point == start else tuned(code, dict(zip(own, point, strict=True))) for point in points]
        yield from (text for text in texts if text not in scores)
        optimizer.tell([-scores[text] for text in texts])


class Found(NamedTuple):
    """The best design of a search, and the verifications that the search took."""

    code: str
    verdict: Verdict
    tries: int


def search(task_id: str | type[Task], environment: str, code: str, *, tries: int = 300, seed: int = 0) -> Found:
    """Tune a design of your own until it passes or the tries are spent. Nothing is stored."""
    check_count("tries", tries, 1)
    scores: dict[str, float] = {}
    found = []
    for text in tunings(code, scores, tries, seed):
        found.append((text, verdict := verify(task_id, environment, text)))
        scores[text] = verdict.score
        if verdict.passed or len(found) == tries:
            break
    return Found(*max(found, key=lambda pair: pair[1].score), len(found))
