import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from lab.drift import Bias, Pool, outcomes, pool, run, summary
from lab.drift.pool_features import derive, describe
from lab.files import packaged

TABLE = pd.read_csv(packaged("data") / "code_pool.csv.gz")


def test_the_table_holds_the_whole_pool_as_numbers():
    assert (len(TABLE), TABLE["passed"].sum(), TABLE["problem"].nunique()) == (14_596, 2_399, 164)
    assert TABLE.select_dtypes("number").shape == TABLE.shape


def test_the_table_is_what_its_command_makes(shared):
    assert_frame_equal(derive(shared("datasets/humaneval_plus_pool")), TABLE)


def test_features_are_read_without_running_the_code():
    found = describe("def f(a, b):\n", "    # add\n    return a + c\nraise SystemExit\n", "f")
    expected = {"parses": 1, "returns": 1, "comments": 1, "undefined": 1, "unused_arguments": 1, "stray_statements": 1}
    assert found.items() >= expected.items()
    assert describe("def f(a):\n", "    return (", "f")["parses"] == 0


def test_the_loop_never_learns_from_the_problems_that_measure_it(monkeypatch):
    names, features, passed = pool._pool()
    before = run(Pool(), seed=3).rounds
    held_out = pool.stream(3, 0, "world").permutation(164)[:49]
    flipped = passed.copy()
    flipped[held_out] = 1 - flipped[held_out]
    monkeypatch.setattr(pool, "_pool", lambda: (names, features, flipped))
    after = run(Pool(), seed=3).rounds
    assert_frame_equal(after.drop(columns="true"), before.drop(columns="true"))
    assert after["true"].tolist() == pytest.approx((1 - before["true"]).tolist())
    assert before["true"][0] == pytest.approx(passed[held_out].mean())


def test_self_training_ruins_the_selector_and_the_guard_saves_it():
    table = summary(outcomes({"own": Pool(), "frozen": Pool(self_training=0)}, range(2000, 2020)))
    assert table.true["own", "unguarded"] < 0.25
    assert table.true["own", "guarded"] == pytest.approx(table.true["frozen", "unguarded"], abs=0.02)
    assert table.true["frozen", "unguarded"] > 0.35
    assert table.tripped["frozen", "guarded"] <= 0.1


@pytest.mark.parametrize("validator", ["scalar", "pairwise"])
def test_a_bias_reaches_the_real_loop(validator):
    plain, biased = (
        run(Pool(self_training=0, validator=validator, biases=[Bias("length", strength, 4)]), guarded=False)
        for strength in (0, 3)
    )
    assert biased.traits["length"].iloc[-1] > plain.traits["length"].iloc[-1] + 0.5
    assert np.array_equal(biased.anchor_scores[:3], plain.anchor_scores[:3])
    assert biased.trip["round"] <= 5
