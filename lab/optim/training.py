"""Training the policy: epochs of whole searches, saved after each so that a stopped run goes on."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from tqdm.auto import trange

from lab.checks import check_choice, check_count, check_number, check_workers
from lab.files import packaged
from lab.optim import store
from lab.optim.driver import minimize
from lab.optim.features import PARTS
from lab.optim.grouping import STRATEGIES
from lab.optim.policy import KIND, SHIPPED, Policy, visible
from lab.optim.ppo import Experience, Learner, discounted, untrained
from lab.optim.settings import Settings
from lab.optim.steps import REWARDS, Step
from lab.optim.suites.cec import cec2013, lookalike
from lab.optim.suites.problem import Problem

TRAINING_FUNCTIONS = (1, 4, 5, 8, 9, 12, 13)
SOLVED = 1e-8


@dataclass(frozen=True)
class Training:
    """The paper's settings."""

    budget: int = 200_000  # of an episode
    generations: int = 50  # for each group in each step
    episodes: int = 4  # on each function in each epoch
    rate: float = 6e-4  # the first learning rate; each epoch's is 0.99 of the last
    reward: str = "paper"  # or reward1, reward2
    without: str | None = None  # GO, SD or AH: features that the networks do not see
    lookalikes: int | None = None  # train on look-alikes of this dimension, and not on the official functions
    seed: int = 0

    def __post_init__(self) -> None:
        check_count("budget", self.budget, 100)
        Settings(generations=self.generations)
        check_count("episodes", self.episodes, 1)
        check_count("seed", self.seed, 0)
        check_number("rate", self.rate, 0, 1)
        check_choice("reward", self.reward, REWARDS)
        if self.without is not None:
            check_choice("part of the features", self.without, PARTS)


def train(
    path: str | PathLike[str],
    settings: Training | None = None,
    *,
    epochs: int = 90,
    data_dir: str | PathLike[str] | None = None,
    workers: int = -1,
    progress: bool = False,
) -> Policy:
    """Train until the file at `path` has so many epochs, and return its policy. The workers do not change it."""
    check_count("epochs", epochs, 1)
    check_workers(workers)
    settings = settings or Training()
    size = settings.lookalikes
    problems = [cec2013(k, data_dir) if size is None else lookalike(k, size) for k in TRAINING_FUNCTIONS]
    if not Path(path).exists():
        store.save(path, KIND, {"settings": settings, "curve": [], **untrained(np.random.default_rng(settings.seed))})
    saved = store.load(path, KIND)
    if changed := [f"{name}={value}" for name, value in saved["settings"].items() if value != asdict(settings)[name]]:
        raise ValueError(f"{path} was trained with {', '.join(changed)}; give the same, or a new path")
    learner, curve = Learner(saved), saved["curve"]
    done = len(curve) // len(problems)

    with Parallel(workers, batch_size=1) as pool:
        for epoch in trange(done, epochs, initial=done, total=epochs, unit="epoch", disable=not progress):
            random = np.random.default_rng([settings.seed, epoch + 1])
            policy = Policy(learner.state()["actor"], settings.without)
            seeds = random.integers(2**32, 2**63, (len(problems), settings.episodes))
            played = pool(
                delayed(_episode)(problem, policy, settings, seed)
                for problem, own in zip(problems, seeds.tolist(), strict=True)
                for seed in own
            )
            for at in random.permutation(len(problems)).tolist():
                episodes = played[at * settings.episodes : (at + 1) * settings.episodes]
                batch = _experience(episodes, REWARDS[settings.reward], settings.without)
                error = learner.learn(batch, settings.rate * 0.99**epoch)
                curve.append({"epoch": epoch + 1, "function": problems[at].name, **_summary(episodes), "critic": error})
            store.save(path, KIND, {"settings": settings, "curve": curve, **learner.state()})
    return Policy.load(path)


def learning_curve(path: str | PathLike[str] | None = None) -> pd.DataFrame:
    """Return a row for each epoch and function of a policy's training; by default, of the one that is shipped."""
    saved = store.load(path or packaged("data") / SHIPPED, KIND)
    curve = pd.DataFrame(saved["curve"])
    curve.attrs = saved["settings"]
    return curve


def _episode(problem: Problem, policy: Policy, training: Training, seed: int) -> list[Step]:
    options: dict[str, Any] = {"budget": training.budget, "seed": seed, "selector": policy, "target": SOLVED}
    options["settings"] = Settings(generations=training.generations)
    return list(minimize(problem, problem.lower, problem.upper, vectorized=True, method="lcc", **options).steps)


def _experience(episodes: list[list[Step]], reward: Callable[[Step, float], float], without: str | None) -> Experience:
    steps = [step for episode in episodes for step in episode]
    actions = np.array([STRATEGIES.index(step.strategy) for step in steps])
    return Experience(
        visible(np.array([step.features for step in steps]), without),
        actions,
        np.array([step.probabilities for step in steps])[range(len(steps)), actions],
        np.concatenate([discounted([reward(step, own[0].before) for step in own]) for own in episodes]),
    )


def _summary(episodes: list[list[Step]]) -> dict[str, float]:
    chances = np.mean([step.probabilities for episode in episodes for step in episode], axis=0)
    return {
        "evaluations": sum(episode[-1].evaluations for episode in episodes),
        "log10_best": float(np.log10([max(episode[-1].best, SOLVED) for episode in episodes]).mean()),
        **dict(zip(STRATEGIES, chances.tolist(), strict=True)),
    }
