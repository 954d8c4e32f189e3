"""The search is the paper's: its groups, its covariance, its features and its selectors."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import pdist
from scipy.special import softmax

from lab.optim import LCC, Settings
from lab.optim.box import fold, unfold
from lab.optim.features import correlations, diameter
from lab.optim.grouping import decompose
from lab.optim.selectors import table

RANDOM = np.random.default_rng(2000)


def drive(f, size, steps, selector, **settings):
    """Return a search over -100..100 just after so many steps, and the batches that it asked for."""
    search = LCC(np.full(size, -100), 100, budget=10**6, seed=2000, selector=selector, settings=Settings(**settings))
    batches = []
    while len(search.steps) <= steps:
        batches.append(search.ask())
        search.tell(f(batches[-1]))
    return search, batches


def test_the_decompositions_follow_the_variances():
    variances = np.array([5, 1, 3, 0, 4, 2, 6])
    assert decompose("MiVD", variances, 3, RANDOM).tolist() == [1, 0, 1, 0, 1, 0, 2]
    assert decompose("MaVD", variances, 3, RANDOM).tolist() == [1, 2, 0, 0, 2, 1, 0]
    sizes = {name: np.bincount(decompose(name, np.ones(905), 10, RANDOM)).tolist() for name in ("MiVD", "MaVD", "RD")}
    assert sizes == {"MiVD": [91] * 9 + [86], "MaVD": [91] * 5 + [90] * 5, "RD": [91] * 9 + [86]}
    assert len({decompose("RD", variances, 3, RANDOM).tobytes() for _ in range(5)}) > 1


def test_covariances_are_written_back_so_that_like_variables_end_up_together():
    steep = np.arange(40) % 2 == 0
    search, _ = drive(lambda x: x**2 @ np.where(steep, 1e4, 1), 40, 1, "MiVD", groups=2, generations=100)
    first, second = search.steps
    assert first.groups.tolist() == [0] * 20 + [1] * 20
    for half in (first.groups == 0, first.groups == 1):
        assert np.median(second.variances[half & steep]) < np.median(second.variances[half & ~steep]) / 3
    assert second.variances[second.groups == 0].max() < second.variances[second.groups == 1].min()


@pytest.mark.parametrize("seed", range(2000, 2008))
def test_a_learned_correlation_keeps_its_sign_through_the_mirrors(seed):
    search = LCC([-1, -1], 1, budget=10**4, seed=seed, selector="MiVD", settings=Settings(groups=1, generations=12))
    while len(search.steps) < 2:
        x = search.ask()
        search.tell(1e3 * (x[:, 0] - x[:, 1]) ** 2 + (x[:, 0] - 0.5) ** 2)
    assert search.state.covariance[0, 1] > 0 and np.abs(search.state.mean).max() <= 1.05


def test_the_features_are_the_paper_s():
    def f(x):
        return ((x - 20) ** 2).sum(axis=-1)

    search, batches = drive(f, 50, 2, "RD", generations=3, sample=40)
    first, second, third = search.steps
    assert first.features[3:7].tolist() == [0, 0, 0, 1] and first.features[10] == 1 and not first.features[12:].any()
    np.testing.assert_allclose(first.features[1], np.mean(batches[:2]) / 100)

    def best(count):
        points = np.concatenate(batches[:count])
        return points[f(points).argmin()]

    b0, b1, b2 = best(2), best(32), best(62)
    state, spread = search.state, np.sqrt(search.state.covariance.diagonal())
    correlation = (state.covariance / np.outer(spread, spread)).clip(-1, 1)
    ranges = [
        [values.max(), values.mean(), values.min()]
        for values in (fold(state.mean), correlation[np.triu_indices(50, 1)], b2 / 100)
    ]
    whole = [*ranges[0], *ranges[1], state.sigma, *ranges[2], f(b2) / f(b1), 1 - 1240 / 10**6]
    groups = []
    for group in range(10):
        own = second.groups == group
        samples = np.array(batches[32 + 3 * group :][:3])[:, :, own] / 100
        width = pdist(samples.reshape(-1, 5)).max() / 50**0.5
        within = correlation[np.ix_(own, own)][np.triu_indices(5, 1)].mean()
        groups.append([within, (samples[-1] - samples[0]).mean(), samples.var(axis=(1, 2)).mean(), width])
    reward, moved = (f(b1) - f(b2)) / f(b0), np.linalg.norm([b1 - b0, b2 - b1], axis=1).sum() / 200
    expected = [*whole, *np.transpose(groups).ravel(), 0, 0, reward / 2, 0, 0, moved / 2]
    np.testing.assert_allclose(third.features, expected, rtol=1e-5, atol=1e-9)


def test_the_quick_diameter_and_correlations_match_the_plain_ones_at_full_size():
    for samples in RANDOM.normal(size=(10, 1000, 100)):
        assert diameter(samples) == pytest.approx(pdist(samples).max(), rel=0.02)
    others = np.corrcoef(data := RANDOM.normal(size=(150, 20)))[np.triu_indices(150, 1)]
    assert correlations(np.cov(data)) == pytest.approx((others.max(), others.mean(), others.min()))


@given(st.lists(st.tuples(st.integers(0, 2), st.floats(0, 1)), max_size=12))
def test_the_table_selector_is_cc_cmaes_s(choices):
    cells = np.ones((3, 5))
    for step, (action, gain) in enumerate(choices):
        cells[:, step % 5] = 1
        cells[action, step % 5] = gain
    steps = [SimpleNamespace(strategy=("MiVD", "MaVD", "RD")[action], gain=gain) for action, gain in choices]
    np.testing.assert_allclose(table(None, steps), softmax(cells.sum(axis=1)))


@given(arrays(float, 5, elements=st.floats(-1e3, 1e3) | st.floats(-1.2, 1.2)))
def test_folding_stays_inside_does_not_depend_on_the_others_and_can_be_undone(free):
    folded = fold(free)
    assert np.abs(folded).max() <= 1 + 1e-15
    np.testing.assert_allclose(folded, [fold(free[[at]])[0] for at in range(5)], atol=1e-12)
    np.testing.assert_allclose(fold(unfold(folded.clip(-1, 1))), folded, atol=1e-12)
