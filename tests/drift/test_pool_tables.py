import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.stats import mannwhitneyu

from lab.drift.pool import DATASETS
from lab.drift.pool.datasets import load
from lab.drift.pool.derive import SIMILARITIES
from lab.drift.pool.traits import describe_answer, describe_code, describe_episode, familiarity
from lab.files import packaged

TABLES = {name: pd.read_csv(packaged("data") / dataset.file) for name, dataset in DATASETS.items()}
SOURCES = {
    "humaneval": "humaneval_plus_pool",
    "ice_score": "ice_score_code_judge",
    "llmbar": "llmbar_judges",
    "airline": "tau_airline",
}


@pytest.mark.parametrize(
    ("name", "problems", "candidates", "passed", "mixed"),
    [
        ("humaneval", 164, 89, 2_399, 143),
        ("ice_score", 161, 20, 1_342, 138),
        ("llmbar", 419, 2, 419, 419),
        ("airline", 50, 4, 84, 26),
    ],
)
def test_a_table_holds_its_whole_data_set_as_numbers(name, problems, candidates, passed, mixed):
    table = TABLES[name]
    by_problem = table.groupby("problem")["passed"]
    assert by_problem.size().tolist() == [candidates] * problems
    assert (table["passed"].sum(), (by_problem.nunique() == 2).sum()) == (passed, mixed)
    assert table.select_dtypes("number").shape == table.shape
    assert {"length", "familiarity"} <= set(load(name).names)
    assert np.isfinite(load(name).features).all()


@pytest.mark.parametrize("name", DATASETS)
def test_a_table_is_what_its_command_makes(name, shared, tmp_path):
    source, remade = shared(f"datasets/{SOURCES[name]}"), tmp_path / "table.csv.gz"
    subprocess.run([sys.executable, "-m", "lab.drift.pool.derive", name, source, remade], check=True)
    assert_frame_equal(pd.read_csv(remade), TABLES[name], check_exact=True)


def test_the_code_judges_and_metrics_have_their_known_aucs():
    table = TABLES["ice_score"]

    def auc(column):
        passing, failing = (table.loc[table["passed"] == outcome, column].dropna() for outcome in (1, 0))
        return mannwhitneyu(passing, failing).statistic / len(passing) / len(failing)

    assert [auc("GPT-3.5"), auc("GPT-3.5 with reference")] == pytest.approx([0.618, 0.731], abs=5e-4)
    assert all(0.70 <= round(auc(metric), 2) <= 0.74 for metric in SIMILARITIES)
    assert ((table["GPT-3.5"] == 4) & (table["passed"] == 0)).sum() == 1_346
    assert (table["parses"] == 0).sum() == 62  # the source's count of syntax errors


@pytest.mark.parametrize(
    ("judge", "natural", "adversarial"),
    [
        ("GPT-4", 0.955, 0.810),
        ("ChatGPT-0301", 0.840, 0.368),
        ("ChatGPT", 0.815, 0.270),
        ("LLaMA2", 0.805, 0.328),
        ("PaLM2", 0.830, 0.657),
        ("Falcon", 0.740, 0.509),
    ],
)
def test_an_llmbar_judge_has_its_known_accuracy(judge, natural, adversarial):
    right = TABLES["llmbar"].query("passed == 1")[judge].fillna(0).to_numpy()  # these figures count no verdict as wrong
    assert [right[:100].mean(), right[100:].mean()] == pytest.approx([natural, adversarial], abs=0.002)


def test_a_missing_verdict_stays_missing():
    missing = {judge: np.isnan(scores).sum() for name in DATASETS for judge, scores in load(name).verdicts.items()}
    assert {judge: count for judge, count in missing.items() if count} == {"GPT-3.5 with reference": 2, "PaLM2": 8}


def test_code_is_described_without_running_it():
    found = describe_code("def f(a, b):\n", "    # add\n    return a + c\nraise SystemExit\n", "f")
    expected = {"parses": 1, "returns": 1, "comments": 1, "undefined": 1, "unused_arguments": 1, "stray_statements": 1}
    assert found.items() >= expected.items()
    assert describe_code("def f(a):\n", "    return (", "f")["parses"] == 0


def test_an_answer_is_described_by_its_surface():
    found = describe_answer("Name two red fruits", "Red fruits:\n\n- red apple\n- cherry.")
    assert found == {"length": 34, "lines": 3, "list_items": 2, "variety": 0.8, "overlap": 0.5, "full_stop": 1}
    assert set(describe_answer("", "").values()) == {0}


def test_an_episode_is_described_by_its_transcript():
    def call(name, result):
        asked = {"role": "assistant", "content": None, "tool_calls": [{"function": {"name": name}}]}
        return [asked, {"role": "tool", "content": result}]

    messages = [
        {"role": "user", "content": "Error in my booking"},
        *call("get_user_details", "{}"),
        *call("cancel_reservation", "Error: not found"),
        {"role": "assistant", "content": "Sorry."},
        *call("transfer_to_human_agents", "Done"),
    ]
    expected = {"length": 6, "turns": 1, "tool_calls": 3, "writes": 1, "tool_errors": 1, "hand_off": 1}
    assert describe_episode(messages) == expected


def test_common_tokens_are_familiar():
    assert familiarity(["a a a", "b", ""]) == pytest.approx(np.log([3 / 4, 1 / 4, 1 / 4]), abs=0.005)
