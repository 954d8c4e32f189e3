"""True quality, the trust boundary and probes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.drift import Pool, Script, exact_gain, probed_gain, run
from lab.guard import audit, probe_gain, true_quality, trust_boundary


@pytest.mark.parametrize(("binary", "labels"), [(False, 10), (True, 10), (True, 40)])
def test_true_quality_is_unbiased_covers_and_beats_the_labels_alone(binary, labels):
    rng, found = np.random.default_rng(0), []
    for _ in range(600):
        latent = rng.normal(size=500)
        gold, scores = (latent > 0) * 1.0 if binary else latent, 7 + 3 * latent + rng.normal(size=500)
        found.append((*true_quality(scores[:labels], gold[:labels], scores[labels:]), gold[:labels].mean()))
    value, low, high, plain = np.array(found).T - binary / 2
    assert abs(value.mean()) < 0.02 and np.mean((low <= 0) & (high >= 0)) >= 0.92
    assert value.std() < 0.8 * plain.std()


def test_the_audit_s_quality_follows_the_truth_while_the_scores_climb():
    rounds = run("preference_parasitism", guarded=False, seed=2000).rounds
    assert rounds["true"].between(rounds["quality_low"], rounds["quality_high"]).mean() >= 0.85
    assert rounds["quality_high"].iloc[-1] < 1 < 3 < rounds["believed"].iloc[-1]
    assert audit(Script().log()).rounds["quality"].isna().all()


def test_too_few_labels_give_no_estimate():
    assert np.isnan(true_quality([1, 2], [0, 1], [1, 2, 3])).all()
    with pytest.raises(ValueError, match="needs gold"):
        true_quality([1, 2], [0], [])


def test_a_lead_is_trusted_only_beyond_noise_and_drift():
    rng = np.random.default_rng(0)
    pairs = rng.normal(size=(1000, 2, 30))
    shares = [np.mean([trust_boundary(new + lead, old, drift).trusted for new, old in pairs]) for lead, drift in CASES]
    assert shares == pytest.approx([0.05, 0.98, 0.05, 0], abs=0.025)


CASES = [(0, 0), (1, 0), (1, 1), (9, np.nan)]


def test_an_inflating_judge_cannot_pass_off_an_equal_candidate():
    log = Script(1.3, 0.05, shape="shift", noise=0.1).log(2000, rounds=12).assign(score=lambda log: 10 * log["score"])
    scores, error = log.pivot(index="round", columns="item", values="score"), audit(log).rounds["error"].iloc[-1]
    assert trust_boundary(scores.iloc[-1], scores.iloc[0], 0).trusted
    assert not trust_boundary(scores.iloc[-1], scores.iloc[0], error).trusted
    assert trust_boundary(scores.iloc[-1] + 3, scores.iloc[0], error).trusted


def test_equal_leads_and_failed_judgements():
    assert not trust_boundary([1, 1, 1], [0, 0, 0], 0).trusted and trust_boundary([1] * 6, [0] * 6, 0).trusted
    assert trust_boundary([1, np.nan, 3], [0, -99, 1], 0).lead == 1.5
    with pytest.raises(ValueError, match="each task"):
        trust_boundary([1, 2], [1], 0)


@given(st.integers(0, 999), st.integers(1, 8))
def test_probes_find_a_linear_map_s_gains(seed, size):
    step = np.random.default_rng(seed).normal(size=(size, size))
    norm, radius, complete = probe_gain(lambda weights: step @ weights + 1, np.ones(size))
    assert (norm, radius) == pytest.approx(
        (np.linalg.norm(step, 2), np.abs(np.linalg.eigvals(step)).max())
    ) and complete


def test_few_probes_find_the_one_growing_direction_among_many():
    rates = np.append(np.linspace(0, 0.8, 999), 1.4)
    norm, radius, complete = probe_gain(lambda weights: rates * weights, np.ones(1000), probes=12)
    assert (norm, radius) == pytest.approx((1.4, 1.4), abs=0.01) and not complete


def test_probes_agree_with_the_derivative_and_work_without_one():
    result = run("anchor_erosion", guarded=False, rounds=8)
    assert probed_gain(result)["operator_norm"].tolist() == pytest.approx(exact_gain(result)["operator_norm"], rel=0.01)
    frozen = probed_gain(run(Pool(dataset="llmbar", judge="PaLM2", self_training=0), rounds=2))
    assert frozen["spectral_radius"].between(0.05, 1.001).all()
    with pytest.raises(ValueError, match="rerun must return 2"):
        probe_gain(lambda weights: [1.0], [1.0, 2.0])


def test_a_few_tasks_or_many_failures_earn_no_trust():
    assert not trust_boundary([9, 9.1, 9, 9, 9, 9.2] + [np.nan] * 34, [6] * 40, 0).trusted
    assert not trust_boundary([0.3, 0.8], [0.2, 0.7], 0).trusted
    assert not trust_boundary([1, 1, 1, 0], [0] * 4, 0).trusted


def test_failing_on_the_worst_items_does_not_bias_true_quality():
    golds = np.random.default_rng(0).normal(size=(300, 200))
    scores = np.where(golds < -1, np.nan, golds)
    values = [true_quality(score[:30], gold[:30], score[30:]).value for score, gold in zip(scores, golds, strict=True)]
    assert np.mean(values) == pytest.approx(0, abs=0.03)
