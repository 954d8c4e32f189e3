"""The settings of a search."""

from dataclasses import dataclass, replace
from typing import Self

from lab.checks import check_count, check_number

MOST_VARIABLES = 5_000  # their covariance takes 200 MB
FEWEST_STEPS = 4


@dataclass(frozen=True)
class Settings:
    """The paper's values. Those left at None are the paper's too, except where the budget is too small for them."""

    groups: int | None = None  # 10, unless the method says otherwise
    population: int = 20
    generations: int | None = None  # for each group in each step: 50, or as many as leave four steps
    sample: int | None = None  # uniform points to start from: 500, or a twentieth of the budget; none with `x0`
    sigma: float | None = None  # the first step size, in half widths of the box: 1, or 0.2 with `x0`

    def __post_init__(self) -> None:
        if self.groups is not None:
            check_count("groups", self.groups, 1, MOST_VARIABLES)
        check_count("population", self.population, 4, 1_000)
        if self.generations is not None:
            check_count("generations", self.generations, 1, 1_000)
        if self.sample is not None:
            check_count("sample", self.sample, 0)
        if self.sigma is not None:
            check_number("sigma", self.sigma, 1e-15, 1)

    @classmethod
    def of(cls, given: object) -> Self:
        """Return what a user gave as settings."""
        if given is not None and not isinstance(given, cls):
            raise ValueError(f"settings must be a lab.optim.Settings, got {type(given).__name__}")
        return given or cls()

    def filled(self, variables: int, budget: int, started: bool) -> Self:
        """Return these settings with a value for each, for a search with or without a start point."""
        groups = min(self.groups or 10, variables)
        affordable = budget // (FEWEST_STEPS * groups * self.population)
        usual_sample = 0 if started else min(500, budget // 20)
        return replace(
            self,
            groups=groups,
            generations=self.generations or min(max(affordable, 1), 50),
            sample=max(usual_sample if self.sample is None else self.sample, 0 if started else 1),
            sigma=self.sigma or (0.2 if started else 1.0),
        )
