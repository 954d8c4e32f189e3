"""Files that the tools themselves wrote (see ../exports/README.md), alone and grown into loops."""

import copy
import json
from pathlib import Path

import numpy as np
import pytest

from lab.guard import audit
from lab.guard.logs import Layout, Upload, read_log

EXPORTS = Path(__file__).parents[1] / "exports"
JUDGED = [1, 0, 0.5, 1, np.nan, np.nan]
GOLD = [1, 0, 0.25, 0.75, 1, 0]


@pytest.mark.parametrize(
    ("name", "layout", "scores"),
    [
        ("inspect.json", {"gold": "metadata.gold"}, JUDGED),
        ("inspect.eval", {"gold": "metadata.gold"}, JUDGED),
        ("inspect_two_scorers.eval", {"gold": "metadata.gold", "score": "*includes.value"}, [1, 0, 0, 1, 1, np.nan]),
        ("promptfoo.json", {"gold": "testCase.metadata.gold"}, JUDGED),
        ("samples_lm_eval.jsonl", {"gold": "doc.gold", "where": {"filter": "whole"}}, [1, 0, 0, 0, 1, 0]),
    ],
)
def test_an_export_is_read_as_it_is(name, layout, scores):
    report = audit(EXPORTS / name, **layout)
    values = report.items.values[:2]
    # An archive has its samples in the order in which they finished.
    values = values[:, report.log.item.texts.argsort()] if name.endswith(".eval") else values
    np.testing.assert_array_equal(values, [scores, GOLD])
    assert "five" in " ".join(report.log.output.texts)


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        ("mlflow_table.json", {"item": "inputs", "score": "quality/score", "reference": "none"}),
        ("wandb.table.json", {"item": "id"}),
        ("langsmith.csv", {"item": "example_id", "score": "feedback.quality", "error": "error"}),
    ],
)
def test_the_recipes_read_other_tools_tables(name, layout):
    content = (EXPORTS / name).read_bytes()
    log = read_log([Upload(f"{number}_{name}", content) for number in (1, 2)], Layout(**layout))
    np.testing.assert_array_equal(log.values[0], JUDGED * 2)
    assert log.output.at([1]) == ["five"]


def test_two_scorers_need_a_choice():
    with pytest.raises(ValueError, match=r"--score scores.includes.value or --score scores.model_graded_qa.value"):
        audit(EXPORTS / "inspect_two_scorers.eval")


def inspect(answers):
    log = json.loads((EXPORTS / "inspect.json").read_text())
    first, log["samples"] = log["samples"][0], []
    for question, answer, score in answers:
        log["samples"].append(sample := copy.deepcopy(first))
        sample["id"], sample["scores"]["model_graded_qa"]["value"] = question, score
        sample["output"]["completion"] = sample["output"]["choices"][0]["message"]["content"] = answer
    return ".json", json.dumps(log)


def promptfoo(answers):
    log = json.loads((EXPORTS / "promptfoo.json").read_text())
    first = log["results"]["results"][0]
    log["results"]["results"] = [
        first | {"vars": {"question": question}, "response": {"output": answer}, "score": score}
        for question, answer, score in answers
    ]
    return ".json", json.dumps(log)


def lm_eval(answers):
    first = json.loads((EXPORTS / "samples_lm_eval.jsonl").read_text().splitlines()[0])
    lines = [first | {"doc_hash": doc, "resps": [[answer]], "exact_match": score} for doc, answer, score in answers]
    return ".jsonl", "\n".join(map(json.dumps, lines))


def loop(export, rewritten, inflation=0.0):
    """Ten rounds of 30 questions. The model rewrites and improves its answers to the first `rewritten` of them."""
    rng, files = np.random.default_rng(2000), []
    quality = rng.standard_normal(30)
    for number in range(10):
        version = np.where(np.arange(30) < rewritten, number, 0)
        scores = quality + 0.5 * version + inflation * number + 0.1 * rng.standard_normal(30)
        ending, text = export([(f"q{at}", f"answer {at}.{version[at]}", scores[at]) for at in range(30)])
        files.append(Upload(f"run{number}{ending}", text.encode()))
    return files


@pytest.mark.parametrize("export", [inspect, promptfoo, lm_eval])
def test_a_model_that_improves_is_no_drift_but_the_same_answers_scored_higher_are(export):
    report = audit(loop(export, rewritten=15))
    assert report.evidence.anchors == 15
    assert set(report.rounds["level"]) == {"green"}
    assert audit(loop(export, rewritten=15, inflation=0.2)).tripped
    with pytest.raises(ValueError, match="drift cannot be told from progress"):
        audit(loop(export, rewritten=30))


def test_the_recipe_for_langfuse_reads_scores_shaped_like_its_export():
    scores = [
        {"traceId": f"{round}-{item}", "name": name, "value": item / 4 + (name == "tone"), "stringValue": None}
        | {"traceTags": [], "metadata": {"round": round, "item": f"q{item}", "output": "9f2c"}}
        for round in (2, 1)
        for item in range(4)
        for name in ("quality", "tone")
    ]
    mapping = {part: f"metadata.{part}" for part in ("round", "item", "output")}
    report = audit(
        Upload("scores.json", json.dumps(scores).encode()), score="value", where={"name": "quality"}, **mapping
    )
    assert (report.evidence.anchors, report.means["frozen"].tolist()) == (4, [0.375, 0.375])
