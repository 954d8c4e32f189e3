import base64
import json
import os
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace
from io import BytesIO
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from lab import llm, physics
from lab.adapt import METHODS, adapt, load, named
from lab.adapt.prompts import design_in, fenced
from lab.llm import Reply
from lab.llm.loopback import serving
from lab.physics.tasks import _tasks
from tests.adapt.world import Script, design, played, prompts

BRIDGE = physics.tasks()["bridge"]
PROMPTING = [name for name, kind in METHODS.items() if kind.needs_model and not kind.trains]
LONG = "x = 1  # " + "long " * 20


def arguments(url, *more):
    return [
        "adapt",
        "--task",
        "bridge",
        "--environment",
        "target-1",
        "--model",
        "m",
        "--base-url",
        url,
        *map(str, more),
    ]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (f"```python\ny = 2\n```\nor\n```\n{LONG}\n```", LONG),
        (f"```py\n{LONG * 2}\n```</think>Here: ```python\r\n  {LONG}```", LONG),
        (f"<think>```\n{LONG}\n```", None),
        (f"```python\n{LONG}", None),
        ("```python\npass\n```", None),
        (LONG, None),
        (f"I use ``` as asked\n```text\n{LONG * 2}\n```\n```Python\n{LONG}\n```", LONG),
    ],
)
def test_the_design_is_the_longest_closed_block_after_the_reasoning(text, code):
    assert design_in(Reply(text)) == (code and code.rstrip() + "\n")


@given(st.text("`\n a~"))
def test_no_design_can_close_its_fence(tail):
    assert design_in(Reply(fenced(LONG + tail))).split() == (LONG + tail).split()


def test_a_reply_without_a_design_gets_two_free_retries(tmp_path, dictation):
    replies = iter(["no", "no", design(20), "no", "no", "no"])
    record = played(tmp_path, "vanilla", lambda _: next(replies), 20, seed=5)
    assert (record.stop, len(record.revisions)) == ("no design", 1)
    assert [call.seed for call in record.calls] == [1006, 1106, 1206, 1007, 1107, 1207]


def test_a_run_stops_after_the_batch_that_holds_a_pass(tmp_path, dictation):
    record = played(tmp_path, "reasoning-bank", Script([1, 2, 100, 3]), 20)
    assert (record.stop, len(record.revisions), record.calls[-1].purpose) == ("passed", 4, "design")


def test_search_needs_no_model_and_tells_tuning_from_redesign(tmp_path):
    results = adapt("search", "shelf", out=tmp_path, attempts=60)
    solved = set(results.pairs().query("passed > 0")["environment"])
    assert solved and not solved & set(physics.redesigns("shelf"))
    assert set(results.runs.query("not passed")["attempts"]) == {60}
    assert not results.attempts.duplicated(["environment", "run", "code"]).any()
    assert results.records[0].attempts[1].code != results.records[1].attempts[1].code


@pytest.mark.parametrize("task", physics.tasks())
def test_no_hidden_value_or_reference_design_reaches_a_prompt(task, tmp_path, monkeypatch):
    """Worlds that differ in what is hidden must give the same prompts. `validate` checks the feedback itself."""
    kind, verdict = physics.tasks()[task], physics.Verdict(1, "failed", "It fell.")
    source, hidden = kind.reference("source"), {name for name, own in kind.parameters.items() if not own.visible}
    monkeypatch.setattr(physics, "verify", lambda *_: verdict)
    monkeypatch.setattr(physics, "replay", lambda *_: physics.Rollout("", replace(verdict, outcome="limit")))

    def told(mode, method, value):
        """The value sets which target changes which hidden parameter, in which direction and how far."""
        secrets = [dict.fromkeys(hidden & set(own), value) for own in kind.mutations][:: 1 if value < 2000 else -1]
        seen = [{name: own[name] for name in own if name not in hidden} for own in kind.mutations]
        changed = {"mutations": list(map(dict.__or__, seen, secrets)), "designs": [source, *[f"{value}"] * 4]}
        monkeypatch.setitem(_tasks, task, type(task, (kind,), changed | dict.fromkeys(hidden, 2000 + value / 10)))
        out = tmp_path / str(value)
        results = adapt(method, task, out=out, model=Script(count()), attempts=2, runs=1, mode=mode)
        return [call.prompt for record in results.records for call in record.calls]

    assert told("video", "vanilla", 1234.5) == told("video", "vanilla", 6789.5)
    for method in PROMPTING:
        assert told("change-hidden", method, 1234.5) == told("change-hidden", method, 6789.5)
    scratch = told("from-scratch", "reasoning-bank", 1234.5)
    assert scratch == told("from-scratch", "reasoning-bank", 6789.5)
    assert not any("(was" in prompt or source.strip() in prompt or "may have changed" in prompt for prompt in scratch)
    assert "from 2123.45 to 1234.5" in "".join(told("change-exposed", "vanilla", 1234.5))


