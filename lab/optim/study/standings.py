"""Tables from the runs: means, rank-sum tests, and the paper's score for ablations."""

import math

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu, t

from lab.files import packaged
from lab.optim.courses import SOLVED

ALPHA = 0.05
CAP = 100  # on a ratio of final values, so that one solved problem does not decide a mean


def published(long: bool = False) -> pd.DataFrame:
    """Return the paper's means, or others' after 3e6 evaluations: a row for each problem and a column for each arm."""
    return pd.read_csv(packaged("data") / f"{'long' if long else 'lcc'}_published.csv", index_col="problem")


def means(runs: pd.DataFrame) -> pd.DataFrame:
    """Return the mean best value, with a row for each problem and a column for each arm."""
    return runs.pivot_table("best", "problem", "arm", sort=False).reindex(runs["problem"].unique())


def beside_published(runs: pd.DataFrame) -> pd.DataFrame:
    """Return the means, each arm followed by the paper's, where it has one."""
    ours, theirs = means(runs), published().add_suffix(", paper")
    theirs = theirs.reindex(ours.index).dropna(axis=1, how="all")
    return ours.join(theirs)[[name for arm in ours for name in (arm, f"{arm}, paper") if name in [*ours, *theirs]]]


def duels(runs: pd.DataFrame, arm: str = "LCC") -> pd.DataFrame:
    """Count `arm`'s rank-sum wins, ties and losses against each other arm.

    `ratio` is the geometric mean of its values over theirs: below 1 is better. It is left out where values are
    negative. A seed makes like choices on every problem, so the interval is Welch's, over seeds.
    """
    positive = (runs["best"] >= 0).all()
    runs = runs.assign(best=runs["best"].clip(lower=SOLVED)) if positive else runs
    cells = {key: own.to_numpy() for key, own in runs.groupby(["arm", "problem"], sort=False)["best"]}
    rows: dict[str, dict[str, float]] = {}
    for other in runs["arm"][runs["arm"] != arm].unique():
        pairs = [(cells[arm, problem], cells[other, problem]) for problem in runs["problem"].unique()]
        tests = [(mannwhitneyu(ours, theirs), len(ours) * len(theirs) / 2) for ours, theirs in pairs]
        signs = [np.sign(even - test.statistic) * (test.pvalue < ALPHA) for test, even in tests]
        rows[other] = {name: signs.count(sign) for name, sign in (("wins", 1), ("ties", 0), ("losses", -1))}
        if positive:
            logs = np.log(runs["best"]).groupby([runs["arm"], runs["seed"]]).mean()
            rows[other] |= _ratio(logs[arm], logs[other])
    return pd.DataFrame.from_dict(rows, "index").rename_axis(f"{arm} against")


def paired(runs: pd.DataFrame, arm: str, over: str = "problem", cap: float = CAP) -> pd.DataFrame:
    """Compare `arm` with each other arm, run by run.

    `ratio` is the geometric mean of its values over theirs, each held within `cap`. The t interval is over problems,
    if they were drawn at random, or else over "seed". `lower` and `higher` count problems.
    """
    logs = runs.assign(best=np.log(runs["best"].clip(lower=SOLVED)))
    logs = logs.pivot_table("best", ["problem", "seed"], "arm", sort=False)
    each = logs.drop(columns=arm).rsub(logs[arm], axis=0).clip(-math.log(cap), math.log(cap))
    gaps, problems = each.groupby(over).mean(), each.groupby("problem").mean()
    mean, margin = gaps.mean(), gaps.sem() * t.ppf(1 - ALPHA / 2, gaps.count() - 1)
    table = pd.DataFrame({"ratio": mean, "low": mean - margin, "high": mean + margin}).apply(np.exp)
    return table.assign(lower=(problems < 0).sum(), higher=(problems > 0).sum()).rename_axis(f"{arm} against")


def shares(ours: pd.Series, theirs: pd.Series) -> pd.Series:
    """Return one arm's mean over another's for each problem, held within the cap."""
    return (ours.clip(lower=SOLVED) / theirs.clip(lower=SOLVED)).dropna().clip(1 / CAP, CAP).reindex(ours.index)


def scores(runs: pd.DataFrame) -> pd.Series:
    """Return 1 less each arm's average place between the best and the worst mean of each problem."""
    table = means(runs).T
    return 1 - ((table - table.min()) / (table.max() - table.min())).fillna(0).mean(axis=1).rename("score")


def _ratio(ours: pd.Series, theirs: pd.Series) -> dict[str, float]:
    """Return the ratio of two samples' geometric means, given their logarithms, with its interval."""
    errors = pd.Series([ours.sem(), theirs.sem()]) ** 2
    spread = errors.sum(skipna=False) ** 0.5
    freedom = spread**4 / (errors**2 / [len(ours) - 1, len(theirs) - 1]).sum() if spread > 0 else 1
    gap, margin = ours.mean() - theirs.mean(), spread * t.ppf(1 - ALPHA / 2, freedom)
    return {"ratio": math.exp(gap), "low": np.exp(gap - margin), "high": np.exp(gap + margin)}
