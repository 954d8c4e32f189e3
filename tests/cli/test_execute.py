import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from lab.cli.launch import copy_notebooks


def write(path, *cells):
    parameters = new_code_cell("size: int = 1\nname = 'a'", metadata={"tags": ["parameters"]})
    path.parent.mkdir(exist_ok=True)
    nbformat.write(new_notebook(cells=[parameters, *map(new_code_cell, cells)]), path)
    return path


def printed(path):
    return "".join(
        output.get("text", "") for cell in nbformat.read(path, 4).cells for output in cell.get("outputs", [])
    )


def assert_refused(result, cause):
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    assert cause in result.stderr


def test_parameters_arrive_typed_and_a_notebook_runs_in_its_own_folder(driftlab, tmp_path):
    source = write(tmp_path / "my {work}" / "a b.ipynb", "print(size * 2, name, open('note.txt').read())")
    source.with_name("note.txt").write_text("here")
    result = driftlab("run", source, "-p", "size", "-4", "-p", "name", "x'\n{y}", "--out", "out {put}")
    assert result.returncode == 0, result.stderr
    assert printed(tmp_path / "out {put}" / "a b.ipynb") == "-8 x'\n{y} here\n"
    assert "100%" in result.stderr and "WARNING" not in result.stderr


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("assert size == 2, 'too small'", "AssertionError: too small"),
        ("from widgets import Explorer\nExplorer('code_pool').picture.value = 'stability'", "simulated loop"),
        (
            "import ipywidgets as ui\nui.interact(lambda x: 1 / x, x=(-1, 1)).widget.children[0].value = 1",
            "ZeroDivision",
        ),
        ("import ipywidgets as ui\nwith ui.Output():\n    1 / 0", "ZeroDivision"),
        ("import ipywidgets as ui\nb = ui.Button()\nb.on_click(lambda _: 1 / 0)\nb.click()", "ZeroDivision"),
        ("import os\nos._exit(1)", "the kernel died"),
        ("import time\ntime.sleep(600)", "--timeout"),
    ],
)
def test_a_failing_cell_or_callback_fails_the_run_and_the_rest_is_kept(driftlab, tmp_path, cell, cause):
    bad, good = write(tmp_path / "bad.ipynb", "print('before')", cell), write(tmp_path / "good.ipynb", "print('fine')")
    result = driftlab("run", bad, good, "--out", "out", "--timeout", 5 if cause == "--timeout" else 300)
    assert result.returncode == 1
    assert cause in result.stderr
    assert "before" in printed(tmp_path / "out" / "bad.ipynb")
    assert printed(tmp_path / "out" / "good.ipynb") == "fine\n"


def test_bad_input_is_refused_before_anything_runs(driftlab, tmp_path):
    (tmp_path / "broken.ipynb").write_text("{")
    (tmp_path / "list.ipynb").write_text("[]")
    assert_refused(driftlab("run", "-p", "sead", "1"), "'sead' (did you mean 'seed'?)")
    assert_refused(driftlab("run", "01_first_drift", "nowhere.ipynb"), "nowhere")
    assert_refused(driftlab("run", "broken.ipynb"), "broken.ipynb is not a notebook")
    assert_refused(driftlab("run", "list.ipynb"), "list.ipynb is not a notebook")
    assert_refused(driftlab("run", "--out", "broken.ipynb"), "broken.ipynb")
    assert_refused(driftlab("run", write(tmp_path / "a/x.ipynb"), write(tmp_path / "b/x.ipynb")), "two notebooks")
    assert not (tmp_path / "results").exists()


def test_an_impossible_parameter_is_named(driftlab):
    result = driftlab("run", "-p", "rounds", "0")
    assert result.returncode == 1
    assert "rounds must be from 1 to 10,000, got 0" in result.stderr


def test_a_result_is_replaced_only_while_the_user_has_not_edited_it(driftlab, tmp_path):
    source, result = write(tmp_path / "a.ipynb", "print(size)"), tmp_path / "results" / "a.ipynb"
    assert_refused(driftlab("run", source, "--out", "."), "your own edits")
    for size in "12":
        driftlab("run", source, "-p", "size", size)
        assert printed(result) == f"{size}\n"
    result.write_text(edited := result.read_text().replace("print(size)", "print(size)  # mine"))
    assert_refused(driftlab("run", source), "your own edits")
    assert result.read_text() == edited


def test_launching_restores_missing_notebooks_and_keeps_edited_ones(tmp_path):
    copy_notebooks(tmp_path)
    (tmp_path / "01_first_drift.ipynb").write_text("mine")
    (tmp_path / "02_anchor_erosion.ipynb").unlink()
    copy_notebooks(tmp_path)
    assert (tmp_path / "01_first_drift.ipynb").read_text() == "mine"
    assert nbformat.read(tmp_path / "02_anchor_erosion.ipynb", 4).cells


def test_help_loads_no_heavy_library(driftlab, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    result = driftlab("--help")
    loaded = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "run" in result.stdout and "typer" in loaded
    assert not loaded & {"numpy", "pandas", "torch", "altair", "papermill", "jupyterlab"}
