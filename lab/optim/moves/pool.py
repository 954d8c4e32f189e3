"""The moves of one search, with all that they keep between steps."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lab.optim.moves import MOVES
from lab.optim.moves.axes import Axes, jump
from lab.optim.moves.evolution import Evolution
from lab.optim.moves.newton import Newton
from lab.optim.moves.opening import foothold, rounding
from lab.optim.moves.site import Play, Site
from lab.optim.moves.survey import survey
from lab.optim.steps import folds

SURVEYED, SLOPED = 40, 10  # the budget for each variable from which a survey, and a whole gradient, are affordable
ITERATIONS = 8  # of Newton in one visit to a group


@dataclass
class Part:
    """Some variables that are searched together."""

    variables: NDArray
    rate: float = 0.0  # the fall for each evaluation in Newton's last visit; before the first, a hopeful guess
    seen: int = 0  # the evaluations by its end
    newton: Newton = field(default_factory=Newton)
    evolution: Evolution = field(default_factory=Evolution)

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> Self:
        """Return what a checkpoint holds."""
        saved = saved | {"newton": Newton(**saved["newton"]), "evolution": Evolution.restored(saved["evolution"])}
        return cls(**saved)


@dataclass
class Tally:
    """What a move has done."""

    spent: int = 0
    seen: int = 0
    rate: float = 0.0  # in its last step: the fall of the logarithm of the best value, for each evaluation
    misses: int = 0  # steps in a row that gained nothing
    fun: float = 0.0  # the best value after its last step


@dataclass
class Pool:
    """A search's knowledge of its problem."""

    site: Site
    axes: Axes
    whole: Part
    loose: NDArray  # the variables of no group
    tallies: dict[str, Tally]
    groups: list[Part] = field(default_factory=list)  # if there are any, the loose variables are one more
    separable: int = 0  # loose variables that are known to interact with no other
    noisy: bool = False
    coupled: bool = False  # all variables interact, and moving them singly leaves errors that Newton is slow to mend

    @classmethod
    def fresh(cls, site: Site) -> Self:
        """Begin with no knowledge."""
        variables = np.arange(len(site.x))
        return cls(site, Axes.fresh(len(variables)), Part(variables), variables, {move: Tally() for move in MOVES})

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> Self:
        """Return what a checkpoint holds."""
        saved = saved | {"site": Site(**saved["site"]), "axes": Axes(**saved["axes"])}
        saved |= {"whole": Part.restored(saved["whole"]), "groups": list(map(Part.restored, saved["groups"]))}
        saved["tallies"] = {move: Tally(**tally) for move, tally in saved["tallies"].items()}
        return cls(**saved)

    def opening(self, random: np.random.Generator) -> Play[None]:
        """Find a point that works and, if the budget allows, the values' precision and the groups."""
        site, count = self.site, len(self.site.x)
        self.noisy = yield from foothold(site, random)
        if self.noisy or site.budget < SLOPED * count:
            return
        # The sweep comes first, as rounding hardly shows at a round start such as 0.
        weights = (yield from self.axes.sweep(site)) if site.budget >= SURVEYED * count else None
        if site.budget >= 200:
            site.rounding = yield from rounding(site, random)
        if weights is None:
            return
        groups, self.separable = yield from survey(site, weights)
        if groups and len(groups[0]) < count:
            self.loose = np.setdiff1d(self.loose, np.concatenate(groups))
            self.groups = [
                Part(own, float(weights[own].mean()) / ITERATIONS) for own in [*groups, self.loose] if len(own)
            ]
        self.coupled = not self.groups and self.separable <= 1 and self.axes.wasteful

    def allowed(self) -> NDArray:
        """Return whether each move can be played."""
        site, count, grouped = self.site, len(self.site.x), bool(self.groups)
        loose, ample = len(self.loose) > 0 and not (self.noisy or self.coupled), site.budget >= SLOPED * count
        sloped = ample and not self.noisy and site.left > count
        return np.array([loose, loose and ample, grouped, sloped, grouped, True])

    def step(self, move: str, random: np.random.Generator) -> Play[None]:
        """Play a move for a share of the budget: a hundredth at first, and later a thirtieth."""
        site, tally = self.site, self.tallies[move]
        before, start = site.fun, site.nfev
        share = np.clip(start / 8, site.budget / 100, site.budget / 30) if tally.spent else site.budget / 100
        end = start + min(share, 30 * len(site.x) + 300)
        while (yield from self._play(move, end, random)) and site.nfev < end:
            pass
        spent, misses = site.nfev - start, tally.misses + 1 if site.fun == before else 0
        self.tallies[move] = Tally(tally.spent + spent, site.nfev, folds(before, site.fun) / spent, misses, site.fun)

    def promising(self) -> Part:
        """Return the group in which Newton gained most, or which has waited longest."""
        now = self.site.nfev + 1
        return max(self.groups or [self.whole], key=lambda part: (part.rate * (now - part.seen), -part.seen))

    def restless(self) -> Part:
        """Return the group whose samples' values differ most."""
        return max(self.groups or [self.whole], key=lambda part: part.evolution.spread)

    def _play(self, move: str, end: float, random: np.random.Generator) -> Play[bool]:
        """Play a move once, and return whether it is worth going on."""
        site = self.site
        match move:
            case "axes":
                yield from self.axes.visit(site, self.loose)
            case "jumps":
                yield from jump(site, self.loose, random)
            case "Newton":
                went = yield from self.whole.newton.iterate(site, self.whole.variables)
                return (went or self.whole.newton.coarseness > 1) and site.left > len(site.x)
            case "group Newton":
                part = self.promising()
                before, start = site.fun, site.nfev
                for _ in range(ITERATIONS):
                    if not (yield from part.newton.iterate(site, part.variables)) or site.nfev >= end:
                        break
                part.rate, part.seen = (before - site.fun) / (site.nfev - start), site.nfev
            case _:
                part = self.whole if move == "evolution" else self.restless()
                yield from part.evolution.generation(site, part.variables, random)
        return True
