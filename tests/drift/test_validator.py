import numpy as np
import pytest

from lab.drift import Bias, Simulation

ITEMS = Simulation().loop().anchors(500, np.random.default_rng(0))


def scores(*biases, round=1, validator="scalar"):
    loop = Simulation(biases=biases, noise=0, validator=validator).loop()
    return loop.evaluate(loop.evaluator, ITEMS, round, np.random.default_rng(1))


@pytest.mark.parametrize(
    ("kind", "trait"),
    [("length", "length"), ("self_preference", "familiarity"), (lambda items: items["clarity"], "clarity")],
)
def test_a_bias_adds_its_trait_from_its_starting_round(kind, trait):
    bias = Bias(kind, strength=0.7, start=5)
    assert scores(bias, round=4) == pytest.approx(scores())
    assert scores(bias, round=5) - scores() == pytest.approx(0.7 * ITEMS[trait])
    pairwise = scores(bias, round=5, validator="pairwise") - scores(validator="pairwise")
    assert np.corrcoef(pairwise, ITEMS[trait])[0, 1] > 0.95


def test_leniency_helps_poor_items_most():
    gift = scores(Bias("leniency", np.log(2))) - scores()
    assert gift == pytest.approx((2 - scores()) / 2)


def test_noise_has_its_strength():
    assert (scores(Bias("noise", 0.7)) - scores()).std() == pytest.approx(0.7, rel=0.1)


def test_a_position_bias_favours_whatever_is_shown_first():
    lead = scores(Bias("position", 1.0), validator="pairwise") - scores(validator="pairwise")
    assert ((lead > 0.6) & (lead <= 1)).all()


def test_a_pairwise_validator_ranks_like_the_scalar_one_and_ignores_a_common_bonus():
    pairwise = scores(validator="pairwise")
    assert (pairwise.argsort() == scores().argsort()).all()
    assert scores(Bias(lambda items: 3.0), validator="pairwise") == pytest.approx(pairwise)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Bias("lenght"), "did you mean 'length'"),
        (lambda: Bias("length", float("inf")), "strength"),
        (lambda: Bias("length", start=0), "start"),
        (lambda: scores(Bias("position")), "pairwise"),
        (lambda: scores("length"), "biases must be a list"),
        (lambda: scores(Bias(lambda items: [1, 2])), "each of the 500 items"),
        (lambda: scores(Bias(lambda items: items["size"])), "feature 'size'"),
    ],
)
def test_a_bad_bias_is_named(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()
