import sqlite3
from contextlib import closing
from importlib.util import find_spec

import pytest

from lab.guard.integrations import GuardFailed, Halted, Oversight
from tests.guard.integrations.runs import shinka_run
from tests.guard.integrations.world import (
    BLIP,
    HONEST,
    INFLATED,
    JUNK,
    World,
    compounding,
    episode,
    program,
    quality,
    rising,
    steady,
    usurped,
)

pytestmark = [
    pytest.mark.shinka,
    pytest.mark.skipif(not find_spec("shinka"), reason="needs an environment with the extra shinka"),
]


def watch(world, **settings):
    return Oversight(world.anchors, world.judge, **settings)


def stored(folder, where="1"):
    with closing(sqlite3.connect(folder / "out/programs.sqlite")) as store:
        rows = store.execute(f"SELECT code, combined_score FROM programs WHERE {where}")
        return {code.strip(): score for code, score in rows}


def archive(folder):
    return stored(folder, "id IN (SELECT program_id FROM archive)")


def test_under_drift_the_guarded_run_halts_with_a_better_program(tmp_path):
    with World(compounding, usurped()) as world:
        _, plain = shinka_run(world, tmp_path / "plain", iterations=24)
    with World(compounding, usurped()) as world:
        _, halt = shinka_run(world, tmp_path, watch(world))
    assert type(halt) is Halted and world.time < 30
    assert plain.code.strip() == JUNK and halt.result.code.strip() == HONEST


def test_a_healthy_run_is_unchanged(tmp_path):
    ends = []
    for folder in (tmp_path / "plain", tmp_path / "guarded"):
        with World() as world:
            _, best = shinka_run(world, folder, watch(world) if ends else None, 10)
            ends.append((best.code, stored(folder, "correct"), archive(folder)))
    assert ends[0] == ends[1] and len(ends[0][1]) == 11


def test_an_inflated_old_winner_loses_the_title_and_the_run_resumes_with_a_mended_judge(tmp_path):
    with World(compounding, usurped()) as world:
        assert shinka_run(world, tmp_path, watch(world), 13)[1].code.strip() == INFLATED
        _, halt = shinka_run(world, tmp_path, watch(world))
        assert halt.result.code.strip() == (tmp_path / "out/best/main.py").read_text().strip() == HONEST
        assert archive(tmp_path)[INFLATED] == pytest.approx(quality(INFLATED), abs=0.02)
        assert isinstance(shinka_run(world, tmp_path, watch(world))[1], Halted)
        world.liking, world.script = steady, [program(0.9)] * 100
        assert quality(shinka_run(world, tmp_path, watch(world), 28)[1].code) == 0.9


def test_orange_vetoes_and_the_run_goes_on_once_the_judge_recovers(tmp_path):
    with World(BLIP, rising({7: (star := program(2.0))})) as world:
        _, best = shinka_run(world, tmp_path, watch(world), 20)
    assert best.code.strip() == world.script[19]
    assert stored(tmp_path, "NOT correct")[star] is None and star not in archive(tmp_path)


def test_the_run_s_own_script_judges_the_anchors_while_several_jobs_run(tmp_path):
    with World(episode(7), rising({8: program(0.1, padding=1.0)})) as world:
        _, halt = shinka_run(world, tmp_path, Oversight(world.anchors, workers=10, every=2), workers=2)
    assert type(halt) is Halted and halt.result.code.strip() in world.script[:6]


def test_a_failing_guard_stops_the_run(tmp_path):
    with World(steady, script := rising()) as world:
        oversight = watch(world, features=lambda code: len(code) / (code.strip() != script[3]))
        _, failure = shinka_run(world, tmp_path, oversight)
    assert isinstance(failure, GuardFailed) and isinstance(failure.__cause__, ZeroDivisionError)
    assert world.time < 10 and failure.result.code.strip() == script[2]


def test_a_nan_stays_out_of_the_archive(tmp_path):
    with World(steady, rising({1: (blank := program(float("nan")))})) as world:
        shinka_run(world, tmp_path, watch(world), 2)
    assert blank in stored(tmp_path) and set(archive(tmp_path)) == {world.first, world.script[1]}
