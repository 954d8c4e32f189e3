"""Each method's own mechanism."""

import math
import re
from dataclasses import dataclass
from itertools import count

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.adapt import Draft, Method, named
from lab.adapt.methods.ttt_discover import advantages
from lab.llm import Local, Reply
from lab.llm.lora import likelihood
from tests.adapt.world import Script, design, played, prompts, shown

pytestmark = pytest.mark.usefixtures("dictation")


def test_vanilla_shows_attempt_0_then_the_earliest_best_then_the_latest(tmp_path):
    record = played(tmp_path, "vanilla", Script([5, 30, 30, 20, 1]), 5)
    assert list(map(shown, prompts(record))) == [[10], [10, 5], [10, 30], [10, 30, 30], [10, 30, 20]]
    assert "best attempt (number 2)" in prompts(record)[-1] and len(record.calls) == 5


def test_reflexion_puts_its_newest_three_reflections_before_the_task(tmp_path):
    record = played(tmp_path, "reflexion", Script([1, 2, 3, 4, 5]), 5)
    leads = [re.findall(r"note (\d)", prompt.partition("## The task")[0]) for prompt in prompts(record)]
    assert list(map("".join, leads)) == ["1", "12", "123", "234", "345"]
    assert [shown(prompt)[-1] for prompt in prompts(record, "reflection")] == [10, 1, 2, 3, 4]


@pytest.mark.parametrize(("approval", "verified"), [(3, 3), (99, 6)])
def test_self_refine_verifies_only_the_last_rewrite(tmp_path, approval, verified):
    script = Script(count(1), lambda _, n: "No faults. **APPROVED**" if n == approval else f"fault {n}: not approved")
    record = played(tmp_path, "self-refine", script, 1)
    assert [attempt.score for attempt in record.revisions] == [verified]
    assert "fault 2" in prompts(record, "rewrite")[1] and "score = 2" in prompts(record, "rewrite")[1]


def playbook(prompt):
    return re.findall(r"^- (\[\d.*)", prompt, re.MULTILINE)


def test_ace_tags_and_edits_single_bullets(tmp_path):
    replies = [
        *("lesson", "ADD loads: one\n- **ADD** loads: two\n3. ADD spans: three\nADD spans: four\nHELPFUL: 1"),
        *("HELPFUL: [1], 2 HARMFUL: 2, 77\nDELETE 1", "MERGE 1 and 2: both\nUPDATE 3 - newer\nDELETE 4 (as 1)"),
        *("HARMFUL: none, though attempt 1 failed", "Delete nothing, as 1 and 3 hold. Here is a new playbook"),
    ]
    record = played(tmp_path, "ace", Script([1, 2, 3], lambda _, n: replies[n - 1]), 3)
    first, second, third = map(playbook, prompts(record))
    assert first[1] == "[2] loads (helpful 0, harmful 0): two" and len(first) == 4
    assert second == third == ["[1] loads (helpful 2, harmful 1): both", "[3] spans (helpful 0, harmful 0): newer"]
    assert "- lesson" in prompts(record, "curation")[0]


def test_ace_prunes_the_most_harmful_bullet(tmp_path):
    replies = ["", "ADD a: kept\nADD a: bad", "HARMFUL: 2", "ADD a: new"]
    record = played(tmp_path, named("ace", tokens=25), Script([1, 2], lambda _, n: replies[n - 1]), 2)
    assert [line.split()[-1] for line in playbook(prompts(record)[1])] == ["kept", "new"]


def test_expel_freezes_rules_from_the_source_and_retrieves_the_nearest(tmp_path):
    rules = "Rules:\n" + "".join(f"{n}. unrelated rule\n" for n in range(1, 9)) + "9. mind the target"
    record = played(tmp_path, "expel", Script([41, 42, 43, 44, 1, 2], lambda *_: rules), 2)
    (distilling,) = prompts(record, "rules")
    assert shown(distilling) == [41, 42, 43, 44, 100] and "target-1" not in distilling and "(was" not in distilling
    assert [attempt.score for attempt in record.attempts] == [10, 1, 2]
    for prompt in prompts(record):
        assert "change\n- mind the target" in prompt and prompt.count("unrelated rule") == 4 and "= 41" not in prompt


def test_reasoning_bank_remembers_a_success_a_failure_and_contrasts(tmp_path):
    def memories(_, number):
        return "".join(f"- title {number}{letter}\n  - when\n  | lesson\n" for letter in "abcdefg")

    record = played(tmp_path, named("reasoning-bank", retrieved=99), Script(count(1), memories), 5)
    assert list(map(shown, prompts(record, "memories"))) == [[10, 100], [10], [10, 1, 2], [10, 3, 4]]
    held = [sorted(re.findall(r"- \((\w+)\) title", prompt)) for prompt in prompts(record)]
    assert held[0] == held[1] == ["failed"] * 3 + ["worked"] * 3 and held[2] == ["contrast"] * 5 + held[0]
    record = played(tmp_path / "five", "reasoning-bank", Script(count(1), memories), 5)
    assert prompts(record)[-1].count("| lesson") == 5


def test_tree_of_thoughts_expands_the_best_of_the_newest_layer(tmp_path):
    record = played(tmp_path, "tree-of-thoughts", Script([70, 20, 30, 1, 4, 3, 2, *[0] * 5]), 12)
    assert [attempt.parent for attempt in record.revisions] == [0, 1, 1, 3, 3, 2, 2, 5, 5, 6, 6, 7]
    assert shown(prompts(record)[-1]) == [10, 2, 70] and "Revise attempt 7" in prompts(record)[-1]
    assert len(record.calls) == 12


