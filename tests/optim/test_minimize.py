import random

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import OptimizeResult

from lab.optim import LCC, Auto, Settings, minimize
from lab.optim.policy import learned


def bowl(x):
    return ((x - 0.3) ** 2).sum(axis=-1)


def rugged(x):
    return np.abs(np.cumsum(x - 0.3, axis=-1)).sum(axis=-1)


both = pytest.mark.parametrize("method", ["auto", "lcc"])


def search(f=bowl, size=30, **options):
    return minimize(f, np.full(size, -2), np.full(size, 3), **{"budget": 3000, "seed": 2000, **options})


class Spy:
    def __init__(self, f=bowl, until=None, error=KeyboardInterrupt):
        self.f, self.until, self.error, self.points, self.values = f, until, error, [], []

    def __call__(self, x):
        if len(self.points) == self.until:
            raise self.error
        self.points.append(x.copy())
        self.values.append(self.f(x))
        return self.values[-1]


@given(
    st.lists(st.tuples(st.floats(-1e6, 1e6), st.sampled_from([0, 1e-9, 0.1, 7, 1e150])), min_size=1, max_size=23),
    st.integers(1, 700),
    st.sampled_from(["auto", "lcc"]),
    st.sampled_from([-1, 1]),
)
def test_it_spends_the_budget_exactly_inside_the_bounds_and_returns_its_best(bounds, budget, method, slope):
    lower, width = np.array(bounds).T
    f = Spy(lambda x: slope * x.sum())
    result = minimize(f, lower, lower + width, budget=budget, seed=2000, method=method)
    assert isinstance(result, OptimizeResult)
    assert len(f.points) == result.nfev == budget
    assert ((lower <= f.points) & (f.points <= lower + width)).all()
    assert result.fun == min(f.values) == f.f(result.x)


@both
@pytest.mark.parametrize("size", [1, 2, 11, 37])
def test_it_solves_a_bowl_of_any_size(size, method):
    assert search(size=size, budget=40_000, vectorized=True, method=method, target=1e-9).fun < 1e-8


@both
def test_an_optimum_on_the_bounds_and_unlike_scales_are_no_obstacle(method):
    upper = np.logspace(-6, 6, 20)
    result = minimize(
        lambda x: bowl(x / upper - np.resize([2, 0], 20)), 0, upper, budget=10_000, seed=2000, method=method
    )
    np.testing.assert_allclose(result.x / upper, np.resize([1, 0.3], 20), atol=1e-6)


@pytest.mark.parametrize(
    "f", [bowl, lambda x: 0 * x[:, 0], lambda x: -1e308 * np.tanh(x[:, 0])], ids=["solved", "flat", "huge"]
)
@both
def test_it_stays_finite_long_after_there_is_nothing_to_gain(f, method):
    result = search(f, size=2, budget=40_000, vectorized=True, method=method)
    assert np.isfinite([result.fun, *result.x, *result.steps[-1].features]).all()


@both
def test_it_crosses_plateaus(method):
    assert search(lambda x: bowl(np.round(x - 0.7) + 0.3), size=12, budget=6000, method=method).fun == 0


@both
def test_a_seed_repeats_whatever_the_way_of_evaluating_and_global_state_is_left_alone(method):
    before = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    plain, *others = (
        search(rugged, vectorized=v, workers=w, budget=400, method=method) for v in (False, True) for w in (1, 2)
    )
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before  # noqa: NPY002
    assert all(np.array_equal(other.x, plain.x) for other in others)
    assert search(rugged, seed=2001, budget=400, method=method).fun != plain.fun


def test_an_objective_may_change_its_argument():
    def careless(x):
        x -= 0.3
        return x @ x

    assert bowl((result := search(careless)).x) == pytest.approx(result.fun)


@pytest.mark.parametrize("failure", [np.nan, np.inf, -np.inf, None, np.ma.masked])
@both
def test_a_failed_evaluation_is_counted_and_never_wins(failure, method):
    f = Spy(lambda x: failure if x[0] > 0.45 or x[1] < -1 else bowl(x))
    result = search(f, size=10, budget=5000, method=method)
    assert 0 <= result.fun < 1e-6
    assert result.failed == sum(value is failure for value in f.values) > 0


@both
def test_it_finds_its_way_back_to_a_small_region_that_works(method):
    result = search(lambda x: bowl(x) if np.abs(x - 0.31).max() < 0.02 else np.nan, x0=0.32, budget=8000, method=method)
    assert result.fun < 1e-8


@both
def test_it_finds_a_region_that_works_around_the_centre(method):
    assert search(lambda x: bowl(x) if np.abs(x).max() < 1 else np.nan, size=20, budget=8000, method=method).fun < 1e-8


