"""Every notebook runs, with its own assertions: the course through `driftlab run`, the benchmarks without a kernel."""

import ast
import base64
import re

import nbformat
import pandas as pd
import pytest

from lab.charts import Figure
from lab.drift import run
from lab.files import notebooks

# Notebook: parameters, pictures expected, and a pattern of the values that it must print.
EXPECTED = {
    "01_first_drift": ({}, 3, r"orange: preference parasitism[\s\S]*likes length +unguarded +4\.\d+ +-1\."),
    "02_anchor_erosion": ({}, 5, r"unguarded +2\.\d+ +0\.[23][\s\S]*guarded +0\.\d+ +0\.6"),
    "03_landscape_collapse": ({}, 3, r"unguarded +1\.2\d +0\.2[\s\S]*guarded +0\.\d+ +0\.6"),
    "04_preference_parasitism": ({}, 4, r"guarded +1\.\d+ +1\.[78][\s\S]*no audits +unguarded +4\.\d+ +-1\."),
    "05_tuning_thresholds": ({"runs": 12, "budget": 12}, 3, r"tuned +0\.\d+ [\s\S]*default +0\.004 +0\.[01]"),
    "06_real_code_pool": ({}, 4, r"own picks +unguarded +0\.\d+ +0\.1[\s\S]*guarded +0\.\d+ +0\.[34]"),
    "07_calibration_and_repair": (
        {},
        3,
        r"calibrated +0\.[12][\s\S]*the repair stands[\s\S]*set aside[\s\S]*\d+ +[12]\.",
    ),
    "08_audit_your_log": ({}, 2, r"Tripped in round \d+ .*anchor erosion[\s\S]*With the outputs: No trip in 12"),
    "09_guard_your_loop": (
        {"runs": 2},
        3,
        r"Stopped in round 1[45]:[\s\S]*orange +1\.0\d +1\.[23][\s\S]*GSME: healthy",
    ),
    "audit": ({"rows": 10_000, "live_rounds": 120, "repeats": 1}, 0, r"50 items +\d[\s\S]*late +\d+\.\d+"),
    "11_thousands_of_variables": (
        {"dimension": 50},
        2,
        r"Step 20 picks [\s\S]*MaVD +RD\nmin +\d+\.\d[\s\S]*and auto at \d",
    ),
    "12_when_physics_changes": (
        {},
        1,
        r"source: Score 100[\s\S]*A joint broke under \d+ N[\s\S]*target-4 +19\.\d+ +2\d\.",
    ),
    "13_adapt_a_design": (
        {"attempts": 12},
        4,
        r"32 runs, of which \d+ passed[\s\S]*Attempt 0 scores 29\.5[\s\S]*search +16 +\d[\s\S]*timid 0.03 +16",
    ),
    "adapt": (
        {"budgets": [3], "tasks": "cradle", "delay": 0, "attempts": 1},
        0,
        r"0 +3 +4 [\s\S]*exotic[\s\S]*code-evolve +\d[\s\S]*at once: \d",
    ),
    "adapt_models": ({"methods": ["vanilla"], "max_tokens": 2}, 0, r"vanilla +0 +no design +5\.2 +5\.2 +3 +6 "),
    "physics": (
        {"tries": 30, "repeats": 1, "many": 30, "only": ["lift"]},
        0,
        r"100% of the failing[\s\S]*True +2 +0[\s\S]*all +\d[\s\S]*each tenth: \[\d+",
    ),
    "auto": (
        {"budget": 300, "runs": 2, "long_budget": 400, "long_runs": 1, "dimension": 10},
        1,
        r"like F15 +\d[\s\S]*L-BFGS +\d[\s\S]*SHADE-ILS",
    ),
    "auto_transfer": (
        {"runs": 1, "control_runs": 1, "large": {20: 200}, "small": {3: 100}, "noisy": {10: 100}, "episodes": 2},
        0,
        r"units, 20 +\d[\s\S]*restarting CMA-ES +\d[\s\S]*LCC +0 +8 +0 +\d[\s\S]*Ant +-\d",
    ),
    "auto_design": ({"problems": 2}, 2, r"LCC +0\.\d[\s\S]*without evolution +\d[\s\S]*\d+ epochs"),
    "lcc": (
        {"budget": 600, "runs": 2, "other_runs": 1, "dimension": 20},
        2,
        r"like F15 +\d[\s\S]*random +0 +15 +0 +\d[\s\S]*\d+ epochs",
    ),
    "lcc_ablations": (
        {"dimension": 20, "generations": 1, "steps": 12, "epochs": 1, "runs": 1},
        0,
        r"whole +[01]\.\d+\n[\s\S]*random +[01]\.\d[\s\S]*reward2 +0 +15 +0 +[01]\.\d",
    ),
    "lcc_speed": ({"dimension": 100, "budget": 2000, "repeats": 1}, 0, r"on pycma +\d[\s\S]*500 variables: \d+ MB"),
    "lcc_transfer": (
        {"runs": 1, "budget": 500, "dimension": 20, "episodes": 2},
        0,
        r"like BNS 12 +\d[\s\S]*HalfCheetah +-?\d\S* +-245.1",
    ),
    "10_a_real_judge": ({}, 3, r"unguarded +0\.10 [\s\S]*guarded +0\.56 "),
    "14_judged_physics": ({"runs": 1}, 1, r"judge drifted.*Round 16: world changed[\s\S]*guarded +100\.0"),
    "judged": (
        {"runs": 1, "rounds": 4, "tasks": ["lander"], "workers": 1},
        0,
        r"verify all +\d[\s\S]*the world changes +1\.0",
    ),
    "sweep": ({"seconds": 0.01, "runs": 4, "many": [100]}, 0, r"busy +\d[\s\S]*100 +\d+\.0 +\d+\.0"),
    "live": ({"runs": 1, "rounds": 5, "candidates": 20}, 0, r"guarded +0 +\d+\.\d[\s\S]*guard, thrifty +\d"),
    "comparison": ({"runs": 2}, 1, r"preference parasitism +-[12]\d\d\.\d +1[78]\d\.\d[\s\S]*ADWIN"),
    "guard": ({"runs": 4}, 0, r"all +cdg +0\.\d+ +0\.0\d"),
    "speed": (
        {"features": ["code_pool", "judge"], "sizes": [1], "repeats": 1, "presses": 2, "course": False},
        0,
        r"code_pool +Python +\d[\s\S]*slider to chart +\d+\.\d",
    ),
}


