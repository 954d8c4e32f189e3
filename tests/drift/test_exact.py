from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lab.drift import BIASES, PRESETS, Bias, Pool, Simulation, exact_gain, run, stability_map
from lab.drift.exact import round_map

EVERY_BIAS = [*(Bias(kind, 0.3) for kind in BIASES), Bias(lambda items: np.tanh(items["clarity"]))]


def finite_differences(step, evaluator):
    return np.transpose([(step(evaluator + nudge) - step(evaluator - nudge)) / 2e-6 for nudge in 1e-6 * np.eye(5)])


@given(
    st.sampled_from([*PRESETS.values(), Simulation(self_training=0.5, validator="pairwise", biases=EVERY_BIAS)]),
    st.integers(0, 999),
)
def test_all_three_gains_match_finite_differences(simulation, seed):
    result = run(
        replace(simulation, self_training=max(simulation.self_training, 0.1)), guarded=False, rounds=4, seed=seed
    )
    last, gains = result.steps[-1], exact_gain(result).iloc[-1]
    step = round_map(result.loop, last.model, 4, seed)
    matrix, drift = finite_differences(step, last.evaluator), last.evaluator - result.loop.evaluator
    moved = step(last.evaluator + 1e-6 * drift) - step(last.evaluator - 1e-6 * drift)
    assert gains["operator_norm"] == pytest.approx(np.linalg.svd(matrix).S[0], rel=1e-5)
    assert gains["spectral_radius"] == pytest.approx(abs(np.linalg.eig(matrix).eigenvalues).max(), rel=1e-5)
    assert gains["realised"] == pytest.approx(np.linalg.norm(moved) / np.linalg.norm(2e-6 * drift), rel=1e-4)


def test_the_differentiated_round_is_the_round_that_ran():
    result = run(Simulation(self_training=0.5, biases=[Bias("noise")]), guarded=False, rounds=3, seed=4)
    before, after = result.steps[1:]
    assert round_map(result.loop, before.model, 2, 4)(before.evaluator) == pytest.approx(after.evaluator, abs=1e-12)


def test_a_linear_loop_has_its_known_gains():
    matrix = np.array([[0.5, 2.0], [0.0, 0.5]])  # stable in the long run, yet one round can double an error

    def update(evaluator, *_):
        return (torch.tensor(matrix) if torch.is_tensor(evaluator) else matrix) @ evaluator

    loop = replace(
        Simulation().loop(),
        evaluator=np.array([0.0, 2.0]),
        evaluate=lambda evaluator, items, *_: items["correctness"],
        update=update,
    )
    gains = exact_gain(run(loop, guarded=False, rounds=2))
    assert gains["spectral_radius"].tolist() == pytest.approx([0.5, 0.5])
    assert gains["operator_norm"].tolist() == pytest.approx([1 + 1.25**0.5] * 2)
    assert np.isnan(gains["realised"][0])
    assert gains["realised"][1] == pytest.approx(0.5 / 17**0.5)  # the drift (4, -1) goes to (0, -0.5)


def test_the_gain_rises_with_selection_pressure():
    gains = stability_map(PRESETS["anchor_erosion"], {"pressure": [0, 0.5, 1, 1.5]})["spectral_radius"]
    assert gains[0] < 1 < gains[1]
    assert (gains.diff()[1:] > 0.05).all()


def test_without_self_training_pressure_does_not_reach_the_judge():
    gains = stability_map(Simulation(self_training=0), {"pressure": [0, 2]})["spectral_radius"]
    assert gains[0] == pytest.approx(gains[1])


def test_what_cannot_be_differentiated_is_named():
    with pytest.raises(ValueError, match="torch tensors"):
        exact_gain(run(Pool(), rounds=1))
    with pytest.raises(ValueError, match=r"'presure'.*'pressure'"):
        stability_map(Simulation(), {"presure": [1]})
