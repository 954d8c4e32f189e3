"""Installed away from the checkout, the command finds its notebooks, data and scripts."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def call(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_from_any_folder(source, tmp_path):
    pip = (sys.executable, "-m", "pip")
    building = ("--no-deps", "--no-build-isolation", "--no-index")
    if source == "wheel":
        call(*pip, "wheel", *building, "--wheel-dir", tmp_path, ROOT)
        requirement = next(tmp_path.glob("*.whl"))
    elif (ROOT / ".git").exists() and shutil.which("git"):
        requirement = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is not a git checkout")
    site = tmp_path / "site"
    call(*pip, "install", *building, "--target", site, requirement)

    # The installed copy comes first on the path; only its dependencies come from this environment.
    elsewhere = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(site)}}
    script = (
        "import widgets; from lab import files; from lab.cli.launch import copy_notebooks; import pathlib; "
        "copy_notebooks(pathlib.Path('mine')); widgets.Explorer(); from lab.optim import minimize; "
        "minimize(sum, [0], 1, budget=99); print(files.packaged('data'), widgets.__file__)"
    )
    assert call(sys.executable, "-c", script, **elsewhere).count(str(site)) == 2
    assert (tmp_path / "mine" / "01_first_drift.ipynb").is_file()
    assert "audit" in call(site / "bin" / "driftlab", "--help", **elsewhere)
    if source == "wheel":  # pip builds the same wheel from git
        call(site / "bin" / "driftlab", "run", "06_real_code_pool", "--out", "out", **elsewhere)
        assert "image/png" in (tmp_path / "out" / "06_real_code_pool.ipynb").read_text()
