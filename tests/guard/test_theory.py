"""The bounds of docs/theory.md, each against simulation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2

from lab.drift import Simulation, run
from lab.drift.exact import round_map
from lab.guard import Breaker, Observation, error_bound, plan, probe_gain

SEEDS = range(2000, 2040)


def tripped(seed, anchors, thresholds, scatter=0.0, shift=0.0, gaming=0.0, audits=0, noise=0.3, rounds=14):
    """Whether a judge that jumps four rounds before the end trips. Its scores have a spread of 1."""
    rng, breaker = np.random.default_rng(seed), Breaker(thresholds)
    steady, direction = rng.standard_normal((2, anchors))
    steady = steady / steady.std() * np.sqrt(1 - noise**2)
    readings = []
    for round in range(rounds):
        late, (gold, error) = round >= rounds - 4, rng.standard_normal((2, audits))
        scores = steady + noise * rng.standard_normal(anchors) + late * (shift + scatter * direction / direction.std())
        fresh = 0.7 * gold + np.sqrt(0.51) * error + late * gaming / 0.7
        readings.append(breaker.update(Observation(scores, audits=fresh, audit_gold=gold)))
    return any(reading.tripped for reading in readings)


@pytest.mark.parametrize(("drift", "noise"), [(0.3, 0.3), (0.5, 0.3), (0.3, 0.6), (0.6, 0.7)])
def test_the_planned_anchors_catch_the_drift_and_far_fewer_do_not(drift, noise):
    anchors, _, _, limits = plan(drift, noise=noise, rounds=14)

    def share(count, scatter):
        return np.mean([tripped(seed, count, limits, scatter, noise=noise) for seed in SEEDS])

    assert share(anchors, drift) >= 0.85 and share(anchors, 0) <= 0.05
    assert share(anchors // 6, drift) < 0.6
    assert np.mean([tripped(seed, anchors, limits, shift=drift, noise=noise) for seed in SEEDS]) >= 0.85


@pytest.mark.parametrize("drift", [0.5, 1.0])
def test_the_planned_audits_catch_gaming_and_far_fewer_do_not(drift):
    anchors, audits, labels, limits = plan(drift, rounds=14)

    def share(count, gaming):
        return np.mean([tripped(seed, anchors, limits, gaming=gaming, audits=count) for seed in SEEDS])

    assert share(audits, drift) >= 0.85 and share(audits, 0) <= 0.05
    assert share(audits // 4, drift) < 0.6
    assert labels == anchors + 14 * audits


@given(st.floats(0.15, 1), st.floats(0.1, 1), st.sampled_from([0.001, 0.05]), st.sampled_from([0.8, 0.99]))
def test_the_anchor_bound_holds_for_the_test_that_it_is_derived_for(drift, noise, false_alarms, power):
    anchors, _, _, limits = plan(drift, false_alarms, power=power, noise=noise)
    level, variance = limits.alpha * (10 / 30) ** 1.5, noise**2 / 2
    energies = np.random.default_rng(0).noncentral_chisquare(anchors, anchors * drift**2 / variance, 4000)
    assert np.mean(energies > chi2.isf(level, anchors)) >= power - 0.02
    assert 14 * sum(limits.alpha * (10 / (10 + look)) ** 1.5 for look in range(1, 21)) <= false_alarms


@given(st.integers(0, 999), st.floats(0.1, 1.2), st.floats(0, 1), st.floats(0, 1))
def test_no_linear_loop_passes_the_error_bound(seed, gain, bias, noise):
    rng = np.random.default_rng(seed)
    step, push, errors = rng.normal(size=(3, 3)), np.array([bias, 0, 0]), np.tile([0.0, 2.0, 0.0], (2000, 1))
    step *= gain / np.linalg.norm(step, 2)
    for round in range(1, 16):
        errors = errors @ step.T + push + noise * rng.normal(size=errors.shape) / 3**0.5
        assert np.sqrt((errors**2).sum(axis=1).mean()) <= 1.04 * error_bound(
            gain, round, start=2, bias=bias, noise=noise
        )


def test_the_noise_floor_is_reached_and_has_no_end_from_a_gain_of_one():
    rng, errors = np.random.default_rng(0), np.zeros(20_000)
    for _ in range(60):
        errors = 0.8 * errors + 0.1 + 0.3 * rng.normal(size=len(errors))
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(error_bound(0.8, bias=0.1, noise=0.3), rel=0.02)
    assert error_bound(1, noise=0.1) == error_bound(1.5, start=1) == np.inf
    assert error_bound(1, 4, bias=0.5) == 2 and error_bound(2) == error_bound(0.5, start=9) == 0


def test_the_simulated_loop_stays_under_its_floor():
    result = run(Simulation(self_training=0.06), guarded=False, rounds=60, seed=2000)
    start = result.loop.evaluator
    maps = [round_map(result.loop, step.model, round, 2000) for round, step in enumerate(result.steps, 1)]
    gain = max(probe_gain(each, step.evaluator).operator_norm for each, step in zip(maps, result.steps, strict=True))
    push = max(np.linalg.norm(each(start) - start) for each in maps)
    worst = max(np.linalg.norm(step.evaluator - start) for step in result.steps)
    assert gain < 1 and 0 < worst <= error_bound(gain, bias=push)


@pytest.mark.parametrize("bad", [{"drift": 0}, {"false_alarms": 1}, {"power": 1}, {"noise": -1}, {"rounds": 0}])
def test_an_impossible_wish_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        plan(**{"drift": 0.5} | bad)
