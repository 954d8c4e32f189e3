"""Each move does what it is there for."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import lsq_linear

from lab.optim import Auto, lookalike, minimize
from lab.optim.moves.newton import Newton
from lab.optim.suites.cec import rotation
from lab.optim.suites.generated import generated

RANDOM = np.random.default_rng(2000)
SHIFT, TURN = RANDOM.uniform(-4, 4, 1000), rotation(20, RANDOM)


def best(f, size, budget, selector="learned"):
    options = {"budget": budget, "seed": 2000, "vectorized": True, "selector": selector}
    return minimize(lambda x: f(x - SHIFT[:size]), [-5] * size, 5, **options)


def ellipsoid(z):
    return (z @ TURN) ** 2 @ np.logspace(0, 6, 20)


def rastrigin(z):
    return (z * z + 10 - 10 * np.cos(2 * np.pi * z)).sum(axis=1)


def surveyed(f):
    search = Auto(f.lower, f.upper, budget=200 * f.dimension)
    while not search.steps:
        search.tell(f(search.ask()))
    return search


def test_the_survey_finds_the_blocks_for_a_few_evaluations_a_variable():
    search = surveyed(f := lookalike(7, 400, seed=2000))
    assert {frozenset(part.variables) for part in search._pool.groups} == {frozenset(b.variables) for b in f.blocks}
    assert search.state.nfev < 8 * 400


@pytest.mark.parametrize(("function", "separable"), [(1, 400), (12, 0), (15, 0)], ids=["none", "a chain", "all"])
def test_the_survey_is_brief_where_there_are_no_groups(function, separable):
    search = surveyed(lookalike(function, 400, seed=2000))
    assert (search._pool.groups, search._pool.separable) == ([], separable)
    assert search.state.nfev < 8 * 400


@pytest.mark.parametrize("seed", range(2000, 2006))
def test_the_survey_keeps_the_weightiest_of_overlapping_blocks_apart(seed):
    f = lookalike(14, 1000, seed)
    search = Auto(f.lower, f.upper, budget=200_000, seed=seed)
    while not search.steps:
        search.tell(f(search.ask()))
    block = set(max(f.blocks, key=lambda block: block.weight).variables)
    nearest = max((set(part.variables) for part in search._pool.groups), key=lambda group: len(group & block))
    assert nearest <= block and len(nearest) >= len(block) - 10
    assert len(search._pool.loose) < 150


@pytest.mark.parametrize(("function", "singly"), [(15, False), (3, True)], ids=["undo each other", "add up"])
def test_variables_that_all_interact_are_moved_singly_only_if_their_gains_add_up(function, singly):
    assert surveyed(lookalike(function, 400, seed=2000))._pool.allowed()[:2].tolist() == [singly] * 2


@given(st.integers(1, 6), st.integers(0, 2**32))
def test_newton_s_direction_is_that_of_bfgs(pairs, seed):
    random, free = np.random.default_rng(seed), np.ones(5, bool)
    root, curvature = random.normal(size=(5, 9)), random.uniform(1, 9, 5)
    newton = Newton(curvature, *np.empty((2, 0, 5)), last=np.empty((0, 5)))
    points = random.normal(size=(pairs + 1, 5))
    for point in points:
        newton._remember(point, root @ root.T @ point, free)
    steps = np.diff(points, axis=0)
    changes = steps @ root @ root.T
    inverse = np.diag(np.exp(np.log(steps**2 @ curvature / np.vecdot(steps, changes)).mean()) / curvature)
    for step, change in zip(steps, changes, strict=True):
        mix = np.eye(5) - np.outer(step, change) / (step @ change)
        inverse = mix @ inverse @ mix.T + np.outer(step, step) / (step @ change)
    np.testing.assert_allclose(newton._direction(points[0]), -inverse @ points[0], rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize(
    ("move", "f", "size", "budget", "reached"),
    [
        ("axes", lambda z: np.abs(z) ** 1.5 @ np.logspace(0, 6, 200), 200, 20_000, 1e-6),
        ("jumps", rastrigin, 50, 20_000, 10),
        ("Newton", ellipsoid, 20, 3000, 1e-8),
        ("Newton", lambda z: ellipsoid(z).astype(np.float32), 20, 4000, 1e-2),
        ("group Newton", lambda z: sum(map(ellipsoid, np.split(z, 5, axis=1))), 100, 15_000, 1e-6),
        ("group evolution", lambda z: sum(np.abs(part @ TURN).sum(1) for part in np.split(z, 2, 1)), 40, 15_000, 1e-3),
        ("evolution", lambda z: np.round(z) ** 2 @ np.logspace(0, 2, 200), 200, 15_000, 0),
    ],
)
def test_a_move_solves_its_kind_of_problem(move, f, size, budget, reached):
    result = best(f, size, budget, move)
    moves = result.history["strategy"][result.history["evaluations"] < budget - size]  # Newton needs so many more
    assert result.fun <= reached and set(moves) == {move}


def test_newton_slides_along_the_bounds():
    lower = SHIFT[:20] + np.resize([0.5, -1], 20)
    result = minimize(lambda x: ellipsoid(x - SHIFT[:20]), lower, 6, budget=6000, vectorized=True, selector="Newton")
    root = (TURN * np.logspace(0, 3, 20)).T
    exact = lsq_linear(root, root @ SHIFT[:20], (lower, 6), "bvls")
    assert result.fun == pytest.approx(2 * exact.cost, rel=1e-3)


def rosenbrock(x):
    return (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(axis=1)


def flaky(f, share):
    random = np.random.default_rng(2000)
    return lambda x: np.where(random.random(len(x)) < share, np.nan, f(x))


@pytest.mark.parametrize(
    ("f", "bound"),
    [
        (lambda x: rosenbrock(x.astype(np.float32)).astype(float) / 3, 5),
        (lambda x: rosenbrock(x.astype(np.float32).astype(float)), 5),
        (lambda x: rosenbrock(x).round(6), 5),
        (flaky(rosenbrock, 0.05), 5),
        (rosenbrock, 1e6),
    ],
    ids=["a mean of singles", "single inputs", "six decimals", "failing by chance", "a vast box"],
)
def test_newton_follows_a_valley_as_users_compute_it(f, bound):
    assert minimize(f, [-bound] * 20, bound, budget=5000, seed=2000, vectorized=True, selector="Newton").fun < 0.01


@pytest.mark.parametrize("constant", [1e4, -1e4])
def test_a_constant_in_the_objective_does_not_starve_newton(constant):
    result = minimize(lambda x: rosenbrock(x) + constant, [-5] * 20, 5, budget=6000, seed=2000, vectorized=True)
    assert result.fun - constant < 0.01


def test_a_tiny_budget_is_not_spread_over_every_move():
    assert best(lambda z: (z * z).sum(axis=1), 10, 60).fun < 1e-12


def test_a_move_that_is_stuck_gives_way():
    points = []

    def f(x):
        points.extend(map(tuple, x))
        return np.minimum(((x + 1) ** 2).sum(axis=1), 2 * ((x - 3) ** 2).sum(axis=1) - 1)

    minimize(f, [-5, -5], 5, budget=2000, seed=2000, vectorized=True)
    assert len(set(points)) > 1500


def test_chance_failures_hide_neither_separability_nor_noise():
    for f, separable, noisy in (
        (lambda x: (x * x).sum(axis=1) + 1, 30, False),
        (lambda x: RANDOM.random(len(x)), 0, True),
    ):
        search, f = Auto([-1] * 30, 2, budget=3000, seed=2000), flaky(f, 0.1)
        search.tell([f(search.ask())[0], np.nan])
        while not search.steps:
            search.tell(f(search.ask()))
        assert (search._pool.separable, search._pool.noisy) == (separable, noisy)


def test_a_corner_is_reached_exactly():
    assert minimize(sum, [0, 0.1], [1, 0.7], budget=200).x.tolist() == [0, 0.1]


def test_noise_leaves_only_evolution_which_gets_through_it():
    noise = np.random.default_rng(2000)
    result = best(lambda z: (z * z).sum(axis=1) * noise.lognormal(0, 0.1, len(z)), 30, 6000)
    assert set(result.history["strategy"]) == {"evolution"} and np.abs(result.x - SHIFT[:30]).max() < 1e-3


@pytest.mark.parametrize("scale", [2.0**-90, 2.0**90])
def test_the_scale_of_the_values_changes_nothing(scale):
    plain, scaled = best(ellipsoid, 20, 900), best(lambda z: scale * ellipsoid(z), 20, 900)
    assert scaled.history["strategy"].equals(plain.history["strategy"])
    assert scaled.fun / scale == pytest.approx(plain.fun, rel=1e-3)


def test_the_bandit_tries_each_move_and_then_keeps_to_those_that_gain():
    moves = best(ellipsoid, 20, 2000, "bandit").history["strategy"]
    assert set(moves[:2]) == {"Newton", "evolution"}
    assert (moves[4:] == "Newton").mean() > 0.5


def test_it_is_far_below_lcc_on_blocks_of_unlike_weight():
    f = lookalike(8, 200, seed=2000)
    options = {"budget": 20_000, "seed": 2000, "vectorized": True}
    auto, lcc = (minimize(f, f.lower, f.upper, method=method, **options).fun for method in ("auto", "lcc"))
    assert auto < lcc / 100


def test_100_000_variables_are_searched():
    result = minimize(lambda x: np.square(x - 1).sum(axis=1), np.full(100_000, -5), 5, budget=700, vectorized=True)
    assert result.fun < 100_000


@given(st.integers(0, 2**40))
def test_a_generated_problem_depends_on_every_variable(seed):
    f, budget = generated(seed)
    assert set(np.concatenate([block.variables for block in f.blocks])) == set(range(f.dimension))
    assert 0 <= f(f.upper) < np.inf and 500 <= budget <= 50_000
