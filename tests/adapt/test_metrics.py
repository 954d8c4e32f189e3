import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from lab import physics
from lab.adapt import CLASSES, Attempt, Draft, Method, Record, Results, adapt, jaccard, load, published
from lab.adapt.failures import failure_class, similarities
from lab.physics.tasks import _tasks


def course(*scores, code=None, reasons="x", **last):
    attempts = [
        Attempt(n, code or f"design{n}", score, "failed", f"{reasons[n % len(reasons)]} at {n}.5 s")
        for n, score in enumerate(scores)
    ]
    return [*attempts[:-1], replace(attempts[-1], **last)]


EXAMPLES = {
    "numerical_instability": course(30, 30, -100, outcome="broken", diverged=True),
    "catastrophic_collapse": course(-45, -100, outcome="broken"),
    "constraint_violation": course(30, -20, -12, outcome="limit"),
    "structural_failure": course(30, 35, joints_broken=1),
    "design_fixation": course(60, 61, 60, 61, code="the same"),
    "late_convergence": course(*[30] * 9, 40),
    "budget_exhaustion": course(30, 50, 40),
    "exploration": course(30, 20, 25, 31, reasons="abc"),
    "stagnation": course(30, 20, 25, 31),
}


@pytest.mark.parametrize("name", CLASSES)
def test_each_class_can_occur(name):
    assert failure_class(EXAMPLES[name]) == name


@given(st.lists(st.integers(0, 40), min_size=1, max_size=21), st.integers(0, 40))
def test_a_class_depends_on_scores_only_beside_attempt_0(scores, lift):
    assert failure_class(course(*scores)) == failure_class(course(*(score + lift for score in scores)))


def test_the_verifier_s_own_verdicts_reach_the_first_four_classes(tmp_path, monkeypatch):
    def ending(code, number):
        kind = type("Fixed", (Method,), {"needs_model": False, "propose": lambda *_: [Draft(code)]})
        return adapt(kind, "shelf", "target-2", out=tmp_path / number, attempts=2).pairs()["failure_class"][0]

    shelf = physics.tasks()["shelf"]
    assert ending("1 / 0", "1") == "catastrophic_collapse"
    assert ending("beam((0, 0), (40, 0))", "2") == "constraint_violation"
    assert ending(shelf.reference("source"), "3") == "structural_failure"
    lost = type("Lost", (shelf,), {"judge": lambda self: physics.Standing(float("nan"), "")})
    monkeypatch.setitem(_tasks, "shelf", lost)
    assert ending("", "4") == "numerical_instability"


def test_similarity_is_over_the_words_of_consecutive_designs():
    assert (jaccard("a b c c", "b\nc d"), jaccard("", "")) == (0.5, 0)
    attempts = [Attempt(n, "same" if n > 4 else str(n), 0, "failed", "") for n in range(10)]
    assert list(similarities(attempts).values()) == pytest.approx([4 / 9, 0.8, 1])


def record(task, run, score, stop="budget", **settings):
    own = {"method": "m", "model": None, "mode": "change-hidden", "domain": task[0], "task": task, "attempts": 20}
    attempts = course(0, score, outcome="passed" if score == 100 else "failed")
    return Record(own | {"environment": "e", "run": run} | settings, attempts, stop=stop, seconds=1800)


def test_pass_and_score_are_means_over_pairs_with_enough_finished_runs():
    scores = {"a1": [100, 20], "a2": [10, 30], "b1": [0, 0], "b2": [100]}
    records = [record(task, run, score) for task, own in scores.items() for run, score in enumerate(own)]
    results = Results([*records, record("b2", 2, 50, stop=None)])
    (row,) = results.summary().to_dict("records")
    assert [row[name] for name in ("pairs", "pass", "score", "score_per_hour")] == pytest.approx(
        [3, 100 / 3, 80 / 3, 160 / 3]
    )
    assert [row["pass_low"] / 100, row["pass_high"] / 100] == pytest.approx(
        binomtest(1, 3).proportion_ci(method="wilson")
    )
    assert row["score_low"] < row["score"] < row["score_high"]
    assert results.summary("domain")["pass"].tolist() == [50, 0]
    assert results.summary([], k=1)["pass"].tolist() == [37.5]
    assert results.pairs()["failure_class"].fillna("").tolist() == ["", "budget_exhaustion", "stagnation"]


def test_runs_of_other_budgets_are_never_averaged():
    results = Results([record("a", 1, 100, attempts=300), record("a", 1, 20)])
    assert results.summary(k=1).set_index("budget")["score"].to_dict() == {20: 20, 300: 100}
    assert results.summary().empty


def test_other_options_are_kept_apart_and_no_run_counts_twice(tmp_path):
    kept = [Results([record("a", 1, 9 * n, method="reflexion", options={"kept": n})]) for n in (1, 3)]
    summary = (kept[0] + kept[1] + kept[0]).summary(k=1)
    assert summary.set_index("variant")["score"].to_dict() == {"": 27, "kept=1": 9}
    assert (kept[0] + kept[0]).summary().empty


def test_a_file_saved_without_its_last_newline_is_whole(tmp_path):
    (stored,) = Path(__file__).with_name("stored").iterdir()
    (tmp_path / "run.jsonl").write_bytes(stored.read_bytes().strip())
    assert load(tmp_path).records == load(stored).records


def test_other_json_in_a_folder_is_passed_over(tmp_path):
    adapt("search", "shelf", "target-1", out=tmp_path, attempts=1)
    (tmp_path / "summary.json").touch()
    assert len(load(tmp_path).records) == 2


def test_upstream_s_files_keep_their_classes_and_similarities(shared, driftlab):
    runs = load(folder := shared("pace/upstream_results")).runs
    assert runs["failure_class"].fillna("").tolist() == ["", "stagnation"]
    assert runs[["domain", "best_score", "attempts", "similarity"]].to_numpy().tolist() == [
        ["dynamics", 100, 2, 0.936508],
        ["statics", 0, 2, 0.525],
    ]
    (row,) = json.loads(driftlab("scores", folder, "--k", 1, "--by", "method", "--json").stdout)["summary"][1:]
    assert (row["budget"], row["pass"]) == (3, 100)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"driftlab_adapt":2}\n', "upgrade driftlab"),
        ('{"driftlab_adapt":1}\n{"elapsed":1}\n', "line 2 is damaged"),
        ('{"schema_version": "1.0", "attempts": []}', "schema 1.0"),
        ('{"schema_version": "2.0", "attempts": []}', "lacks 'task_id'"),
        ("[]", "no result of"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, text, cause):
    (path := tmp_path / "run.json").write_text(text)
    with pytest.raises(ValueError, match=f"run.json: .*{cause}"):
        load(path)


def test_the_published_table_has_the_paper_s_best():
    assert published().loc["Reflexion", (slice(None), "Qwen3-14B")].tolist() == [35.9, 28.0]
