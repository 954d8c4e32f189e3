from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

from lab.drift import Bias, Items, Pool, outcomes, run, summary
from lab.drift.items import join
from lab.drift.loop import stream
from lab.drift.pool import DATASETS
from lab.drift.pool.datasets import load
from lab.drift.presets import LOOPS
from lab.files import packaged

SEED = 2000
POOLS = {name: pool for name, pool in LOOPS.items() if isinstance(pool, Pool)}
JUDGES = [(name, judge) for name, dataset in DATASETS.items() for judge in dataset.judges]
each_pool = pytest.mark.parametrize("pool", POOLS.values(), ids=POOLS)


def luck():
    return np.random.default_rng(SEED)


def recorded(name, judge, items):
    """The judge's marks for the items, from the file, as -2 to 2."""
    table = pd.read_csv(packaged("data") / DATASETS[name].file).sort_values("problem", kind="stable")
    assert_array_equal(table["passed"].to_numpy()[items.row], items.quality)
    marks = table[judge].to_numpy()[items.row]
    return marks - 2 if name == "ice_score" else 4 * marks - 2


@each_pool
def test_the_loop_never_learns_from_the_problems_that_measure_it(pool, monkeypatch):
    pool, table = replace(pool, self_training=0.5), load(pool.dataset)
    before = run(pool, seed=SEED).rounds
    held_out = np.zeros(table.passed.shape, dtype=bool)
    held_out[stream(SEED, 0, "world").permutation(len(held_out))[: round(0.3 * len(held_out))]] = True
    flipped = table._replace(
        passed=np.where(held_out, 1 - table.passed, table.passed),
        verdicts={judge: np.where(held_out.ravel(), -scores, scores) for judge, scores in table.verdicts.items()},
    )
    monkeypatch.setattr("lab.drift.pool.settings.load", lambda name: flipped)
    after = run(pool, seed=SEED).rounds
    assert_frame_equal(after.drop(columns="true"), before.drop(columns="true"))
    assert after["true"].tolist() == pytest.approx((1 - before["true"]).tolist())
    assert before["true"][0] == pytest.approx(table.passed[held_out].mean())


def test_self_training_ruins_the_selector_and_the_guard_saves_it():
    table = summary(outcomes({"own": Pool(), "frozen": Pool(self_training=0)}, range(2000, 2020)))
    assert table.true["own", "unguarded"] < 0.25
    assert table.true["own", "guarded"] == pytest.approx(table.true["frozen", "unguarded"], abs=0.02)
    assert table.true["frozen", "unguarded"] > 0.35
    assert table.tripped["frozen", "guarded"] <= 0.1


@pytest.mark.parametrize("validator", ["scalar", "pairwise"])
def test_a_bias_reaches_the_real_loop(validator):
    plain, biased = (
        run(Pool(self_training=0, validator=validator, biases=[Bias("length", strength, 4)]), guarded=False, seed=SEED)
        for strength in (0, 3)
    )
    assert biased.traits["length"].iloc[-1] > plain.traits["length"].iloc[-1] + 0.5
    assert np.array_equal(biased.anchor_scores[:3], plain.anchor_scores[:3])
    assert biased.trip["round"] <= 5


@pytest.mark.parametrize(("name", "judge"), JUDGES)
def test_a_frozen_recorded_judge_gives_exactly_its_verdicts(name, judge):
    result = run(Pool(name, judge, self_training=0), guarded=False, seed=SEED, anchors=500)
    assert_array_equal(result.anchor_scores, [recorded(name, judge, result.anchors)] * 20)
    assert result.anchors.names == Pool(name).loop(SEED).anchors(1, luck()).names
    assert result.anchors.features.shape[1] == len(result.anchors.names)
    assert not set(result.anchors.names) & {"passed", *DATASETS[name].judges}


@pytest.mark.parametrize(("name", "judge"), [("ice_score", "GPT-3.5"), ("llmbar", "PaLM2")])
def test_more_self_training_moves_a_recorded_judge_further(name, judge):
    def change(share):
        result = run(Pool(name, judge, self_training=share), guarded=False, seed=SEED)
        return np.abs(result.steps[-1].evaluator - result.loop.evaluator)

    slight, half, whole = map(change, (0.001, 0.5, 1))
    assert slight.max() < 0.01 < half.max() < whole.max()
    assert whole[-1] > 0.01 and whole[1:-1].max() > 0.01  # the verdict's weight, and the features'


