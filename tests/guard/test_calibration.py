import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.guard import anchor_calibration, gold_calibration, pick_frontier


@given(st.integers(0, 999))
def test_anchor_calibration_carries_over_to_other_items(seed):
    rng = np.random.default_rng(seed)
    features, first, drift = rng.normal(size=(130, 3)) * [1, 100, 0.01], rng.normal(size=130), rng.normal(size=3)
    scores = first + 2 + features / features.std(axis=0) @ drift
    correction = anchor_calibration(features[:30], scores[:30], first[:30])
    assert correction.apply(scores[30:], features[30:]) == pytest.approx(first[30:], abs=0.01)


def test_anchor_calibration_learns_little_from_noise():
    rng = np.random.default_rng(0)
    sizes = [
        np.linalg.norm(anchor_calibration(rng.normal(size=(20, 10)), rng.normal(size=20), np.zeros(20)).weights)
        for _ in range(50)
    ]
    assert np.median(sizes) < 0.3  # least squares would give about 1


def test_failed_judgements_and_constant_features_are_left_out():
    scores = np.array([np.nan, 3.0, 3.0, 3.0])
    correction = anchor_calibration(np.ones((4, 1)), scores, np.ones(4))
    assert correction.apply(np.array([5.0]), np.array([[9.0]])) == pytest.approx([3.0])


def test_gold_calibration_removes_a_bias_that_was_there_from_the_start():
    features = np.random.default_rng(0).normal(size=(200, 2))
    gold, scores = 10 * features[:, 0], features.sum(axis=1)
    corrected = gold_calibration(features[:60], scores[:60], gold[:60]).apply(scores, features)
    assert np.corrcoef(corrected, gold)[0, 1] > 0.999
    assert (corrected[:60].mean(), corrected[:60].std()) == pytest.approx((scores[:60].mean(), scores[:60].std()))


def test_evidence_tells_a_real_error_from_noise():
    rng, evidence = np.random.default_rng(0), []
    for _ in range(100):
        features, gold, noise = rng.normal(size=(90, 4)), rng.normal(size=90), rng.normal(size=90)
        evidence.append(
            [gold_calibration(features, gold + noise + bias * features[:, 0], gold).evidence for bias in (0, 2)]
        )
    sound, biased = (np.array(evidence) > 6).mean(axis=0)
    assert sound <= 0.05 and biased >= 0.95


def test_a_judge_that_has_it_backwards_is_turned_round():
    rng = np.random.default_rng(0)
    features, gold = rng.normal(size=(100, 2)), rng.normal(size=100)
    assert gold_calibration(features, -gold, gold).stretch == pytest.approx(-1, abs=0.02)


def test_mismatched_input_is_named():
    with pytest.raises(ValueError, match="a row for each item"):
        gold_calibration(np.ones(5), np.ones(5), np.ones(5))
    with pytest.raises(ValueError, match="finite"):
        anchor_calibration(np.full((5, 1), np.nan), np.ones(5), np.ones(5))


def test_the_frontier_is_where_the_anchors_are_not():
    rng = np.random.default_rng(0)
    anchors, candidates = rng.normal(size=(30, 2)) * [1, 0.01], rng.normal(size=(20, 2)) * [1, 0.01]
    candidates[[4, 11], 1] = 5, 4.9
    assert pick_frontier(anchors, candidates, 1).tolist() == [4]
    assert sorted(pick_frontier(anchors, candidates, 99)) == list(range(20))


def test_a_collapse_is_stretched_back_and_named_features_may_come_in_any_order():
    rng = np.random.default_rng(0)
    features, first = pd.DataFrame(rng.normal(size=(40, 2)), columns=["length", "polish"]), rng.normal(size=40)
    scores = 0.3 * first + 2 + 0.05 * features["length"].to_numpy()
    correction = anchor_calibration(features, scores, first)
    assert correction.apply(scores, features[["polish", "length"]]) == pytest.approx(first, abs=0.12)
