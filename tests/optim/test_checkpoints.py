import pickle
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lab.optim import LCC, Auto, Policy, driver, store
from lab.optim.policy import learned
from tests.optim.test_minimize import Spy, bowl, rugged, search

STORED = Path(__file__).with_name("stored")


def patchy(x):
    return np.nan if x[0] > 1 else rugged(x[:10]) + rugged(x[10:20]) + bowl(x[20:])


@pytest.mark.parametrize("until", [0, 33, 150, 170, 800, 2999])
@pytest.mark.parametrize(
    "options",
    [{"method": "lcc", "selector": "table"}, {"method": "lcc", "x0": 0.5}, {"selector": "random"}],
    ids=["table", "started", "auto"],
)
def test_a_stopped_search_resumes_to_the_same_result(tmp_path, until, options):
    whole, path = search(patchy, **options), tmp_path / "search.npz"
    with pytest.raises(OSError, match="the cluster is down"):
        search(Spy(patchy, until, OSError("the cluster is down")), checkpoint=path, **options)
    resumed = search(f := Spy(patchy), checkpoint=path, **options)
    assert 3000 - until <= len(f.points) < 3032 - until
    assert (resumed.x.tolist(), resumed.failed) == (whole.x.tolist(), whole.failed)
    pd.testing.assert_frame_equal(resumed.history, whole.history)
    pd.testing.assert_frame_equal(resumed.trace, whole.trace)
    assert search(Spy(until=0), checkpoint=path, **options).fun == whole.fun


def test_ctrl_c_in_the_middle_of_a_step_is_saved_too(tmp_path):
    presses = [2]
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits one that ignores it

    def selector(features, steps):
        if len(steps) in presses:
            signal.raise_signal(signal.SIGINT)
        return [0, 0, 1]

    stopped = search(method="lcc", selector=selector, checkpoint=(path := tmp_path / "search.npz"))
    assert stopped.message == "interrupted" and LCC.load(path, selector).result().nfev == stopped.nfev > 1000
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    presses.clear()
    assert search(method="lcc", selector=selector, checkpoint=path).fun == search(method="lcc", selector=selector).fun


def test_a_running_search_saves_itself_now_and_then(tmp_path, monkeypatch):
    monkeypatch.setattr(driver, "CHECKPOINT_SECONDS", -1)
    path, saved = tmp_path / "search", []
    search(
        method="lcc",
        budget=100,
        checkpoint=path,
        callback=lambda now: saved.append((LCC.load(path).result().fun, now.fun)),
    )
    assert len(saved) == 6 and all(stored == live for stored, live in saved)


def test_a_selector_of_your_own_must_be_given_again(tmp_path):
    def own(features, steps):
        return np.eye(3)[len(steps) % 3]

    whole = search(method="lcc", selector=own, checkpoint=(path := tmp_path / "search.npz"))
    for other in (None, learned("lcc"), lambda *_: [1, 0, 0]):
        with pytest.raises(ValueError, match=r"selector own\(\); give it again"):
            LCC.load(path, other)
    assert LCC.load(path, own).result().history["strategy"].tolist()[:3] == ["MiVD", "MaVD", "RD"]
    assert search(method="lcc", selector=own, checkpoint=path).fun == whole.fun


def test_another_search_s_checkpoint_or_any_other_file_is_refused_and_kept(tmp_path, monkeypatch):
    search(checkpoint=(path := tmp_path / "search.npz"))
    content = path.read_bytes()
    with pytest.raises(ValueError, match="differs in seed"):
        search(seed=1, checkpoint=path)
    with pytest.raises(ValueError, match="with method auto, not lcc"):
        search(method="lcc", checkpoint=path)
    with pytest.raises(ValueError, match="is a checkpoint, not a policy"):
        Policy.load(path)
    monkeypatch.setattr(store, "VERSION", 0)
    with pytest.raises(ValueError, match="newer driftlab"):
        search(checkpoint=path)
    assert path.read_bytes() == content
    for other in (content[:-100], content[:900] + bytes(100) + content[1000:], b"", b"notes", pickle.dumps({})):
        path.write_bytes(other)
        with pytest.raises(ValueError, match="not a driftlab checkpoint"):
            search(checkpoint=path)
        assert path.read_bytes() == other


@pytest.mark.parametrize("size", [12, 160])
def test_auto_can_be_stored_and_taken_up_after_any_batch(tmp_path, size):
    whole, hopping = (Auto([-2] * size, 3, budget=9 * size + 600, seed=2000, selector="random") for _ in range(2))
    while not whole.done:
        assert np.array_equal(hopping.ask(), whole.ask())
        values = rugged(whole.ask()[:, :6]) + rugged(whole.ask()[:, 6:])
        whole.tell(values), hopping.tell(values)
        if whole.state.nfev % 3 == 0:
            hopping.save(tmp_path / "search.npz")
            hopping = Auto.load(tmp_path / "search.npz")
    assert hopping.result().history.equals(whole.result().history)


def test_a_replay_that_takes_another_course_keeps_the_best_point_and_the_budget(tmp_path):
    path = tmp_path / "search.npz"
    stopped = search(rugged, selector="evolution", checkpoint=path, callback=lambda now: now.nfev > 1500)
    saved = store.load(path, "checkpoint")
    assert len(saved["marks"])
    store.save(path, "checkpoint", saved | {"marks": saved["marks"] + 1})
    resumed = search(f := Spy(rugged), selector="evolution", checkpoint=path)
    assert len(f.points) == 3000 - stopped.nfev and resumed.fun == rugged(resumed.x) < stopped.fun


@pytest.mark.parametrize("kind", [LCC, Auto])
def test_a_checkpoint_in_format_1_goes_on(kind):
    stored = kind.load(STORED / f"{kind.method}-1.npz")
    assert 1000 <= stored.result().nfev < 1032 and stored.result().fun == bowl(stored.result().x)
    begun = stored.result().fun
    while not stored.done:
        stored.tell(bowl(stored.ask()))
    assert stored.result().fun < begun / 100
