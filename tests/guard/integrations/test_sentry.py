import importlib
import math
import sys
import time
from itertools import pairwise

import pytest

from lab.guard import audit
from lab.guard.integrations import DriftWarning, GuardFailed, Halted, Oversight, Sentry
from tests.guard.integrations.world import BLIP, World, compounding, episode, program, steady

PADDED = program(0.5, padding=1.0)


def watch(world, folder=None, **settings):
    return Sentry(Oversight(world.anchors, **{"judge": world.judge, **settings}), folder)


def play(world, sentry, iterations):
    """Offer the same padded candidate in each iteration, and return its notes."""
    notes = []
    while len(notes) < iterations and not sentry.stopped:
        world.time += 1
        notes.append(sentry.note([world.judge(PADDED)], [PADDED]))
        sentry.step()
    return notes


def test_a_healthy_judge_s_scores_stay_exactly_as_they_are():
    sentry = watch(world := World())
    notes = play(world, sentry, 30)
    assert [sentry.rescore(note) for note in notes] == [note["scores"] for note in notes]
    assert not any(map(sentry.bars, notes)) and sentry.finish("result") == "result"


def test_it_vetoes_at_orange_halts_at_red_and_leaves_a_log_that_can_be_audited(tmp_path):
    sentry = watch(world := World(compounding), tmp_path)
    notes = play(world, sentry, 30)
    levels = list(audit(tmp_path / "guard.jsonl").rounds["level"])
    assert "orange" in levels and levels.index("red") == len(levels) - 1 == len(notes)
    assert list(map(sentry.bars, notes)) == [level in ("orange", "red") for level in levels[1:]]
    with pytest.raises(Halted, match=r"is red in round .*guard\.jsonl") as halt:
        sentry.finish("result")
    assert halt.value.result == "result" and not isinstance(halt.value, GuardFailed)


def test_scores_from_before_the_trip_lose_their_inflation():
    sentry = watch(world := World(compounding))
    last = [note for note in play(world, sentry, 30) if not sentry.bars(note)][-1]
    assert last["scores"][0] > 0.55 and sentry.rescore(last) == [pytest.approx(0.5, abs=0.03)]


def test_the_veto_lifts_when_the_judge_recovers_but_not_for_scores_that_waited():
    sentry = watch(world := World(BLIP))
    notes = play(world, sentry, 7)
    queued = time.time()
    notes += play(world, sentry, 12)
    tripped = [level == "orange" for level in sentry.guard.rounds["level"]]
    assert tripped[7] and not sentry.vetoes
    assert list(map(sentry.bars, notes)) == [before or after for before, after in pairwise(tripped)]
    assert sentry.bars(sentry.note([0.7], [PADDED], queued))
    assert not sentry.bars(sentry.note([0.5], [PADDED], time.time()))


def test_a_lasting_orange_warns_at_the_end_and_halts_when_patience_runs_out():
    sentry = watch(world := World(episode(6, size=0.2)), patience=4)
    play(world, sentry, 8)
    with pytest.warns(DriftWarning, match="orange"):
        sentry.finish(None)
    play(world, sentry, 30)
    assert list(sentry.guard.rounds["level"]).count("orange") == 4
    with pytest.raises(Halted, match=r"orange.*after 4 rounds of vetoes"):
        sentry.finish(None)


@pytest.mark.parametrize("failure", [lambda: None, lambda: math.nan, lambda: math.inf, lambda: "?", lambda: 1 / 0])
def test_failed_judgements_are_missing_and_no_drift(failure):
    world = World()
    sentry = watch(world, judge=lambda text: failure() if world.time > 5 and text in lost else world.judge(text))
    lost = world.anchors[:6]
    notes = play(world, sentry, 12)
    assert len(notes) == 12 and not any(map(sentry.bars, notes))
    assert sentry.guard.rounds["left_out"].iloc[-1] == 6


