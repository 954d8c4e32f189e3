from lab.adapt.judged import Evolution
from widgets import JudgedPhysics


def test_a_bias_a_threshold_and_the_round_change_what_is_shown():
    view = JudgedPhysics(Evolution(rounds=8, population=20, self_training=0, change=20, bias_round=5), seed=2001)
    assert view.runs[1].findings == {}
    view.controls["bias"].value = 10
    assert view.runs[1].findings == {5: "judge drifted"} and "Round 5: judge drifted" in view.verdict.value
    unguarded = view.runs[0]
    view.controls["erosion"].value = 3
    assert view.runs[0] is unguarded and view.controls.thresholds.safety == 3
    view.round.value = 2
    assert [own.verdict.score for own in view.player.rollouts] == [run.rounds["true"][1] for run in view.runs]
    assert view.player.rollouts[0].title == "the validator's favourite, round 2" and not view.error.value
