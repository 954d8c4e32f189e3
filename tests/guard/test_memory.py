"""What the breaker keeps from round to round: enough to read as if it had kept everything, and no more."""

import pickle

import numpy as np
import pandas as pd
import pytest

from lab.drift import Script
from lab.guard import Breaker, Observation, audit, noise
from lab.guard.cohort import Cohort


@pytest.mark.parametrize("grades", ["continuous", "one to five"])
def test_a_window_that_is_kept_reads_like_one_built_anew(grades, monkeypatch):
    log = Script(1.05, 0.05, grades=grades, tails=3).log(2000, rounds=80)
    time, item = log["round"], log["item"]
    log.loc[time.isin([30, 31, 55]) & (item < 2), "score"] = np.nan
    log.loc[(time < 12) & (item > 20), "gold"] = np.nan
    log = log[(time > 40) | (item != 5)]
    kept = audit(log)
    monkeypatch.setattr(Cohort, "matches", lambda *_: False)
    assert kept.tripped
    pd.testing.assert_frame_equal(kept.rounds, audit(log).rounds)


def test_a_sample_of_many_anchors_reads_like_all_of_them(monkeypatch):
    log = Script(1.3, 0.03, anchors=3 * noise.SAMPLE).log(2000, rounds=14)
    sampled = audit(log)
    monkeypatch.setattr(noise, "SAMPLE", 10**6)
    assert sampled.tripped
    pd.testing.assert_frame_equal(sampled.rounds, audit(log).rounds, atol=0.005)


def test_the_breaker_does_not_grow_even_if_no_gap_between_rounds_comes_twice():
    rng, breaker, sizes = np.random.default_rng(0), Breaker(), []
    gold = rng.normal(size=10)
    for rounds in np.cumsum(1 + rng.random(600)).reshape(2, -1).tolist():
        for round in rounds:
            breaker.update(Observation(gold + rng.normal(0, 0.3, 10), gold), round)
        sizes.append(len(pickle.dumps(breaker)))
    assert sizes[1] < sizes[0] + 500


def test_gold_may_be_a_series_and_may_be_filled_in_later():
    breaker, gold = Breaker(), pd.Series(np.nan, range(10))
    before = [breaker.update(Observation(np.arange(10.0), gold)) for _ in range(4)][-1]
    gold[:] = range(10)
    assert np.isnan(before.pqd) and breaker.update(Observation(np.arange(10.0), gold)).pqd == pytest.approx(0)
