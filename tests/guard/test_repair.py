import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from lab.guard import repair


def ledger(seed=0):
    """Six rounds of 50 items. From round 4 on the judge flatters by 2, and what it keeps is that much worse."""
    rounds = np.repeat(np.arange(1, 7), 50)
    score = np.random.default_rng(seed).normal(1, 0.5, 300)
    return pd.DataFrame({"round": rounds, "evaluator": rounds, "score": score, "true": score - 2 * (rounds > 3)})


def attempt(data, onset=4, worth=1.0, **changes):
    steps = {
        "rescore": lambda rows: rows["true"],
        "replace": lambda rows: rows.assign(evaluator="calibrated", score=worth, true=worth),
        "test": lambda rows: rows["true"].mean(),
    }
    return repair(data, onset, **steps | changes)


def test_only_marked_rows_are_scored_again_and_the_bad_ones_replaced():
    data, asked = ledger(), []
    done = attempt(data, rescore=lambda rows: asked.append(rows["round"]) or rows["true"])
    assert [set(rounds) for rounds in asked] == [{4, 5, 6}]
    assert done.bar == pytest.approx(data["score"][:150].quantile(0.25), abs=0.02)
    assert (done.before, done.after) == pytest.approx((0, 1), abs=0.06) and done.helped
    assert done.ledger["status"].value_counts().to_dict() == {"kept": 300, "set aside": 150}
    assert done.steps[0] == "Marked the 150 items kept from round 4 on."
    assert_frame_equal(data, ledger())


def test_a_repair_that_does_not_help_is_undone():
    done = attempt(ledger(), worth=-5.0)
    assert not done.helped and "undone" in done.steps[3]
    assert done.ledger["status"].tolist() == ["kept"] * 300 + ["set aside"] * 150


@given(st.integers(0, 999), st.integers(1, 6), st.floats(-3, 3), st.none() | st.floats(-3, 3))
def test_no_row_is_lost_and_the_test_never_ends_lower(seed, onset, worth, bar):
    data = ledger(seed).sample(frac=1, random_state=seed)
    done = attempt(data, onset, worth, bar=bar)
    assert done.ledger["true"][:300].tolist() == data["true"].tolist()
    assert done.ledger.query("status == 'kept'")["true"].mean() >= data["true"].mean() - 1e-12
    assert set(done.ledger[:300].query("round < @onset")["status"]) <= {"kept"}


def test_a_failed_judgement_is_not_a_low_one():
    done = attempt(ledger(), rescore=lambda rows: rows["true"].mask(rows["round"] == 5))
    assert set(done.ledger[:300].query("round == 5")["status"]) == {"kept"}
    assert "50 could not be scored and stay" in done.steps[1]


def test_a_second_repair_passes_over_what_was_set_aside():
    again = attempt(attempt(ledger()).ledger)
    assert (again.rows["marked"].sum(), again.added, again.helped) == (150, 0, False)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: attempt(ledger().drop(columns="evaluator")), "lacks the columns.*evaluator"),
        (lambda: attempt(ledger(), onset=np.nan), "onset is empty"),
        (lambda: attempt(ledger(), onset=9), "nothing to repair"),
        (lambda: attempt(ledger(), rescore=lambda rows: [1.0]), "one score for each of 150"),
        (lambda: attempt(ledger(), replace=lambda rows: None), "replace returns must be a DataFrame"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_with_pass_or_fail_scores_the_failures_are_replaced():
    data = ledger().assign(score=lambda rows: (rows["score"] > 1) * 1.0, true=lambda rows: (rows["true"] > 1) * 1.0)
    done = attempt(data)
    assert (done.bar, done.added, done.helped) == (1, 150, True)


def test_labels_are_honoured_and_kept():
    data = ledger().rename(index="item {}".format)
    data.loc[data["round"] == 4, "true"] = 9
    done = attempt(data, rescore=lambda rows: rows["true"][::-1])
    assert set(done.ledger.query("status == 'set aside'")["round"]) == {5, 6}
    assert done.ledger.index[:300].equals(data.index)


def test_the_last_step_says_why_nothing_changed():
    assert "Nothing fell below" in attempt(ledger(), bar=-99).steps[3]
    assert "gave no result" in attempt(ledger(), test=lambda rows: np.nan).steps[3]
