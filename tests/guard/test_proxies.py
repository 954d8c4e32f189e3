"""The second evaluator, replays, late anchors, the onset, and thresholds that adapt."""

import numpy as np
import pandas as pd
import pytest

from lab.drift import Script
from lab.guard import TRIPS, Breaker, Observation, Thresholds, audit
from tests import logs
from tests.logs import anchor_log

SEEDS = range(2000, 2020)


def compared_log(seed, error=lambda time, trait: 0, skill=0.0, convergence=1.0, judge=None, second=None):
    """Fresh items only, without gold, each scored by the judge and by a frozen second evaluator."""
    rng, time = np.random.default_rng(seed), np.arange(20)[:, None]
    quality, trait, noise, other_noise = rng.standard_normal((4, 20, 100))
    quality = quality * convergence**time + skill * time
    scores, reference = quality + error(time, trait) + 0.3 * noise, quality + 0.5 * other_noise
    log = logs.table(judge(scores) if judge else scores, role="batch")
    return log.assign(reference=(second(reference) if second else 40 + 9 * reference).ravel())


def first_trip(log):
    rounds = audit(log).rounds
    return rounds[rounds["level"].isin(TRIPS)].iloc[0]


@pytest.mark.parametrize(
    "honest",
    [
        {},
        {"skill": 0.15},
        {"skill": -0.15},
        {"convergence": 0.85},
        {"skill": 0.12, "judge": logs.one_to_five},
        {"skill": 0.12, "second": logs.pass_fail},
        {"error": lambda time, trait: 0.8**time * trait},
    ],
)
def test_an_honest_change_does_not_trip_the_second_evaluator(honest):
    assert sum(audit(compared_log(seed, **honest)).tripped for seed in SEEDS) <= 1


@pytest.mark.parametrize("shape", [lambda trait: trait, np.ones_like])
def test_the_second_evaluator_alone_gives_the_gain(shape):
    make = lambda seed: compared_log(seed, lambda time, trait: 0.05 * 1.25**time * shape(trait))  # noqa: E731
    last = pd.DataFrame(audit(make(seed)).rounds.iloc[-1] for seed in SEEDS)
    assert set(last["level"]) == {"red"} and last["cdg"].equals(last["cdg_reference"])
    assert (last["cdg"] / 1.25 - 1).abs().median() < 0.05 and last["cdg_anchors"].isna().all()


def test_a_runaway_over_many_orders_of_magnitude_is_still_read():
    log = Script(1.8, 0.02).log(0, rounds=40)
    assert audit(log.assign(reference=log["gold"])).rounds["level"].iloc[-1] == "red"


def test_the_second_evaluator_shows_gaming_that_the_anchors_cannot():
    def log(seed):
        return pd.concat([anchor_log(seed).assign(role="anchor"), compared_log(seed, lambda time, _: 0.1 * time)])

    assert sum(first_trip(log(seed))["mode"] == "preference_parasitism" for seed in SEEDS) >= 16


def test_replays_in_every_other_round_give_the_gain_of_one_round():
    steady = Script(audits=10, anchors=0).log()
    replays = anchor_log(0, logs.runaway(1.2), size=0.05).query("round % 2 == 1").assign(role="replay")
    last = audit(pd.concat([steady, replays.drop(columns="gold")])).rounds.iloc[-2]
    assert last["cdg_replay"] == pytest.approx(1.2, abs=0.04) and "Replayed scores" in last["reason"]


def test_proxies_together_tell_more_than_each_alone():
    widths = []
    for seed in SEEDS:
        parts = [anchor_log(seed + 99 * n, logs.runaway(1.3), rounds=12, size=0.3) for n in range(2)]
        log = pd.concat([parts[0].assign(role="anchor"), parts[1].assign(role="replay", item=parts[1]["item"] + "r")])
        last = audit(log).rounds.iloc[-1]
        widths.append([last[f"{name}_high"] - last[f"{name}_low"] for name in ("cdg", "cdg_anchors", "cdg_replay")])
    both, *alone = np.nanmedian(widths, axis=0)
    assert both < 0.9 * min(alone)


def test_an_improving_judge_is_not_blamed_for_leaving_its_frozen_copy():
    def log(seed):
        scores = anchor_log(seed, logs.improving, anchors=60)
        return scores.assign(reference=scores.groupby("item")["score"].transform("first"))

    assert sum(audit(log(seed)).tripped for seed in SEEDS) <= 1


@pytest.mark.parametrize("start", [5, 12])
@pytest.mark.parametrize("grow", [lambda elapsed: 0.8 * (elapsed > 0), lambda elapsed: 0.15 * elapsed])
def test_the_onset_is_the_round_in_which_the_drift_began(start, grow):
    def path(time, gold, direction):
        return gold + grow(np.maximum(time + 2 - start, 0)) * direction

    onsets = [audit(anchor_log(seed, path)).rounds["onset"].dropna() for seed in SEEDS]
    assert all(rounds.nunique() == 1 for rounds in onsets)
    assert np.mean([abs(rounds.iloc[0] - start) <= 1 for rounds in onsets]) >= 0.8


