"""A search over a design's knobs, with no language model. Where it fails, numbers alone may not be enough."""

from dataclasses import replace
from typing import NamedTuple

from numpy.typing import NDArray

from lab.optim import Settings, minimize
from lab.physics import Task, Verdict, knobs, tuned, verify
from lab.physics.verdict import PASSED

# Scores are stepped and often flat, so this is CMA-ES with wide steps, after a fifth of the tries at random.
WIDE = Settings(groups=1, population=8, sigma=0.5)


class Found(NamedTuple):
    """The best design of a search, and the verifications that the search took."""

    code: str
    verdict: Verdict
    tries: int


def search(task_id: str | type[Task], environment: str, code: str, *, tries: int = 300, seed: int = 0) -> Found:
    """Tune a design until it passes or the tries are spent, from its own values."""
    if not (own := knobs(code)):
        raise ValueError("the design has no knob: a line such as `width = tune(2, 1, 3)`")
    verdicts: dict[str, Verdict] = {}

    def cost(values: NDArray) -> float:
        text = tuned(code, dict(zip(own, values.tolist(), strict=True)))
        if text not in verdicts:
            verdicts[text] = verify(task_id, environment, text)
        return -verdicts[text].score

    start, low, high = zip(*((k.within(k.value), k.low, k.high) for k in own.values()), strict=True)
    settings = replace(WIDE, sample=tries // 5)
    minimize(cost, low, high, x0=start, budget=tries, seed=seed, target=-PASSED, method="lcc", settings=settings)
    best = max(verdicts, key=lambda text: verdicts[text].score)
    return Found(best, verdicts[best], len(verdicts))
