import pandas as pd
import pytest

from lab.drift import run
from lab.guard import repair
from widgets import RepairStepper


def weights(stepper):
    return pd.DataFrame(stepper.chart.tables["shares"]).groupby("state")["weight"].sum().to_dict()


def test_each_step_adds_its_part_of_the_picture():
    stepper = RepairStepper(run("preference_parasitism"))
    done, states = stepper.repair, []
    for step in range(5):
        stepper.step.value = step
        states.append(weights(stepper))
    assert [set(state) - {"sound"} for state in states[:3]] == [set(), {"marked"}, {"stays", "set aside"}]
    assert states[3]["replacement"] == pytest.approx(states[3]["set aside"], abs=0.01)
    assert [row["result"] for row in stepper.chart.tables["test"]] == pytest.approx([done.before, done.after], abs=1e-4)
    assert stepper.caption.value == done.steps[3]


def test_an_undone_repair_of_a_user_s_ledger_shows_its_replacements_set_aside():
    ledger = pd.DataFrame({"round": ["<a>", "<a>", "<b>", "<b>"], "evaluator": "v1", "score": [1.0, 2, 3, 4]})
    steps = {"rescore": lambda rows: [0, 5], "replace": lambda rows: rows, "test": lambda rows: 1}
    stepper = RepairStepper(repair(ledger, "<b>", **steps))
    stepper.step.value = 1
    assert "round &lt;b&gt; on" in stepper.caption.value
    stepper.step.value = 4
    assert weights(stepper) == {"sound": 2, "stays": 2, "set aside": 1}


def test_a_run_without_a_repair_says_so():
    with pytest.raises(ValueError, match="made no repair"):
        RepairStepper(run("healthy"))