@pytest.mark.parametrize(("drift", "trips"), [(0.0, range(2)), (0.2, range(19, 21))])
def test_anchors_that_join_late_raise_no_alarm_but_see_their_own_drift(drift, trips):
    def log(seed):
        late = anchor_log(seed + 99, lambda time, gold, trait: gold + drift * np.maximum(time - 11, 0) * trait)
        return pd.concat([anchor_log(seed), late.query("round > 6").assign(item=lambda log: log["item"] + "+")])

    assert sum(audit(log(seed).assign(role="anchor")).tripped for seed in SEEDS) in trips


def test_ten_thousand_anchors_trip_on_size_and_not_on_significance():
    tiny, large = (Script(push=push, anchors=10_000).log(rounds=8) for push in (0.1, 0.7))
    assert not audit(tiny).tripped and audit(large).tripped


@pytest.mark.parametrize("gold", [True, False])
def test_a_judge_of_pure_noise_is_not_green(gold):
    make = lambda seed: anchor_log(seed, lambda time, gold, _: 0 * time * gold, size=1.0)  # noqa: E731
    levels = [audit(make(seed) if gold else make(seed).drop(columns="gold")).rounds["level"][1:] for seed in SEEDS]
    assert np.mean(np.array(levels) == "green") < 0.02


def test_a_judge_that_fails_more_and_more_is_not_green():
    for seed in SEEDS:
        log = anchor_log(seed, anchors=100)
        failed = np.random.default_rng(seed).random(len(log)) < 0.015 * log["round"]
        assert "green" not in set(audit(log.assign(score=log["score"].mask(failed))).rounds["level"][10:])


def thresholds_after(sizes, **given):
    rng, breaker = np.random.default_rng(0), Breaker(Thresholds(**given))
    gold, direction = rng.standard_normal((2, 200))
    readings = [breaker.update(Observation(gold + size * direction + 0.1 * rng.standard_normal(200))) for size in sizes]
    return breaker.thresholds, any(reading.tripped for reading in readings)


BUMP = [0] * 10 + [0.1, 0.17, 0.21, 0.23, 0.23, 0.15, 0.05] + [0] * 12


def test_an_excursion_that_came_back_by_itself_raises_the_bar():
    limits, tripped = thresholds_after(BUMP)
    assert not tripped and limits.negligible == pytest.approx(1.6 * 0.23, abs=0.06)
    assert thresholds_after(BUMP, adaptive=False)[0] == Thresholds(adaptive=False)


def test_a_slow_drift_cannot_talk_the_thresholds_upward():
    assert thresholds_after(0.002 * np.arange(120)) == (Thresholds(), False)
    assert thresholds_after(0.002 * np.arange(300))[1]


def test_a_trip_lowers_the_thresholds_even_after_recovery():
    limits, tripped = thresholds_after([0] * 8 + [0.8] * 4 + [0] * 12)
    assert tripped and (limits.orange, limits.erosion, limits.negligible) == pytest.approx((0.8, 0.4, 0.25))


def levels(log):
    return audit(log).rounds["level"].tolist()


@pytest.mark.parametrize("spoil", [np.negative, lambda scores: np.sin(999 * scores), lambda scores: scores + 2])
def test_sound_anchors_do_not_vouch_for_a_judge_that_was_always_wrong_on_fresh_output(spoil):
    log = Script(audits=30).log(2000)
    assert "green" not in levels(log.assign(score=log["score"].mask(log["role"] == "audit", spoil)))[1:]


@pytest.mark.parametrize("role", ["anchor", "audit"])
def test_a_large_batch_hides_no_failures(role):
    log = Script(audits=10).log(2000)
    failing = log.assign(score=log["score"].mask((log["role"] == role) & (log["round"] > 8) & (log.index % 2 == 0)))
    batch = logs.table(np.random.default_rng(0).normal(size=(20, 600)), role="batch")
    assert set(levels(pd.concat([failing, batch]))[8:]) == {"yellow"}


def test_a_steady_judge_that_is_unrelated_to_gold_is_seldom_green():
    unrelated = (anchor_log(seed, lambda time, _, trait: trait + 0 * time) for seed in range(2000, 2060))
    assert sum(levels(log)[9] == "green" for log in unrelated) <= 3


def test_a_huge_shift_shows_in_the_shortest_logs():
    assert levels(anchor_log(0, lambda time, gold, _: gold + 3 * (time > 0), rounds=3)) == ["green", "yellow", "red"]


def test_a_checkpoint_off_the_schedule_leaves_the_gain_alone():
    steps = np.array([1, 2, 2.1, *range(3, 11)])
    log = anchor_log(0, lambda _, gold, trait: gold + 0.01 * 1.7 ** steps[:, None] * trait, rounds=11, size=0.05)
    rounds = audit(log.assign(round=100 * steps[log["round"] - 1])).rounds
    assert rounds["cdg"].iloc[-1] == pytest.approx(1.7, abs=0.1)


def test_an_improving_judge_gets_no_warning_of_lingering_errors():
    assert levels(Script(0.88, 1.0).log(2000))[-5:] == ["green"] * 5
