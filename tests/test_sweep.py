import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab import sweep
from lab.fingerprint import fingerprint


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_rows_come_in_order_and_only_unfinished_settings_run_again(tmp_path):
    calls = deque()  # a list would count as part of the function

    def inverse(x, scale=1):
        calls.append(x)
        return {"y": np.float64(scale / x)}

    first = sweep.run(inverse, [{"x": 2, "scale": 1}, {"x": 0}], out=tmp_path, workers=1)
    assert first["y"][0] == 0.5 and first["error"][1] == "ZeroDivisionError: division by zero"
    second = sweep.run(inverse, [{"x": 4}, {"scale": 1, "x": 2}, {"x": 0}], out=tmp_path, workers=1)
    assert second["y"].tolist()[:2] == [0.25, 0.5] and list(calls) == [2, 0, 4, 0]


@given(st.lists(st.integers(-300, 300), max_size=30), st.integers(1, 40))
def test_any_list_comes_back_in_order(tmp_path_factory, numbers, times):
    settings = [{"x": x + 1000 * at} for at in range(times) for x in numbers]
    table = sweep.run(lambda x: {"y": -x}, settings, out=tmp_path_factory.mktemp("sweep"), workers=1)
    assert list(table.get("y", [])) == [-own["x"] for own in settings] and table["error"].isna().all()


def test_another_function_does_not_get_the_stored_results(tmp_path):
    def scaled(by):
        return lambda x: {"y": by * x}

    functions = [scaled(2), scaled(3), lambda x: {"y": x + 7}, partial(lambda by, x: {"y": by * x}, 4), scaled(2)]
    assert [sweep.run(own, [{"x": 1}], out=tmp_path, workers=1)["y"][0] for own in functions] == [2, 3, 8, 4, 2]
    prints = set()
    for setup in ("N = {'a': [1]}", "N = {'a': [2]}", "N = {'a': [1]}"):
        exec(f"{setup}\ndef helper(): return [N or main() for _ in 'a']\ndef main(): return helper()", names := {})
        prints.add(fingerprint(names["main"]))
    assert len(prints) == 2


@pytest.mark.parametrize(
    "source",
    [
        "def f(by, x): return 2 * by(x)\nmain = partial(f, np.mean)",
        "@cache\ndef helper(): return 2\ndef main(): return helper()",
        "class M:\n    def fit(self): return 2\ndef main(): return M().fit()",
        "class M:\n    def __call__(self): return 2\nmain = M()",
        "main = partial(print, pd.DataFrame({'a': ['x'], 'b': [2]}))",
        "main = partial(print, pd.Series([1], index=['a2']))",
    ],
)
def test_an_edit_changes_the_fingerprint_and_nothing_else_does(source):
    def printed(text, **more):
        exec(text, names := {"__name__": "notebook", "partial": partial, "cache": cache, "np": np, "pd": pd, **more})
        return fingerprint(names["main"])

    assert printed(source) == printed(source, fit=1) != printed(source.replace("2", "3"))


def test_helpers_that_all_call_each_other_are_read_once():
    calls = ", ".join(f"f{at}()" for at in range(40))
    prints = set()
    for last in (1, 2):
        exec("\n".join(f"def f{at}(): return {calls}, {last * (at == 39)}" for at in range(40)), names := {})
        prints.add(fingerprint(names["f0"]))
    assert len(prints) == 2


def test_a_run_cannot_change_another_s_setting_and_a_failure_shows_its_line(tmp_path, capsys):
    def grow(layers, at, folder):
        layers.append(1 / at)
        return {"size": len(layers), "folder": folder, "counts": {np.int64(1): 2}}

    shared = [8]
    table = sweep.run(
        grow, [{"layers": shared, "at": at, "folder": tmp_path} for at in (1, 2, 0)], out=tmp_path, workers=1
    )
    assert table["size"].tolist()[:2] == [2, 2] and shared == [8] and table["counts"][0] == {"1": 2}
    assert "layers.append(1 / at)" in capsys.readouterr().err


