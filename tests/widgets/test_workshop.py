from PIL import Image

from lab import physics
from widgets import Workshop


def test_it_runs_the_draft_in_both_environments_and_keeps_one_for_each_task(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shop = Workshop("shelf", "target-2")
    assert [rollout.verdict.passed for rollout in shop.rollouts] == [True, False]
    last = shop.player.picture.value
    shop.buttons["Go to the failure"].click()
    frames = shop.rollouts[1].frames
    assert (
        frames[shop.player.moment.value].breaks
        and not frames[shop.player.moment.value - 1].breaks
        and shop.player.picture.value != last
    )

    shop.code.value = draft = physics.tasks()["shelf"].reference("target-2")
    shop.task.value = "lift"
    assert shop.rollouts[1].title == "lift, target-2" and "gentle = 0.3" in shop.brief.value
    shop.buttons["Save GIF"].click()
    assert Image.open("lift.gif").width == 892
    shop.task.value = "shelf"
    assert shop.code.value == draft and shop.rollouts[1].verdict.passed and not shop.error.value
