import socket
import time

import pytest

from lab import llm
from lab.llm import Reply, Sampling, Server, Unavailable, server
from lab.llm.loopback import completion, serving

KEY = "sk-swordfish-12345"


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(server, "FIRST_WAIT", 0.001)


def refusal(status, message="no", code=None, **headers):
    return status, {"error": {"message": message, "code": code}}, headers


def test_a_request_is_a_plain_chat_completion_and_needs_no_key():
    with serving(lambda _: "hello") as (url, requests):
        reply = Server("m", url).complete("hi", Sampling(max_tokens=9, seed=4))
    assert (reply.text, reply.prompt_tokens, reply.completion_tokens, reply.cut) == ("hello", 11, 7, False)
    sent = {"model": "m", "messages": [{"role": "user", "content": "hi"}], "path": "/v1/chat/completions"}
    assert requests == [sent | {"temperature": 0.7, "top_p": 0.95, "max_tokens": 9, "seed": 4, "key": "Bearer none"}]


def test_a_reply_in_parts_is_joined_and_a_placeholder_key_is_left_in_it():
    parts = [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "any"}, {"type": "text", "text": "thing"}]
    with serving(lambda _: completion(parts)) as (url, _):
        assert Server("m", url, api_key="anything").complete("hi").text == "anything"


def test_a_null_reply_is_empty_and_missing_counts_are_not_zero():
    with serving(lambda _: completion(None, "length", usage=False)) as (url, _):
        reply = Server("m", url).complete("hi")
    assert (reply.answer, reply.cut, reply.prompt_tokens) == ("", True, None)


@pytest.mark.parametrize(
    ("text", "answer"), [("<think>a</think>\nb", "b"), ("a</think>b</think> c", "c"), ("<think>7", ""), ("d", "d")]
)
def test_reasoning_is_no_part_of_the_answer(text, answer):
    assert Reply(text).answer == answer


@pytest.mark.parametrize(
    "fault",
    [
        refusal(500),
        refusal(429),
        refusal(408),
        (200, [b"<html>"], {}),
        {"choices": []},
        completion("", "error"),
        {"error": "overloaded"},
    ],
    ids=str,
)
def test_a_passing_fault_is_tried_again(fault):
    answers = iter([fault, fault, "done"])
    with serving(lambda _: next(answers)) as (url, requests):
        assert Server("m", url).complete("hi").text == "done" and len(requests) == 3


@pytest.mark.parametrize(
    ("fault", "tries"),
    [
        *((refusal(status), 1) for status in (400, 401, 403, 404)),
        (refusal(429, code="insufficient_quota"), 1),
        (refusal(429, **{"Retry-After": "9999"}), 1),
        (refusal(503), server.TRIES),
        (refusal(429), server.LIMITED_TRIES),
    ],
    ids=str,
)
def test_there_is_one_layer_of_retries_and_none_for_a_lasting_fault(fault, tries):
    with serving(lambda _: fault) as (url, requests), pytest.raises(Unavailable, match=f"status {fault[0]}: no"):
        Server("m", url).complete("hi")
    assert len(requests) == tries


def test_a_closed_port_is_an_outage():
    with socket.socket() as closed, pytest.raises(Unavailable, match="refused"):
        closed.bind(("127.0.0.1", 0))
        Server("m", f"http://127.0.0.1:{closed.getsockname()[1]}").complete("hi")


@pytest.mark.parametrize("pause", [0.02, 5], ids=["blanks", "silence"])
def test_the_deadline_holds_for_a_reply_that_never_ends(pause):
    def endless(_):
        for _ in range(1000):
            yield b" "
            time.sleep(pause)

    with serving(endless) as (url, _), pytest.raises(Unavailable, match="within the deadline"):
        Server("m", url, deadline=0.5).complete("hi")


def test_the_key_is_sent_and_never_repeated(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n")
    answers = iter([f"you sent {KEY}", refusal(401, f"wrong key {KEY}")])
    with serving(lambda _: next(answers)) as (url, requests):
        assert Server("m", url).complete("hi").text == "you sent [key]" and requests[0]["key"] == f"Bearer {KEY}"
        with pytest.raises(Unavailable, match="wrong key") as caught:
            Server("m", url.replace("//", "//me:hunter2@")).complete("hi")
    assert KEY not in str(caught.value) and "hunter2" not in str(caught.value)


def test_a_name_means_a_server_s_model_or_one_on_this_machine(monkeypatch):
    assert isinstance(llm.connect("owner/model"), llm.Local)
    with pytest.raises(ValueError, match="give the base URL"):
        llm.connect("model")
    with pytest.raises(ValueError, match="must look like"):
        llm.connect("model", "localhost:8000")
    with serving(lambda _: "served") as (url, _):
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        assert llm.connect("owner/model").complete("hi").text == "served"
