"""A notebook in a real JupyterLab and Chromium, for tests and benchmarks of the widgets. Needs playwright."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import nbformat
from playwright.sync_api import Page, Route, sync_playwright

from lab.cli import HEADLESS

PATIENCE = 120  # seconds
KERNEL_IDLE = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"

# From a key press to the frame after the last change of any chart, once the charts have been quiet a while.
TIME_REDRAW = """([selector, key]) => new Promise((resolve, reject) => {
  let drawn, quiet = setTimeout(() => reject(new Error("no chart changed")), 20000);
  const observer = new MutationObserver((changes) => {
    if (!changes.some((change) => change.target.closest?.(".vega-embed"))) return;
    requestAnimationFrame(() => setTimeout(() => (drawn = performance.now())));
    clearTimeout(quiet);
    quiet = setTimeout(() => (observer.disconnect(), resolve(drawn - start)), 500);
  });
  observer.observe(document.body, { subtree: true, childList: true, attributes: true });
  const start = performance.now();
  document.querySelector(selector).dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
})"""


class Lab(NamedTuple):
    """An open notebook whose cells have been started."""

    page: Page
    folder: Path
    blocked: list[str]  # outside addresses that the page asked for

    def time_redraw(self, slider: str, key: str) -> float:
        """Press a key on the slider under a CSS selector, and return the milliseconds until it is drawn."""
        return self.page.evaluate(TIME_REDRAW, [f"{slider} .noUi-handle", key])


def chromium() -> str | None:
    """Return the browser's path, if it is on PATH."""
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextmanager
def open_lab(*cells: str) -> Iterator[Lab]:
    """Start `driftlab` in a scratch folder and run the notebook that it opens, or `cells` in its place."""
    if not (executable := chromium()):
        raise FileNotFoundError("Chromium is not on PATH")
    with (
        tempfile.TemporaryDirectory() as scratch,
        _server(Path(scratch)) as (address, token),
        sync_playwright() as driver,
    ):
        folder = Path(scratch, "notebooks")
        if cells:
            notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
            notebook.metadata["kernelspec"] = {"name": "python3", "display_name": "Python 3"}
            nbformat.write(notebook, min(folder.glob("*.ipynb")))
        browser = driver.chromium.launch(executable_path=executable)
        lab = Lab(browser.new_page(viewport={"width": 1400, "height": 1500}), folder, [])

        def block(route: Route) -> None:
            lab.blocked.append(route.request.url)
            route.abort()

        lab.page.route(lambda url: not url.startswith(address), block)
        lab.page.set_default_timeout(PATIENCE * 1000)
        lab.page.goto(f"{address}?token={token}")
        lab.page.wait_for_function(KERNEL_IDLE)
        lab.page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
        yield lab
        browser.close()


@contextmanager
def _server(scratch: Path) -> Iterator[tuple[str, str]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port, token = probe.getsockname()[1], secrets.token_hex()
    (scratch / "jupyter_server_config.py").write_text(
        "c.ServerApp.ip = '127.0.0.1'\n"
        "c.LabApp.expose_app_in_browser = True\n"
        "c.LabApp.news_url = None\n"
        "c.LabApp.extension_manager = 'readonly'\n"
        "c.LabApp.check_for_updates_class = 'jupyterlab.NeverCheckForUpdate'\n"
    )
    environment = {**os.environ, HEADLESS: "", "JUPYTER_TOKEN": token, "JUPYTER_CONFIG_DIR": str(scratch)}
    command = [sys.executable, "-m", "lab.cli", "--dir", str(scratch / "notebooks"), "--no-browser", f"--port={port}"]
    log = scratch / "server.log"
    with log.open("wb") as output, subprocess.Popen(command, env=environment, stdout=output, stderr=output) as server:
        try:
            deadline = time.monotonic() + PATIENCE
            while not _listens(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"JupyterLab did not start:\n{log.read_text()}")
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/", token
        finally:
            server.terminate()


def _listens(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
