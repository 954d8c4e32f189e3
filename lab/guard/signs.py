"""The evidence that one proxy gives in one round."""

import math
from typing import NamedTuple

from lab.guard.observation import Array
from lab.guard.quality import Estimate


class Signs(NamedTuple):
    """What anchors, replayed items or a second evaluator show. Distances are in spreads; NaN is "cannot tell"."""

    items: int = 0
    unit: float = 1.0  # these items' spread, in the first round's, where it is the larger
    shift: float = math.nan  # mean change since the first round, noise included
    consistency: float = math.nan  # correlation with the last round's scores
    agreement: float = math.nan  # correlation with gold
    agreement_lost: float = math.nan
    width: float = math.nan  # spread of the scores, over the baseline's
    adr: float = math.nan
    adr_low: float = math.nan
    dd: float = math.nan
    against: Array | None = None  # the evidence against each gain
    gain: Estimate = Estimate()  # from that evidence alone
    onset: float = math.nan
    drift: float = math.nan  # distance from the baseline that noise cannot explain
    drift_high: float = math.nan  # the most that this round's distance can be
    latest: float = math.nan  # this round's distance at face value
    distance: float = math.nan  # the distance on weaker evidence
    scatter: float = 0.0  # the part of the drift that the items do not share
    gap_lost: float = 0.0  # share of the gap between better and worse items that is gone, beyond noise
    narrowing: float = 0.0  # the same share on weaker evidence
    lasting: bool = False  # the round before leaned the same way, so this is not one odd round
    spurting: bool = True  # the distance has grown in the latest rounds
    two_grades: bool = False  # the judge only passes or fails
    calm: bool = True
    improved: bool = False  # the scores have come closer to gold, and the baseline has followed them
    improving: bool = False  # they did so lately, and have not left that baseline
