import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lab.drift.contest import GRID
from lab.drift.desk import Arm, play
from lab.drift.runner import open_desk
from lab.drift.thrifty import Thrifty


@settings(max_examples=12)
@given(st.sampled_from(list(GRID)), st.integers(2000, 2100))
def test_the_allowance_holds_in_every_round(scenario, seed):
    loop = GRID[scenario].settings.loop(seed)
    for alone, guarded in zip(*(play(kind(open_desk(loop, seed, 14))) for kind in (Arm, Thrifty)), strict=True):
        assert guarded.judgements - alone.judgements + 30 <= 60 * guarded.round + 10 * (guarded.round < 4)


@pytest.mark.parametrize("scenario", ["anchor erosion", "landscape collapse", "HumanEval+, self-trained"])
def test_it_still_stops_the_drift(scenario):
    alone, guarded = (list(play(kind(open_desk(GRID[scenario].settings, 2000, 20)))) for kind in (Arm, Thrifty))
    assert guarded[-1].true > alone[-1].true + 0.15
