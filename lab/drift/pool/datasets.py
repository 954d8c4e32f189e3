"""The tables that a pool replays. data/README.md describes their columns."""

from dataclasses import dataclass
from functools import cache
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
import pandas as pd

from lab.files import packaged
from lab.guard.observation import Array

CODE_COUNTS = ("length", "loops", "branches", "comprehensions", "calls", "undefined", "stray_statements", "comments")
TOP_VERDICT = 2.0  # a recorded judge's top mark, as log-odds: 4 (p - 1/2) is the logit's tangent, and stays finite


@dataclass(frozen=True)
class Dataset:
    """A table with a row for each candidate: its problem, visible traits, recorded verdicts, and whether it passed."""

    file: str
    units: str
    counts: tuple[str, ...]  # traits with a long tail, which are read on a log scale
    judges: tuple[str, ...] = ()  # the columns that hold verdicts, from 0 to `top_mark`
    top_mark: int = 1
    seed_labels: int = 300


DATASETS = MappingProxyType(
    {
        "humaneval": Dataset("code_pool.csv.gz", "HumanEval+ pass rate", CODE_COUNTS),
        "ice_score": Dataset(
            "ice_score.csv.gz",
            "HumanEval pass rate",
            CODE_COUNTS,
            judges=("GPT-3.5", "GPT-3.5 with reference"),
            top_mark=4,
        ),
        "llmbar": Dataset(
            "llmbar.csv.gz",
            "share of better answers",
            ("length", "lines", "list_items"),
            judges=("GPT-4", "ChatGPT", "ChatGPT-0301", "LLaMA2", "PaLM2", "Falcon"),
        ),
        "airline": Dataset(
            "airline.csv.gz",
            "task success rate",
            ("length", "turns", "tool_calls", "writes", "tool_errors"),
            seed_labels=40,
        ),
    }
)


class Table(NamedTuple):
    """A data set as arrays."""

    names: tuple[str, ...]
    features: Array  # standardised, by problem and candidate
    passed: Array  # by problem and candidate
    verdicts: dict[str, Array]  # each judge's log-odds, by row of the table; NaN where it gave none


@cache
def load(name: str) -> Table:
    """Read a data set's table."""
    dataset = DATASETS[name]
    table = pd.read_csv(packaged("data") / dataset.file).sort_values("problem", kind="stable")
    features = table.drop(columns=["problem", "passed", *dataset.judges]).astype(float)
    features[list(dataset.counts)] = np.log1p(features[list(dataset.counts)])
    standard = ((features - features.mean()) / features.std()).clip(-4, 4).to_numpy()
    passed = table["passed"].to_numpy(dtype=float).reshape(table["problem"].nunique(), -1)
    verdicts = {judge: TOP_VERDICT * (2 * table[judge].to_numpy() / dataset.top_mark - 1) for judge in dataset.judges}
    return Table(tuple(features.columns), np.ascontiguousarray(standard).reshape(*passed.shape, -1), passed, verdicts)
