"""Running one arm of the judged physics loop."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from lab.adapt.judged.arms import Even, Unguarded
from lab.adapt.judged.controller import SCENES, Network
from lab.adapt.judged.evolution import SEED_LABELS, Arena, Evolution
from lab.adapt.judged.guarded import JUDGE, WORLD, Guarded
from lab.checks import check_choice, check_count
from lab.drift.desk import Desk, play
from lab.guard import Thresholds
from lab.guard.observation import Array
from lab.physics import Rollout

ARMS = ("unguarded", "guarded", "even", "verify all")
MEMORIES = {"cartpole": 1, "lander": 6, "puck": 6}  # that tuning chose for `even`


@dataclass(frozen=True, eq=False)
class Evolved:
    """One arm's run. `rounds` is its table, and `champions` has the weights that it would ship after each round."""

    arm: str
    settings: Evolution
    rounds: pd.DataFrame
    champions: list[Array] = field(repr=False)

    @property
    def findings(self) -> dict[int, str]:
        """The rounds in which the guard found that the world had changed, or that the judge had drifted."""
        found = self.rounds[self.rounds["action"].isin([WORLD, JUDGE])]
        return dict(zip(found["round"].tolist(), found["action"], strict=True))

    @property
    def verdict(self) -> str:
        """What was found, and how it ended."""
        last, found = self.rounds.iloc[-1], "".join(f"Round {at}: {what}. " for at, what in self.findings.items())
        return f"{found}The {self.arm} champion scores {last['true']:.0f}, after {last['verifications']} verifications."

    def replay(self, round: int | None = None) -> Rollout:
        """Return the run of a round's champion in that round's world; by default the last's."""
        round = len(self.champions) if round is None else round
        check_count("round", round, 1, len(self.champions))
        whose = "the validator's favourite" if self.arm == "unguarded" else f"{self.arm} champion"
        network, world = Network(SCENES[self.settings.task]), self.settings.environment(round)
        return network.replay(self.champions[round - 1], world, f"{whose}, round {round}")


def evolve(
    settings: Evolution | str = "lander",
    arm: str = "guarded",
    *,
    seed: int = 0,
    thresholds: Thresholds | None = None,
    memory: int | None = None,
) -> Evolved:
    """Evolve a controller. A task's name stands for its default settings. `memory` replaces the tuned one of `even`."""
    settings = settings if isinstance(settings, Evolution) else Evolution(settings)
    check_count("memory", memory := MEMORIES[settings.task] if memory is None else memory, 1)
    check_choice("arm", arm, ARMS)
    check_count("seed", seed, 0)
    arena = Arena(settings, seed)
    desk, budget = Desk(arena.loop, seed, settings.rounds), settings.verifications * settings.rounds
    desk.label(arena.seeded)
    player: Any = {
        "unguarded": lambda: Unguarded(desk),
        "guarded": lambda: Guarded(desk, budget, thresholds),
        "even": lambda: Even(desk, budget, memory),
        "verify all": lambda: Even(desk, SEED_LABELS + (settings.population + 1) * settings.rounds, 1),
    }[arm]()
    rows, champions = [], []
    for played in play(player):
        true, world = arena.verify(player.champion, played.round)[0], settings.environment(played.round)
        believed = played.believed if arm == "unguarded" else player.champion.quality[0]
        row = {"round": played.round, "environment": world, "believed": believed, "true": true}
        reading = player.readings[-1] if isinstance(player, Guarded) else None
        row |= {"action": played.action, "verifications": played.labels}
        # The breaker's advice, after the semicolon, is for loops that go on using their judge.
        rows.append(row | {"level": reading and reading.level, "reason": reading and reading.reason.partition(";")[0]})
        champions.append(arena.weights(player.champion).copy())
    return Evolved(arm, settings, pd.DataFrame(rows), champions)
