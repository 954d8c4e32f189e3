"""Remakes data/code_pool.csv.gz: python -m lab.drift.pool_features POOL_FOLDER data/code_pool.csv.gz

The solutions are untrusted, so they are parsed and never run.
"""

import ast
import builtins
import gzip
import json
import math
import re
import sys
import warnings
from collections import Counter
from pathlib import Path

import pandas as pd

from lab.files import atomic

DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
TOKEN = re.compile(r"\w+|[^\w\s]")


def derive(folder: Path) -> pd.DataFrame:
    """Return one row of numbers for each solution in a folder's solutions.jsonl.gz."""
    solutions = _records(folder / "solutions.jsonl.gz")
    problems = {problem["task_id"]: problem for problem in _records(folder / "humaneval_plus.jsonl.gz")}
    tokens = [TOKEN.findall(solution["completion"]) for solution in solutions]
    counts = Counter(token for found in tokens for token in found)
    total = counts.total()
    rows = []
    for solution, found in zip(solutions, tokens, strict=True):
        problem = problems[solution["task_id"]]
        surprise = [math.log(total / counts[token]) for token in found] or [math.log(total)]
        rows.append(
            {
                "problem": int(solution["task_id"].split("/")[1]),
                "familiarity": round(-sum(surprise) / len(surprise), 2),
                **describe(problem["prompt"], solution["completion"], problem["entry_point"]),
                "first_test": int(solution["base_results"][:1] == "1"),
                "passed": int(solution["plus_pass"]),
            }
        )
    return pd.DataFrame(rows)


def describe(prompt: str, completion: str, entry_point: str) -> dict[str, int]:
    """Return what can be seen of a solution without running it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(prompt + completion).body
    except (SyntaxError, ValueError):
        statements = []
    functions = [node for node in statements if isinstance(node, ast.FunctionDef) and node.name == entry_point]
    nodes = list(ast.walk(functions[-1])) if functions else []
    kinds = Counter(type(node) for node in nodes)
    read = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    defined = {_name_defined(node) for statement in statements for node in ast.walk(statement)}
    return {
        "length": len(completion),
        "parses": int(bool(statements)),
        "returns": int(kinds[ast.Return] > 0),
        "loops": kinds[ast.For] + kinds[ast.While],
        "branches": kinds[ast.If],
        "comprehensions": kinds[ast.comprehension],
        "calls": kinds[ast.Call],
        "undefined": len(read - defined - set(dir(builtins))),
        "unused_arguments": len({node.arg for node in nodes if isinstance(node, ast.arg)} - read),
        "stray_statements": sum(not isinstance(node, DEFINITIONS) for node in statements),
        "comments": completion.count("#"),
        "docstring": int('"""' in completion),
        "prints": int("print(" in completion),
    }


def _name_defined(node: ast.AST) -> str:
    match node:
        case (
            ast.Name(id=name, ctx=ast.Store())
            | ast.arg(arg=name)
            | ast.FunctionDef(name=name)
            | ast.ClassDef(name=name)
        ):
            return name
        case ast.alias():
            return (node.asname or node.name).split(".")[0]
    return ""


def _records(path: Path) -> list[dict]:
    with gzip.open(path) as lines:
        return [json.loads(line) for line in lines]


if __name__ == "__main__":
    source, table = map(Path, sys.argv[1:])
    with atomic(table) as draft, draft.open("wb") as file:
        derive(source).to_csv(file, index=False, compression={"method": "gzip", "mtime": 0, "filename": ""})
