"""PACE-Bench's metrics, from a table of runs. The pair is the unit, and intervals are 95% ones over pairs."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lab.checks import check_choice, check_count
from lab.files import packaged

APART = ["suite", "mode", "budget", "variant"]  # runs that differ in these are never averaged
PAIR = ["method", "model", *APART, "domain", "task", "environment"]
RESAMPLES, Z = 2000, NormalDist().inv_cdf(0.975)


def by_pair(runs: pd.DataFrame, k: int) -> pd.DataFrame:
    """Return a row for each pair with at least `k` finished runs.

    `passed` is the chance that some of `k` runs drawn from them passes. A failed pair takes its commonest class.
    """
    check_count("k", k, 1)
    rows = []
    for key, own in runs[runs["stop"].notna()].sort_values("run", kind="stable").groupby(PAIR, dropna=False):
        if len(own) >= k:
            failures = int((~own["passed"]).sum())
            classes = Counter(own["failure_class"]) if failures == len(own) else Counter([None])
            chance = 1 - math.comb(failures, k) / math.comb(len(own), k)
            means = own["best_score"].mean(), own["seconds"].mean() / 3600, own["similarity"].mean()
            rows.append([*key, len(own), chance, *means, classes.most_common(1)[0][0]])
    return pd.DataFrame(rows, columns=[*PAIR, "runs", "passed", "score", "hours", "similarity", "failure_class"])


def summary(pairs: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Return Pass@k in percent, Score@k and the score for each hour of a run, each with its interval."""
    for name in by:
        check_choice("column to group by", name, PAIR)
    keys = list(dict.fromkeys([*by, *(name for name in APART if pairs[name].nunique() > 1)]))
    rows = []
    for key, own in pairs.groupby(keys, dropna=False) if keys else [((), pairs)] * (len(pairs) > 0):
        score, hours = own["score"].to_numpy(), own["hours"].to_numpy()
        draws = np.random.default_rng(0).integers(len(own), size=(RESAMPLES, len(own)))
        with np.errstate(all="ignore"):
            hourly = score.sum() / hours.sum(), *_interval(score[draws].sum(axis=1) / hours[draws].sum(axis=1), own)
        passes = (100 * share for share in _wilson(own["passed"].mean(), len(own)))
        rows.append([*key, len(own), *passes, score.mean(), *_interval(score[draws].mean(axis=1), own), *hourly])
    names = [f"{name}{end}" for name in ("pass", "score", "score_per_hour") for end in ("", "_low", "_high")]
    return pd.DataFrame(rows, columns=[*keys, "pairs", *names])


def published() -> pd.DataFrame:
    """Return PACE-Bench's Pass@2 and Score@2. They were measured on its own tasks, and on its own scale."""
    return pd.read_csv(packaged("data") / "pace_published.csv", header=[0, 1], index_col=0)


def _interval(resampled: NDArray, pairs: pd.DataFrame) -> list[float]:
    return np.quantile(resampled, [0.025, 0.975]).tolist() if len(pairs) > 1 else [math.nan] * 2


def _wilson(share: float, count: int) -> tuple[float, float, float]:
    centre, margin = share + Z**2 / (2 * count), Z * math.sqrt(share * (1 - share) / count + (Z / (2 * count)) ** 2)
    return share, max((centre - margin) / (1 + Z**2 / count), 0), min((centre + margin) / (1 + Z**2 / count), 1)
