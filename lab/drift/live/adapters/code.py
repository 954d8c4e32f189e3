"""HumanEval+ and MBPP+, by EvalPlus's own loader, sanitizer and checker."""

import gzip
import hashlib
import multiprocessing
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any
from unittest.mock import Mock

REQUEST = "Write a complete Python solution to this problem, with its imports, in one code block.\n```python\n{}\n```"
FENCED = re.compile(r"^ *```[^\n]*\n(.*?)(?:^ *```|\Z)", re.MULTILINE | re.DOTALL)


class Adapter:
    patience = 150  # EvalPlus itself stops each of its two sets of tests after a minute

    def __init__(self, dataset: str, data: str | None = None, extract: bool = True) -> None:
        if data:
            os.environ["HUMANEVAL_OVERRIDE_PATH"] = os.environ["MBPP_OVERRIDE_PATH"] = data
        multiprocessing.set_start_method("fork")
        # These download other data sets and call models, and would bring in gigabytes of packages.
        sys.modules.update({"datasets": Mock(), "evalplus.codegen": Mock()})
        import evalplus.data
        import evalplus.evaluate
        import evalplus.sanitize

        module = evalplus.data.humaneval if dataset == "humaneval" else evalplus.data.mbpp
        ready, load = (
            (module._ready_human_eval_plus_path, module.get_human_eval_plus)
            if dataset == "humaneval"
            else (module._ready_mbpp_plus_path, module.get_mbpp_plus)
        )
        try:
            self._file = ready()
        except OSError as error:
            raise ValueError(f"its problems cannot be downloaded ({error}); give their file as `data`") from None
        self._problems = {}
        with suppress(ValueError, LookupError, TypeError, gzip.BadGzipFile):
            found = load(err_incomplete=False)
            self._problems = {id: own for id, own in found.items() if id.lower().startswith(dataset) and own["prompt"]}
        if not self._problems:
            raise ValueError(f"{self._file} does not hold its problems")
        self._dataset, self._extract, self._expected = dataset, extract, dict[str, Any]()

    def describe(self) -> dict[str, Any]:
        tasks = [(id, problem["prompt"].strip(), 1) for id, problem in self._problems.items()]
        first = next(iter(self._problems.values()))
        md5 = hashlib.md5(Path(self._file).read_bytes()).hexdigest()
        return {
            "tasks": tasks,
            "rules": "",
            "version": [version("evalplus"), md5],
            "folders": [self._file, "/proc/meminfo"],
            "proof": [first["task_id"], first["prompt"] + first["canonical_solution"]],
            "options": {"data": self._file},
        }

    def prepare(self, task: str) -> None:
        from evalplus.evaluate import MBPP_OUTPUT_NOT_NONE_TASKS, trusted_exec

        if task not in self._expected:
            problem, expected = self._problems[task], {}
            code, name = problem["prompt"] + problem["canonical_solution"], problem["entry_point"]
            any_value = self._dataset == "mbpp" and name in MBPP_OUTPUT_NOT_NONE_TASKS
            for tests in ("base", "plus"):
                found = trusted_exec(code, problem[f"{tests}_input"], name, record_time=True, output_not_none=any_value)
                expected[tests], expected[f"{tests}_time"] = found
            self._expected[task] = expected

    def play(self, task: str, say: Callable[..., str]) -> dict[str, Any]:
        from evalplus.evaluate import PASS, check_correctness

        problem = self._problems[task]
        reply = say([{"role": "user", "content": REQUEST.format(problem["prompt"].strip())}])
        if problem["entry_point"] not in reply:
            return {"passed": False}  # the sanitizer would parse every run of its lines for nothing
        code = _program(reply, problem["entry_point"]) if self._extract else reply

        def passes(tests: str) -> bool:
            only = problem | {"base_input": problem[f"{tests}_input"]}
            expected = {"base": self._expected[task][tests], "base_time": self._expected[task][f"{tests}_time"]}
            found = check_correctness(self._dataset, 0, only, code, expected, base_only=True, fast_check=True)
            return found["base"][0] == PASS

        return {"passed": passes("base") and passes("plus"), "code": [code, problem["entry_point"]]}


def _program(reply: str, entry_point: str) -> str:
    """Sanitize the longest code block that defines the function, or else the whole reply."""
    from evalplus import sanitize

    text = max((block for block in FENCED.findall(reply) if f"def {entry_point}" in block), key=len, default=reply)
    if sanitize.syntax_check(text):
        sanitize.code_extract = str  # it would parse every run of lines, only to find that all of them parse
    return sanitize.sanitize(text, entry_point)
