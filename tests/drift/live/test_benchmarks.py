"""Each adapter, on its real package, with answers that are known to be right and wrong."""

import gzip
import json
import os
import shutil
import socket

import pytest

from lab.drift.live import Benchmark, workers
from lab.drift.live.packages import BFCL, EVALPLUS
from lab.jail import jail
from lab.llm import Reply
from lab.llm.cache import Cache

pytestmark = pytest.mark.skipif(not jail([], scratch=True), reason="bubblewrap does not work here")
RIGHT = "def double(x):\n    return 2 * x\n"


def installed(package):
    try:
        return package.python()
    except OSError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def doubling(tmp_path_factory):
    problem = {"task_id": "HumanEval/0", "prompt": "def double(x):\n", "canonical_solution": "    return 2 * x\n"}
    problem |= {"entry_point": "double", "base_input": [[2]], "plus_input": [[3]], "atol": 0}
    (data := tmp_path_factory.mktemp("problems") / "own.jsonl").write_text(json.dumps(problem))
    with Benchmark("HumanEval+", python=installed(EVALPLUS), data=data) as benchmark:
        yield benchmark


def test_code_is_found_in_a_reply_and_must_pass_the_added_inputs_too(doubling):
    replies = {
        RIGHT: True,
        f"Here:\n```python\n{RIGHT}print(input())\n```\nUse it:\n```python\ndouble(1)\n```": True,
        f"```python\n{RIGHT}": True,
        f"Here it is.\n{RIGHT}That is all.": True,
        "def double(x):\n    return x * x": False,
        "def double(x):\n    while True: pass\n    return 1": False,
        "import os\ndef double(x):\n    return os._exit(0)": False,
        "": False,
    }
    assert {reply: doubling.check("HumanEval/0", reply) for reply in replies} == replies


def test_code_reaches_no_file_key_or_server_of_the_user_s(doubling, tmp_path):
    def works(line):
        return doubling.check("HumanEval/0", f"import os, socket\ndef double(x):\n    {line}\n    return 2 * x")

    (private := tmp_path / "private").write_text("mine")
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert not works(f"socket.create_connection({server.getsockname()}, 0.5)")
    assert works("os.stat('/usr')") and not works(f"os.stat({str(private)!r})")
    assert not works("os.environ['PATH']") and not works("os.open(os.__file__, os.O_WRONLY)")


def test_what_an_answer_leaves_in_the_scratch_folder_is_gone_for_the_next(doubling):
    def reply(line):
        return f"import os\ndef double(x):\n    {line}\n    return 2 * x"

    assert doubling.check("HumanEval/0", reply("os.write(os.open('/tmp/a', os.O_CREAT | os.O_WRONLY), bytes(2**21))"))
    assert doubling.check("HumanEval/0", reply("assert not os.path.exists('/tmp/a')"))


def test_without_a_jail_nothing_runs(monkeypatch):
    python = installed(BFCL)
    monkeypatch.setattr(workers, "jail", lambda *_, **__: ())
    with pytest.raises(PermissionError, match="bubblewrap"):
        Benchmark("bfcl:live_parallel", python=python)


def test_mbpp_s_inputs_are_converted_and_compared_as_evalplus_does(shared):
    data = shared("datasets/humaneval_plus_pool") / "mbpp_plus.jsonl.gz"
    with gzip.open(data) as file:
        problems = {own["task_id"]: own for own in map(json.loads, file)}
    with Benchmark("mbpp+", python=installed(EVALPLUS), data=data) as benchmark:
        assert len(benchmark.tasks) == 378
        for id in ("Mbpp/2", "Mbpp/124", "Mbpp/737"):  # sets, complex numbers, and a match object
            assert benchmark.check(id, problems[id]["canonical_solution"])
            assert not benchmark.check(id, f"def {problems[id]['entry_point']}(*_):\n    return ()")


