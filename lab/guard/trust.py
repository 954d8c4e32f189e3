"""The trust boundary: the lead that a candidate needs before it counts as better."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from lab.checks import check_number

MOST_FAILED = 0.2  # beyond this share, the tasks that were judged may not speak for the rest


class Trust(NamedTuple):
    """A candidate's lead over the incumbent, and what else could explain it, all in the judge's points."""

    lead: float
    noise: float
    drift: float
    failed: float  # share of the tasks that lack either score

    @property
    def boundary(self) -> float:
        """The largest lead that noise and drift together could give."""
        return self.noise + self.drift

    @property
    def trusted(self) -> bool:
        """Whether the lead is beyond the boundary. It never is while the drift is unknown, or many tasks failed."""
        return bool(self.lead > self.boundary and self.failed <= MOST_FAILED)


def trust_boundary(candidate: ArrayLike, incumbent: ArrayLike, drift: float, *, confidence: float = 0.95) -> Trust:
    """Compare two models' scores on the same tasks, in the same order. `drift` is a reading's `error`."""
    ours, theirs = np.asarray(candidate, dtype=float), np.asarray(incumbent, dtype=float)
    if ours.ndim != 1 or ours.shape != theirs.shape:
        raise ValueError(f"give one score for each task from both, got the shapes {ours.shape} and {theirs.shape}")
    if drift == drift:  # NaN is "not measured yet"
        check_number("drift", drift, 0)
    check_number("confidence", confidence, 0.5, 0.999999)
    judged = np.isfinite(ours) & np.isfinite(theirs)
    leads = ours[judged] - theirs[judged]
    failed = 1 - len(leads) / max(len(ours), 1)
    if len(leads) < 2:
        return Trust(float(leads[0]) if len(leads) else math.nan, math.nan, drift, failed)
    lead, noise = (
        float(leads.mean()),
        float(stdtrit(len(leads) - 1, confidence) * leads.std(ddof=1)) / len(leads) ** 0.5,
    )
    # However even the lead, it can be luck on a few tasks: all coins can land alike.
    if 0.5 ** np.count_nonzero(leads) > 1 - confidence:
        noise = max(noise, abs(lead))
    return Trust(lead, noise, drift, failed)
