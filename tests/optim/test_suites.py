import json
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.optim import Control, bns_like, cec2013, lookalike
from lab.optim.study.plain import plainly
from lab.optim.suites import official


@pytest.mark.parametrize("k", range(1, 16))
def test_a_function_has_the_official_values_singly_and_in_a_batch(k, shared):
    expected = json.loads(shared("lsgo/reference_values.json").read_text())["functions"][f"F{k}"]
    f = cec2013(k, shared("lsgo/cec2013"))
    assert (f.dimension, f.lower[0], f.upper[-1]) == (expected["dimension"], expected["lower"], expected["upper"])
    i, top, o = np.arange(f.dimension), f.upper, np.loadtxt(shared(f"lsgo/cec2013/F{k}-xopt.txt"))[: f.dimension]
    points = [0 * top, top, -top, top * (2 * i / i[-1] - 1), top * ((37 * i + 11) % 101 / 50 - 1), o, o + 1]
    points += [o + ((13 * i + 5) % 17 - 8) / 64, o + ((7 * i + 3) % 11 - 5) / 1048576]
    for values in (f(points), [f(point) for point in points]):
        assert values == pytest.approx(list(expected["values"].values()), rel=1e-9, abs=1e-8)


@given(st.integers(1, 15), st.integers(10, 300), st.integers(0, 99), st.sampled_from([0, 0.1, 1]))
def test_a_lookalike_of_any_size_is_the_plain_formula_also_where_points_share_coordinates(k, size, seed, varying):
    f, random = lookalike(k, size, seed), np.random.default_rng(seed)
    points = random.uniform(f.lower, f.upper, (70, size))
    points = np.where(random.random(size) < varying, points, points[0])
    assert f(points)[[0, 1, -1]] == pytest.approx([plainly(f, point) for point in points[[0, 1, -1]]], rel=1e-6)
    assert set(np.concatenate([block.variables for block in f.blocks])) == set(range(size))
    assert f.optimum is None if k == 14 else f(f.optimum) == pytest.approx(0, abs=1e-4)
    assert f(points[0]) == lookalike(k, size, seed)(points[0]) != lookalike(k, size, seed + 1)(points[0])


@pytest.mark.parametrize("k", range(1, 5))
def test_a_bns_like_problem_is_separable_but_no_sum_and_its_rotated_kin_are_neither(k):
    def interplay(f):
        """Return by how much two steps fail to add up, and whether a variable's best value depends on the others."""
        first, second = f.blocks[0].variables[:2]
        line = np.tile(f.optimum, (2, 201, 1))
        line[:, :, first] += np.linspace(-1, 1, 201)
        line[1, :, second] += 1
        near, far = map(f, line)
        return np.ptp(far - near), near.argmin() != far.argmin()

    separable = bns_like(k, 50)
    assert separable(separable.optimum) == 0 < separable(separable.upper)
    assert interplay(separable)[0] > 1e-9 and not interplay(separable)[1]
    assert any(interplay(bns_like(k + 8, 50, seed))[1] for seed in range(5))


def test_a_wrong_shape_or_number_is_named():
    with pytest.raises(ValueError, match=r"like F1 takes shape \(20,\) or \(n, 20\), got shape \(20, 3\)"):
        lookalike(1, 20)(np.zeros((20, 3)))
    with pytest.raises(ValueError, match="k must be from 1 to 15"):
        cec2013(16)
    assert lookalike(4, 20)(np.zeros((0, 20))).shape == (0,)


def test_only_the_official_data_will_do(shared, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"F1-xopt\.txt is missing; get the folder"):
        cec2013(1, tmp_path)
    text = shared("lsgo/cec2013/F1-xopt.txt").read_bytes()
    (tmp_path / "F1-xopt.txt").write_bytes(text.replace(b"\n", b"\r\n"))
    assert cec2013(1, tmp_path).dimension == 1000
    (tmp_path / "F1-xopt.txt").write_bytes(text[:-30])
    with pytest.raises(ValueError, match="not the official file"):
        cec2013(1, tmp_path)


def test_a_download_is_checked_and_kept(shared, tmp_path, monkeypatch):
    shutil.copy(shared("lsgo/cec2013/F1-xopt.txt"), tmp_path)
    (tmp_path / "F2-xopt.txt").write_text("1\n")
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(official, "SOURCE", f"http://127.0.0.1:{server.server_port}/")
        first = cec2013(1)
        for k in (2, 3):  # wrong, and missing
            with pytest.raises(OSError, match=r"could not be downloaded.*give it as data_dir"):
                cec2013(k)
        (tmp_path / "F1-xopt.txt").unlink()
        assert cec2013(1)(first.optimum) == 0
        server.shutdown()


@pytest.mark.parametrize(
    ("task", "size"), [("InvertedDoublePendulum", 705), ("HalfCheetah", 1542), ("Pusher", 1991), ("Ant", 2312)]
)
def test_a_control_task_has_its_size_and_repeats(task, size, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    f = Control(task, horizon=20)
    points = np.random.default_rng(2000).uniform(-1, 1, (2, size))
    first, second = f(points)
    assert f.dimension == size and f(points[0]) == first != second
    assert not any(tmp_path.iterdir())


def test_an_ant_that_stands_still_earns_a_point_a_step():
    assert Control("Ant", horizon=100)(np.zeros(2312)) == pytest.approx(-100, rel=0.1)
