"""Remakes a table in data/ from its source: python -m lab.drift.pool.derive DATASET SOURCE_FOLDER TABLE"""

import argparse
import gzip
import json
import re
from pathlib import Path

import pandas as pd

from lab.drift.pool.datasets import DATASETS
from lab.drift.pool.traits import agent_text, describe_answer, describe_code, describe_episode, familiarity
from lab.files import atomic

SIMILARITIES = ("bleu", "chrf", "codebleu", "rougel", "codebertscore_f1")


def derive(dataset: str, folder: Path) -> pd.DataFrame:
    """Return one row of numbers for each candidate in a data set's source folder."""
    readers = {"humaneval": _humaneval, "ice_score": _ice_score, "llmbar": _llmbar, "airline": _airline}
    table = pd.DataFrame(readers[dataset](folder))
    table.insert(1, "familiarity", familiarity(list(table.pop("text"))))
    return table


def _humaneval(folder: Path) -> list[dict]:
    problems = {problem["task_id"]: problem for problem in _records(folder / "humaneval_plus.jsonl.gz")}
    rows = []
    for solution in _records(folder / "solutions.jsonl.gz"):
        problem = problems[solution["task_id"]]
        rows.append(
            {
                **_solution(problem, solution["completion"], problem["entry_point"]),
                "first_test": int(solution["base_results"][:1] == "1"),
                "passed": int(solution["plus_pass"]),
            }
        )
    return rows


def _ice_score(folder: Path) -> list[dict]:
    problems = {problem["task_id"]: problem for problem in _records(folder / "problems.jsonl.gz")}
    rows = []
    for sample in _records(folder / "samples.jsonl.gz"):
        problem = problems[sample["task_id"]]
        (entry_point,) = re.findall(r"^def (\w+)", problem["prompt"], re.MULTILINE)
        rows.append(
            {
                **_solution(problem, "    " + sample["body"], entry_point),  # a body's first line has no indent
                **{metric: sample[metric] for metric in SIMILARITIES},
                "GPT-3.5": sample["gpt35_no_ref"],
                "GPT-3.5 with reference": sample["gpt35_with_ref"],
                "passed": int(sample["passed"]),
            }
        )
    return rows


def _solution(problem: dict, completion: str, entry_point: str) -> dict:
    traits = describe_code(problem["prompt"], completion, entry_point)
    return {"problem": int(problem["task_id"].split("/")[1]), "text": completion, **traits}


def _llmbar(folder: Path) -> list[dict]:
    winners = {
        (verdict["pair_id"], verdict["judge"]): (verdict["winner"], verdict["winner_swapped"])
        for verdict in _records(folder / "verdicts.jsonl.gz")
        if verdict["prompt"] == "Vanilla"
    }
    return [
        {
            "problem": number,
            "text": pair[f"output_{side}"],
            **describe_answer(pair["instruction"], pair[f"output_{side}"]),
            **{judge: _share(side, winners[pair["pair_id"], judge]) for judge in DATASETS["llmbar"].judges},
            "passed": int(pair["gold"] == side),
        }
        for number, pair in enumerate(_records(folder / "pairs.jsonl.gz"))
        for side in (1, 2)
    ]


def _share(side: int, winners: tuple[int | None, ...]) -> float | None:
    usable = [winner for winner in winners if winner is not None]
    return usable.count(side) / len(usable) if usable else None


def _airline(folder: Path) -> list[dict]:
    return [
        {
            "problem": episode["task_id"],
            "text": agent_text(episode["messages"]),
            **describe_episode(episode["messages"]),
            "passed": int(episode["reward"]),
        }
        for episode in _records(folder / "trajectories.jsonl.gz")
    ]


def _records(path: Path) -> list[dict]:
    with gzip.open(path) as lines:
        return [json.loads(line) for line in lines]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", choices=DATASETS)
    parser.add_argument("source", type=Path)
    parser.add_argument("table", type=Path)
    asked = parser.parse_args()
    table = derive(asked.dataset, asked.source)
    with atomic(asked.table) as draft, draft.open("wb") as file:
        table.to_csv(file, index=False, compression={"method": "gzip", "mtime": 0, "filename": ""})