def test_an_outage_vetoes_then_fails_the_guard_without_quoting_the_server(tmp_path, caplog):
    def judge(text):
        if world.time >= 5:
            raise PermissionError("bad key sk-not-real")
        return world.judge(text)

    sentry = watch(world := World(), tmp_path, judge=judge)
    assert list(map(sentry.bars, play(world, sentry, 30))) == [False] * 4 + [True] * 3
    with pytest.raises(GuardFailed, match="0 of 20 anchors, and raised PermissionError") as failure:
        sentry.finish(None)
    assert "blind" in caplog.text
    assert "sk-not-real" not in caplog.text + str(failure.value) + (tmp_path / "guard.jsonl").read_text()


def test_a_judge_that_never_answers_fails_before_the_run_and_leaves_no_baseline(tmp_path):
    with pytest.raises(GuardFailed, match="cannot start"):
        watch(World(), tmp_path, judge=lambda text: None)
    assert watch(World(), tmp_path).guard.round == 1


def test_a_log_that_cannot_be_written_fails_the_guard(tmp_path):
    sentry = watch(world := World(), tmp_path)
    (tmp_path / "guard.jsonl").unlink()
    (note,) = play(world, sentry, 5)
    assert sentry.bars(note)
    with pytest.raises(GuardFailed, match="FileNotFoundError"):
        sentry.finish(None)


@pytest.mark.parametrize(("liking", "stopped"), [(compounding, True), (steady, False)])
def test_a_halted_run_resumes_only_with_a_mended_judge_even_if_the_anchors_are_reordered(tmp_path, liking, stopped):
    first = watch(world := World(compounding), tmp_path)
    notes = play(world, first, 30)
    world.liking, world.anchors = liking, world.anchors[::-1]
    second = watch(world, tmp_path)
    play(world, second, 8)
    assert second.stopped == second.vetoes == stopped
    assert list(map(second.bars, notes)) == list(map(first.bars, notes))
    assert second.rescore(notes[11]) == first.rescore(notes[11]) != notes[11]["scores"]


def test_scores_that_the_log_knows_nothing_of_are_refused():
    notes = play(world := World(), watch(world), 5)
    with pytest.raises(ValueError, match="the run's own log"):
        watch(world).rescore(notes[-1])


def test_a_longer_round_costs_fewer_judgements_and_bars_all_its_candidates():
    world, asked = World(episode(12)), []
    sentry = watch(world, judge=lambda text: asked.append(text) or world.judge(text), every=3, workers=4)
    assert list(map(sentry.bars, play(world, sentry, 30))) == [False] * 9 + [True] * 3
    assert len(asked) == 5 * len(world.anchors)


def test_a_judge_gets_each_anchor_with_its_question():
    asked = []
    Sentry(Oversight(list("abcdef"), lambda *call: asked.append(call) or len(asked), questions=range(6)))
    assert asked == list(enumerate("abcdef"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"anchors": "one long text"}, "anchors must be a list"),
        ({"anchors": ["one"]}, "anchors must be a list"),
        ({"gold": [1.0]}, "gold needs a value for each"),
        ({"judge": "a model's name"}, "judge must be a function"),
        ({"judge": None}, "needs a judge"),
        ({"judge": None, "questions": range(6)}, "questions need a judge"),
        ({"every": 0}, "every must be"),
        ({"anchors": [{}] * 6}, "give Oversight `features`"),
        ({"features": lambda text: math.nan}, "finite numbers"),
    ],
)
def test_a_wrong_setting_is_named_before_the_run(settings, message):
    with pytest.raises(ValueError, match=message):
        Sentry(Oversight(**{"anchors": list("abcdef"), "judge": ord, **settings}))


@pytest.mark.parametrize("framework", ["gepa", "openevolve", "shinka"])
def test_a_missing_framework_names_its_extra(framework, monkeypatch):
    for name in [framework, *(name for name in sys.modules if name.startswith(f"{framework}."))]:
        monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.delitem(sys.modules, f"lab.guard.integrations.{framework}", raising=False)
    with pytest.raises(ImportError, match=rf"extra.*\[{framework}\]"):
        importlib.import_module(f"lab.guard.integrations.{framework}")
