import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from lab.llm import Judge, Refused, Sampling, Scripted
from lab.llm.cache import Cache, Cached, Spent


def counting():
    asked = []

    def reply(prompt):
        asked.append(prompt)
        time.sleep(0.01)
        if prompt == "too long":
            raise Refused(prompt)
        return str(len(asked))

    return Scripted(reply), asked


def test_a_reply_is_paid_for_once_across_threads_and_processes_but_anew_with_another_seed(tmp_path):
    model, asked = counting()
    with ThreadPoolExecutor(4) as pool:
        replies = pool.map(Cached(model, Cache(tmp_path / "c")).complete, ["a"] * 4)
    assert [reply.text for reply in replies] == ["1"] * 4
    with (tmp_path / "c").open("a") as file:
        file.write('{"key": "cut off by a kill')
    again = Cached(model, Cache(tmp_path / "c"))
    assert [again.complete("a", Sampling(seed=seed)).text for seed in (0, 1, 1)] == ["1", "2", "2"]
    assert Cached(model, Cache(tmp_path / "c", cap=0)).complete("a", Sampling(seed=1)).text == "2" and len(asked) == 2


def test_a_cached_judge_judges_the_same_answer_again_and_resumes_for_free(tmp_path):
    model, asked = counting()
    for _ in range(2):
        judge = Judge(Cached(model, Cache(tmp_path / "c")))
        assert [judge("q", "anchor") for _ in range(3)] == [1, 2, 3] and len(asked) == 3


def test_the_cap_holds_for_threads_and_for_the_probe_after_a_refusal():
    model, asked = counting()
    with ThreadPoolExecutor(8) as pool, pytest.raises(Spent, match="cap of 3"):
        list(pool.map(Cached(model, Cache(cap=3)).complete, "abcdefgh"))
    with pytest.raises(Spent):
        Cached(model, Cache(cap=1)).attempt("too long", Sampling(), Refused)
    assert len(asked) == 4


def test_the_first_format_opens(tmp_path):
    stored = shutil.copy(Path(__file__).with_name("stored") / "cache-1.jsonl", tmp_path)
    assert Cached(Scripted(str.upper), Cache(stored, cap=0)).complete("kept").text == "KEPT"


@pytest.mark.parametrize(("text", "cause"), [("my notes\n", "no cache"), ('{"driftlab_cache": 9}\n', "later")])
def test_another_file_is_refused_and_left_alone(text, cause, tmp_path):
    (path := tmp_path / "c").write_text(text)
    with pytest.raises((ValueError, OSError), match=cause):
        Cache(path)
    assert path.read_text() == text
