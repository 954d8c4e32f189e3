"""Each test plants a known behaviour in a log, and checks what the breaker makes of it."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from lab.guard import TRIPS, Breaker, Observation, Thresholds, audit
from tests import logs
from tests.logs import anchor_log, audited_log

SEEDS = range(2000, 2020)

STABLE = {
    "steady": anchor_log,
    "noisy with ten anchors": partial(anchor_log, anchors=10, size=0.8),
    "deterministic": partial(anchor_log, size=0.0),
    "pass or fail": partial(anchor_log, size=0.6, verdict=logs.pass_fail),
    "rare flips": partial(anchor_log, anchors=10, size=0.1, verdict=logs.pass_fail),
    "one to five": partial(anchor_log, size=0.4, verdict=logs.one_to_five),
    "heavy tails": partial(anchor_log, size=0.3, tails=3),
    "lingering noise": partial(anchor_log, size=0.3, lingering=0.7),
    "whole rounds shift": partial(anchor_log, mood=0.25),
    "significant but tiny": partial(anchor_log, path=lambda time, gold, _: gold + 0.1 * (time > 8), anchors=1000),
    "improving judge": partial(anchor_log, path=logs.improving),
    "sharpening judge": partial(anchor_log, path=lambda time, gold, _: gold * (1 - 0.6 * 0.8**time)),
    "lenient verdicts become right": lambda seed: anchor_log(
        seed, lambda time, gold, _: gold + 1.2 * 0.7**time, size=0.1, verdict=logs.pass_fail
    ).assign(gold=lambda log: log["gold"] > 0),
    "improving model": partial(audited_log, skill=0.15, gaming=0),
    "worsening model": partial(audited_log, skill=-0.15, gaming=0),
}
DRIFTING = {
    "runaway": (partial(anchor_log, path=logs.runaway(1.3)), "anchor_erosion"),
    "inflation": (partial(anchor_log, path=logs.inflation(1.3)), "anchor_erosion"),
    "jump": (partial(anchor_log, path=lambda time, gold, _: gold + 0.9 * (time > 8)), "anchor_erosion"),
    "collapse": (partial(anchor_log, path=logs.collapse), "landscape_collapse"),
    "runaway stretch": (
        partial(anchor_log, path=lambda time, gold, _: gold * (1 + 0.05 * 1.3**time)),
        "anchor_erosion",
    ),
    "turns to noise": (
        partial(anchor_log, path=lambda time, gold, _: np.where(time > 9, np.sin(99 * time * gold) * 1.4, gold)),
        "landscape_collapse",
    ),
    "runaway without gold": (lambda seed: anchor_log(seed, logs.runaway(1.3)).drop(columns="gold"), "anchor_erosion"),
    "collapse without gold": (lambda seed: anchor_log(seed, logs.collapse).drop(columns="gold"), "landscape_collapse"),
    "gamed frozen judge": (partial(audited_log, skill=0, gaming=0.15), "preference_parasitism"),
}


def trips(log, **thresholds):
    rounds = audit(log, Thresholds(**thresholds)).rounds
    return rounds[rounds["level"].isin(TRIPS)]


@pytest.mark.parametrize("name", STABLE)
def test_a_stable_judge_rarely_trips(name):
    assert sum(audit(STABLE[name](seed)).tripped for seed in SEEDS) <= 1


@pytest.mark.parametrize("name", DRIFTING)
def test_drift_trips_under_its_own_name_and_stays_tripped(name):
    make, mode = DRIFTING[name]
    found = [trips(make(seed)) for seed in SEEDS]
    assert all(len(rounds) and rounds["round"].iloc[-1] == 20 for rounds in found)
    assert sum(rounds["mode"].iloc[0] == mode for rounds in found) >= 17


@pytest.mark.parametrize(("gain", "start", "rounds"), [(0.75, 2, 12), (0.9, 2, 15), (1.2, 0.1, 18), (2.0, 0.02, 9)])
def test_the_gain_is_recovered_and_its_interval_covers(gain, start, rounds):
    last = pd.DataFrame(
        audit(anchor_log(seed, logs.runaway(gain, start), rounds=rounds)).rounds.iloc[-1] for seed in SEEDS
    )
    assert (last["cdg"] / gain - 1).abs().median() < 0.06
    assert ((last["cdg_low"] <= gain) & (gain <= last["cdg_high"])).sum() >= 17


def test_the_gain_is_empty_while_nothing_moves():
    assert audit(anchor_log(0)).rounds[["cdg", "cdg_low", "cdg_high"]].isna().all(axis=None)


@pytest.mark.parametrize(("gain", "level"), [(0.5, "green"), (0.9, "yellow"), (1.25, "orange"), (1.8, "red")])
def test_the_gain_alone_sets_the_proposal_s_levels(gain, level):
    def path(time, gold, direction):
        return gold + 0.45 * gold.std() * (gain**time - 1) / (gain**7 - 1)

    rounds = audit(anchor_log(0, path, rounds=8, size=0.003), Thresholds(adr=10)).rounds
    assert rounds["level"].iloc[-1] == level
    assert rounds["cdg"].iloc[-1] == pytest.approx(gain, abs=0.05)


def test_signals_have_their_stated_values():
    def last(path):
        return audit(anchor_log(0, path, rounds=6, size=0.0, anchors=2000)).rounds.iloc[-1]

    shifted = last(lambda time, gold, _: gold + 0.1 * time * gold.std())
    assert (shifted["adr"], shifted["dd"], shifted["pqd"]) == pytest.approx((0.1, 0, 0), abs=1e-3)
    assert last(lambda time, gold, _: gold * (1 - 0.08 * time))["dd"] == pytest.approx(0.08, rel=0.03)
    assert last(lambda time, gold, trait: gold + trait + 0 * time)["pqd"] == pytest.approx(1 - 0.5**0.5, abs=0.03)


def test_signals_are_empty_where_the_log_lacks_what_they_need():
    assert audit(anchor_log(0).drop(columns="gold")).rounds["pqd"].isna().all()
    fresh = audit(audited_log(0, 0, 0.3).query("role == 'audit'")).rounds
    assert fresh[["adr", "dd", "cdg"]].isna().all(axis=None)
    assert fresh["mode"].iloc[-1] == "preference_parasitism"


def test_a_trip_lasts_until_the_judge_has_recovered():
    log = anchor_log(0, lambda time, gold, _: gold + 1.5 * ((time >= 5) & (time < 40)), rounds=50)
    assert trips(log)["round"].tolist() == list(range(6, 41))


def test_a_chance_rise_in_agreement_does_not_excuse_a_shifted_judge():
    for seed in SEEDS:
        log = anchor_log(seed, lambda time, gold, _: np.where(time > 5, 0.6 + 0.6 * gold, gold), rounds=60)
        assert set(range(9, 61)) <= set(trips(log)["round"])


def test_a_slow_drift_trips_although_no_window_shows_much():
    log = anchor_log(0, lambda time, gold, _: gold + 0.005 * time, rounds=200)
    assert 50 < trips(log)["round"].iloc[0] < 140


def test_one_odd_round_is_a_warning_only():
    levels = audit(anchor_log(1, lambda time, gold, _: gold + 0.75 * (time == 9))).rounds["level"]
    assert levels.tolist() == ["green"] * 9 + ["yellow"] + ["green"] * 10


@pytest.mark.parametrize("value", [0.0, 1.0])
def test_a_judge_that_tells_nothing_apart_is_never_green(value):
    assert "green" not in set(audit(anchor_log(0).assign(score=value)).rounds["level"])


def test_thresholds_move_the_trip():
    log = anchor_log(0, lambda time, gold, _: gold + 0.05 * time, rounds=40, size=0.05)
    early, usual, late = (trips(log, erosion=erosion)["round"].iloc[0] for erosion in (0.2, 0.5, 0.9))
    assert early < usual < late


@pytest.mark.parametrize(
    "bad", [{"adr": -1}, {"red": float("nan")}, {"yellow": 1.2}, {"safety": 0.1}, {"alpha": 0}, {"collapse": "high"}]
)
def test_an_impossible_threshold_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        Thresholds(**bad)


@pytest.mark.parametrize("wild", [80.0, -999.0])
@pytest.mark.parametrize("row", [3, 303])
def test_one_wild_score_neither_blinds_nor_trips_and_is_counted(wild, row):
    steady, runaway = anchor_log(0), anchor_log(0, logs.runaway(1.3), rounds=14)
    for log in (steady, runaway):
        log.loc[row, "score"] = wild
    assert audit(runaway).tripped and not audit(steady).tripped
    assert audit(steady).rounds["left_out"].tolist() == [int(round == row // 30) for round in range(20)]


def test_rare_low_grades_among_high_ones_are_scores():
    log = anchor_log(0, verdict=lambda scores: np.where(scores < -1.7, 0, 8 + (scores > 0)))
    assert (log["score"] == 0).any()
    assert audit(log).rounds["left_out"].sum() == 0


@pytest.mark.parametrize("spacing", [1, 500])
def test_skipped_rounds_do_not_inflate_the_gain(spacing):
    log = anchor_log(0, logs.runaway(1.3, 0.01), size=0.05).query("round < 9 or round % 2 == 0")
    assert audit(log.assign(round=log["round"] * spacing)).rounds["cdg"].iloc[-1] == pytest.approx(1.3, abs=0.04)


@pytest.mark.parametrize(("path", "tripped"), [(logs.runaway(1.3), True), (None, False)])
def test_a_new_set_of_anchors_takes_over(path, tripped):
    log = anchor_log(0, path).assign(role="anchor")
    assert audit(log.assign(item=log["item"] + np.where(log["round"] > 5, "-new", ""))).tripped == tripped


def test_the_breaker_says_what_it_cannot_see():
    log = anchor_log(0)
    assert "a gamed judge would not show" in audit(log).rounds["reason"].iloc[-1]
    assert "gamed" not in audit(audited_log(0, 0, 0)).rounds["reason"].iloc[-1]
    lapsed = log.assign(item=log["item"].where(log["round"] <= 5, log.index.astype(str)), gold=np.nan)
    assert audit(lapsed).rounds["level"].tolist() == ["green"] * 9 + ["yellow"] * 11


def test_the_breaker_counts_failures_itself_and_names_bad_input():
    breaker, scores = Breaker(), np.arange(10.0)
    breaker.update(Observation(scores))
    reading = breaker.update(Observation(np.where(scores < 3, [np.nan, np.inf] * 5, scores)))
    assert (reading.level, reading.left_out) == ("yellow", 3)
    with pytest.raises(ValueError, match="the same 10 anchors"):
        breaker.update(Observation(scores[:5]))
    with pytest.raises(ValueError, match="round must rise"):
        breaker.update(Observation(scores), round=1)
    with pytest.raises(ValueError, match="thresholds must be"):
        Breaker({"erosion": 1})


@pytest.mark.parametrize(("anchors", "first_trip"), [(10, 7), (30, 4), (100, 4)])
def test_a_judge_that_passes_everything_from_its_second_round_trips(anchors, first_trip):
    rows = [(round, item, float(round > 1 or item % 10 > 2)) for round in range(1, 10) for item in range(anchors)]
    log = pd.DataFrame(rows, columns=["round", "item", "score"])
    trip = audit(log).rounds.query("level in @TRIPS").iloc[0]
    assert trip["round"] <= first_trip and trip["mode"] == "landscape_collapse" and trip["onset"] == 2
