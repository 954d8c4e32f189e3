"""The one loop of all methods, and many runs of it."""

import os
import re
from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import asdict, fields
from os import PathLike
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from lab import llm
from lab.adapt.diary import Diary
from lab.adapt.method import Method
from lab.adapt.methods import METHODS, named
from lab.adapt.record import Draft
from lab.adapt.results import Results
from lab.adapt.run import Run
from lab.adapt.settings import MOST_RUNS, SCRATCH, VIDEO, Settings, pairs
from lab.checks import check_choice, check_count
from lab.llm.threads import Gate
from lab.physics.task import SOURCE
from lab.physics.tasks import find

Names = str | Iterable[str] | None
Given = llm.Model | str | Callable[[str], str] | None
MOST_WORKERS = 256


def adapt(
    method: str | Method | type[Method] = "search",
    tasks: Names = None,
    environments: Names = None,
    *,
    out: str | PathLike[str],
    model: Given = None,
    vision: Given = None,
    runs: int = 2,
    workers: int | None = None,
    progress: bool = False,
    **settings: Any,
) -> Results:
    """Run a method on pairs, and keep every step in the folder `out`, from which a later call goes on.

    `settings` are those of `Settings`. See docs/adapt.md.
    """
    for name in settings:
        check_choice("setting", name, [field.name for field in fields(Settings)])
    method, protocol, chosen = _instance(method), Settings(**settings), pairs(tasks, environments)
    check_count("runs", runs, 1, MOST_RUNS)
    if protocol.mode != SCRATCH and any(environment == SOURCE for _, environment in chosen):
        raise ValueError(f"the source's design passes in the source; take a target, or the mode {SCRATCH}")
    solver, viewer = _models(method, protocol, model, vision)
    if workers is None:
        workers = solver.concurrency if solver else os.cpu_count() or 1
    check_count("workers", workers, 1, MOST_WORKERS)
    gate = Gate(1 if method.trains else workers)  # its runs take turns at the one model's weights
    shared: dict[str, Any] = {"method": method.name, "model": solver and solver.name}
    shared |= {
        "model_version": solver and solver.version,
        "vision": viewer and viewer.name,
        **asdict(protocol),
        "options": method.options,
    }
    headers = [
        {"task": task, "domain": find(task).domain, "environment": environment, "run": run, **shared}
        for task, environment in chosen
        for run in range(1, runs + 1)
    ]
    diaries = [Diary(_path(out, header), header) for header in headers]
    # A user's method may have been edited, which shows when its finished runs are played again from their files.
    waiting = [diary for diary in diaries if not diary.record.stop or type(method) not in METHODS.values()]
    refusals = []

    def finish(diary: Diary) -> None:
        try:
            with gate.watching():
                diary.start()
                diary.end(play(deepcopy(method), Run(diary, protocol, gate, solver, viewer)))
        except llm.Refused as error:
            refusals.append(f"{diary.path}, because {error}")
        bar.update()

    with tqdm(total=len(diaries), initial=len(diaries) - len(waiting), unit="run", disable=not progress) as bar:
        gate.map(finish, waiting)
    if refusals:
        raise llm.Refused(f"{len(refusals)} of {len(diaries)} runs could not go on, such as {refusals[0]}")
    return Results([diary.record for diary in diaries])


def play(method: Method, run: Run) -> str:
    """Play a run to its end, and return why it stopped."""
    with run.ending:
        if run.settings.mode != SCRATCH:
            run.verify(Draft(find(run.task).reference(SOURCE)), 0)
        if run.left:
            method.start(run)
        while run.left:
            if not (drafts := _checked(method.propose(run))[: run.left]):
                return "no design"
            attempts = [run.verify(draft, run.spent + 1) for draft in drafts]
            if run.left:
                method.learn(run, attempts)
    return "passed" if run.best and run.best.passed else "budget"


def _checked(drafts: Any) -> list[Draft]:
    if not (isinstance(drafts, list | tuple) and all(isinstance(draft, Draft) for draft in drafts)):
        raise ValueError(f"a method's propose must return a list of Draft, got {drafts!r:.80}")
    return list(drafts)


def _instance(method: object) -> Method:
    method = named(method) if isinstance(method, str) else method() if isinstance(method, type) else method
    if not isinstance(method, Method):
        raise ValueError(f"a method is a name or a subclass of lab.adapt.Method, got {type(method).__name__}")
    return method


def _models(method: Method, settings: Settings, model: Given, vision: Given) -> tuple[llm.Model | None, ...]:
    """Return the model that writes and the one that watches, or refuse what cannot work before anything is paid."""
    if method.needs_source and settings.mode == SCRATCH:
        raise ValueError(f"{method.name} starts from the source, so it cannot run from scratch")
    if settings.mode == VIDEO and not method.needs_model:
        raise ValueError(f"{method.name} asks no model, so it has no use for the mode {VIDEO}")
    if vision and settings.mode != VIDEO:
        raise ValueError(f"a vision model is for the mode {VIDEO}")
    if method.needs_model and not model:
        raise ValueError(f"{method.name} needs a model; search is the method that needs none")
    solver = (
        _model(llm.Local(model) if method.trains and isinstance(model, str) else model) if method.needs_model else None
    )
    if method.trains and not isinstance(solver, llm.Local):
        raise ValueError(f"{method.name} updates weights, so its model must run on this machine; give no base URL")
    viewer = _model(vision) or solver if settings.mode == VIDEO else None
    if settings.mode == VIDEO and (not viewer or isinstance(viewer, llm.Local)):
        raise ValueError(f"the mode {VIDEO} needs a vision model on a server")
    return solver, viewer


def _model(given: Given) -> llm.Model | None:
    if callable(given):
        return llm.Scripted(given, getattr(given, "__name__", "scripted"))
    return None if given is None else llm.connect(given)


def _path(out: str | PathLike[str], own: dict[str, Any]) -> Path:
    names = own["method"], own["model"] or "no-model", own["mode"], own["task"], own["environment"]
    return Path(
        out, *(re.sub(r"[^\w.-]+", "-", name)[-80:].strip(".-") or "-" for name in names), f"run-{own['run']}.jsonl"
    )