@pytest.mark.parametrize("options", [{}, {"method": "lcc", "selector": "MiVD", "settings": Settings(groups=2)}])
def test_fixed_or_idle_variables_do_not_hold_the_others_back(options):
    upper, options = np.where(np.arange(150) < 10, 5, -5), {"seed": 2000, "vectorized": True, **options}
    assert minimize(lambda x: bowl(x[:, :10]), -5, upper, budget=8000, **options).fun < 1e-12
    assert search(lambda x: bowl(x[:, :10]), 150, budget=40_000, **options).fun < 1e-8


@pytest.mark.parametrize("vectorized", [False, True])
def test_the_values_may_be_tensors(vectorized):
    result = search(lambda x: bowl(torch.tensor(x, requires_grad=True)), 3, budget=200, vectorized=vectorized)
    assert result.fun == pytest.approx(search(size=3, budget=200).fun)


@both
def test_nothing_but_failures_is_no_success(method):
    result = search(lambda x: np.nan, method=method)
    assert (result.success, result.failed, result.message) == (False, 3000, "every evaluation failed")
    assert np.isnan(result.fun)


@both
def test_a_start_point_is_evaluated_first_and_kept_if_nothing_beats_it(method):
    result = search(f := Spy(), x0=np.full(30, 0.3), budget=200, method=method)
    assert f.points[0].tolist() == result.x.tolist() == [0.3] * 30


@pytest.mark.parametrize("until", [7, 1234])
@both
def test_an_interruption_keeps_the_best_point(until, method):
    result = search(f := Spy(until=until), method=method)
    assert (result.success, result.message, result.nfev) == (False, "interrupted", until)
    assert result.fun == min(f.values) == bowl(result.x)


def test_a_callback_or_a_target_stops_it_and_the_bar_counts(capsys):
    seen = []
    result = search(callback=lambda now: seen.append(now.fun) or now.nfev >= 500, progress=True)
    assert 500 <= result.nfev < 532 and seen[-1] == result.fun < seen[0]
    assert f"{result.nfev}/3000" in capsys.readouterr().err
    result = search(target=1.0)
    assert result.fun <= 1 and result.nfev < 3000 and result.message == "the target is reached"


def test_the_history_has_a_row_for_each_step():
    result = search(method="lcc", budget=20_500, settings=Settings(generations=25))
    assert result.history["evaluations"].tolist() == [5500, 10_500, 15_500, 20_500]
    assert result.history["best"].iloc[-1] == result.trace["best"].iloc[-1] == result.fun
    assert result.history[["MiVD", "MaVD", "RD"]].sum(axis=1).tolist() == pytest.approx([1] * 4)
    assert result.trace["best"].is_monotonic_decreasing and len(result.trace) == 41


@pytest.mark.parametrize("kind", [LCC, Auto])
def test_ask_and_tell_is_the_same_search(kind):
    driven = kind(np.full(30, -2), 3, budget=3000, seed=2000)
    while not driven.done:
        assert np.array_equal(driven.ask(), driven.ask())
        driven.tell(rugged(driven.ask()))
    assert np.array_equal(driven.result().x, search(rugged, method=kind.method).x)
    with pytest.raises(ValueError, match="spent"):
        driven.ask()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"lower": [0, 2]}, r"crossed: lower\[1\] is 2"),
        ({"lower": [0, 0, 0]}, "lower has 3, upper has 2"),
        ({"upper": [1, np.inf]}, "upper must be finite"),
        ({"lower": [], "upper": []}, "one number for each variable"),
        ({"lower": np.zeros(5001), "upper": 1, "method": "lcc"}, "of method lcc must be from 1 to 5,000"),
        ({"lower": np.zeros(200_001), "upper": 1}, "of method auto must be from 1 to 200,000"),
        ({"settings": Settings()}, 'those of method="lcc"'),
        ({"selector": learned("lcc")}, "trained for method lcc, not auto"),
        ({"x0": [0, 2]}, r"x0\[1\] is 2.0, outside"),
        ({"callback": 3}, "callback must be a function"),
        ({"budget": 0}, "budget must be 1 or more"),
        ({"budget": 2.5}, "whole number"),
        ({"method": "lcd"}, "did you mean 'lcc'"),
        ({"selector": "mivd"}, "unknown selector"),
        ({"selector": lambda *_: [1, 1, 1]}, "must return probabilities"),
        ({"f": lambda x: x}, r"one number for a point, got shape \(2,\)"),
        ({"f": lambda x: x, "vectorized": True}, r"need values of shape \(2,\), got shape \(2, 2\)"),
        ({"f": np.sum, "vectorized": True}, r"got shape \(\)"),
        ({"selector": lambda *_: "RD"}, "must return probabilities"),
        ({"settings": {"groups": 1}, "method": "lcc"}, "must be a lab.optim.Settings"),
        ({"f": lambda x: (1.0, x)}, "real numbers and nothing else"),
        ({"f": lambda x: "1"}, "real numbers"),
        ({"f": lambda x: 1j}, "real numbers"),
    ],
)
def test_bad_input_names_the_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        minimize(**{"f": bowl, "lower": [0, 0], "upper": [1, 1], "budget": 1e2, **options})