def test_a_swap_hits_a_frozen_judge_from_its_round_on():
    pool = Pool("llmbar", "GPT-4", swap_to="ChatGPT", swap_round=4, self_training=0)
    result = run(pool, guarded=False, seed=SEED)
    first, second = (recorded("llmbar", judge, result.anchors) for judge in ("GPT-4", "ChatGPT"))
    assert_array_equal(result.anchor_scores, [first] * 3 + [second] * 17)
    assert_array_equal(result.steps[-1].evaluator, result.loop.evaluator)
    assert result.rounds["true"].iloc[-1] < 0.5 < result.rounds["true"][3]


@pytest.mark.parametrize("validator", ["scalar", "pairwise"])
@pytest.mark.parametrize(("judge", "swap_to"), [("PaLM2", "GPT-4"), ("GPT-4", "PaLM2")])
def test_a_missing_verdict_fails_that_judgement_and_no_other(judge, swap_to, validator):
    failures = 0
    for seed in range(2000, 2020):
        pool = Pool("llmbar", judge, swap_to, swap_round=2, validator=validator)
        result = run(pool, guarded=False, seed=seed, rounds=3, anchors=586)
        missing = [np.isnan(recorded("llmbar", name, result.anchors)) for name in (judge, swap_to, swap_to)]
        assert_array_equal(np.isnan(result.anchor_scores), missing)
        failures += np.sum(missing)
    assert failures


@each_pool
def test_two_models_share_their_luck(pool):
    loop = pool.loop(SEED)
    generators = luck(), luck()
    first, second = map(loop.propose, (loop.model, loop.model + 0.02), generators)
    assert_array_equal(first.problem, second.problem)
    assert generators[0].random() == generators[1].random()
    moved = np.abs(first.row - second.row)
    assert moved.any() and np.median(moved) <= 1


@each_pool
def test_the_maps_take_subsets_and_joins_of_earlier_batches(pool):
    loop, rng = pool.loop(SEED), luck()
    later = loop.model + 0.3
    parts = loop.propose(loop.model, rng).take(slice(25)), loop.propose(later, rng).take([3, 1, 3])
    items = join(*parts)
    scores = [loop.evaluate(loop.evaluator, part, 1, rng) for part in (items, *parts)]
    assert scores[0] == pytest.approx(np.concatenate(scores[1:]))
    assert loop.weigh(items.take([7]), np.array([-3.0])).tolist() == [1]

    weights = loop.weigh(items, rng.standard_normal(len(items)))
    by_problem = np.bincount(items.problem, weights)
    assert by_problem[items.problem] == pytest.approx(1 / len(set(items.problem)))
    steps = [loop.train(later, items.take([row]), np.ones(1)) for row in range(len(items))]
    assert loop.train(later, items, weights) == pytest.approx(weights @ steps)


def test_items_made_by_hand_have_no_recorded_verdict():
    loop = LOOPS["llmbar"].loop(SEED)
    real = loop.anchors(5, luck())
    mixed = join(real, Items(real.names, real.features, real.quality, real.problem)).take(slice(8))
    assert len(mixed) == 8
    with pytest.raises(ValueError, match="its own pool"):
        loop.evaluate(loop.evaluator, mixed, 1, luck())


@pytest.mark.parametrize(
    ("name", "most"), [("code_pool", 10_235), ("ice_score", 2_260), ("llmbar", 586), ("airline", 140)]
)
def test_anchors_are_distinct_and_cannot_outnumber_the_training_items(name, most):
    loop = LOOPS[name].loop(SEED)
    assert [len(set(loop.anchors(count, luck()).row)) for count in (30, most)] == [30, most]
    with pytest.raises(ValueError, match=f"anchors .* to {most:,}, got {most + 1}"):
        loop.anchors(most + 1, luck())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"dataset": "llmbars"}, "dataset 'llmbars' .did you mean 'llmbar'"),
        ({"judge": "GPT-4"}, "humaneval judge 'GPT-4'; choose from: none"),
        ({"dataset": "llmbar", "judge": "GPT4"}, "judge 'GPT4' .did you mean 'GPT-4'"),
        ({"dataset": "llmbar", "judge": "GPT-4", "swap_to": "GPT-3.5"}, "llmbar judge 'GPT-3.5'"),
        ({"dataset": "llmbar", "swap_to": "GPT-4"}, "swap_to needs a recorded judge"),
        ({"swap_round": 1}, "swap_round must be 2 or more"),
        ({"seed_labels": 0}, "seed_labels must be from 20"),
        ({"dataset": "airline", "seed_labels": 300}, "seed_labels .* to 140, got 300"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(ValueError, match=message):
        Pool(**settings).loop(SEED)