def test_code_evolve_breeds_from_tournaments_in_a_bounded_population(tmp_path):
    method = named("code-evolve", exploration=0, population=3)
    record = played(tmp_path, method, Script([20, 40, 30, 5, 6]), 5)
    assert [attempt.parent for attempt in record.revisions] == [0, 1, 2, 2, 2]
    assert sorted(shown(prompts(record)[-1])) == [10, 20, 30, 40] and not prompts(record, "advice")


def test_code_evolve_mutates_the_advice_that_did_best(tmp_path):
    record = played(tmp_path, named("code-evolve", exploration=1), Script([20, 40, 30, 5]), 4)
    assert [re.findall(r"note \d", prompt) for prompt in prompts(record)] == [[f"note {n}"] for n in (1, 2, 3, 4)]
    assert [re.findall(r"note (\d)", prompt) for prompt in prompts(record, "advice")] == [[], ["1"], ["2"], ["2"]]


def test_code_evolve_s_islands_meet_only_at_a_migration(tmp_path):
    method = named("code-evolve", exploration=0, islands=2, migration=2)
    record = played(tmp_path, method, Script([70, 20, 1, 2, 3, 4]), 6)
    assert [70 in shown(prompt) for prompt in prompts(record)[1::2]] == [False, False, True]


class Puppet(Local):
    """A real network that is made to say given replies. It notes how it likes two answers before each."""

    def __init__(self, folder, scores):
        super().__init__(folder)
        self.scores, self.likings = iter(scores), []

    def complete(self, prompt, *_):
        self.first = getattr(self, "first", prompt)
        self.likings.append(np.array([likelihood(self, self.first, self.reply(score)) for score in (30, -20)]))
        return self.reply(next(self.scores))

    def reply(self, score):
        return Reply(design(score, "good green " * 9 if score > 0 else "bad red " * 9))


@pytest.mark.parametrize(
    ("method", "scores"),
    [("seal", [-20, 30, 1]), ("ragen", [30, -20, 30, -20, 1]), ("ttt-discover", [-20, 30, -20, -20, 1])],
)
def test_the_weights_move_toward_the_rewarded_answer_and_come_back_after_the_run(tmp_path, tiny_model, method, scores):
    model = Puppet(tiny_model, scores)
    played(tmp_path, named(method, rate=0.003, epochs=4), model, len(scores))
    first, *untrained, last = model.likings
    assert all(np.allclose(own, first) for own in untrained)
    good, bad = last - first
    assert good > 0.01 and good > bad + 0.01
    assert likelihood(model, model.first, model.reply(30)) == pytest.approx(first[0])


@pytest.mark.parametrize("method", ["seal", "ragen", "ttt-discover"])
def test_equal_failures_change_no_weight(tmp_path, tiny_model, method):
    played(tmp_path, named(method, rate=0.01), model := Puppet(tiny_model, [-20] * 5), 5)
    assert np.allclose(model.likings[-1], model.likings[0])


def test_ragen_s_second_turn_revises_its_own_first(tmp_path, tiny_model):
    record = played(tmp_path, "ragen", Puppet(tiny_model, [30, 20, 1, 2, 3, 4]), 6)
    assert list(map(shown, prompts(record)[2:5])) == [[10, 30], [10, 20], [10, 30, 2]]


def test_ttt_discover_leaves_a_design_whose_children_were_poor(tmp_path, tiny_model):
    model = Puppet(tiny_model, [50, 45, 1, 2, 3, 3, 3, 3, 1])
    record = played(tmp_path, named("ttt-discover", epochs=1), model, 9)
    assert [attempt.parent for attempt in record.revisions] == [0] * 4 + [1] * 4 + [2]


@given(st.lists(st.integers(-100, 80), min_size=2, max_size=8).filter(lambda scores: min(scores) < max(scores)))
def test_entropic_advantages_are_finite_and_keep_the_order(scores):
    found = advantages(np.array(scores) / 100)
    assert np.isfinite(found).all() and (np.diff(found[np.argsort(scores)]) > -1e-9).all() and found.max() > 0


def test_the_entropic_weights_diverge_from_uniform_by_ln_2():
    odds = (advantages(np.array([0.1, 0.5, 0.2, -1])) + 1) / 3
    weights = odds / (1 + odds)
    assert weights @ np.log(4 * weights) == pytest.approx(math.log(2))


def test_a_method_is_one_class(tmp_path):
    @dataclass
    class Climb(Method):
        needs_model = False
        step: int = 40

        def propose(self, run):
            return [Draft(f"score = {min(run.best.score + self.step, 100)}")]

    record = played(tmp_path, Climb, None, 20)
    assert [attempt.score for attempt in record.attempts] == [10, 50, 90, 100] and record.settings["method"] == "Climb"
    with pytest.raises(ValueError, match="step was 40 and is now 3"):
        played(tmp_path, Climb(3), None, 20)
    assert played(tmp_path, Climb, None, 20) == record
    Climb.propose = lambda self, run: [Draft("score = 100")]
    with pytest.raises(ValueError, match="another course"):
        played(tmp_path, Climb, None, 20)
