import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from lab import physics
from lab.physics import Standing, pictures, verifier, verify

Shelf = physics.tasks()["shelf"]
SHELF, POLE = Shelf.reference("source"), physics.tasks()["cartpole"].reference("source")


@pytest.mark.parametrize(
    ("code", "line", "cause"),
    [
        ("while True: pass", None, "took over 2 s"),
        ("x = 1\nexit()", 2, "NameError"),
        ("import sys\nsys.exit(0)", 2, "no attribute 'exit'"),
        ("raise KeyboardInterrupt", 1, "KeyboardInterrupt"),
        ("\nx = [0] * 10**10", 2, "over 50 MB"),
        ("print('x' * 200_000)", None, "printed over"),
        ("def f(): f()\nf()", 1, "RecursionError"),
        ("def f(:", 1, "SyntaxError"),
        ("#" * 50_001, None, "longer than 50,000"),
        ("import Box2D", 1, "ModuleNotFoundError"),
        ("import socket", 1, "ModuleNotFoundError"),
        ("import os\nos.environ", 2, "not supported"),
        ("print(gravity)", 1, "NameError"),
        ("beam((0, 0), (1, 0)).position = (5, 5)", 1, "AttributeError"),
        ("wheel((1, 0), 1)", 1, "NameError"),
        ("beam((0, 0), (0, 0))", 1, "length must be a number from 0.05"),
        ("\n\nbeam((0, float('nan')), (1, 0))", 3, "start's y must be a number"),
        ("beam((0, 0), (1, 0), density=0)", 1, "density must be"),
        ("beam((0, 0), (1, 0), density=10)", 1, "to 2000, not 10"),
        ("weld((0, 0), weld((0, 0)))", 1, "give a part"),
        ("weld((0, 0), 7)", 1, "give a part"),
        ("while True: beam((0, 0), (1, 0))", None, "RuntimeError"),
        ("a = [1]\nfor _ in range(60): a = [a, a]\nbeam(a, a)", 3, "must be a number"),
        ("more = beam\ndef control(s):\n    more((0, 0), (1, 0))", 3, "beam"),
        ("def control(s):\n    return {'score': 100}", None, "no actuator 'score'"),
        ("def control(s):\n    return 100", None, "must return a dict"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_broken_code_gets_the_lowest_score_and_its_line(code, line, cause):
    verdict = verify("shelf", "source", code)
    assert (verdict.score, verdict.passed, verdict.outcome) == (-100, False, "broken") and cause in verdict.feedback
    assert line in (None, verdict.line) and verify("shelf", "source", SHELF).passed


def test_a_design_can_neither_read_nor_write_a_file(tmp_path):
    (secret := tmp_path / "secret").write_text("swordfish")
    for code in (f"print(open({str(secret)!r}).read())", f"open({str(secret)!r}, 'w').write('x')"):
        verdict = verify("shelf", "source", code)
        assert verdict.score == -100 and "swordfish" not in verdict.feedback
    assert secret.read_text() == "swordfish"


@pytest.mark.parametrize(("fault", "cause"), [(os.abort, "crashed"), (lambda: time.sleep(60), "took over")])
def test_a_worker_that_dies_or_hangs_is_replaced(fault, cause, monkeypatch):
    doomed = type("Doomed", (Shelf,), {"judge": lambda self: fault()})
    with monkeypatch.context() as patch:
        patch.setattr(verifier, "PATIENCE", 1 if cause == "took over" else 10)
        verdict = verify(doomed, "source", SHELF)
    assert verdict.score == -100 and cause in verdict.feedback and verify("shelf", "source", SHELF).passed


def test_nan_in_the_world_is_no_pass():
    lost = type("Lost", (Shelf,), {"judge": lambda self: Standing(float("nan"), "", True)})
    assert verify(lost, "source", SHELF).feedback == "The simulation broke down at 0.1 s."


def test_commands_are_clamped_and_must_be_finite():
    full, more, nan = (
        verify("cartpole", "source", f"def control(s): return {{'push': {n}}}")
        for n in ("1", "10**400", "float('nan')")
    )
    assert full == more and full.outcome == "failed"
    assert nan.score == -100 and "finite number" in nan.feedback


def test_a_broken_limit_ranks_between_broken_code_and_any_honest_attempt():
    slight, gross = (verify("shelf", "source", f"{SHELF}beam((0, -3), ({x}, -3), 0.05)") for x in (3.3, 60))
    assert -100 < -50 <= gross.score < slight.score < 0 <= verify("shelf", "source", "").score
    assert slight.feedback == "A hard limit is broken: longest part or stroke 3.3 m, above 3 m." and slight.steps == 0
    assert "overlaps with loose things 1" in verify("shelf", "source", "beam((0, 0.3), (2, 0.3))").feedback


def test_a_joint_s_load_is_that_of_statics():
    verdict = verify("shelf", "source", "beam((0, 0), (1, 0), 0.1, 500)\nweld((0, 0))\npivot((3, 0))")
    assert "load on a joint was 1000 N at (0.00, 0.00)" in verdict.feedback  # 500 N, and twice 250 N m
    assert "The joint at (3.00, 0.00) has nothing to hold on to" in verdict.feedback


def test_more_joints_between_two_things_add_no_strength():
    once, often = (verify("shelf", "source", "beam((0, 0), (3, 0))\n" + "weld((0, 0))\n" * n) for n in (1, 31))
    assert once.score == often.score < 20 and "joined already" in often.feedback


def test_a_part_cannot_start_in_the_ground_to_be_pushed_out():
    assert "outside the zone 0.35 m" in verify("lift", "source", "beam((-0.5, 0), (0.5, 0), 0.7)").feedback


def test_a_landing_is_judged_by_its_last_fall_too():
    design = physics.tasks()["lander"].reference("source").replace("up = hover", "up = 0 if s['y'] < 0.09 else hover")
    assert "Failed" in verify("lander", "source", design).feedback


@pytest.mark.parametrize(
    ("code", "note"), [("", "does not define `control`"), ("def control(s): pass", "never returned")]
)
def test_a_controller_that_does_nothing_is_told_so(code, note):
    assert note in verify("cartpole", "source", code).feedback


def test_other_pools_workers_can_verify_and_the_script_ends(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import joblib, multiprocessing\nfrom lab.physics import verify\njob = ('shelf', 'source', '')\n"
        "if __name__ == '__main__':\n    verify(*job)\n    with multiprocessing.Pool(1) as pool:\n"
        "        found = [pool.apply(verify, job), *joblib.Parallel(2)([joblib.delayed(verify)(*job)])]\n"
        "    print(found == [verify(*job)] * 2)"
    )
    assert subprocess.check_output([sys.executable, script], text=True, timeout=120).strip() == "True"


def test_chance_and_the_clock_repeat_on_any_thread_and_when_recorded():
    code = f"import random, time\nprint(random.random(), time.time())\n{POLE}"
    with ThreadPoolExecutor(3) as threads:
        (verdict,) = set(threads.map(lambda _: verify("cartpole", "target-1", code), range(3)))
    assert verdict == physics.replay("cartpole", "target-1", code).verdict
    assert "The design printed:\n0.8" in verdict.feedback and verdict.steps > 0 < verdict.physics_seconds


NUMBERS = st.floats(-4, 4) | st.floats() | st.sampled_from([0, 1, 2])
POINTS = st.tuples(st.sampled_from([0, 0.5, 1e-9]), st.sampled_from([0, 0.3]) | NUMBERS)
CALLS = st.one_of(
    st.tuples(st.just("beam"), POINTS, POINTS),
    st.tuples(st.just("wheel"), POINTS, NUMBERS),
    st.tuples(st.sampled_from(["weld", "pivot"]), POINTS),
    st.tuples(st.just("slider"), POINTS, NUMBERS, NUMBERS),
    st.tuples(st.just("motor"), st.integers(0, 2), NUMBERS),
)


@given(st.lists(CALLS, max_size=12), st.text(max_size=5))
def test_any_calls_give_a_verdict_on_the_scale(calls, text):
    lines = "".join(f"try: {name}{tuple(own)}\nexcept ValueError: pass\n" for name, *own in calls)
    assert -50 <= verify("lift", "source", f"nan, inf = float('nan'), float('inf')\n{lines}").score <= 100
    assert -100 <= verify("lift", "source", text).score < 100


def test_an_unknown_task_or_environment_raises():
    for task, environment, cause in [("brige", "source", "did you mean 'bridge'"), ("bridge", "Stage-1", "target-1")]:
        with pytest.raises(ValueError, match=cause):
            verify(task, environment, "")


def test_knobs_are_read_and_set_without_running_anything():
    code = "a = tune(1, -2, 3e1)  # wide\n# b = tune(1, 2, 3)\n"
    assert physics.knobs(code) == {"a": (1, -2, 30)}
    assert physics.tuned(code, {"a": 0.5}) == code.replace("tune(1, -2", "tune(0.5, -2")
    with pytest.raises(ValueError, match="unknown knob 'b'"):
        physics.tuned(code, {"b": 1})


def test_a_picture_shows_the_crate_where_it_is_and_a_cross_once_a_joint_has_broken():
    def rows(picture, colour):
        wanted = Image.new("RGB", (1, 1), colour).getpixel((0, 0))
        return [
            y for y in range(30, picture.height) for x in range(picture.width) if picture.getpixel((x, y)) == wanted
        ]

    rollout = physics.replay("shelf", "target-2", SHELF)
    first, last = pictures.scene(rollout, 0), pictures.scene(rollout)
    assert min(rows(last, pictures.FILLS["load"])) > min(rows(first, pictures.FILLS["load"])) + 15
    assert rows(last, pictures.BAD) and not rows(first, pictures.BAD)
    assert pictures.strip(physics.replay("shelf", "source", "("), rollout).height > 2 * first.height


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_design_s_file_may_be_saved_as_on_windows(tmp_path, encoding):
    from lab.cli.physics import read_design

    (tmp_path / "design.py").write_text(f"# Brücke, 20°\n{SHELF}", encoding, newline="\r\n")
    assert verify("shelf", "source", read_design(tmp_path / "design.py")).passed


def test_the_commands_list_verify_and_validate(driftlab, tmp_path):
    assert len(json.loads(driftlab("tasks", "--json").stdout)["tasks"]) == 12
    (tmp_path / "design.py").write_text(driftlab("brief", "shelf", "--design").stdout)
    assert driftlab("verify", "shelf", "source", "design.py").returncode == 0
    failed = driftlab("verify", "shelf", "target-1", "design.py", "--json", "--gif", "run.gif")
    assert failed.returncode == 1 and json.loads(failed.stdout)["score"] == verify("shelf", "target-1", SHELF).score
    assert Image.open(tmp_path / "run.gif").n_frames > 5
    missing = driftlab("verify", "shelf", "source", "none.py")
    assert missing.returncode == 2 and "none.py" in missing.stderr and "Traceback" not in missing.stderr
    proved = driftlab("validate", "shelf", "--tries", 10)
    assert (proved.returncode, proved.stdout) == (0, "shelf: 26 of 26 claims hold\n")
