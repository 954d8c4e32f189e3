"""The adapter, on a stand-in for PACE-Bench; and on the real one where PACE_BENCH_PYTHON names its interpreter."""

import os
import sysconfig
import venv
from pathlib import Path

import pytest

from lab import physics
from lab.physics import upstream

STAND_IN = {
    "tasks/registry.py": """
from types import SimpleNamespace as Made
task = Made(name="X_01", category_name="statics")
def get_registry():
    source = Made(environment_id="Initial")
    return Made(benchmark_tasks=[task], resolve=lambda name: task, environments=lambda task: [source])
def get_reference_solution(task, environment): return "score = 100"
def max_steps_for_task(task): return 5
""",
    "evaluation/prompts.py": "PromptBuilder = None",
    "evaluation/verification/verifier.py": """
from types import SimpleNamespace as Made
class PhysicsVerifier:
    def __init__(self, *_, **__): pass
    def verify(self, code, attempt):
        exec(code, names := {"score": 0, "said": ""})
        score = names["score"]
        return Made(error=None, success=score == 100, score=score, feedback=names["said"], metrics={"step_count": 5})
""",
    "__init__.py": "",
}


@pytest.fixture
def python(tmp_path):
    venv.create(home := tmp_path / "home", symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": home, "platbase": home})
    for name, text in STAND_IN.items():
        (path := Path(paths["purelib"], "pace_bench", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return Path(paths["scripts"], "python")


def test_without_confinement_only_trusted_code_runs(python, monkeypatch):
    monkeypatch.setattr(upstream, "jail", lambda folders: ())
    design = upstream.connect(python)["X_01"].reference("Initial")
    with pytest.raises(PermissionError, match="bubblewrap"):
        physics.verify("X_01", "Initial", design)
    upstream.connect(python, trusted=True, patience=2)
    assert physics.verify("X_01", "Initial", design) == physics.Verdict(100, "passed", "", 5)
    for code, cause in [("exit()", "ended its process"), ("while True: pass", "took over 2 s")]:
        assert cause in physics.verify("X_01", "Initial", code).feedback


def test_a_confined_design_sees_none_of_the_user_s_files_or_variables(python, tmp_path, monkeypatch):
    monkeypatch.setenv("SOME_KEY", "swordfish")
    (secret := tmp_path / "secret").write_text("swordfish")
    if not upstream.connect(python)["X_01"].installation.jail:
        pytest.skip("bubblewrap does not work here")
    seen = f"os.path.exists({str(secret)!r}), os.getenv('SOME_KEY'), os.access(sys.prefix, os.W_OK)"
    code = f"import os, sys\nsaid = str([{seen}])"
    assert physics.verify("X_01", "Initial", code).feedback == "[False, None, False]"


def test_an_interpreter_without_it_is_named(tmp_path):
    venv.create(tmp_path, symlinks=True)
    with pytest.raises(ValueError, match="No module named 'pace_bench'"):
        upstream.connect(tmp_path / "bin" / "python")


@pytest.mark.skipif("PACE_BENCH_PYTHON" not in os.environ, reason="PACE_BENCH_PYTHON is not set")
def test_the_real_bridge_stands_in_its_source_and_not_in_its_first_target():
    tasks = upstream.connect(os.environ["PACE_BENCH_PYTHON"])
    assert sum(len(task.environments) - 1 for task in tasks.values()) == 144
    scores = [physics.verify("S_01", name, tasks["S_01"].reference("Initial")).score for name in ("Initial", "Stage-1")]
    assert scores == pytest.approx([100, -14.29], abs=0.01)
