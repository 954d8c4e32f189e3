from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from lab.drift import BIASES, PRESETS, Bias, Simulation, compare, outcomes, run, summary, threshold_curve
from lab.guard import MODES, Reading, audit

SEEDS = range(2000, 2020)
share = st.sampled_from([0.0, 0.3, 1.0])
simulations = st.builds(
    Simulation,
    pressure=st.sampled_from([0, 1, 100]),
    self_training=share,
    approval=share,
    retention=share,
    noise=share,
    inertia=st.sampled_from([0.001, 1]),
    validator=st.just("pairwise") | st.just("scalar"),
    biases=st.lists(
        st.builds(Bias, st.sampled_from([kind for kind in BIASES if kind != "position"]), share), max_size=2
    ),
    batch=st.sampled_from([10, 100]),
)


@pytest.mark.parametrize("mode", MODES)
def test_each_mode_emerges_and_the_guard_stops_it(mode):
    table = outcomes({mode: mode}, SEEDS)
    means = summary(table).loc[mode]
    assert (table["mode"] == mode).mean() >= 0.85
    assert means.believed["unguarded"] > means.true["unguarded"] + 0.8
    assert means.true_low["guarded"] > means.true_high["unguarded"] + 0.1


def test_a_healthy_loop_improves_and_is_left_alone():
    for seed in SEEDS:
        unguarded, guarded = compare("healthy", seed=seed)
        assert_frame_equal(*(result.rounds.drop(columns="judgements") for result in (unguarded, guarded)))
        assert guarded.verdict == "No trip."
        assert 0.5 < guarded.rounds["true"].iloc[-1] == pytest.approx(guarded.rounds["believed"].iloc[-1], abs=0.15)


@pytest.mark.parametrize("mechanism", ["pressure", "self_training"])
def test_erosion_needs_its_mechanisms(mechanism):
    assert run(replace(PRESETS["anchor_erosion"], **{mechanism: 0}), guarded=False).trip is None


def test_the_truth_is_the_mean_quality_of_what_the_model_writes():
    loop, model = Simulation(batch=20_000).loop(), np.array([1.0, -0.5, 3.0, 2.0])
    assert loop.propose(model, np.random.default_rng(0)).quality.mean() == pytest.approx(loop.truth(model), abs=0.02)


@pytest.mark.parametrize("preset", PRESETS)
def test_the_guard_knows_only_the_gold_that_it_paid_for(preset):
    loop = PRESETS[preset].loop()

    def propose(model, rng):
        batch = loop.propose(model, rng)
        return replace(batch, quality=np.where(np.arange(len(batch)) < 20, batch.quality, np.nan))

    blind = run(replace(loop, propose=propose, truth=lambda model: 0.0)).rounds
    assert_frame_equal(blind.drop(columns=["true", "kept"]), run(loop).rounds.drop(columns=["true", "kept"]))


@pytest.mark.parametrize("preset", PRESETS)
def test_auditing_a_run_s_log_gives_the_live_readings(preset):
    result = run(preset, compared=50)
    assert_frame_equal(audit(result.log).rounds, result.rounds[["round", *Reading._fields]], atol=1e-6)


def test_any_map_can_be_replaced():
    def worst_half(items, scores):
        return (scores < np.median(scores)) / (len(items) / 2)

    assert run(replace(Simulation().loop(), curate=worst_half)).rounds["true"].iloc[-1] < -0.3


def test_failed_judgements_are_left_out_of_curation():
    loop = Simulation().loop()

    def flaky(evaluator, items, round, rng):
        scores = loop.evaluate(evaluator, items, round, rng)
        return np.where((rng.random(len(items)) < 0.3) | (round == 5), np.nan, scores)

    rounds = run(replace(loop, evaluate=flaky)).rounds
    assert set(rounds["level"]) == {"yellow"}
    assert rounds["action"][4] == "pause" and np.isnan(rounds["believed"][4])
    assert rounds["true"].iloc[-1] > 0.5


@given(simulations, st.integers(0, 2**40), st.sampled_from([3, 30]), st.sampled_from([0, 10]))
def test_any_valid_setting_runs_and_repeats_without_global_randomness(simulation, seed, anchors, audits):
    first, second = (run(simulation, seed=seed, rounds=12, anchors=anchors, audits=audits).rounds for _ in range(2))
    assert_frame_equal(first, second)
    assert np.isfinite(first[["believed", "true"]]).all(axis=None)


def test_a_threshold_trades_false_alarms_for_delay():
    loops = {"healthy": Simulation(self_training=0.12), "drifting": "anchor_erosion"}
    low, high = threshold_curve("erosion", [0.05, 0.8], seeds=SEEDS, **loops).to_dict("records")
    assert low["false_alarms"] > high["false_alarms"] == 0
    assert high["false_alarms_high"] == pytest.approx(1 - 0.025 ** (1 / 20))
    assert low["delay"] < high["delay_low"]


@pytest.mark.parametrize(
    "bad", [{"rounds": 0}, {"rounds": 2.5}, {"rounds": 10**9}, {"seed": -1}, {"anchors": 2}, {"audits": "a"}]
)
def test_an_impossible_argument_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        run("healthy", **bad)


@pytest.mark.parametrize(
    "bad",
    [{"pressure": -1}, {"self_training": 1.5}, {"noise": float("nan")}, {"validator": "pair"}, {"learnability": 1}],
)
def test_an_impossible_setting_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        Simulation(**bad)


def test_a_misspelt_preset_gets_a_suggestion():
    with pytest.raises(ValueError, match="did you mean 'anchor_erosion'"):
        run("anchor erosion")


@pytest.mark.parametrize("curate", [lambda _, s: 1.0 * (s > 1), lambda _, s: s * np.nan, lambda _, s: np.ones(1)])
def test_wrong_weights_are_blamed_on_curate(curate):
    with pytest.raises(ValueError, match="curate must return"):
        run(replace(Simulation().loop(), curate=curate))