def test_a_run_that_kills_its_process_is_one_row_with_an_error(tmp_path):
    def risky(x):
        if x == 3:
            os._exit(1)
        return sys.exit(2) if x == 5 else {"y": x * x}

    table = sweep.run(risky, ({"x": x} for x in range(9)), out=tmp_path, workers=2)
    assert table["error"].dropna().to_dict() == {3: "its process died", 5: "SystemExit: 2"}
    assert table["y"].dropna().tolist() == [0, 1, 4, 16, 36, 49, 64]


def test_a_killed_sweep_goes_on(tmp_path):
    script = f"""
import time
from pathlib import Path
from lab import sweep

def slow(x):
    with open({str(tmp_path / "calls")!r}, "a") as file:
        file.write(f"{{x}} ")
    while x == 4 and not Path({str(tmp_path / "go")!r}).exists():
        time.sleep(0.05)
    return {{"y": x}}

print(sweep.run(slow, [{{"x": x}} for x in range(6)], out={str(tmp_path)!r}, workers=1)["y"].sum())
"""
    with subprocess.Popen([sys.executable, "-c", script]) as first:
        until(lambda: (tmp_path / "calls").exists() and "4" in (tmp_path / "calls").read_text())
        first.kill()
    (tmp_path / "go").touch()
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "15\n"
    assert (tmp_path / "calls").read_text() == "0 1 2 3 4 4 5 "


def test_a_cluster_that_loses_a_worker_gives_the_same_table(tmp_path):
    def draw(seed, notes):
        Path(notes, f"{os.getpid()}-{seed}").touch()
        np.random.seed(seed)  # noqa: NPY002
        time.sleep(0.1)
        return {"x": np.random.rand() / (seed != 7 or None), "list": [seed, None]}  # noqa: NPY002

    def busy():
        return {int(path.name.split("-")[0]) for path in notes.iterdir()}

    (notes := tmp_path / "notes").mkdir()
    settings, file = [{"seed": seed, "notes": notes} for seed in range(40)], tmp_path / "scheduler.json"
    with ExitStack() as stack, ThreadPoolExecutor(1) as thread:

        def start(*words):
            command = [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"]
            process = subprocess.Popen([*command, "--scheduler-file", file], stderr=subprocess.DEVNULL, cwd=tmp_path)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0")
        workers = [start("worker", "--no-nanny", "--nthreads", "2") for _ in range(2)]
        until(lambda: file.exists() and file.read_text().endswith("}"))
        from distributed import Client

        with Client(scheduler_file=file) as client:
            client.wait_for_workers(2)
            address = client.scheduler.address
        far = thread.submit(sweep.run, draw, settings, out=tmp_path / "far", scheduler=address)
        until(lambda: len(busy()) == 2 and len([*notes.iterdir()]) > 6)
        workers[0].send_signal(signal.SIGKILL)
        assert not far.done()
        table = far.result(120)
    assert busy() == {worker.pid for worker in workers} and table["error"].dropna().index.tolist() == [7]
    pd.testing.assert_frame_equal(table, sweep.run(draw, settings, out=tmp_path / "near", workers=2), check_exact=True)


def test_the_first_format_opens(tmp_path):
    shutil.copy(Path(__file__).with_name("stored") / "sweep-1.sqlite", tmp_path / "sweep.sqlite")
    assert sweep.run(dict, [{"x": 1}], out=tmp_path, workers=1)["kept"][0] == "from the file"
    with closing(sqlite3.connect(tmp_path / "sweep.sqlite")) as base:
        base.execute("pragma user_version = 99")
    with pytest.raises(ValueError, match="newer driftlab"):
        sweep.run(dict, [], out=tmp_path)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [([{"x": object()}], "got object"), ({"x": [1, 2]}, "list of dicts"), ([1], "must be a dict")],
)
def test_settings_that_cannot_be_stored_are_refused(settings, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        sweep.run(dict, settings, out=tmp_path)


@pytest.mark.parametrize(
    ("result", "cause"),
    [(3, "must return a dict"), ({"y": {1}}, "got set"), ({"x": 2}, "hide"), ({"error": 0.1}, "another name")],
)
def test_a_bad_result_is_an_error_in_its_row(result, cause, tmp_path):
    assert cause in sweep.run(lambda x: result, [{"x": 1}], out=tmp_path, workers=1)["error"][0]