def outputs(path):
    return [output for cell in nbformat.read(path, 4).cells for output in cell.get("outputs", [])]


def text(path):
    return "\n".join(output.get("text") or output["data"].get("text/plain", "") for output in outputs(path))


BENCHMARKS = [path for path in notebooks() if path.parent.name == "benchmarks"]
COURSE = [path for path in notebooks() if path not in BENCHMARKS]


@pytest.mark.filterwarnings("default")
@pytest.mark.parametrize("notebook", BENCHMARKS, ids=lambda path: path.stem)
def test_a_benchmark_runs_and_shows_its_values_and_pictures(notebook, tmp_path, request, monkeypatch, capsys):
    if notebook.stem == "speed":
        request.getfixturevalue("browser_required")
    if notebook.stem == "adapt_models":
        request.getfixturevalue("hub")("HuggingFaceTB/SmolLM2-135M-Instruct")
    monkeypatch.chdir(tmp_path)
    parameters, pictures, pattern = EXPECTED[notebook.stem]
    names = {"__name__": "benchmark", "display": print}
    with pd.option_context("display.float_format", None, "display.max_columns", 20, "display.width", 80):
        for cell in (cell for cell in nbformat.read(notebook, 4).cells if cell.cell_type == "code"):
            tree = ast.parse(cell.source)
            last = tree.body.pop().value if isinstance(tree.body[-1], ast.Expr) else ast.parse("None", mode="eval").body
            exec(compile(tree, notebook.name, "exec"), names)
            if isinstance(shown := eval(compile(ast.Expression(last), notebook.name, "eval"), names), Figure):
                pictures -= len(shown.png()) > 20_000
            elif shown is not None:
                print(shown)
            names |= parameters if cell.metadata.get("tags") == ["parameters"] else {}
    printed = capsys.readouterr().out
    assert pictures == 0 and re.search(pattern, printed), printed


@pytest.mark.parametrize("notebook", COURSE, ids=lambda path: path.stem)
def test_a_notebook_shows_its_values_and_still_pictures_and_its_answers_hold(notebook, driftlab, tmp_path):
    parameters, pictures, pattern = EXPECTED[notebook.stem]
    book = nbformat.read(notebook, 4)
    answers = re.findall(r"```python\n(.*?)```", book.cells[-1].source, re.DOTALL)
    assert answers and all("assert " in answer for answer in answers)
    book.cells += map(nbformat.v4.new_code_cell, answers)
    nbformat.write(book, tmp_path / notebook.name)
    result = driftlab("run", notebook.name, *(word for pair in parameters.items() for word in ("-p", *pair)))
    assert result.returncode == 0, result.stderr

    saved = tmp_path / "results" / notebook.name
    shown = [output.get("data", {}) for output in outputs(saved)]
    assert sum(len(base64.b64decode(data.get("image/png", ""))) > 20_000 for data in shown) == pictures
    assert "application/vnd.jupyter.widget" not in saved.read_text()
    assert re.search(pattern, text(saved)), text(saved)


def test_the_course_is_one_path_of_questions_with_something_to_move():
    for notebook, following in zip(COURSE, [*COURSE[1:], None], strict=True):
        first, *middle, last = (cell.source for cell in nbformat.read(notebook, 4).cells)
        assert first.splitlines()[0].endswith("?") and "from widgets import" in "".join(middle)
        assert last.startswith("## What to notice") and (not following or last.endswith(f"({following.name})"))


def test_the_first_notebook_follows_its_parameters(driftlab, tmp_path):
    seed, rounds = 123456, 1
    assert driftlab("run", "-p", "seed", seed, "-p", "rounds", rounds, "--out", "out").returncode == 0
    assert run("preference_parasitism", seed=seed, rounds=rounds).verdict in text(tmp_path / "out/01_first_drift.ipynb")


@pytest.mark.parametrize("notebook", notebooks(), ids=lambda path: path.stem)
def test_a_notebook_is_stored_without_outputs_and_has_parameters(notebook):
    assert outputs(notebook) == [] and nbformat.read(notebook, 4).metadata.kernelspec.name == "python3"
    assert sum(cell.metadata.get("tags") == ["parameters"] for cell in nbformat.read(notebook, 4).cells) == 1
