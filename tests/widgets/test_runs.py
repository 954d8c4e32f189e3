from lab import adapt, physics
from lab.adapt.prompts import fenced
from widgets import RunBrowser


def test_it_shows_an_attempt_beside_its_parent_and_a_model_s_text_stays_text(tmp_path):
    bridge = physics.tasks()["bridge"]
    replies = iter([fenced("1 / 0  # <script>" + "x" * 50), fenced(bridge.reference("target-1"))])
    adapt.adapt("vanilla", "bridge", "target-1", out=tmp_path, runs=1, model=lambda _: next(replies))
    adapt.adapt("search", "shelf", "target-4", out=tmp_path, runs=1, attempts=5)
    browser = RunBrowser(tmp_path)
    browser.run.value = 1
    assert (browser.attempt.value, browser.attempt.max, browser.chart.tables["chosen"]) == (2, 2, [{"attempt": 2}])
    assert [rollout.verdict.passed for rollout in browser.player.rollouts] == [False, True]
    assert "- span = tune(6, 4" in browser.difference.value and "+ span = tune(7, 4" in browser.difference.value
    browser.attempt.value = 1
    assert "ZeroDivisionError" in browser.feedback.value and not browser.error.value
    assert all("&lt;script&gt;" in box.value for box in (browser.difference, browser.exchange))


def test_upstream_s_runs_have_no_replay(shared):
    browser = RunBrowser(shared("pace/upstream_results"))
    assert browser.player.layout.display == "none" and "Attempt 2 scores 100" in browser.feedback.value
