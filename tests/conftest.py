import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests.tiny import save_tiny_model
from widgets.browser import chromium

os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests already run on every core
os.environ.setdefault("LOKY_MAX_CPU_COUNT", "1")
for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
    os.environ.pop(name, None)
settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture
def shared():
    """Return a function that finds data kept beside the checkout, and skips where it is absent."""

    def find(name):
        path = Path(__file__).parents[2] / "shared" / name
        if not path.exists():
            pytest.skip(f"../shared/{name} is not here")
        return path

    return find


@pytest.fixture
def browser_required():
    if not chromium():
        (pytest.fail if os.environ.get("DRIFTLAB_REQUIRE_BROWSER") else pytest.skip)("Chromium is not on PATH")


@pytest.fixture
def driftlab(tmp_path):
    """Return a function that runs the command in a scratch folder."""

    def command(*arguments):
        command = [sys.executable, "-m", "lab.cli", *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)

    return command


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("model"))


@pytest.fixture
def hub():
    """Return a function that fetches a model from Hugging Face, and skips where it cannot."""

    def fetch(name):
        from huggingface_hub import snapshot_download

        try:
            snapshot_download(name, allow_patterns=["*.json", "model.safetensors", "*.txt"])
        except Exception as error:
            pytest.skip(f"{name} cannot be had here: {type(error).__name__}")
        return name

    return fetch