def test_from_scratch_has_no_attempt_0(tmp_path):
    reply = fenced(BRIDGE.reference("source"))
    (record,) = adapt(
        "vanilla", "bridge", "source", out=tmp_path, model=lambda _: reply, mode="from-scratch", runs=1
    ).records
    assert [(attempt.number, attempt.passed) for attempt in record.attempts] == [(1, True)]


def test_a_vision_model_s_description_joins_the_feedback(tmp_path):
    with serving(lambda _: "the deck sags") as (url, requests):
        model = Script([1])
        record = played(tmp_path, "vanilla", model, 1, mode="video", vision=llm.Server("eyes", url))
    assert "What a viewer saw: the deck sags" in prompts(record)[0]
    sent = requests[0]["messages"][0]["content"][1]["image_url"]["url"]
    assert Image.open(BytesIO(base64.b64decode(sent.partition(",")[2]))).size == (1344, 576)


@pytest.mark.parametrize("method", PROMPTING)
def test_a_run_cut_at_any_line_goes_on_to_the_same_end_without_paying_twice(tmp_path, dictation, method):
    class Seeded(llm.Model):
        name, paid = "seeded", 0

        def complete(self, prompt, sampling, image):
            self.paid += 1
            return Reply(f"ADD a: {len(prompt)}\n{design((sampling.seed * 7 + len(prompt)) % 80)}")

    method = named(method, rounds=1) if method == "self-refine" else method
    whole = played(tmp_path, method, Seeded(), 4)
    (path,) = tmp_path.rglob("*.jsonl")
    lines = path.read_bytes().splitlines(keepends=True)
    for kept in range(1, len(lines)):
        path.write_bytes(b"".join(lines[:kept]) + lines[kept][:9])
        stored = len(load(path).records[0].calls)
        again = played(tmp_path, method, model := Seeded(), 4)
        assert again.calls == whole.calls and model.paid == len(whole.calls) - stored
        assert [own.code for own in again.attempts] == [own.code for own in whole.attempts]
        assert load(path).records == [again]


@pytest.mark.parametrize("change", [{"attempts": 3}, {"seed": 1}, {"temperature": 0.2}, {"max_tokens": 5}], ids=str)
def test_changed_settings_are_refused_by_name_before_any_call(tmp_path, dictation, change):
    played(tmp_path, "vanilla", Script([1, 2]), 2)
    with pytest.raises(ValueError, match=f"{next(iter(change))} was"):
        adapt("vanilla", "bridge", out=tmp_path, model=Script([]), **{"attempts": 2} | change)
    assert len(list(tmp_path.rglob("*.jsonl"))) == 1


def test_a_method_that_takes_another_course_is_refused_before_it_pays(tmp_path, dictation, monkeypatch):
    with pytest.raises(StopIteration):
        played(tmp_path, "vanilla", Script([1]), 2)
    monkeypatch.setattr("lab.adapt.prompts.CHANGED", "Other words.")
    with pytest.raises(ValueError, match="another course"):
        played(tmp_path, "vanilla", Script([]), 2)


@pytest.mark.parametrize(
    ("method", "options", "cause"),
    [
        ("vanila", {}, "did you mean 'vanilla'"),
        ("vanilla", {}, "needs a model"),
        ("seal", {"model": str}, "must run on this machine"),
        ("search", {"mode": "from-scratch"}, "cannot run from scratch"),
        ("search", {"mode": "video"}, "no use for the mode"),
        ("search", {"environments": "source"}, "take a target"),
        ("search", {"base_url": "x"}, "unknown setting"),
        ("search", {"attempts": 0}, "attempts must be"),
        ("search", {"tasks": "brige"}, "did you mean 'bridge'"),
        ("search", {"environments": "Stage-1"}, "unknown environment"),
    ],
)
def test_what_cannot_work_is_refused_and_writes_nothing(tmp_path, method, options, cause):
    with pytest.raises(ValueError, match=cause):
        adapt(method, out=tmp_path, **options)
    assert not list(tmp_path.iterdir())


def test_sixteen_runs_wait_for_the_server_together(tmp_path, dictation):
    together = threading.Barrier(16, timeout=60)
    with serving(lambda _: design(together.wait() + 20)) as (url, _):
        results = adapt("vanilla", "statics", out=tmp_path, model=llm.Server("m", url), attempts=1)
    assert sorted(results.runs["best_score"]) == list(range(20, 36))


