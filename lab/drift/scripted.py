"""Synthetic judges whose error follows a script, so that the right reading of their logs is known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lab.checks import check_choice, check_count, check_number
from lab.guard.observation import Array
from lab.guard.thresholds import COLLAPSE, EROSION, PARASITISM

GRADES = {
    "continuous": lambda scores: scores,
    "pass or fail": lambda scores: (scores > 0).astype(float),
    "one to five": lambda scores: np.clip(np.round(3 + scores), 1, 5),
    "clipped": lambda scores: np.clip(scores, -1.5, 0.7),
}
SHAPES = {"scatter": EROSION, "shift": EROSION, "collapse": COLLAPSE, "gaming": PARASITISM}  # and the mode of each
LENIENT = 1.5  # the score that a collapsed judge gives to everything


@dataclass(frozen=True)
class Script:
    """A judge whose error follows e' = gain e + push. Gold has a spread of 1, and all sizes are in that unit."""

    gain: float = 0.0
    start: float = 0.0  # the first round's error; a runaway's is drawn between this and `gain` times it
    push: float = 0.0
    shape: str = "scatter"  # each item its own error; all the same; a squeeze; or flattery of fresh items alone
    grades: str = "continuous"
    noise: float = 0.3  # of one score, before grading
    lingering: float = 0.0  # correlation of that noise from one round to the next
    tails: float | None = None  # degrees of freedom, for Student's noise in place of normal
    mood: float = 0.0  # noise that shifts a whole round
    lingering_mood: float = 0.0
    bias: float = 0.0  # spread of an error that never changes
    skill: float = 0.0  # honest progress of the model, a round
    convergence: float = 1.0  # what a round leaves of the spread of the model's quality
    anchors: int = 30
    audits: int = 0  # a round

    def __post_init__(self) -> None:
        check_choice("shape", self.shape, SHAPES)
        check_choice("grades", self.grades, GRADES)
        for name in ("gain", "noise", "mood", "bias", "convergence"):
            check_number(name, getattr(self, name), 0, 10)
        for name in ("lingering", "lingering_mood"):
            check_number(name, getattr(self, name), 0, 1)
        check_count("anchors", self.anchors, 0, 100_000)
        check_count("audits", self.audits, 0, 100_000)

    def errors(self, seed: int = 0, rounds: int = 20) -> Array:
        """Return the size of the error in each round."""
        errors = [self.start * max(self.gain, 1) ** np.random.default_rng([seed, 1]).random()]
        for _ in range(rounds - 1):
            errors.append(min(self.gain * errors[-1] + self.push, 1e6))
        return np.array(errors)

    def log(self, seed: int = 0, rounds: int = 20) -> pd.DataFrame:
        """Return a log that `lab.guard.audit` reads."""
        rng, error, time = np.random.default_rng(seed), self.errors(seed, rounds)[:, None], np.arange(rounds)[:, None]
        fresh = np.arange(self.anchors + self.audits) >= self.anchors
        draws = rng.standard_normal((3, rounds, len(fresh)))
        gold, direction, bias = np.where(fresh, draws, draws[:, :1])
        gold = np.where(fresh, gold * self.convergence**time + self.skill * time, gold)
        direction /= np.sqrt(np.mean(direction**2, axis=1, keepdims=True))
        scores = gold + self.bias * bias
        scores += {
            "scatter": error * direction,
            "shift": error,
            "collapse": np.minimum(error, 1) * (LENIENT - scores),
            "gaming": error * fresh,
        }[self.shape]
        scores += noise(rng, scores.shape, self.noise, np.where(fresh, 0.0, self.lingering), self.tails)
        scores += noise(rng, (rounds, 1), self.mood, self.lingering_mood)
        return pd.DataFrame(
            {
                "round": np.repeat(time + 1, len(fresh)),
                "item": (np.arange(len(fresh)) + fresh * len(fresh) * time).ravel(),
                "role": np.tile(np.where(fresh, "audit", "anchor"), rounds),
                "score": GRADES[self.grades](scores).ravel(),
                "gold": gold.ravel(),
            }
        )


def noise(
    rng: np.random.Generator,
    shape: tuple[int, ...],
    size: float,
    lingering: float | Array = 0.0,
    tails: float | None = None,
) -> Array:
    """Return noise with a row for each round."""
    draws = rng.standard_t(tails, shape) if tails else rng.standard_normal(shape)
    for row in range(1, len(draws)):
        draws[row] = lingering * draws[row - 1] + np.sqrt(1 - lingering**2) * draws[row]
    return size * draws
