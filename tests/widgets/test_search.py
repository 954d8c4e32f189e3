import pandas as pd
import pytest

from lab.optim import minimize
from widgets import SearchStepper


@pytest.mark.parametrize("offset", [0, -5])
def test_the_slider_shows_each_step_s_values_odds_and_groups(offset):
    result = minimize(lambda x: 1e-9 * x @ x + offset, [-1] * 30, 2, budget=4000, seed=2000, method="lcc")
    stepper = SearchStepper(result)
    for number, step in enumerate(result.steps, 1):
        stepper.step.value = number
        trace, odds, picks, groups = map(pd.DataFrame, stepper.chart.tables.values())
        assert trace["best"][trace["past"]].min() == step.best
        assert odds["chance"][odds["step"] == number].tolist() == step.probabilities.tolist()
        assert picks["strategy"].iloc[-1] == step.strategy and step.strategy in stepper.caption.value
        assert (groups["group"] - 1).tolist() == step.groups.tolist()
    assert ('"linear"' in str(stepper.chart.spec).replace("'", '"')) == (offset < 0)


def test_it_steps_through_auto_s_moves_too():
    result = minimize(lambda x: abs(x.cumsum() - 1).sum(), [-1] * 30, 2, budget=3000, seed=2000, selector="random")
    stepper = SearchStepper(result)
    for number, step in enumerate(result.steps, 1):
        stepper.step.value = number
        _, odds, _ = map(pd.DataFrame, stepper.chart.tables.values())
        assert odds["chance"][odds["step"] == number].tolist() == step.probabilities.tolist()
        assert f"picks {step.strategy}:" in stepper.caption.value


def test_a_search_without_a_step_says_so():
    with pytest.raises(ValueError, match="made no step"):
        SearchStepper(minimize(sum, [0], 1, budget=1))
