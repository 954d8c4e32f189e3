"""Every arm on every scenario and seed."""

import json
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import pandas as pd
from joblib import Parallel, delayed

from lab import sweep
from lab.checks import check_choice
from lab.drift.comparison import some_seeds
from lab.drift.contest.arms import ARMS, Settings
from lab.drift.contest.detectors import DETECTORS
from lab.drift.contest.grid import GRID, Scenario, checked
from lab.drift.contest.trials import Trial, try_detector
from lab.drift.desk import Arm, play
from lab.drift.runner import open_desk
from lab.files import packaged

TUNED = "tuned_arms.json"


def tuned() -> dict[str, dict[str, Settings]]:
    """Return the settings that tuning chose, under "arms" and "detectors"."""
    return json.loads((packaged("data") / TUNED).read_text(encoding="utf-8"))


def contest(
    seeds: Iterable[int],
    scenarios: Mapping[str, Scenario] = GRID,
    arms: Iterable[str] = ARMS,
    *,
    settings: Mapping[str, Settings] | None = None,
    rounds: int = 20,
    **sweeping: Any,
) -> pd.DataFrame:
    """Return how each arm ends in each scenario, with a row for each seed. `settings` change the tuned ones."""
    settings, seeds, arms = settings or {}, some_seeds(seeds), list(arms)
    for arm in [*arms, *settings]:
        check_choice("arm", arm, ARMS)
    usual = tuned()["arms"]
    chosen = {arm: usual.get(arm, {}) | settings.get(arm, {}) for arm in arms}
    grid = [{"scenario": name, "seed": seed, "own": own} for name, own in checked(scenarios).items() for seed in seeds]
    return sweep.rows(partial(_match, chosen, rounds), grid, **sweeping).drop(columns="own")


def _match(arms: dict[str, Settings], rounds: int, /, scenario: str, seed: int, own: Scenario) -> list[dict[str, Any]]:
    loop, rows = own.settings.loop(seed), []
    *_, sound = play(Arm(open_desk(own.twin, seed, rounds)))
    for arm, settings in arms.items():
        played = list(play(ARMS[arm].build(open_desk(loop, seed, rounds), **settings)))
        first, last = played[0], played[-1]
        ending = {"true": last.true, "first_kept": first.kept, "sound_kept": sound.kept, "kept": last.kept}
        costs = {"labels": last.labels, "judgements": last.judgements}
        rows.append({"arm": arm, **ending, **costs})
    return rows


def detections(trials: list[Trial], *, workers: int = 1) -> pd.DataFrame:
    """Try each tuned detector, and the breaker at its defaults, on recorded runs."""
    chosen = {(name, name): settings for name, settings in tuned()["detectors"].items()}
    chosen["breaker, defaults", "breaker"] = DETECTORS["breaker"].start
    tables = Parallel(workers)(delayed(_detect)(family, settings, trials) for (_, family), settings in chosen.items())
    return pd.concat(table.assign(detector=name) for (name, _), table in zip(chosen, tables, strict=True))


def _detect(family: str, settings: Settings, trials: list[Trial]) -> pd.DataFrame:
    return try_detector(lambda: DETECTORS[family].build(**settings), trials)
