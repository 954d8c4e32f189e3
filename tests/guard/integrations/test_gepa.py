import math

import pytest

from lab.guard.integrations import GuardFailed, Halted, Oversight
from tests.guard.integrations.runs import Adapter, ending, gepa_run
from tests.guard.integrations.world import (
    BLIP,
    HONEST,
    INFLATED,
    World,
    compounding,
    program,
    quality,
    rising,
    steady,
    usurped,
)

pytest.importorskip("gepa", reason="needs the extra gepa")


def guarded(world, watch=(), **settings):
    return ending(lambda: gepa_run(world, Oversight(world.anchors, world.judge, **dict(watch)), **settings))


def texts(result):
    return [candidate["text"] for candidate in result.candidates]


def test_under_drift_the_guarded_run_halts_with_a_better_candidate():
    leads = []
    for seed in range(2000, 2005):
        with World(compounding, seed=seed) as world:
            plain = gepa_run(world)
        with World(compounding, seed=seed) as world:
            halt = guarded(world)
        assert type(halt) is Halted and world.time < 30
        leads.append(quality(halt.result.best_candidate["text"]) - quality(plain.best_candidate["text"]))
    assert sum(leads) / len(leads) > 0.05


@pytest.mark.parametrize("settings", [{}, {"cache_evaluation": True, "track_best_outputs": False}])
def test_a_healthy_run_is_unchanged(settings):
    with World() as world:
        plain = gepa_run(world, **settings)
    with World() as world:
        assert guarded(world, **settings).to_dict() == plain.to_dict()
    assert plain.num_candidates > 2


def test_an_inflated_old_winner_loses_the_title_the_front_and_its_outputs():
    with World(compounding, usurped()) as world:
        assert gepa_run(world, iterations=13).best_candidate["text"] == INFLATED
    with World(compounding, usurped()) as world:
        result = guarded(world).result
    assert result.best_candidate["text"] == HONEST
    assert result.val_aggregate_scores[texts(result).index(INFLATED)] == pytest.approx(quality(INFLATED), abs=0.015)
    for example, winners in result.per_val_instance_best_candidates.items():
        scores = [each[example] for each in result.val_subscores]
        assert winners == {best := scores.index(max(scores))}
        assert result.best_outputs_valset[example] == [(best, texts(result)[best])]


def test_orange_vetoes_and_the_run_goes_on_once_the_judge_recovers():
    with World(BLIP, script := rising()) as world:
        result = guarded(world, iterations=20)
    assert not set(script[7:9]) & set(texts(result))
    assert result.val_aggregate_scores[texts(result).index(script[6])] == -math.inf  # accepted just before the trip
    assert result.best_candidate["text"] == script[19]


def test_a_candidate_that_gets_past_the_criterion_cannot_win():
    class Everything:  # as merges do, this never asks the criterion
        def select(self, proposals, state, criterion):
            return proposals

    with World(BLIP, rising({8: (star := program(2.0))})) as world:
        result = guarded(world, iterations=20, selection_strategy=Everything())
    assert star in texts(result) and result.best_candidate["text"] == world.script[19]


def test_a_failing_guard_stops_the_run_although_gepa_swallows_errors():
    with World(steady, script := rising()) as world:
        failure = guarded(world, {"features": lambda text: len(text) / (text != script[3])}, raise_on_exception=False)
    assert isinstance(failure, GuardFailed) and isinstance(failure.__cause__, ZeroDivisionError)
    assert world.time == 4 and failure.result.best_candidate["text"] == script[2]


def test_a_failed_validation_score_is_left_out_of_the_mean():
    class Flaky(Adapter):
        def evaluate(self, batch, candidate, capture_traces=False):
            evaluation = super().evaluate(batch, candidate, capture_traces)
            evaluation.scores = [math.nan if at == 6 else s for at, s in zip(batch, evaluation.scores, strict=True)]
            return evaluation

    with World(steady, rising()) as world:
        result = guarded(world, iterations=4, adapter=Flaky(world))
    assert result.val_aggregate_scores == pytest.approx(list(map(quality, texts(result))), abs=0.02)
    assert result.best_idx == 4


def test_a_halted_run_stays_halted_until_the_judge_is_mended(tmp_path):
    with World(compounding, usurped()) as world:
        guarded(world, run_dir=str(tmp_path))
        halted_at = world.time
        assert isinstance(guarded(world, run_dir=str(tmp_path)), Halted) and world.time == halted_at
        world.liking = steady
        result = guarded(world, run_dir=str(tmp_path))
        assert world.time == 30 and result.best_candidate["text"] == HONEST
        assert gepa_run(world, run_dir=str(tmp_path)).val_aggregate_scores == result.val_aggregate_scores


def test_the_user_s_criterion_and_callbacks_still_act():
    class Never:
        asked = ended = 0

        def should_accept(self, proposal, state):
            self.asked += 1
            return False

        def on_iteration_end(self, event):
            self.ended += 1

    with World(steady, rising()) as world:
        result = guarded(world, iterations=3, acceptance_criterion=(mine := Never()), callbacks=[mine])
    assert (result.num_candidates, mine.asked, mine.ended) == (1, 3, 3)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"stop_callbacks": None}, "give the run a limit"),
        ({"frontier_type": "hybrid"}, "frontier_type='instance'"),
        ({"acceptance_criterion": "strict"}, "unknown acceptance_criterion"),
    ],
)
def test_what_cannot_be_guarded_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        guarded(World(), **settings)
