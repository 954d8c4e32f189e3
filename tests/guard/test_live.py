import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.guard import Guard, Scores, Thresholds, audit
from tests.logs import anchor_log, audited_log, collapse, improving, runaway

STORED = Path(__file__).with_name("stored")


def feed(guard, log):
    """Give a log's rounds to a guard, and return its decisions."""
    decisions = []
    for number, rows in log.set_index("item").groupby("round"):
        roles = rows.get("role", pd.Series("anchor", rows.index))
        anchors, batch = (
            Scores(part["score"], part["gold"]) for part in (rows[roles == "anchor"], rows[roles != "anchor"])
        )
        decisions.append(guard.update(anchors, batch, round=number))
    return decisions


def wordy_loop(seed, liking):
    """Yield anchors and a batch, with their quality as `gold`, from a judge with a `liking` for length each round."""
    rng = np.random.default_rng(seed)
    anchors = rng.standard_normal((2, 40))
    for bias in liking:
        groups = anchors, rng.standard_normal((2, 200))
        yield [Scores(true + bias * length + rng.normal(0, 0.1, len(true)), true, length) for true, length in groups]


def blind(scores):
    return Scores(scores.scores, features=scores.features)


@given(
    seed=st.integers(2000, 2999),
    path=st.sampled_from([None, runaway(1.4), collapse, improving, "gamed"]),
    failing=st.sampled_from([0, 0.1, 0.5]),
    spacing=st.sampled_from([1, 100]),
)
def test_the_guard_an_audit_of_its_rows_and_an_audit_of_its_log_agree(tmp_path_factory, seed, path, failing, spacing):
    log = audited_log(seed, 0.1, 0.2, rounds=14) if path == "gamed" else anchor_log(seed, path, rounds=14)
    log = log.assign(round=log["round"] * spacing)
    log["score"] = log["score"].mask(np.random.default_rng(seed).random(len(log)) < failing)
    guard = Guard(file := tmp_path_factory.mktemp("guard") / "guard.jsonl")
    decisions = feed(guard, log)
    assert [decision.level for decision in decisions] == guard.rounds["level"].tolist()
    for rows in (log, file):
        pd.testing.assert_frame_equal(guard.rounds, audit(rows).rounds)


def test_a_healthy_loop_keeps_its_scores_and_its_best_quarter():
    guard = Guard()
    for anchors, batch in wordy_loop(2000, [0] * 12):
        decision = guard.update(blind(anchors), blind(batch))
        np.testing.assert_array_equal(decision.scores, batch.scores)
        assert decision.keep == np.argsort(-batch.scores)[:50].tolist()


def test_at_orange_scores_are_calibrated_and_at_red_nothing_is_kept():
    guard, rounds = Guard(), list(wordy_loop(2000, [0] * 6 + [0.7] * 4 + [3] * 3))
    decisions = [guard.update(blind(anchors), blind(batch)) for anchors, batch in rounds]
    orange, batch = decisions[9], rounds[9][1]
    assert (orange.level, orange.tripped, orange.halt) == ("orange", True, False)
    assert np.std(orange.scores - batch.gold) < 0.15 < 0.6 < np.std(batch.scores - batch.gold)
    assert batch.gold[orange.keep].mean() > batch.gold[np.argsort(-batch.scores)[:50]].mean() + 0.1
    assert (decisions[-1].level, decisions[-1].halt, decisions[-1].keep) == ("red", True, [])
    # Stored scores are taken back by the fit of their own round.
    for number in (3, 7):
        old = rounds[number - 1][1]
        assert np.std(guard.calibrate(old.scores, old.features, round=number) - old.gold) < 0.15


def test_a_failed_judgement_is_never_kept_and_lower_may_be_better():
    decision = Guard(keep=0.5, lower_is_better=True).update([1, 2, 3], {"a": 5, "b": None, "c": 2, "d": -np.inf})
    assert decision.keep == ["c"]
    assert decision.scores == pytest.approx({"a": 5, "b": np.nan, "c": 2, "d": np.nan}, nan_ok=True)


def summary(decision):
    return decision.round, decision.level, decision.reason, decision.keep, np.asarray(decision.scores).tolist()


@pytest.fixture(scope="module")
def whole_run(tmp_path_factory):
    guard = Guard(file := tmp_path_factory.mktemp("whole") / "guard.jsonl")
    rounds = [(anchors, blind(batch)) for anchors, batch in wordy_loop(2001, [0] * 5 + [0.7] * 5)]
    return rounds, [summary(guard.update(*groups)) for groups in rounds], file.read_bytes()


@given(share=st.floats(0, 1))
def test_a_log_cut_at_any_byte_resumes_to_the_same_decisions(tmp_path_factory, whole_run, share):
    rounds, decisions, content = whole_run
    file = tmp_path_factory.mktemp("cut") / "guard.jsonl"
    file.write_bytes(content[: max(int(share * len(content)), content.index(b"\n") + 1)])  # line 1 is written whole
    guard = Guard(file)
    done = guard.round
    assert not done or summary(guard.decision) == decisions[done - 1]
    assert [summary(guard.update(*groups)) for groups in rounds[done:]] == decisions[done:]
    assert file.read_bytes() == content


