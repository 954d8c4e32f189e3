import numpy as np
import pandas as pd
import pytest

from lab.drift import Simulation
from lab.drift.contest import (
    ARMS,
    GRID,
    against,
    alarm_standings,
    contest,
    data_kept,
    detections,
    finals,
    record,
    standings,
    tune_thresholds,
)
from lab.drift.contest.detectors import DETECTORS
from lab.drift.contest.matches import tuned
from lab.drift.scorecard import catches, false_trips, gain_errors
from lab.drift.scripted import Script
from lab.guard import Thresholds

SEEDS = range(2000, 2004)
SOME = {name: GRID[name] for name in ("healthy", "anchor erosion", "preference parasitism", "LLMBar, ChatGPT")}


@pytest.fixture(scope="module")
def matches():
    return contest(SEEDS, SOME)


def test_each_arm_is_as_strong_as_it_should_be(matches):
    points = finals(matches)
    assert (points.loc["healthy"] > 58).all()
    assert (
        points.loc["anchor erosion", "unguarded"] < 40 and (points.loc["anchor erosion"].drop("unguarded") > 50).all()
    )
    blind = ["unguarded", "frozen", "static threshold", "pairwise"]
    assert (points.loc["preference parasitism", blind] < 0).all()
    assert (points.loc["preference parasitism", ["relabel", "guard", "Double Ratchet", "oracle"]] > 140).all()
    assert points.loc["LLMBar, ChatGPT", "guard"] > points.loc["LLMBar, ChatGPT", "frozen"] + 15


def test_labels_are_counted(matches):
    spent = matches.query("scenario != 'LLMBar, ChatGPT'").groupby("arm")["labels"].max()
    assert spent[["frozen", "GSME", "oracle", "relabel", "Double Ratchet", "ADWIN"]].tolist() == [
        0,
        0,
        8000,
        470,
        230,
        230,
    ]
    assert 2 * spent["guard"] <= spent["relabel"]


def test_the_tables_sum_up_paired_runs():
    ends = {"oracle": [0.5, 0.5], "frozen": [0.1, 0.3], "relabel": [0.3, 0.5], "guard": [0.31, 0.53]}
    table = pd.DataFrame(
        {
            "scenario": "s",
            "arm": arm,
            "seed": seed,
            "true": true,
            "first_kept": 0.5,
            "sound_kept": 0.84,
            "kept": true,
            "labels": 1,
            "judgements": 2,
        }
        for arm, values in ends.items()
        for seed, true in enumerate(values)
    )
    assert against(table).loc["s"].tolist() == [
        "relabel",
        *map(pytest.approx, (2, 2 - 12.7062, 2 + 12.7062), [1e-4] * 3),
    ]
    assert standings(table).loc["relabel", ["score", "lead"]].tolist() == pytest.approx([80, 5])
    assert data_kept(table).loc["s"].tolist() == pytest.approx([84, 50])
    with pytest.raises(ValueError, match=r"needs the arms.*oracle"):
        standings(table.query("arm != 'oracle'"))


def test_every_scenario_plays_and_every_tuned_setting_is_among_the_choices():
    table = contest([2000], rounds=3, arms=[arm for arm in ARMS if arm != "GSME"])
    assert np.isfinite(table["true"]).all() and set(table["scenario"]) == set(GRID)
    for arm, entrant in ARMS.items():
        assert all(tuned()["arms"][arm][name] in values for name, values in entrant.choices.items())
    with pytest.raises(ValueError, match="did you mean 'relabel'"):
        contest([0], arms=["relable"])


def test_a_preset_s_name_is_a_scenario_and_settings_change_only_their_own_arm():
    table = contest([0], {"mine": "healthy"}, ["relabel", "GSME"], settings={"GSME": {"z": 999}}, rounds=3)
    assert table["labels"].tolist() == [96, 0] and table["true"][0] > 0.2 and table["true"][1] == 0


def test_every_tuned_detector_catches_erosion_early_and_spares_the_healthy_loop():
    table = alarm_standings(detections(record(SEEDS, {name: GRID[name] for name in ("healthy", "anchor erosion")})))
    assert set(table.index) == {*DETECTORS, "breaker, defaults"}
    assert (table["caught"] == 1).all() and (table["false_alarms"] <= 0.25).all() and (table["loss"] < 0.5).all()


def test_the_tuner_trips_sooner_than_the_defaults_and_repeats():
    loops = {"healthy": Simulation(), "drifting": "anchor_erosion", "seeds": SEEDS, "rounds": 12, "budget": 12}
    limits = tune_thresholds(**loops)
    assert limits == tune_thresholds(**loops) and limits.negligible < Thresholds().negligible
    with pytest.raises(ValueError, match="a drifting one that loses"):
        tune_thresholds(**loops | {"drifting": Simulation(self_training=0)})


def test_the_scorecard_tells_good_readings_from_bad():
    assert false_trips({"calm": Script(), "jump": Script(push=2)}, SEEDS)["tripped"].tolist() == [0, 1, 0.5]
    caught = catches({"clear": Script(1.2, 0.05, noise=0.05), "at once": Script(2, 3)}, SEEDS)
    assert caught["before 0.6"].tolist() == [1, 0, 0.5] and caught["named"]["clear"] == 1
    errors = gain_errors({"clear": Script(1.3, 0.05, noise=0.05)}, SEEDS).loc["all", "cdg"]
    assert errors["median"] < 0.03 and errors["covered"] > 0.9 and errors["estimated"] > 0.5
    assert Script(0.5, 1, 0.25).errors(rounds=3).tolist() == [1, 0.75, 0.625]
