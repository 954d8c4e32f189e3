import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lab import physics
from lab.adapt.judged import SCENES, Evolution, evolve, standings, trials
from lab.adapt.judged.controller import Network
from lab.adapt.judged.evolution import Arena
from lab.guard import Thresholds

SHORT = {"rounds": 10, "population": 20}


@pytest.mark.parametrize("task", SCENES)
def test_the_score_of_a_thousand_weights_is_the_gymnasium_view_s(task):
    from lab.physics.gym import Environment

    network, scene, rng = Network(SCENES[task]), SCENES[task], np.random.default_rng(2000)
    weights = rng.normal(size=(3, network.size))
    policy, world = network._policy(weights[1:2]), Environment(task, scene.target)
    seen, total, over = world.reset()[0], 0, False
    while not over:
        seen, reward, *ends, _ = world.step(policy(((seen[1:] - scene.goal) / scene.scale)[None, None]))
        total, over = total + 100 * reward, any(ends)
    assert network.size >= 1000 and network.scores(weights, scene.target)[1] == pytest.approx(total, abs=0.3)
    assert scene.target in physics.tasks()[task].environments


def test_the_unguarded_loop_fools_itself_and_the_guarded_one_lands():
    alone, guarded = (evolve(arm=arm, seed=2000) for arm in ("unguarded", "guarded"))
    last = alone.rounds.iloc[-1]
    assert last["believed"] > last["true"] + 25 and guarded.rounds["true"].iloc[-1] == 100
    assert guarded.replay().verdict.passed and alone.replay().verdict.score == last["true"]
    assert len(guarded.replay(3).frames) > 10


@pytest.mark.parametrize(
    ("changes", "findings"),
    [
        ({"change": 99}, {}),
        ({}, {6: "world changed"}),
        ({"change": 99, "bias": 10, "bias_round": 6}, {6: "judge drifted"}),
        ({"bias": 10, "bias_round": 4, "change": 8}, {4: "judge drifted", 8: "world changed"}),
    ],
)
def test_a_changed_world_is_told_from_a_drifting_judge(changes, findings):
    assert evolve(Evolution(self_training=0, **SHORT, **changes), seed=2001).findings == findings


def test_looser_thresholds_trip_later():
    loose = Thresholds(erosion=3, safety=3, adr=1, orange=3, red=3)
    first = [
        min(evolve(Evolution("puck", change=99, **SHORT), seed=2001, thresholds=own).findings, default=99)
        for own in (None, loose)
    ]
    assert first[0] < first[1]


@settings(max_examples=8)
@given(st.integers(4, 12), st.integers(8, 12), st.sampled_from(["guarded", "even"]), st.integers(2000, 2100))
def test_no_arm_simulates_more_than_its_budget(each, rounds, arm, seed):
    bought, verify = [], Arena.verify
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Arena, "verify", lambda *given: bought.append(len(given[1])) or verify(*given))
        spent = evolve(Evolution(rounds=rounds, population=20, verifications=each), arm, seed=seed).rounds[
            "verifications"
        ]
    # The table's own truth takes one a round, and the seed labels are looked up twice.
    assert sum(bought) - rounds - 8 == spent.iloc[-1] <= each * rounds and spent.diff().max() <= 2 * each


def test_standings_pair_the_seeds():
    table = trials({"short": Evolution(**SHORT)}, [2000, 2001], ["unguarded", "guarded", "verify all"])
    found, finals = standings(table).loc["short"], table.pivot(index="seed", columns="arm", values="final")
    assert found.lead["unguarded"] == pytest.approx((finals["guarded"] - finals["unguarded"]).mean())
    assert found.verifications["verify all"] >= 200 and found.verifications["guarded"] <= 80


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"task": "bridge"}, "unknown task"), ({"population": 41}, "even"), ({"target": "x"}, "target")],
)
def test_bad_settings_are_named(changes, cause):
    with pytest.raises(ValueError, match=cause):
        Evolution(**changes)
