"""Training a policy: epochs of whole searches, saved after each so that a stopped run goes on."""

from dataclasses import asdict
from itertools import islice
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from tqdm.auto import trange

from lab.checks import check_choice, check_count, check_workers
from lab.optim import store
from lab.optim.courses import COURSES, SOLVED, Episode, Training, play
from lab.optim.policy import KIND, Policy, shipped
from lab.optim.ppo import Learner, untrained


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
    course = COURSES[settings.method](settings, data_dir)
    if not Path(path).exists():
        networks = untrained(course.features, len(course.strategies), np.random.default_rng(settings.seed))
        store.save(path, KIND, {"settings": settings, "curve": [], **networks})
    saved = store.load(path, KIND)
    if changed := [f"{name}={value}" for name, value in saved["settings"].items() if value != asdict(settings)[name]]:
        raise ValueError(f"{path} was trained with {', '.join(changed)}; give the same, or a new path")
    learner, curve = Learner(saved), saved["curve"]
    done = max((row["epoch"] for row in curve), default=0)

    with Parallel(workers, batch_size=1) as pool:
        for epoch in trange(done, epochs, initial=done, total=epochs, unit="epoch", disable=not progress):
            random, problems = np.random.default_rng([settings.seed, epoch + 1]), course.problems(epoch)
            policy = Policy(learner.state()["actor"], settings.method, settings.without)
            seeds = random.integers(2**32, 2**63, (len(problems), settings.episodes)).tolist()
            searches = (
                delayed(play)(*problem, settings.method, options)
                for problem, own in zip(problems, seeds, strict=True)
                for options in course.options(policy, own)
            )
            ended = iter(pool(searches))
            played = [list(islice(ended, settings.episodes)) for _ in problems]
            for at in random.permutation(len(problems)).tolist():
                if all(episodes := played[at]):  # else one ended before any decision
                    error = learner.learn(course.experience(episodes, policy, seeds[at]), settings.rate * 0.99**epoch)
                    row = {"epoch": epoch + 1, "function": problems[at][0].name}
                    curve.append(row | _summary(episodes, course.strategies) | {"critic": error})
            store.save(path, KIND, {"settings": settings, "curve": curve, **learner.state()})
    return Policy.load(path)


def learning_curve(path: str | PathLike[str] | None = None, *, method: str = "lcc") -> pd.DataFrame:
    """Return a row for each epoch and problem of a policy's training; by default, of the method's shipped one."""
    check_choice("method", method, COURSES)
    saved = store.load(path or shipped(method), KIND)
    curve = pd.DataFrame(saved["curve"])
    curve.attrs = saved["settings"]
    return curve


def _summary(episodes: list[Episode], strategies: tuple[str, ...]) -> dict[str, float]:
    chances = np.mean([step.probabilities for episode in episodes for step in episode], axis=0)
    return {
        "evaluations": sum(episode[-1].evaluations for episode in episodes),
        "log10_best": float(np.log10([max(episode[-1].best, SOLVED) for episode in episodes]).mean()),
        **dict(zip(strategies, chances.tolist(), strict=True)),
    }
