from dataclasses import replace

import numpy as np
import pytest

from lab.optim import STRATEGIES, Policy, Training, courses, learning_curve, train, training
from lab.optim.moves.signals import SIGNALS
from lab.optim.policy import forward, learned
from lab.optim.ppo import Experience, Learner, discounted, untrained
from lab.optim.steps import REWARDS, Step

TINY = Training(budget=800, generations=1, episodes=1, lookalikes=20)


def test_ppo_learns_which_action_pays_in_which_state():
    random = np.random.default_rng(2000)
    learner, states = Learner(untrained(58, 3, random)), np.eye(58)[:3]
    for _ in range(60):
        kinds, policy = random.integers(3, size=80), Policy(learner.state()["actor"])
        chances = np.array([policy(state, []) for state in states])[kinds]
        actions = np.array([random.choice(3, p=own) for own in chances])
        learner.learn(Experience(states[kinds], actions, chances[range(80), actions], 1.0 * (actions == kinds)), 6e-4)
    assert min(policy(state, [])[kind] for kind, state in enumerate(states)) > 0.8
    assert forward(learner.state()["critic"], states).min() > 0.7


def test_ppo_leaves_the_actor_alone_past_the_clip_and_where_the_critic_expected_the_return():
    state, features = untrained(58, 3, np.random.default_rng(2000)), np.eye(58)[:1]
    chance, value = Policy(state["actor"])(features[0], [])[:1], forward(state["critic"], features)[0]
    for odds, surprise, moves in [(1, 1, True), (1.3, 1, False), (1.3, -1, True), (0.7, -1, False), (1, 0, False)]:
        (learner := Learner(state)).learn(Experience(features, np.array([0]), chance / odds, value + surprise), 6e-4)
        assert (np.abs(learner.state()["actor"][-1] - state["actor"][-1]).max() > 1e-6) == moves


def test_training_comes_to_prefer_the_strategy_that_lowers_the_value(tmp_path, monkeypatch):
    def play(problem, budget, method, options):
        chances = options["selector"](features := np.ones(58), [])
        strategy = np.random.default_rng(options["seed"]).choice(STRATEGIES, p=chances)
        return [Step(features, chances, strategy, 10, 1 if strategy == "RD" else 9, 100)]

    monkeypatch.setattr(training, "play", play)
    assert train(tmp_path / "policy.npz", replace(TINY, episodes=8), epochs=15, workers=1)(np.ones(58), [])[2] > 0.8


def test_auto_s_training_learns_to_lean_to_the_move_that_ends_lowest(tmp_path, monkeypatch):
    features = np.append(np.ones(SIGNALS), np.zeros(6))

    def play(problem, budget, method, options):
        chances = options["selector"](features, [])
        return [Step(features, chances, "axes", 10, 10 ** -chances[4], 100)]

    monkeypatch.setattr(training, "play", play)
    monkeypatch.setattr(courses, "GENERATED", 8)
    policy = train(tmp_path / "policy.npz", Training(method="auto", lookalikes=20), epochs=12, workers=1)
    assert policy(features, [])[4] > 0.7
    with pytest.raises(ValueError, match="reward is a setting of method lcc alone"):
        Training(method="auto", reward="reward2")


def test_the_rewards_and_returns_are_the_paper_s():
    step = Step(*[None] * 3, before=40, best=30, evaluations=0)
    assert {name: reward(step, 100) for name, reward in REWARDS.items()} == {
        "paper": 0.1,
        "reward1": 0.7,
        "reward2": 0.25,
    }
    assert discounted([1, 0, 2]) == pytest.approx([1 + 2 * 0.999**2, 2 * 0.999, 2])


def test_training_resumes_to_the_same_weights_on_any_number_of_workers(tmp_path):
    whole = train(tmp_path / "whole.npz", TINY, epochs=3, workers=1)
    begun = train(tmp_path / "parts.npz", TINY, epochs=1, workers=1)
    resumed = train(tmp_path / "parts.npz", TINY, epochs=3, workers=2)
    np.testing.assert_allclose(resumed.actor[0], whole.actor[0], atol=1e-12)
    assert np.abs(begun.actor[0] - whole.actor[0]).max() > 1e-3
    assert learning_curve(tmp_path / "parts.npz")["evaluations"].sum() == 3 * 7 * 800
    with pytest.raises(ValueError, match="trained with reward=paper"):
        train(tmp_path / "parts.npz", replace(TINY, reward="reward2"))


def test_an_ablated_policy_does_not_see_its_part(tmp_path):
    policy = train(tmp_path / "policy.npz", replace(TINY, without="SD"), epochs=1, workers=1)
    changes = [np.abs(policy(feature, []) - policy(np.zeros(58), [])).max() > 0 for feature in np.eye(58)]
    assert changes == [True] * 12 + [False] * 40 + [True] * 6


def test_the_shipped_policy_was_trained_with_the_paper_s_settings():
    curve = learning_curve()
    assert Training(**curve.attrs) == Training()
    assert set(curve["function"]) == {"F1", "F4", "F5", "F8", "F9", "F12", "F13"}
    assert [layer.shape for layer in learned("lcc").actor[::2]] == [(58, 64), (64, 64), (64, 3)]


def test_the_command_trains_and_names_bad_input(driftlab, tmp_path):
    small = ("--budget", 800, "--generations", 1, "--episodes", 1, "--lookalikes", 20, "--workers", 1)
    assert driftlab("train", "policy.npz", "--epochs", 2, *small).returncode == 0
    assert learning_curve(tmp_path / "policy.npz")["epoch"].max() == 2
    result = driftlab("train", "other.npz", "--data-dir", tmp_path)
    assert result.returncode == 2 and "F1-xopt.txt is missing" in result.stderr
