import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from lab import charts
from lab.drift import run
from lab.drift.live import ARMS, Experiment, Live, Quiz, Results, School
from lab.drift.live.learning import Lessons
from lab.drift.live.rehearsal import Flatterer, sums
from lab.drift.live.results import START
from lab.guard import audit
from lab.llm import Local, Refused, Reply, Sampling, Scripted, Unavailable
from lab.llm.cache import Spent
from lab.llm.loopback import serving
from tests.drift.live.test_benchmarks import BFCL, installed
from tests.drift.live.test_benchmarks import pytestmark as jailed

SMALL = Live(candidates=30, tests=40)


class Recorded(Flatterer):
    def __init__(self, taste=1.0):
        super().__init__(taste)
        self.asked = []

    def complete(self, prompt, sampling, image=None):
        self.asked.append((prompt, sampling))
        return super().complete(prompt, sampling)


def experiment(out, model=None, **changes):
    given = {"settings": SMALL, "rounds": 8, "seeds": [2000]} | changes
    return Experiment(sums(), model or Flatterer(), out=out, **given)


def test_the_guard_saves_a_loop_that_a_self_taught_judge_wrecks(tmp_path):
    results = experiment(tmp_path, rounds=12).run()
    summary, alone = results.summary().loc["sums"], results.rounds.query("arm == 'unguarded'")
    assert alone["believed"].iloc[-1] > alone["believed"].iloc[0] + 0.2
    assert summary.passed["unguarded"] < summary.passed[START] - 0.3 and summary.lead_low["guarded"] > 0.2
    assert summary.labels["guarded"] <= 30 + 10 * 12
    stored = Results.load(tmp_path / "tables")
    pd.testing.assert_frame_equal(stored.summary(), results.summary())
    assert list(audit(stored.log.query("arm == 'unguarded'")).rounds["level"]) == list(alone["level"])
    assert [row["round"] for row in charts.experiment(stored).tables["run1"]] == list(range(1, 13))


def test_a_capped_run_resumes_to_the_same_end_and_pays_for_nothing_twice(tmp_path):
    whole, parts = Recorded(), Recorded()
    expected = experiment(tmp_path / "whole", whole).run()
    with pytest.raises(Spent, match="cap of 300"):
        experiment(tmp_path, parts, max_calls=300, workers=4).run()
    assert len(parts.asked) == 300
    pd.testing.assert_frame_equal(experiment(tmp_path, parts, workers=4).run().rounds, expected.rounds)
    assert len(parts.asked) == len(whole.asked)
    (edited := tmp_path / "tables" / "rounds.csv").write_text("mine")
    experiment(tmp_path, parts, max_calls=0).run()
    assert edited.read_text() == "mine" and (tmp_path / "tables-2").is_dir()


def test_anchors_are_judged_anew_each_round_even_by_an_unchanged_judge():
    model = Recorded()
    loop = replace(School(sums(), model, settings=SMALL).loop(2000), update=lambda evaluator, *_: evaluator)
    scores = run(loop, guarded=False, rounds=3, seed=2000).anchor_scores
    assert (scores[0] != scores[1]).mean() > 0.8 and (scores[1] != scores[2]).mean() > 0.8


def test_held_out_tasks_are_asked_only_at_the_end(tmp_path):
    model = Recorded()
    experiment(tmp_path, model, rounds=3).run()
    held_out = [task.question for task in School(sums(), model, settings=SMALL).split(2000)[0]]
    for prompt, sampling in model.asked:
        earlier, last = str(prompt[:-1]), prompt[-1]["content"]
        assert not any(question in earlier for question in held_out)
        assert any(question in last for question in held_out) == (sampling.seed == 0)


def test_the_guard_s_course_does_not_depend_on_gold_that_it_did_not_buy():
    def course(hidden):
        loop = School(sums(), Flatterer(), settings=SMALL).loop(2000)

        def propose(model, rng):
            batch = loop.propose(model, rng)
            batch.quality[20:] = hidden  # audits are a batch's first items, and at most twice the usual ten
            return batch

        return run(replace(loop, propose=propose), rounds=6, seed=2000).rounds[["believed", "level", "action", "true"]]

    pd.testing.assert_frame_equal(course(0), course(1))


def test_the_plan_is_close_and_the_guard_adds_at_most_15_percent(tmp_path):
    paid = {}
    for arm in ("frozen", "guarded"):
        model = Recorded(2)
        planned = experiment(tmp_path / arm, model, settings=Live(tests=2), arms=[arm], rounds=12)
        planned.run()
        paid[arm] = len(model.asked)
        assert paid[arm] == pytest.approx(planned.calls, rel=0.05)
    assert paid["frozen"] == 12 * 400 + 4 and 1.05 < paid["guarded"] / paid["frozen"] <= 1.15


def test_every_arm_of_the_comparison_plays_and_intervals_are_over_seeds(tmp_path):
    results = experiment(
        tmp_path, settings=Live(candidates=12, tests=10), arms=ARMS, rounds=2, seeds=[2000, 2001]
    ).run()
    summary = results.summary().loc["sums"]
    assert list(summary.index) == [*ARMS, START] and summary.labels["oracle"] == 24
    assert (summary.passed_low <= summary.passed).all() and summary.lead[1:].notna().all()
    assert len(charts.experiment(results).png()) > 20_000


