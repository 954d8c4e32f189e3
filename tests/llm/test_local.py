import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lab.llm import Local, Reply, Sampling, Unavailable, nearest
from lab.llm.lora import Lora, likelihood

RED, BLUE = ("beam", Reply("red red")), ("beam", Reply("blue green"))


def test_a_reply_follows_its_seed_and_leaves_the_global_generator_alone(tiny_model):
    model = Local(tiny_model)
    model.complete("beam", Sampling(max_tokens=1))
    state = torch.get_rng_state()
    first, again, other = (model.complete("red beam", Sampling(max_tokens=6, seed=seed)) for seed in (1, 1, 2))
    assert first.text == again.text != other.text and torch.equal(state, torch.get_rng_state())
    assert (first.prompt_tokens, first.completion_tokens, first.cut) == (3, 6, True)


def test_a_missing_model_or_too_long_a_prompt_is_named(tiny_model, tmp_path):
    with pytest.raises(Unavailable, match="cannot load the model"):
        Local(tmp_path).complete("hi")
    with pytest.raises(Unavailable, match="reads 2,048 tokens, and the prompt has 3,001"):
        Local(tiny_model).complete("red " * 3000)


def test_imitation_changes_the_answer_until_the_adapter_is_removed(tiny_model):
    model, greedy = Local(tiny_model), Sampling(0, max_tokens=4)
    before = model.complete("beam", greedy).text, likelihood(model, *BLUE)
    for _ in range(2):
        with Lora(model, 8, 0.01) as lora:
            lora.imitate([BLUE], 30)
            assert model.complete("beam", greedy).text == "blue green"
        assert (model.complete("beam", greedy).text, likelihood(model, *BLUE)) == before


@pytest.mark.parametrize("sign", [1, -1])
def test_reinforcement_follows_the_advantage_and_is_clipped(tiny_model, sign, monkeypatch):
    model = Local(tiny_model)

    def moves():
        before = [likelihood(model, *example) for example in (RED, BLUE)]
        with Lora(model, 8, 0.001) as lora:
            lora.reinforce([RED, BLUE], [sign, -sign], 60)
            return [sign * (likelihood(model, *own) - old) for own, old in zip((RED, BLUE), before, strict=True)]

    red, blue = moves()
    monkeypatch.setattr("lab.llm.lora.CLIP", (1, 1000))
    free_red, free_blue = moves()
    assert red > 0.05 and blue < -0.05 and red - blue < (free_red - free_blue) / 1.5


def test_a_real_model_answers_and_learns(hub):
    model, example = Local(hub("HuggingFaceTB/SmolLM2-135M-Instruct")), ("Say a word.", Reply("Trestle"))
    assert "Paris" in model.complete("What is the capital of France?", Sampling(0, max_tokens=10)).text
    before = likelihood(model, *example)
    with Lora(model, 8, 0.001) as lora:
        lora.imitate([example], 2)
        assert likelihood(model, *example) > before + 0.5


def test_rare_shared_words_make_a_text_near():
    texts = ["the wheel slips on the ramp", "the joint broke", "the the the"]
    assert nearest("A joint broke under the truck at 3.1 s", texts, 1) == ["the joint broke"]


def test_an_embedding_model_finds_a_meaning_without_shared_words(hub):
    texts = ["sensors are noisy", "tyres lose traction"]
    assert nearest("the wheel slips", texts, 1, hub("sentence-transformers/all-MiniLM-L6-v2")) == texts[1:]


@given(st.text(), st.lists(st.text()), st.integers(1, 5))
def test_retrieval_returns_some_of_the_texts(query, texts, count):
    found = nearest(query, texts, count)
    assert len(found) == min(count, len(texts)) and set(found) <= set(texts)
