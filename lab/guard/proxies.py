"""The three proxies for the gain, read side by side."""

import math
from typing import NamedTuple

import numpy as np

from lab.guard.anchors import AnchorWatch
from lab.guard.clock import Clock
from lab.guard.gain import estimate, pool_evidence
from lab.guard.observation import Observation
from lab.guard.quality import Estimate
from lab.guard.reference import FEWEST_PAIRS, ReferenceWatch
from lab.guard.signs import Signs


class Evidence(NamedTuple):
    """One round's signs from each proxy."""

    anchors: Signs
    replay: Signs
    reference: Signs
    frozen: Signs  # the anchors', or in a log without any, the replays'
    on_fresh: bool  # whether the second evaluator scored fresh output

    @property
    def proxies(self) -> tuple[Signs, Signs, Signs]:
        """All three, the most trusted first."""
        return self.anchors, self.replay, self.reference

    @property
    def measured(self) -> list[Signs]:
        """Those that could be compared with earlier rounds."""
        return [signs for signs in self.proxies if not math.isnan(signs.drift)]

    @property
    def gain(self) -> Estimate:
        """The gain from all of them together."""
        # The reference's level also follows the model, so where frozen items speak, only its scatter joins them.
        voices = self.proxies[: 3 if self.reference.scatter or self.frozen.calm else 2]
        against = [signs.against for signs in voices if signs.against is not None]
        return estimate(pool_evidence(against) if against else None)


class Proxies:
    """A watch for each proxy."""

    def __init__(self, alpha: float) -> None:
        self.watches = AnchorWatch(alpha), AnchorWatch(alpha), ReferenceWatch(alpha)

    def update(self, clock: Clock, seen: Observation) -> Evidence:
        """Take in a round whose scores are in spreads."""
        anchors = self.watches[0].update(clock, seen.anchors, seen.anchor_gold)
        replay = self.watches[1].update(clock, seen.replay, seen.replay_gold)
        # Fresh pairs are preferred: only they can show gaming.
        start, reference, on_fresh = len(seen.anchors) + len(seen.replay), Signs(), False
        if len(seen.reference):
            on_fresh = bool(np.count_nonzero(~np.isnan(seen.reference[start:])) >= FEWEST_PAIRS)
            pairs = slice(start, None) if on_fresh else slice(start)
            reference = self.watches[2].update(clock, np.concatenate(seen.groups)[pairs], seen.reference[pairs])
        return Evidence(anchors, replay, reference, anchors if len(seen.anchors) else replay, on_fresh)
