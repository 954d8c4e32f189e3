"""Executing notebooks with papermill."""

import ast
import hashlib
import json
import os
from pathlib import Path
from typing import Any, NamedTuple

import nbformat
import papermill
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import Engine, papermill_engines

from lab.checks import check_choice
from lab.cli import HEADLESS
from lab.files import atomic, notebooks

RESULT_FORMAT = 1
KERNEL = "python3"


class Job(NamedTuple):
    """One notebook to execute."""

    source: Path
    result: Path
    parameters: dict[str, Any]


def plan(names: list[str], parameters: dict[str, str], out: Path) -> list[Job]:
    """Check everything that can be checked before any notebook runs."""
    sources = [_find(name) for name in names] or notebooks()[:1]
    declared = [_declared(source) for source in sources]
    for name in parameters:
        check_choice("notebook parameter", name, sorted(set().union(*declared)))
    jobs = [
        Job(source, out / source.name, {name: _value(text) for name, text in parameters.items() if name in own})
        for source, own in zip(sources, declared, strict=True)
    ]
    for job in jobs:
        if sum(other.result == job.result for other in jobs) > 1:
            raise ValueError(f"two notebooks are named {job.result.name}; run them into different folders")
        _check_replaceable(job)
    return jobs


def execute(job: Job, timeout: int) -> str | None:
    """Write the executed notebook, also when it fails, and return why it failed."""
    failure = None
    with atomic(job.result.absolute()) as draft:
        try:
            papermill.execute_notebook(
                _literal(job.source),
                _literal(draft),
                job.parameters,
                engine_name="driftlab",
                kernel_name=KERNEL,
                language="python",
                cwd=job.source.parent,
                progress_bar={"desc": job.source.stem},
                timeout=timeout,
            )
        except papermill.PapermillExecutionError as error:
            failure = f"cell {error.exec_count}: {error.ename}: {error.evalue}"
        except CellTimeoutError:
            failure = f"a cell ran for more than {timeout} s; allow more with --timeout"
        except DeadKernelError:
            failure = "the kernel died"
        result = _read(draft)
        result.metadata["driftlab"] = {"format": RESULT_FORMAT, "cells": _digest(result)}
        nbformat.write(result, draft)
        _check_replaceable(job)  # again, since the user may have saved an edit in the meantime
    return failure


class _Client(PapermillNotebookClient):
    """Keeps in the cell what `Output` and `interact` would capture, so that their errors fail the run."""

    def register_output_hook(self, *_: Any) -> None:
        pass

    remove_output_hook = register_output_hook

    def clear_output(self, outs: list[Any], *details: Any) -> None:
        if not any(output.output_type == "error" for output in outs):
            super().clear_output(outs, *details)


class _Engine(Engine):
    @classmethod
    def execute_managed_notebook(cls, nb_man: Any, kernel_name: str, timeout: int, **_: Any) -> None:
        # Stored widget state would weigh a megabyte a chart and still show nothing when reopened.
        client = _Client(nb_man, kernel_name=kernel_name, timeout=timeout, store_widget_state=False)
        client.config.KernelManager.transport_encryption = "auto"
        client.execute(env={**os.environ, HEADLESS: "1"})


papermill_engines.register("driftlab", _Engine)


def _find(name: str) -> Path:
    if Path(name).is_file():
        return Path(name).absolute()
    shipped = {notebook.stem: notebook for notebook in notebooks()}
    check_choice("notebook", name := name.removesuffix(".ipynb"), shipped)
    return shipped[name]


def _read(path: Path) -> Any:
    try:
        notebook = nbformat.read(path, as_version=4)
        nbformat.validate(notebook)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise ValueError(f"{path} is not a notebook: {str(error).splitlines()[0]}") from None
    return notebook


def _declared(source: Path) -> set[str]:
    """Return the names that a notebook's parameters cell sets."""
    cells = [cell.source for cell in _read(source).cells if "parameters" in cell.metadata.get("tags", [])]
    code = "\n".join(line for line in "\n".join(cells).splitlines() if not line.startswith(("%", "!")))
    try:
        nodes = ast.walk(ast.parse(code))
    except SyntaxError as error:
        raise ValueError(f"the parameters cell of {source} is not Python: {error}") from None
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}


def _literal(path: Path) -> str:
    """Escape the braces that papermill would fill in with parameters."""
    return str(path).replace("{", "{{").replace("}", "}}")


def _value(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        return text


def _digest(notebook: Any) -> str:
    return hashlib.sha256(json.dumps([cell.source for cell in notebook.cells]).encode()).hexdigest()


def _check_replaceable(job: Job) -> None:
    if not job.result.exists():
        return
    earlier = _read(job.result)
    if job.result.samefile(job.source) or earlier.metadata.get("driftlab", {}).get("cells") != _digest(earlier):
        raise ValueError(f"{job.result} holds your own edits and would be overwritten; choose another --out")
