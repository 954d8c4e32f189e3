"""The protocol's settings, and the pairs that it can run on."""

from collections.abc import Iterable
from dataclasses import dataclass

from lab import physics
from lab.checks import check_choice, check_count
from lab.llm import Sampling
from lab.physics.task import DOMAINS, SOURCE

HIDDEN, EXPOSED, SCRATCH, VIDEO = MODES = ("change-hidden", "change-exposed", "from-scratch", "video")
MOST_ATTEMPTS, MOST_RUNS = 100_000, 1000


@dataclass(frozen=True)
class Settings:
    """What is the same for every run. The defaults are PACE-Bench's."""

    attempts: int = 20
    mode: str = HIDDEN
    seed: int = 0
    temperature: float = Sampling.temperature
    top_p: float = Sampling.top_p
    max_tokens: int | None = None

    def __post_init__(self) -> None:
        check_count("attempts", self.attempts, 1, MOST_ATTEMPTS)
        check_choice("mode", self.mode, MODES)
        self.sampling(self.seed)

    def sampling(self, seed: int) -> Sampling:
        """Return how one reply is drawn."""
        return Sampling(self.temperature, self.top_p, self.max_tokens, seed)


def pairs(
    tasks: str | Iterable[str] | None = None, environments: str | Iterable[str] | None = None
) -> list[tuple[str, str]]:
    """Return each task with each environment. A domain stands for its tasks; the default is every target of all."""
    known = physics.tasks()
    names, wanted = _listed(tasks) or list(known), _listed(environments)
    for name in names:
        check_choice("task or domain", name, [*known, *DOMAINS])
    found = []
    for task in (task for task in known.values() if task.id in names or task.domain in names):
        for name in wanted or (name for name in task.environments if name != SOURCE):
            check_choice("environment", name, task.environments)
            found.append((task.id, name))
    return found


def _listed(names: str | Iterable[str] | None) -> list[str]:
    return list(dict.fromkeys([names] if isinstance(names, str) else names or ()))