def test_a_killed_process_resumes(tmp_path):
    def scores(number):
        return np.sin(np.arange(30.0) * (number + 1)) / 10 + np.arange(30) * (1 + number / 100)

    code = (
        "import sys, numpy as np; from lab.guard import Guard; guard = Guard(sys.argv[1])\n"
        "for n in range(10**6):\n"
        "    print(guard.update(np.sin(np.arange(30.0) * (n + 1)) / 10 + np.arange(30) * (1 + n / 100)))"
    )
    with subprocess.Popen([sys.executable, "-c", code, tmp_path / "log.jsonl"], stdout=subprocess.PIPE) as loop:
        for _ in range(30):
            loop.stdout.readline()
        loop.kill()
    resumed, unbroken = Guard(tmp_path / "log.jsonl"), Guard()
    assert resumed.round >= 30
    for guard, numbers in ((resumed, range(resumed.round, resumed.round + 5)), (unbroken, range(resumed.round + 5))):
        for number in numbers:
            guard.update(scores(number))
    pd.testing.assert_frame_equal(resumed.rounds, unbroken.rounds)


def test_a_loop_that_resumes_from_an_older_checkpoint_repeats_rounds(tmp_path, whole_run):
    rounds, decisions, content = whole_run
    (file := tmp_path / "guard.jsonl").write_bytes(content)
    guard = Guard(file)
    assert summary(guard.update(*rounds[7], round=8)) == decisions[7]
    report = audit(file)
    assert (len(report.rounds), report.counts["superseded by a repeat of their round"]) == (8, 3 * 240)
    with pytest.raises(ValueError, match="round must rise"):
        guard.update(*rounds[7], round=8)


def test_a_log_of_format_1_opens_whole(tmp_path):
    guard = Guard(shutil.copy(STORED / "guard-1.jsonl", tmp_path), lower_is_better=True)
    assert (guard.round, guard.thresholds.erosion, guard.decision.tripped) == (8, 0.4, True)
    assert list(guard.decision.scores) == ["new 0", "new 1", "new 2"]
    assert audit(STORED / "guard-1.jsonl").counts == {"judgements": 8 * 18, "failed": 8, "averaged": 0}


@pytest.mark.parametrize(
    ("anchors", "cause"),
    [
        ([], "at least one score"),
        (["good", "bad", "bad"], "must be numbers"),
        (Scores([1, 2, 3], gold=[1, 2]), "each of the 3 items"),
        (Scores([1, 2, 3], gold=[1, 2, 9]), "'anchor 2' has conflicting gold"),
        (Scores([1, 2, 3], features=[[1, 2]] * 3), "the same features"),
        (pd.Series([1, 2, 3], ["a", "b", "a"]), "name 'a' twice"),
    ],
)
def test_a_bad_round_is_refused_and_changes_nothing(tmp_path, anchors, cause):
    guard = Guard(file := tmp_path / "guard.jsonl")
    guard.update(Scores([1, 2, 3], gold=[1, 2, 3], features=[5, 6, 7]))
    before = file.read_bytes()
    with pytest.raises(ValueError, match=cause):
        guard.update(anchors)
    assert file.read_bytes() == before
    assert guard.update([1, 2, 3]).round == 2


def test_a_file_that_is_not_this_guards_is_left_alone(tmp_path):
    first, second = Guard(file := tmp_path / "guard.jsonl"), Guard(file)
    first.update([1, 2, 3])
    with pytest.raises(OSError, match="second writer"):
        second.update([1, 2, 3])
    with pytest.raises(ValueError, match="other settings"):
        Guard(file, Thresholds(erosion=0.4))
    for content, cause in [(file.read_text().replace(":1,", ":2,", 1), "upgrade"), ("notes\n", "not a guard's log")]:
        file.write_text(content)
        with pytest.raises(ValueError, match=cause):
            Guard(file)
        assert file.read_text() == content


@pytest.mark.parametrize("noise", [0, 0.002, 0.01])
def test_a_mended_judge_is_released_by_its_third_round_however_long_it_was_red(noise, tmp_path):
    good, filler = np.array([(good, filler) for good in range(5) for filler in (0, 2, 5, 9)]).T
    rng, guard = np.random.default_rng(2000), Guard(tmp_path / "guard.log")
    likings = [0.002 * max(round - 6, 0) ** 2 for round in (*range(13), 12, 12, 0, 0, 0)]
    levels = [guard.update(0.2 * good + liking * filler + rng.normal(0, noise, 20)).level for liking in likings]
    assert levels[-4] == "red" and levels[-1] in ("green", "yellow")
    assert audit(tmp_path / "guard.log").rounds["level"].tolist() == levels
