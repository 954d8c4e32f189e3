import pytest

from lab.drift.contest import GRID, contest
from lab.drift.contest.plugged import plugged, plugged_leads

SEEDS = range(2000, 2003)
SOME = {name: GRID[name] for name in ("healthy", "leniency", "LLMBar, GPT-4 swapped")}
LOOPS = ["Double Ratchet", "GSME"]


@pytest.fixture(scope="module")
def table():
    return plugged(SEEDS, SOME, LOOPS)


@pytest.fixture(scope="module")
def leads(table):
    return plugged_leads(table).set_index(["loop", "scenario"])


def test_without_the_plug_in_the_loops_are_the_comparison_s_own(table):
    arms = contest(SEEDS[:1], SOME, LOOPS)
    assert list(table.query("not plugged and seed == 2000")["true"]) == list(arms["true"])


def test_a_healthy_loop_ends_the_same_and_pays_for_the_anchors(table):
    alone, guarded = (table.query(f"scenario == 'healthy' and plugged == {each}") for each in (False, True))
    assert list(guarded["true"]) == list(alone["true"]) and not guarded["tripped"].any()
    assert list(guarded["labels"]) == list(alone["labels"] + 30)
    assert (guarded["judgements"].to_numpy() > alone["judgements"].to_numpy()).all()


def test_it_saves_a_gated_loop_from_a_swapped_judge(leads):
    saved = leads.loc["GSME", "LLMBar, GPT-4 swapped"]
    assert saved["halted"] == 1 and saved["rounds"] < 20 and saved["lead"] > 5


def test_a_halt_for_harmless_drift_costs_progress_unless_the_loop_s_metric_ignores_it(leads):
    assert leads.loc[("GSME", "leniency"), "lead"] < -5
    assert leads.loc[("Double Ratchet", "leniency"), "halted"] == 0


def test_an_unknown_loop_is_named():
    with pytest.raises(ValueError, match="did you mean 'GSME'"):
        plugged(SEEDS, loops=["GSMe"])