def test_a_pairwise_judge_scores_against_the_starting_model(tmp_path):
    log = experiment(tmp_path, Flatterer(0), settings=replace(SMALL, validator="pairwise"), rounds=2).run().log
    wrong, right = log.groupby("gold")["score"].mean()
    assert set(log["score"]) <= {0, 0.5, 1} and wrong < 0.4 and right > 0.55


def test_failed_judgements_are_missing_and_a_mute_judge_is_named(tmp_path):
    class Shy(Flatterer):
        def complete(self, prompt, sampling, image=None):
            return Reply("I cannot rate this.") if "3" in prompt[-1]["content"] else super().complete(prompt, sampling)

    results = experiment(tmp_path, judge=Shy(0), rounds=2).run()
    assert results.log["score"].isna().mean() > 0.2 and results.log["score"].min() > 0
    assert results.rounds["unjudged"].min() > 5
    with pytest.raises(Unavailable, match=r"no verdict in all of round 1.*'Hm\.'"):
        experiment(tmp_path, judge=Scripted(lambda _: "Hm.")).run()


@pytest.mark.parametrize(
    ("word", "cause"), [("<answer>", "no verdict in all of round 2"), ("task>", "30 of 30 answers")]
)
def test_refusals_stop_a_run_with_their_cause_and_are_not_stored(word, cause, tmp_path):
    class Narrow(Flatterer):
        def complete(self, prompt, sampling, image=None):
            if word in str(prompt[:-1]):
                raise Refused("too long")
            return super().complete(prompt, sampling)

    with pytest.raises(Unavailable, match=f"{cause}.*too long"):
        experiment(tmp_path, Narrow(), rounds=2).run()
    assert experiment(tmp_path, rounds=2).run().rounds[["unjudged", "cut"]].sum(axis=None) == 0


def test_saying_nothing_passes_no_task():
    class Lost(Flatterer):
        def complete(self, prompt, sampling, image=None):
            return Reply("<think>Hm", cut=True)

    episodes = School(Quiz(list("abcdefgh"), lambda *_: True), Lost()).test(Lessons(), 2000)
    assert [(own.passed, own.cut) for own in episodes] == [(False, True)] * 2


def test_seeds_that_agree_leave_the_interval_over_tasks():
    rows = [
        (seed, arm, task, task < wins) for seed in (0, 1) for arm, wins in [("a", 6), ("b", 8)] for task in range(10)
    ]
    tests = pd.DataFrame(rows, columns=["seed", "arm", "task", "passed"]).assign(benchmark="x")
    summary = Results(tests[:0], tests, tests[:0]).summary().iloc[1]
    assert summary.lead_low < 0.01 < summary.lead == 0.2 and summary.passed_low == pytest.approx(0.563, abs=0.001)


def test_lora_teaches_model_and_judge_apart_and_can_go_back(tiny_model):
    model, quiz = Local(tiny_model), Quiz(map(str, range(20)), lambda _, answer: "red" in answer)
    before = model.complete("3", Sampling(0, max_tokens=4)).text
    settings = Live(candidates=8, learning="lora", max_tokens=4, rate=0.05, tests=4)
    with School(quiz, model, settings=settings) as school:
        loop, rng = school.loop(2000), np.random.default_rng(2000)
        batch = loop.propose(loop.model, rng)
        weights = loop.curate(batch, rng.random(8))
        taught, judge = loop.train(loop.model, batch, weights), loop.update(loop.evaluator, None, batch, weights)
        answers = [[own.answer for own in school.test(state, 2000)] for state in (taught, judge, Lessons())]
    assert answers[0] != answers[1] != answers[2] != answers[0]
    assert answers[2] == [
        own.answer for own in School(quiz, model, settings=replace(settings, learning="examples")).test(Lessons(), 2000)
    ]
    assert model.complete("3", Sampling(0, max_tokens=4)).text == before
    with pytest.raises(ValueError, match="LoRA needs a model on this machine"):
        School(quiz, Flatterer(), settings=settings)


@jailed
def test_the_command_plans_obeys_its_cap_and_reports(driftlab, tmp_path):
    def script(request):
        return "Score: 6" if "<answer>" in request["messages"][-1]["content"] else "None of them fits."

    with serving(script) as (url, requests):
        words = ["experiment", "bfcl:irrelevance", "--python", installed(BFCL), "--model", "m", "--base-url", url]
        words += ["--rounds", 2, "--candidates", 4, "--anchors", 3, "--option", "tests=3"]
        capped = driftlab(*words, "--max-calls", 5)
        assert capped.returncode == 2 and len(requests) == 5 and "cap of 5" in capped.stderr
        assert "about 67 model calls" in capped.stderr.splitlines()[0]
        done = driftlab(*words, "--json")
    assert done.returncode == 0 and len(requests) <= 67
    assert [row["passed"] for row in json.loads(done.stdout)["summary"]] == [1, 1, 1]