def test_bfcl_checks_single_calls_in_three_languages_and_whole_dialogues():
    area, play = "calculate_triangle_area", "spotify.play"
    java = "GeometryPresentation.createPresentation(controller={}, parent=mapArea)"
    turns = [
        "[cd(folder='document'), mkdir(dir_name='temp'), mv(source='final_report.pdf', destination='temp')]",
        "[cd(folder='temp'), grep(file_name='final_report.pdf', pattern='budget analysis')]",
        "[sort(file_name='final_report.pdf')]",
        "[cd(folder='..'), mv(source='previous_report.pdf', destination='temp'), cd(folder='temp'), "
        "diff(file_name1='final_report.pdf', file_name2='previous_report.pdf')]",
    ]
    dialogue = [reply for turn in turns for reply in (turn, "Done.")]
    swift, five = f"{play}(artist='Taylor Swift', duration=20)", f"{play}(artist='Maroon 5', duration=15)"
    field = "validateUserInput(inputField='userInputField', isComplete={})"
    cases = [
        ("simple_python_0", f"[{area}(base=10, height=5)]", f"[{area}(base=10, height=6)]"),
        ("parallel_0", f"[{five}, {swift}]", f"[{swift}]"),
        ("simple_java_0", java.format("mapController"), java.format("other")),
        ("simple_javascript_0", field.format("true"), field.format("false")),
        ("irrelevance_0", "None of them fits.", "[determine_body_mass_index(weight=1, height=2)]"),
        ("multi_turn_base_0", dialogue, [*dialogue[:6], "Done."]),
    ]
    with Benchmark("bfcl", python=installed(BFCL)) as benchmark:
        assert len(benchmark.tasks) == 4441
        for task, right, wrong in cases:
            assert (benchmark.check(task, right), benchmark.check(task, wrong)) == (True, False), task
        replies = iter(dialogue)
        episode = benchmark.play(benchmark.tasks["multi_turn_base_0"], lambda *_: Reply(next(replies)), Cache())
        assert episode.passed and len(episode.turns) == 8 and "current_working_directory" in episode.answer
        with pytest.raises(ValueError, match="not over"):
            benchmark.check("multi_turn_base_0", dialogue[:3])


@pytest.mark.skipif("DRIFTLAB_TAU2" not in os.environ, reason="DRIFTLAB_TAU2 names no interpreter with tau2-bench")
def test_tau2_rewards_the_database_s_end_state():
    def call(id):
        return f'<tool_call>{{"name": "cancel_reservation", "arguments": {{"reservation_id": "{id}"}}}}</tool_call>'

    with Benchmark("tau2:airline", python=os.environ["DRIFTLAB_TAU2"]) as benchmark:
        assert len(benchmark.tasks) == 50
        assert benchmark.check("airline/0", ["Cancel it.", "<tool_call>oops</tool_call>", "I may not.", "###STOP###"])
        assert not benchmark.check("airline/0", ["Cancel it.", call("EHGLP3"), "Done.", "###STOP###"])
        assert benchmark.check("airline/19", ["Cancel it.", call("Z7GOZK"), "Done.", "###STOP###"])
        assert not benchmark.check("airline/19", ["Cancel it.", "No.", "###STOP###"])


def test_bad_input_is_named(tmp_path):
    (notes := tmp_path / "notes.jsonl").write_text('{"task_id": "x"}')
    cases = {
        "did you mean 'humaneval\\+'": lambda: Benchmark("humaneval"),
        "no offline category 'web_search'": lambda: Benchmark("bfcl:web_search", python=installed(BFCL)),
        "does not hold its problems": lambda: Benchmark("humaneval+", python=installed(EVALPLUS), data=notes),
        "No module named 'bfcl_eval'": lambda: Benchmark("bfcl", python=installed(EVALPLUS)),
        "cannot run it": lambda: Benchmark("bfcl", python=shutil.which("true")),
    }
    for cause, make in cases.items():
        with pytest.raises(ValueError, match=cause):
            make()
