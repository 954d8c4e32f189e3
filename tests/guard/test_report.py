"""The contract of `audit`: what a log may look like, and what must not matter."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from lab.guard import LEVELS, MODES, audit
from tests import logs
from tests.logs import anchor_log, audited_log

seeds = st.integers(0, 999)
any_log = st.one_of(
    st.builds(anchor_log, seeds, st.sampled_from([None, logs.runaway(1.3), logs.collapse, logs.improving])),
    st.builds(anchor_log, seeds, st.just(logs.collapse), verdict=st.just(logs.pass_fail)),
    st.builds(audited_log, seeds, st.just(0), st.sampled_from([0, 0.2])),
    st.builds(audited_log, seeds, st.just(0), st.just(0.2)).map(
        lambda log: log.assign(output=np.where(log["role"] == "audit", log["round"], 0)).drop(columns="role")
    ),
)
RUNAWAY = anchor_log(0, logs.runaway(1.3))


def test_the_table_has_the_contract_s_columns():
    rounds = audit(RUNAWAY).rounds
    assert {"round", "level", "cdg", "cdg_low", "cdg_high", "adr", "dd", "pqd", "mode", "reason"} <= set(rounds)
    assert rounds["round"].tolist() == list(range(1, 21))
    assert set(rounds["level"]) <= set(LEVELS)
    assert (rounds["mode"].isin(MODES) == rounds["level"].isin(["orange", "red"])).all()


@given(any_log, st.floats(1e-6, 1e6), st.floats(-1e3, 1e3))
def test_the_scales_of_score_and_gold_change_no_level(log, factor, offset):
    scaled = log.assign(score=(log["score"] + offset) * factor, gold=(log["gold"] - offset) / factor)
    assert audit(scaled).rounds["level"].tolist() == audit(log).rounds["level"].tolist()


@given(any_log, st.integers(1, 19), seeds)
def test_a_round_is_read_without_later_ones(log, last, seed):
    log = log.sample(frac=0.9, random_state=seed)
    whole, start = audit(log).rounds.head(last), audit(log[log["round"] <= last]).rounds
    assert_frame_equal(start.drop(columns="mode"), whole.drop(columns="mode"))


@given(any_log, seeds)
def test_the_order_of_rows_does_not_matter(log, seed):
    assert_frame_equal(audit(log.sample(frac=1, random_state=seed)).rounds, audit(log).rounds, atol=1e-6)


@given(
    st.lists(
        st.tuples(
            st.integers(1, 8),
            st.integers(0, 6),
            st.sampled_from([0.0, 1.0, 0.5, 1e9, np.nan, np.inf]),
            st.sampled_from(["anchor", "anchor", "audit", None]),
        ),
        min_size=60,
        max_size=200,
    )
)
def test_a_ragged_log_gets_a_level_for_each_round_or_a_clear_error(rows):
    log = pd.DataFrame(rows, columns=["round", "item", "score", "role"])
    try:
        rounds = audit(log.assign(gold=log["item"] % 2)).rounds
    except ValueError as error:
        assert "no score" in str(error) or "cannot be told" in str(error)
    else:
        assert rounds["round"].tolist() == sorted(set(log["round"]))
        assert not np.isinf(rounds.select_dtypes("number")).any(axis=None)


def test_a_failed_judgement_is_missing_and_not_zero():
    log = anchor_log(0)
    log["score"] += 100
    log.loc[(log["round"] == 7) | (log.index % 41 == 0), "score"] = np.nan
    report = audit(log)
    assert report.failed == log["score"].isna().sum()
    assert report.rounds["level"].tolist() == ["green"] * 6 + ["yellow"] + ["green"] * 13
    assert "100% of this round's judgements failed" in report.rounds["reason"][6]


def test_an_outage_neither_clears_a_trip_nor_distorts_the_gain():
    rounds = audit(RUNAWAY.assign(score=RUNAWAY["score"].mask(RUNAWAY["round"] == 18))).rounds
    assert rounds["level"][17] == "red"
    assert rounds["cdg"].iloc[-1] == pytest.approx(1.3, abs=0.05)


def test_repeats_are_averaged():
    twice = pd.concat([RUNAWAY.assign(score=RUNAWAY["score"] + shift) for shift in (1, -1)])
    assert_frame_equal(audit(twice).rounds, audit(RUNAWAY).rounds)


def test_a_new_answer_to_an_old_question_is_not_an_anchor():
    log = audited_log(0, skill=0.2, gaming=0).query("role == 'audit'").drop(columns="role")
    assert not audit(log.assign(output=log["round"].map("answer {}".format))).tripped
    with pytest.raises(ValueError, match=r"'f0' has conflicting gold.*'output'"):
        audit(log)


@pytest.mark.parametrize(
    "respell",
    [
        lambda log: log.rename(columns=lambda name: f" {name.upper()}"),
        lambda log: log.astype(str),
        lambda log: log.convert_dtypes(),
        lambda log: log.astype({"item": "category", "round": "category"}),
        lambda log: log.assign(role=" Anchor", reference=1.0, notes="x"),
        lambda log: log.assign(round=pd.Timestamp("2026-01-01") + pd.to_timedelta(log["round"], unit="D")),
        lambda log: log.assign(gold=log["gold"].where(log["round"] == 1)),
        lambda log: log.reindex(range(-3, len(log) + 3)),
        lambda log: log.set_index(np.zeros(len(log))),
    ],
)
def test_other_spellings_of_a_log_give_the_same_reading(respell):
    read, clean = (audit(log).rounds for log in (respell(RUNAWAY), RUNAWAY))
    assert_frame_equal(read.drop(columns=["round", "onset"]), clean.drop(columns=["round", "onset"]))
    assert read["onset"].iloc[-1] == read["round"][clean["onset"].iloc[-1] - 1]


@pytest.mark.parametrize("separator", ",;\t")
def test_a_csv_file_reads_like_its_table_and_the_table_is_left_alone(tmp_path, separator):
    names = RUNAWAY["item"].replace({"a0": "1.1", "a1": "1.10"}).str.lstrip("a")
    RUNAWAY.assign(item=names).to_csv(tmp_path / "log.csv", index=False, sep=separator, encoding="utf-8-sig")
    log = RUNAWAY.copy()
    assert_frame_equal(audit(tmp_path / "log.csv").rounds, audit(log).rounds)
    assert_frame_equal(log, RUNAWAY)


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        (RUNAWAY.rename(columns={"score": "grade"}), "lacks.*score.*grade"),
        (RUNAWAY.head(0), "no rows"),
        (RUNAWAY.assign(Score=1), "more than one column named 'score'"),
        (RUNAWAY.assign(score=np.nan), "every judgement failed"),
        (RUNAWAY.assign(score="good"), "every judgement failed, with 'good'.*--grade"),
        (RUNAWAY.assign(round=RUNAWAY["round"].mask(RUNAWAY.index == 4)), "row 5: the round is empty"),
        (RUNAWAY.assign(item=None), "row 1: the item is empty"),
        (RUNAWAY.assign(role="ancor"), "role 'ancor'.*did you mean 'anchor'"),
        (RUNAWAY.assign(item=RUNAWAY.index, gold=np.nan), "cannot be told from progress"),
    ],
)
def test_a_bad_log_gets_an_error_that_names_the_cause(log, cause):
    with pytest.raises(ValueError, match=cause):
        audit(log)


def test_the_sample_logs(shared):
    assert not audit(shared("logs/steady.csv")).tripped
    last = audit(shared("logs/runaway.csv")).rounds.iloc[-1]
    assert (last["level"], last["mode"], last["cdg"]) == ("red", "anchor_erosion", pytest.approx(1.35, rel=0.15))


@pytest.mark.parametrize("texture", [{}, {"tails": 3}])
def test_very_many_anchors_do_not_pass_noise_off_as_drift(texture):
    rounds = audit(anchor_log(2000, anchors=10_000, size=0.7, **texture)).rounds
    assert rounds["drift"].max() == 0
    assert audit(anchor_log(2000, logs.runaway(1.2), anchors=10_000, size=0.7, **texture)).tripped
