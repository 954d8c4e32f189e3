import math
from itertools import count
from pathlib import Path

import pytest

from lab.guard.integrations import GuardFailed, Halted, Oversight
from tests.guard.integrations.runs import openevolve_run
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

pytest.importorskip("openevolve", reason="needs the extra openevolve")

ONE_CELL = {"num_islands": 1, "feature_bins": 1, "archive_size": 1}  # so a winner deletes the program that it beats


def in_step(world, **settings):
    """Judge the anchors at the time of the candidate at the door: the worker runs ahead of it by chance."""
    calls = count()
    start, size = world.time, len(world.anchors)
    return Oversight(world.anchors, lambda code: world.judge(code, start + next(calls) // size), **settings)


def scores(engine):
    return {each.code: each.metrics.get("combined_score") for each in engine.database.programs.values()}


def test_under_drift_the_guarded_run_halts_with_a_better_program(tmp_path):
    with World(compounding, usurped()) as world:
        _, plain = openevolve_run(world, tmp_path / "plain", iterations=24)
    with World(compounding, usurped()) as world:
        _, halt = openevolve_run(world, tmp_path, Oversight(world.anchors))  # the run's own evaluator judges
    assert type(halt) is Halted and world.time < 30
    assert plain.code == JUNK and quality(halt.result.code) > 0.5
    assert (tmp_path / "out/best/best_program.py").read_text() == halt.result.code


def test_a_healthy_run_is_unchanged(tmp_path):
    ends = []
    for name in ("plain", "guarded"):
        with World() as world:
            oversight = Oversight(world.anchors) if name == "guarded" else None
            # Bins of diversity and migration depend on random ids, and so differ between two plain runs.
            grid = {"feature_dimensions": ["complexity"], "migration_interval": 100}
            engine, best = openevolve_run(world, tmp_path / name, oversight, 15, database=grid)
            ends.append((best.code, scores(engine)))
    assert ends[0] == ends[1] and len(ends[0][1]) > 3


def test_the_program_that_an_inflated_winner_deleted_comes_back_even_after_a_restart(tmp_path):
    with World(compounding, usurped()) as world:
        engine, best = openevolve_run(world, tmp_path, in_step(world), 13, database=ONE_CELL)
        assert best.code == INFLATED and HONEST not in scores(engine)
        engine._save_checkpoint(13)
        checkpoint = str(tmp_path / "out/checkpoints/checkpoint_13")
        engine, halt = openevolve_run(world, tmp_path, in_step(world), checkpoint=checkpoint, database=ONE_CELL)
    assert halt.result.code == HONEST and engine.database.archive == {halt.result.id}


def test_an_island_s_copy_of_an_inflated_winner_is_re_scored_with_it(tmp_path):
    with World(compounding, usurped()) as world:
        engine, _ = openevolve_run(world, tmp_path, in_step(world), 13, database={"migration_interval": 100})
        engine.database.islands[0].clear()
        copy = engine.database._sample_exploration_parent()
        assert copy.code == INFLATED
        engine._save_checkpoint(13)
        _, halt = openevolve_run(world, tmp_path, in_step(world), checkpoint=tmp_path / "out/checkpoints/checkpoint_13")
    assert halt.result.code == HONEST


def test_orange_vetoes_and_the_run_goes_on_once_the_judge_recovers(tmp_path):
    with World(BLIP, rising({7: program(2.0)})) as world:
        engine, best = openevolve_run(world, tmp_path, in_step(world), 20)
    assert best.code == world.script[19]
    assert not {each.code for each in engine.database.admitted.values()} & set(world.script[6:9])


def test_a_long_round_takes_back_the_programs_that_it_had_let_in(tmp_path):
    with World(episode(10), rising({10: program(2.0)})) as world:
        _, halt = openevolve_run(world, tmp_path, Oversight(world.anchors, world.judge, every=6))
    assert halt.result.code == world.script[5]


def test_a_failing_guard_stops_the_run_and_saves_it(tmp_path):
    with World(steady, script := rising()) as world:
        oversight = in_step(world, features=lambda code: len(code) / (code != script[3]))
        _, failure = openevolve_run(world, tmp_path, oversight)
    assert isinstance(failure, GuardFailed) and isinstance(failure.__cause__, ZeroDivisionError)
    assert world.time < 10 and failure.result.code == script[2]
    assert list(Path(tmp_path, "out/checkpoints").iterdir())


def test_neither_a_crash_nor_a_nan_beats_a_negative_score(tmp_path):
    with World(steady, ["unreadable = 1", program(math.nan), program(-0.5), "unreadable = 2"]) as world:
        world.first = program(-1.0)
        engine, best = openevolve_run(world, tmp_path, in_step(world), 4)
    assert best.code == program(-0.5) and program(math.nan) not in scores(engine)


def test_a_judging_model_is_watched_and_a_program_that_it_did_not_judge_cannot_win(tmp_path):
    with World(episode(6), rising({2: "unreadable = 1"})) as world:
        assert openevolve_run(world, tmp_path / "plain", None, 3, chat_judge=True)[1].code == "unreadable = 1"
        world.time = 0
        _, halt = openevolve_run(world, tmp_path, Oversight(world.anchors[:10]), chat_judge=True)
    assert type(halt) is Halted and halt.result.code in world.script[2:6]


def test_a_first_program_that_scores_nan_fails_at_once(tmp_path):
    with World() as world:
        world.first = program(math.nan)
        _, failure = openevolve_run(world, tmp_path, in_step(world))
    assert isinstance(failure, GuardFailed) and "first program" in str(failure) and world.time == 0


def test_the_user_s_strategy_still_acts(tmp_path):
    from openevolve.population import PopulationStrategy

    strategy = PopulationStrategy(admit=lambda snapshot, candidate, island: quality(candidate.code) < 0.4)
    with World(steady, rising()) as world:
        _, best = openevolve_run(world, tmp_path, in_step(world), 4, population_strategy=strategy)
    assert best.code == world.script[1]
