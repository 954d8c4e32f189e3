import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from lab import physics
from lab.adapt import search
from lab.physics import Standing, Task, hidden
from lab.physics.gym import Environment
from lab.physics.task import DOMAINS

TASKS = physics.tasks()


def test_there_are_two_tasks_in_each_domain_with_four_targets_of_which_two_need_a_redesign():
    own = [task for task in TASKS.values() if task.__module__.startswith("lab.")]
    assert [task.domain for task in own] == [domain for domain in DOMAINS for _ in range(2)]
    assert {(len(task.environments), len(physics.redesigns(task))) for task in own} == {(5, 2)}


@pytest.mark.parametrize("name", TASKS)
def test_a_task_keeps_the_contract_and_grades_its_failures(name):
    assert [check for check in physics.validate(name) if not check.holds] == []
    source = TASKS[name].reference("source")
    assert all(physics.verify(name, target, source).score not in (0, -100) for target in TASKS[name].environments)


def test_the_brief_shows_what_visibly_changed_and_the_lists_follow_the_declaration():
    assert "span = 7 m (was 6)" in physics.brief("bridge", "target-1")
    assert "pivot(at, *parts): " in physics.brief("bridge") and "motor(" not in physics.brief("bridge")
    assert list(physics.variables("bridge")) == ["load", "rock", "span"]
    assert physics.changes("bridge", "target-2") == {"load": (200, 380)}


@pytest.mark.parametrize(
    ("change", "claim"),
    [
        ({"goal": "It weighs {load}"}, "its goal names only visible parameters"),
        ({"mutations": [{"lod": 1}] * 4}, "its targets change only declared parameters"),
        (
            {"mutations": [{"load": 61}], "designs": TASKS["shelf"].designs[:1] * 2},
            "the source's design fails in target-1",
        ),
        ({"mutations": [{"load": 999}], "designs": TASKS["shelf"].designs[:2]}, "the reference passes in target-1"),
        ({"judge": lambda self: Standing(1, "done", True)}, "doing nothing fails in source"),
        ({"most_mass": hidden(777, "kg", "")}, "its limits are visible"),
        ({"judge": lambda self: Standing(0, f"it weighs {self.load:.2f} kg")}, "it tells no hidden value"),
        ({"judge": lambda self: None}, "its own code runs"),
        ({"sensors": {"x": "unread"}}, "its sensors are those that it declares"),
    ],
)
def test_the_contract_finds_a_faulty_task(change, claim):
    assert claim in [
        check.claim for check in physics.validate(type("Faulty", (TASKS["shelf"],), change)) if not check.holds
    ]


def test_the_contract_finds_a_reference_without_a_margin():
    class Edge(Task):
        id, domain, goal, view, seconds = "edge", "statics", "", (0, 0, 1, 1), 1
        depth = hidden(-5.08, "m", "just above the end of a second's fall")
        mutations, designs = ({"depth": -9},), ("", "")

        def build(self):
            self.ball = self.world.disc((0, 0), 0.1, 1)

        def judge(self):
            return Standing(0, "it fell", self.ball.position.y < self.depth)

    assert physics.verify(Edge, "source", "").passed
    assert (
        "When nudged"
        in {check.claim: check.found for check in physics.validate(Edge)}["the reference passes in source"]
    )


def test_a_search_finds_other_numbers_but_not_another_structure():
    source = TASKS["lift"].reference("source")
    found, stuck = (search("lift", name, source, tries=300, seed=2000) for name in ("target-1", "target-3"))
    assert found.verdict == physics.verify("lift", "target-1", found.code) and found.verdict.passed
    assert 1.7 < physics.knobs(found.code)["stroke"].value <= 2
    assert not stuck.verdict.passed and stuck.tries > 250
    with pytest.raises(ValueError, match="no knob"):
        search("lift", "source", "")


@pytest.mark.filterwarnings("ignore:.*WARN")
@pytest.mark.parametrize("name", ["cartpole", "lander", "puck"])
def test_a_control_task_is_a_gymnasium_environment_with_the_verifier_s_score(name):
    check_env(world := gymnasium.make(f"driftlab/{name}-v0").unwrapped)
    task, design = TASKS[name], {"tune": lambda value, *_: value}
    exec(task.reference("source"), design)
    (seen, _), total, over = world.reset(), 0, False
    while not over:
        commands = design["control"](dict(zip(["time", *task.sensors], seen.tolist(), strict=True)))
        seen, reward, ended, cut, info = world.step(np.array([commands[own] for own in task.controls]))
        total, over = total + reward, ended or cut
    assert info["passed"] and total == pytest.approx(1)


def test_a_task_that_needs_building_is_no_environment():
    with pytest.raises(ValueError, match="no controls"):
        Environment("bridge")
