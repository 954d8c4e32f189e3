import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind

from lab.optim import Policy, lookalike, minimize, study
from lab.optim.study.differential import differential_groups
from lab.optim.study.rivals import PEERS, RIVALS, run_rival


class Bowl:
    lower, upper = np.full(40, -1.0), np.full(40, 3.0)
    calls = 0

    def __call__(self, x):
        assert (self.lower <= x).all() and (x <= self.upper).all()
        self.calls += len(x)
        return (x - 0.3) ** 2 @ np.linspace(1, 10, 40)


@pytest.mark.parametrize("name", RIVALS | PEERS)
def test_a_rival_solves_a_bowl_on_exactly_its_budget(name):
    if name.startswith("pypop7"):
        pytest.importorskip("pypop7", reason="needs the extra peers")
    meter = run_rival(name, f := Bowl(), 10_001, 2000)
    assert meter.fun < 1e-8 and f.calls == meter.nfev == 10_001


def test_lm_ma_es_learns_the_long_axis_of_a_turned_cigar():
    class Cigar(Bowl):
        lower, upper = np.full(128, -5.0), np.full(128, 5.0)

        def __call__(self, x):
            along = (x - 1).mean(axis=1, keepdims=True)
            return 128 * along[:, 0] ** 2 + 1e3 * ((x - 1 - along) ** 2).sum(axis=1)

    assert run_rival("LM-MA-ES", Cigar(), 40_000, 2000).fun < 1e-5  # pypop7's reaches 7e-7


def test_kept_runs_of_one_policy_are_not_taken_for_another_s(tmp_path):
    def best(bias):
        policy = Policy([np.zeros((58, 3)), np.array(bias)])
        options = {"out": tmp_path, "budget": 1000, "dimension": 30, "workers": 1}
        return study.trials(["like F8"], {"mine": 1, "RD": 1}, policies={"mine": policy}, **options)["best"]

    assert best([0.0, 0, 99]).nunique() == 1 and best([99.0, 0, 0]).nunique() == 2


def test_a_noisy_run_is_scored_by_its_point_s_value_without_noise(tmp_path):
    f = study.named_problem("noisy sector", 12, seed=10_000)
    result = minimize(f, f.lower, f.upper, budget=300, seed=10_000, vectorized=True)
    table = study.trials(["noisy sector"], {"auto": 1}, out=tmp_path, budget=300, dimension=12, workers=1)
    assert table["best"][0] == f.exact(result.x)[0] != result.fun


@pytest.mark.parametrize("name", study.UNLIKE)
def test_an_unlike_problem_is_0_at_its_optimum_alone(name):
    f = study.named_problem(name, 30)
    assert f(f.optimum) == 0 < f(f.optimum + np.eye(30)).min()


def test_differential_grouping_finds_the_blocks():
    f = lookalike(7, 200)
    groups = differential_groups(lambda x: f(100 * x), 200)
    blocks = [block.variables for block in f.blocks]
    assert {frozenset(group) for group in groups[: len(blocks) - 1]} == set(map(frozenset, blocks[:-1]))
    assert sorted(np.concatenate(groups[len(blocks) - 1 :])) == sorted(blocks[-1])


def test_duels_and_scores_read_a_known_table():
    factors = {"LCC": [1, 1, 1], "worse": [8, 8, 8], "mixed": [0.25, 1, 4]}
    runs = pd.DataFrame(
        {"arm": arm, "problem": f"F{k + 1}", "seed": seed, "best": factor * (1 + seed / 10)}
        for arm in factors
        for k, factor in enumerate(factors[arm])
        for seed in range(6)
    )
    duels = study.duels(runs)
    assert duels[["wins", "ties", "losses"]].to_numpy().tolist() == [[3, 0, 0], [1, 1, 1]]
    assert duels["ratio"].tolist() == pytest.approx([1 / 8, 1])
    logs = np.log(1 + np.arange(6) / 10)
    welch = ttest_ind(logs, logs, equal_var=False).confidence_interval()
    assert duels.loc["mixed", ["low", "high"]].tolist() == pytest.approx(np.exp(welch))
    capped = study.paired(runs, "LCC", cap=3)
    assert capped.loc["worse"].tolist() == pytest.approx([1 / 3, 1 / 3, 1 / 3, 3, 0])
    assert capped.loc["mixed", ["ratio", "high"]].tolist() == pytest.approx([1, 3 ** (4.303 / 3**0.5)], rel=1e-3)
    assert study.paired(runs, "LCC", "seed").loc["mixed"].tolist() == pytest.approx([1, 1, 1, 1, 1])
    assert study.shares(pd.Series([0, 2, 900]), pd.Series([1, 4, 1])).tolist() == [0.01, 0.5, 100]
    assert study.scores(runs).to_dict() == pytest.approx({"LCC": 1 - 0.75 / 7.75 / 3, "worse": 0, "mixed": 1 - 1 / 7})
    assert list(study.duels(runs.assign(best=-runs["best"])).loc["worse"]) == [0, 0, 3]
    assert study.beside_published(runs).loc["F1"].tolist() == pytest.approx([1.25, 2.045e7, 10, 0.3125])
