"""Remakes data/tuned_arms.json: python -m lab.drift.contest.tune data/tuned_arms.json"""

import json
import sys
from pathlib import Path

from lab.drift.contest.arms import ARMS, Settings
from lab.drift.contest.detectors import DETECTORS
from lab.drift.contest.grid import GRID, STABLE
from lab.drift.contest.matches import contest
from lab.drift.contest.trials import record, tune_detector
from lab.files import atomic


def tune(seeds: range, budget: int = 60, workers: int = 1) -> dict[str, dict[str, Settings]]:
    """Give each detector and arm one setting for the whole grid. Stable scenarios get four times the seeds."""
    stable = {name: scenario for name, scenario in GRID.items() if scenario.kind == STABLE}
    more = range(seeds.stop, seeds.stop + 3 * len(seeds))
    trials = record(seeds, workers=workers) + record(more, stable, workers=workers)
    detectors = {name: tune_detector(name, trials, budget=budget, workers=workers) for name in DETECTORS}
    oracle = contest(seeds, arms=["oracle"], workers=workers).groupby("scenario")["true"].mean()

    def merit(arm: str, settings: Settings) -> float:
        table = contest(seeds, arms=[arm], settings={arm: settings}, workers=workers)
        return float((table.groupby("scenario")["true"].mean() / oracle).mean())

    arms = {
        arm: max(
            (choice | detectors.get(arm, {}) for choice in entrant.candidates), key=lambda tried: merit(arm, tried)
        )
        for arm, entrant in ARMS.items()
        if entrant.choices
    }
    return {"detectors": detectors, "arms": arms}


if __name__ == "__main__":
    with atomic(Path(sys.argv[1])) as draft:
        draft.write_text(json.dumps(tune(range(100, 108), workers=-1), indent=1) + "\n", encoding="utf-8")
