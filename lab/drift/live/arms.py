"""The comparison's arms, as they play a live loop, and the model calls that they will take."""

from collections.abc import Sequence

import numpy as np

from lab.drift import contest
from lab.drift.contest.matches import tuned
from lab.drift.desk import Arm, Desk, play
from lab.drift.items import Items
from lab.drift.live.school import School
from lab.drift.loop import Loop
from lab.drift.monitor import Watch
from lab.drift.response import Guarded
from lab.drift.thrifty import Thrifty
from lab.drift.watched import Watched

OWN = {"unguarded": Watched, "guarded": Thrifty, "guarded, full repair": Guarded}
ARMS = (*OWN, *(name for name in contest.ARMS if "guard" not in name))


def build(name: str, desk: Desk, watch: Watch) -> Arm:
    """Return an arm. The guard's rivals have the settings that were tuned for the comparison."""
    return OWN[name](desk, watch) if name in OWN else contest.ARMS[name].build(desk, **tuned()["arms"].get(name, {}))


def planned_calls(school: School, arms: Sequence[str], rounds: int, watch: Watch) -> int:
    """Return the model calls of one seed while nothing trips, by playing its arms on a loop that only counts."""
    held_out, tasks = school.split(0)
    pairwise = school.settings.validator == "pairwise"
    answers, judgements = len(held_out) * (1 + len(arms)) + pairwise * len(tasks), 0

    def sample(count: int, rng: np.random.Generator) -> Items:
        nonlocal answers
        answers += count
        return Items(("quality",), quality := rng.random((count, 1)), quality[:, 0], np.arange(count))

    counting = Loop(
        model=None,
        evaluator=None,
        propose=lambda _, rng: sample(school.settings.candidates, rng),
        evaluate=lambda _, items, *__: items.quality,
        curate=lambda items, _: np.full(len(items), 1 / len(items)),
        train=lambda *_: None,
        update=lambda *_: object(),
        truth=lambda _: 0.0,
        anchors=sample,
    )
    for name in arms:
        *_, last = play(build(name, Desk(counting, 0, rounds), watch))
        judgements += last.judgements
    return round(answers * np.mean([task.calls for task in tasks]) + judgements * (1 + pairwise))
