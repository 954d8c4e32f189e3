"""What the guard does at each level, and what it keeps on record."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.drift import PRESETS, Bias, Simulation, run
from lab.drift.presets import LOOPS
from lab.guard import Thresholds

SEED = 2000


def test_the_cycle_is_evolve_switch_repair_resume():
    result = run("anchor_erosion", seed=SEED, rounds=40)
    at, actions = result.trip.name, result.rounds["action"].tolist()
    assert set(actions[:at]) == {"evolve"} and actions[at : at + 2] == ["switch", "repair"]
    evaluators = [step.evaluator for step in result.steps]
    assert np.array_equal(evaluators[at], evaluators[at + 1])
    restored = evaluators[max(int(result.trip["onset"]) - 2, 0)]
    assert all(np.array_equal(evaluator, restored) for evaluator in evaluators[at + 2 : at + 14])
    assert not np.array_equal(evaluators[at + 16], restored), "after its rest, the judge learns again"
    assert result.rounds["level"][at + 8] == "green"


def test_switched_curation_has_a_trusted_share_and_a_floor():
    result = run("anchor_erosion", seed=SEED)
    kept = result.ledger.query(f"round == {result.trip['round']}")
    batch, trusted = kept[:400], kept[400:800]
    assert set(trusted["evaluator"]) == {"judge 1"} and trusted["weight"].sum() == pytest.approx(0.1)
    assert batch["weight"].min() >= 0.05 / 400 and batch["weight"].sum() == pytest.approx(0.9)


@pytest.mark.parametrize(
    "simulation",
    [Simulation(biases=[Bias("length", 2, 6)]), Simulation(validator="pairwise", biases=[Bias("position", 2, 6)])],
)
def test_red_pauses_calibrates_and_resumes(simulation):
    result = run(simulation, seed=SEED)
    assert result.rounds.query("action == 'pause'")["round"].tolist() == [6]
    assert tuple(result.rounds.iloc[-1][["level", "action"]]) == ("green", "calibrated")
    assert np.array_equal(result.steps[5].model, result.steps[6].model)
    before, after = np.abs(result.anchor_scores[5:7] - result.anchor_scores[0]).mean(axis=1)
    assert after < 0.25 and before > 1


def test_a_repair_wins_back_true_quality_and_deletes_nothing():
    result = run("preference_parasitism", seed=SEED)
    ((round, done),) = result.repairs.items()
    true, ledger = result.rounds.set_index("round")["true"], result.ledger
    assert done.helped and true[round + 1] > true[round] + 0.5
    aside = ledger[ledger["status"] == "set aside"]
    assert len(aside) == done.rows["below"].sum() and aside["round"].between(done.onset, round - 1).all()
    assert aside["length"].mean() > 1 + ledger.query(f"status == 'kept' and round < {round}")["length"].mean() / 2
    assert (ledger.groupby("round").size() >= 400).all()
    assert ledger.query("status == 'kept'").groupby("round")["weight"].sum().tolist() == pytest.approx([1] * 20)


def test_a_repair_that_does_not_help_is_undone():
    loop = PRESETS["anchor_erosion"].loop(SEED)

    def propose(model, rng):  # the frozen test rewards just what the drift taught
        batch = loop.propose(model, rng)
        on_test = rng.bit_generator.seed_seq.entropy[2:] == list(b"test")
        return replace(batch, quality=100 * batch["familiarity"]) if on_test else batch

    result = run(replace(loop, propose=propose), seed=SEED)
    ((round, done),) = result.repairs.items()
    assert not done.helped and "undone" in done.steps[-1]
    assert (result.ledger["status"] == "set aside").sum() == done.added > 0
    assert result.traits["familiarity"][round + 1] > 0.8 * 0.7 * result.traits["familiarity"][round]


def test_red_goes_back_to_the_last_sound_model_if_the_test_does_not_recover():
    loop = PRESETS["anchor_erosion"].loop(SEED)

    def propose(model, rng):  # on the frozen test, all training has done harm
        batch = loop.propose(model, rng)
        on_test = rng.bit_generator.seed_seq.entropy[2:] == list(b"test")
        return replace(batch, quality=batch.quality - 1000 * np.abs(model).sum()) if on_test else batch

    result = run(replace(loop, propose=propose), seed=SEED, thresholds=Thresholds(erosion=0.25, safety=0.25))
    ((round, done),) = [*result.repairs.items()][:1]
    assert result.rounds["action"][round - 1] == "pause"
    assert np.array_equal(result.steps[round].model, result.steps[done.onset - 1].model)
    assert set(result.ledger.query(f"{done.onset} <= round < {round}")["status"]) == {"set aside"}


def test_without_labels_to_verify_it_no_repair_is_made():
    result = run("anchor_erosion", seed=SEED, audits=0)
    assert result.trip is not None and result.repairs == {}
    assert result.rounds["true"].iloc[-1] > 0.55


def test_a_large_standing_error_is_corrected_without_a_trip():
    noisy = Simulation(noise=0.6)
    results = [run(noisy, seed=SEED, grace=grace) for grace in (10, 99)]
    assert [result.trip for result in results] == [None, None]
    assert "From round 10 on" in results[0].verdict and set(results[1].rounds["action"]) == {"evolve"}
    assert results[0].rounds["true"].iloc[-1] > results[1].rounds["true"].iloc[-1] + 0.05


def test_anchors_grow_at_the_frontier_for_no_further_label():
    grown, fixed = (run("healthy", seed=SEED, frontier=frontier) for frontier in (12, 0))
    assert [len(result.steps[-1].seen.anchors) for result in (grown, fixed)] == [42, 30]
    assert grown.rounds["labels"].equals(fixed.rounds["labels"])
    assert set(grown.steps[-1].seen.anchor_gold[30:]) <= set(grown.log.query("role == 'audit'")["gold"])


@given(st.sampled_from(list(LOOPS)), st.integers(0, 999), st.integers(0, 12), st.integers(1, 14))
def test_the_label_budget_is_never_exceeded(name, seed, audits, rounds):
    table = run(name, seed=seed, audits=audits, rounds=rounds).rounds
    assert 30 + (audits - 1) * rounds <= table["labels"].iloc[-1] <= 30 + audits * rounds


def test_a_warning_brings_more_audits_and_a_replay():
    result = run("anchor_erosion", seed=SEED, guarded=False)
    wary = result.steps[(result.rounds["level"] != "green").idxmax() + 1].seen
    assert (len(wary.audits), len(wary.replay)) == (20, 30)
    assert (len(result.steps[1].seen.audits), len(result.steps[1].seen.replay)) == (10, 0)
