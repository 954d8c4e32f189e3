import math

import cma
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ortho_group

from lab.optim.kernel import CMA, factorize, rates


def ellipsoid(x):
    turned = x @ ortho_group.rvs(x.shape[1], random_state=0)
    return turned**2 @ np.logspace(0, 6, x.shape[1])


FUNCTIONS = {
    "sphere": lambda x: (x**2).sum(axis=1),
    "cigar": lambda x: x[:, 0] ** 2 + 1e6 * (x[:, 1:] ** 2).sum(axis=1),
    "discus": lambda x: 1e6 * x[:, 0] ** 2 + (x[:, 1:] ** 2).sum(axis=1),
    "ellipsoid": ellipsoid,
    "rosenbrock": lambda x: (100 * (x[:, :-1] ** 2 - x[:, 1:]) ** 2 + (x[:, :-1] - 1) ** 2).sum(axis=1),
}


def generations(f, ask, tell):
    for generation in range(5000):
        values = f(np.array(samples := ask()))
        if values.min() < 1e-8:
            return generation
        tell(samples, values)
    return math.inf


@pytest.mark.parametrize(("name", "n"), [*((name, 10) for name in FUNCTIONS), ("sphere", 100), ("cigar", 100)])
def test_it_converges_as_fast_as_pycma(name, n):
    def both(seed):
        random, start = np.random.default_rng(seed), np.full(n, 0.3)
        ours = CMA.start(start, 0.3, np.eye(n), 20)
        options = {"popsize": 20, "verbose": -9, "seed": math.nan, "randn": lambda *shape: random.normal(size=shape)}
        theirs = cma.CMAEvolutionStrategy(start, 0.3, options)
        return (
            generations(FUNCTIONS[name], lambda: ours.ask(random), lambda _, values: ours.tell(values)),
            generations(FUNCTIONS[name], theirs.ask, theirs.tell),
        )

    ours, theirs = np.median([both(seed) for seed in range(2000, 2005 if n == 10 else 2001)], axis=0)
    assert 0.8 < ours / theirs < 1.15


def test_a_batch_changes_the_covariance_as_its_generations_would_one_by_one():
    n, random = 60, np.random.default_rng(2000)
    search, rate = CMA.start(np.ones(n), 1.0, np.eye(n), 20), rates(n, 20)
    covariance, path, speed = np.eye(n), np.zeros(n), (4 + rate.mass / n) / (n + 4 + 2 * rate.mass / n)
    assert rate.batch > 3
    for _ in range(rate.batch):
        mean, sigma = search.mean.copy(), search.sigma
        samples = search.ask(random)
        search.tell(values := FUNCTIONS["sphere"](samples))
        steps = ((samples - mean) / sigma)[values.argsort()]
        path = (1 - speed) * path + math.sqrt(speed * (2 - speed) * rate.mass) * rate.pull @ steps
        weights = rate.weights * np.where(rate.weights < 0, n / (steps**2).sum(axis=1), 1)
        covariance *= 1 - rate.rank_one - rate.rank_many * rate.weights.sum()
        covariance += rate.rank_one * np.outer(path, path) + rate.rank_many * steps.T * weights @ steps
    np.testing.assert_allclose(search.settle(), covariance, atol=1e-12)


@given(st.integers(1, 12), st.integers(0, 1000), st.integers(-90, 90))
def test_any_symmetric_block_is_mended_and_keeps_its_variances(n, seed, scale):
    block = np.random.default_rng(seed).normal(size=(n, n)) * 10.0**scale
    block += block.T
    np.fill_diagonal(block, np.abs(block.diagonal()))
    mended, factor = factorize(block)
    np.testing.assert_allclose(mended.diagonal(), block.diagonal())
    np.testing.assert_allclose(factor @ factor.T, mended, atol=1e-9 * 10.0**scale)
