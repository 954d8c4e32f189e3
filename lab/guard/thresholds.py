"""The breaker's levels, the drift modes and the thresholds between them."""

from dataclasses import dataclass, fields
from itertools import pairwise

from lab.checks import check_number

GREEN, YELLOW, ORANGE, RED = LEVELS = ("green", "yellow", "orange", "red")
TRIPS = (ORANGE, RED)
EROSION, COLLAPSE, PARASITISM = MODES = ("anchor_erosion", "landscape_collapse", "preference_parasitism")
RISING = (("yellow", "orange", "red"), ("erosion", "safety"))  # thresholds that must stay in this order


@dataclass(frozen=True)
class Thresholds:
    """Where the levels begin. Distances are in spreads: standard deviations of the first round's scores."""

    yellow: float = 0.8  # gain above which the loop is close to amplifying its error
    orange: float = 1.0  # gain that switches curation, once the drift is sure and not negligible
    red: float = 1.5  # gain, at the low end of its interval, that pauses the loop
    adr: float = 0.08  # spreads a round, beyond noise, at which moving anchors switch curation
    erosion: float = 0.5  # distance of the anchors from their start that switches curation
    safety: float = 1.0  # the distance that pauses the loop
    negligible: float = 0.25  # the distance below which neither gain nor speed trips
    collapse: float = 0.3  # share of the gap between better and worse anchors that may be lost
    divergence: float = 0.1  # correlation with gold that may be lost
    failures: float = 0.1  # share of a round's judgements that may fail without a warning
    alpha: float = 0.004  # chance that one test, at the first look, takes noise for movement
    adaptive: bool = True  # whether `orange`, `negligible` and `erosion` follow the loop's history

    def __post_init__(self) -> None:
        if not isinstance(self.adaptive, bool):
            raise ValueError(f"adaptive must be True or False, got {self.adaptive!r}")
        for field in fields(self)[:-1]:
            check_number(field.name, getattr(self, field.name), 0)
        for share in ("collapse", "failures"):
            check_number(share, getattr(self, share), 0, 1)
        check_number("alpha", self.alpha, 1e-12, 0.5)
        for lower, upper in (pair for names in RISING for pair in pairwise(names)):
            if (low := getattr(self, lower)) > (high := getattr(self, upper)):
                raise ValueError(f"the {lower} threshold ({low}) must not exceed {upper} ({high})")


def checked(thresholds: Thresholds | None) -> Thresholds:
    """Return the given thresholds, or the default ones."""
    if not isinstance(thresholds, Thresholds | None):
        raise ValueError(f"thresholds must be a Thresholds, such as Thresholds(erosion=0.4), got {thresholds!r}")
    return thresholds or Thresholds()
