"""How long driftlab takes through each of its interfaces. Needs playwright and Chromium."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from widgets.browser import open_lab

EXPLORER = "from widgets import Explorer\nExplorer({arguments})"

# Run by a small process of its own, as a child's peak starts from its parent's size.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""

# The usual way to the same picture: Altair's own widget, handed the changed chart.
ALTAIR = """
import altair as alt, ipywidgets as ui
from dataclasses import replace
from lab import charts
from lab.drift import PRESETS, compare

def figures(pressure):
    runs = compare(replace(PRESETS["anchor_erosion"], pressure=pressure))
    return charts.dashboard(*runs), charts.erosion(*runs)

def redraw(change):
    for view, figure in zip(views, figures(change.new)):
        view.spec = {**figure.spec, "datasets": figure.tables}

alt.JupyterChart.enable_offline()
views = [alt.JupyterChart(figure.altair(), embed_options={"renderer": "svg"}) for figure in figures(1.0)]
slider = ui.FloatSlider(1.0, max=3.0).add_class("driftlab-pressure")
slider.observe(redraw, "value")
ui.VBox([slider, *views])
"""


def call_ms(call: Callable[[int], object], repeats: int) -> list[float]:
    """Return the milliseconds of `call(0)`, `call(1)`, ..., after one call to warm up."""
    call(repeats)
    times = []
    for repeat in range(repeats):
        start = time.perf_counter()
        call(repeat)
        times.append(1000 * (time.perf_counter() - start))
    return times


def command_ms(*arguments: str, repeats: int) -> tuple[list[float], int]:
    """Return the milliseconds of a `driftlab` command in a new process, and the bytes that it writes."""
    times = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            done = subprocess.run([sys.executable, "-m", "lab.cli", *arguments], cwd=folder, capture_output=True)
            times.append(1000 * (time.perf_counter() - start))
            if done.returncode > (arguments[0] != "run"):  # 1 is a finding, unless it is a notebook that failed
                raise ChildProcessError(done.stderr.decode()[-500:])
            written = sum(file.stat().st_size for file in Path(folder).rglob("*") if file.is_file())
    return times, written


def command_mb(*arguments: str) -> float:
    """Return the most memory that a `driftlab` command holds, in megabytes."""
    return _peak_mb("-m", "lab.cli", *arguments)


def script_mb(script: str) -> float:
    """Return the most memory that some Python code holds in a new process, in megabytes."""
    return _peak_mb("-c", script)


def family_mb() -> float:
    """Return the memory that this process and its descendants hold now, in megabytes."""
    own = psutil.Process()
    return sum(process.memory_info().rss for process in [own, *own.children(recursive=True)]) / 1e6


def _peak_mb(*arguments: str) -> float:
    command = [sys.executable, "-c", PEAK, sys.executable, *arguments]
    return int(subprocess.check_output(command)) * (1 if sys.platform == "darwin" else 1024) / 1e6


def redraw_ms(cell: str, presses: int) -> list[float]:
    """Return the milliseconds from each key press on a cell's pressure slider until its charts are redrawn."""

    def measure() -> list[float]:
        with open_lab(cell) as lab:
            lab.page.locator(".vega-embed svg").nth(1).wait_for()
            keys = ["ArrowLeft" if press // 10 % 2 else "ArrowRight" for press in range(presses)]
            return [lab.time_redraw(".driftlab-pressure", key) for key in keys]

    with ThreadPoolExecutor(1) as thread:  # playwright cannot share a notebook's event loop
        return thread.submit(measure).result()