def test_an_outage_among_many_threads_loses_no_paid_reply(tmp_path, dictation):
    numbers = count()
    with serving(lambda _: (404, {}, {}) if next(numbers) == 20 else design(20)) as (url, requests):
        options = {"out": tmp_path, "model": llm.Server("m", url), "attempts": 7}
        with pytest.raises(llm.Unavailable, match="404"):
            adapt("tree-of-thoughts", "bridge", **options)
        assert len(requests) < 56 and set(adapt("tree-of-thoughts", "bridge", **options).runs["attempts"]) == {7}
    assert len(requests) == 8 * 7 + 1


def test_calls_under_way_at_ctrl_c_are_kept_for_the_next_try(tmp_path, dictation):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background starts with it ignored
    both = threading.Barrier(2, lambda: os.kill(os.getpid(), signal.SIGINT), timeout=60)

    def slow(_):
        both.wait()
        time.sleep(0.5)
        return design(20)

    with serving(slow) as (url, requests):
        options = {"out": tmp_path, "model": llm.Server("m", url), "attempts": 1}
        with pytest.raises(KeyboardInterrupt):
            adapt("vanilla", "bridge", "target-1", **options)
        assert adapt("vanilla", "bridge", "target-1", **options).runs["best_score"].tolist() == [20, 20]
    assert len(requests) == 2


def test_a_refused_prompt_stops_only_its_own_run(tmp_path, dictation):
    with (
        serving(lambda request: (400, {}, {}) if request["seed"] == 1002 else design(20)) as (url, _),
        pytest.raises(llm.Refused, match=r"1 of 2 runs .*run-1\.jsonl, because .* 400"),
    ):
        adapt("vanilla", "bridge", "target-1", out=tmp_path, model=llm.Server("m", url), attempts=2, workers=1)
    assert [record.stop for record in load(tmp_path).records] == [None, "budget"]


def test_another_function_is_another_model(tmp_path, dictation):
    played(tmp_path, "vanilla", lambda _: design(1), 1)
    assert played(tmp_path, "vanilla", lambda _: design(1), 1).stop == "budget"
    with pytest.raises(ValueError, match="model_version was"):
        played(tmp_path, "vanilla", lambda _: design(2), 1)


def test_the_command_reports_runs_and_an_outage_is_no_attempt(driftlab, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-swordfish")
    quota = (429, {"error": {"message": "sk-swordfish is empty", "code": "insufficient_quota"}}, {})
    answers = iter([fenced(BRIDGE.reference("source")), quota, fenced(BRIDGE.reference("target-1"))])
    with serving(lambda _: next(answers)) as (url, _):
        stopped = driftlab(*arguments(url, "--runs", 1, "--json"))
        assert (stopped.returncode, stopped.stdout, stopped.stderr.count("\n")) == (2, "", 1)
        assert "[key] is empty" in stopped.stderr and len(load(tmp_path).attempts) == 2
        done = driftlab(*arguments(url, "--runs", 1, "--json"))
    (run,) = json.loads(done.stdout)["runs"]
    assert (done.returncode, run["passed"], run["best_score"], run["failure_class"]) == (0, True, 100, None)
    assert (run["attempts"], run["prompt_tokens"], run["completion_tokens"]) == (2, 22, 14)
    assert "swordfish" not in next(tmp_path.rglob("*.jsonl")).read_text()


def test_a_killed_command_goes_on_where_it_was(driftlab, tmp_path):
    def script(_):
        if len(requests) == 3:
            process.kill()
            process.wait()
        return fenced(BRIDGE.reference("source"))

    with serving(script) as (url, requests):
        command = arguments(url, "--runs", 1, "--attempts", 4, "--out", tmp_path)
        process = subprocess.Popen([sys.executable, "-m", "lab.cli", *command], cwd=tmp_path)
        process.wait(120)
        done = driftlab(*command)
    assert [request["seed"] for request in requests] == [1001, 1002, 1003, 1003, 1004]
    assert done.returncode == 1 and "after attempt 4, design_fixation" in done.stdout


def test_a_result_of_format_1_opens_whole():
    (record,) = load(Path(__file__).with_name("stored")).records
    assert [call.purpose for call in record.calls] == ["practice", "rules", "design", "design"]
    assert [own.outcome for own in record.practice + record.attempts] == [
        "passed",
        "passed",
        "failed",
        "broken",
        "passed",
    ]
    assert record.attempts[2].call == record.calls[3] and record.stop == "passed"
