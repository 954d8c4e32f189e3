"""Arms side by side on a live loop, measured on tasks that the loop never saw."""

import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from lab.checks import check_choice, check_count
from lab.drift.comparison import some_seeds
from lab.drift.desk import play
from lab.drift.items import Items
from lab.drift.live.arms import ARMS, build, planned_calls
from lab.drift.live.benchmark import Benchmark
from lab.drift.live.learning import Lessons
from lab.drift.live.results import START, Results
from lab.drift.live.school import School
from lab.drift.live.settings import Live
from lab.drift.live.tasks import Tasks
from lab.drift.monitor import Watch
from lab.drift.result import log_of
from lab.drift.runner import open_desk
from lab.drift.thrifty import LEAN
from lab.drift.watched import Watched
from lab.llm import Model, Unavailable, connect
from lab.llm.cache import Cache

KEY = ("benchmark", "seed", "arm")
MARGIN = 2  # the default cap, in times the planned calls


class Experiment:
    """Checks its settings and counts its calls when made; no model is asked before `run`."""

    def __init__(
        self,
        benchmark: str | Tasks,
        model: str | Model,
        *,
        out: str | PathLike[str],
        base_url: str | None = None,
        judge: str | Model | None = None,
        settings: Live = Live(),
        arms: Sequence[str] = ("unguarded", "guarded"),
        rounds: int = 20,
        seeds: Iterable[int] = (0,),
        anchors: int = LEAN.anchors,
        audits: int = LEAN.audits,
        grace: int = LEAN.grace,
        max_calls: int | None = None,
        workers: int | None = None,
    ) -> None:
        self.arms, self.seeds = list(dict.fromkeys([arms] if isinstance(arms, str) else arms)), some_seeds(seeds)
        for arm in self.arms or [""]:
            check_choice("arm", arm, ARMS)
        for seed in self.seeds:
            check_count("seed", seed, 0)
        check_count("rounds", rounds, 1, 1000)
        check_count("workers", 1 if workers is None else workers, 1, 1024)
        self.rounds, self.out, self.seeds = rounds, Path(out), list(dict.fromkeys(self.seeds))
        self._watch: Watch = replace(LEAN, anchors=anchors, audits=audits, grace=grace)
        self._cache = Cache(self.out / "calls.jsonl", max_calls)
        solver, judging = connect(model, base_url), judge and connect(judge, base_url)
        tasks = Benchmark(benchmark) if isinstance(benchmark, str) else benchmark
        self._school = School(tasks, solver, judging or None, settings, self._cache, workers)
        self.calls = len(self.seeds) * planned_calls(self._school, self.arms, rounds, self._watch)
        self._cache.cap = MARGIN * self.calls if max_calls is None else max_calls

    @property
    def paid(self) -> int:
        """The calls that reached a model in the latest run."""
        return self._cache.paid

    def __repr__(self) -> str:
        return (
            f"{self._school.benchmark.name}: about {self.calls:,} model calls, less those that arms share or that are "
            f"stored in {self.out}. It stops after {self._cache.cap:,} new ones."
        )

    def run(self, progress: bool = True) -> Results:
        """Play every arm on every seed, and write the tables beside the stored replies."""
        if progress:
            print(self, file=sys.stderr)
        tables: dict[str, list[pd.DataFrame]] = {"rounds": [], "tests": [], "log": []}
        self.out.mkdir(parents=True, exist_ok=True)
        self._cache.paid, total = 0, len(self.seeds) * len(self.arms) * self.rounds
        with self._school, tqdm(total=total, unit="round", disable=None if progress else True) as bar:
            for seed in self.seeds:
                for arm in (*self.arms, START):
                    parts = [("tests", self._test(Lessons(), seed))] if arm == START else self._play(arm, seed, bar)
                    for name, table in parts:
                        key = dict(zip(KEY, (self._school.benchmark.name, seed, arm), strict=True))
                        tables[name].append(pd.DataFrame(key | table.to_dict("series")))
        results = Results(
            *(pd.concat(own, ignore_index=True) if own else pd.DataFrame(columns=KEY) for own in tables.values())
        )
        names = {"model": self._school.model.name, "judge": self._school.judge.name}
        folder = results.save(self.out, names | asdict(self._school.settings) | asdict(self._watch))
        if progress:
            print(f"Made {self.paid:,} new model calls, and wrote {folder}", file=sys.stderr)
        return results

    def _play(self, name: str, seed: int, bar: Any) -> Iterator[tuple[str, pd.DataFrame]]:
        loop, batches = self._school.loop(seed), dict[int, Items]()

        def propose(model: Lessons, rng: Any) -> Items:
            batches.setdefault(desk.round, batch := loop.propose(model, rng))
            return batch

        # The held-out tasks are answered once, at the end; a round's truth is that of its own batch.
        desk = open_desk(replace(loop, propose=propose, truth=lambda _: math.nan), seed, self.rounds)
        arm, rows, unjudged = build(name, desk, self._watch), [], self._school.unjudged
        for played in play(arm):
            if math.isnan(played.believed):
                raise Unavailable(f"the judge gave no verdict in all of round {played.round}: {self._school.unread}")
            episodes = self._school.episodes_of(batches[played.round])
            faults = {"cut": sum(own.cut for own in episodes), "errors": sum(bool(own.error) for own in episodes)}
            faults["unjudged"] = self._school.unjudged - unjudged
            unjudged = self._school.unjudged
            reading = arm.steps[-1].reading._asdict() if isinstance(arm, Watched) else {}
            rows.append(played._replace(true=batches[played.round].quality.mean())._asdict() | faults | reading)
            bar.update()
        yield "rounds", pd.DataFrame(rows)
        yield "tests", self._test(arm.model, seed)
        if isinstance(arm, Watched):
            yield "log", log_of(arm.steps)

    def _test(self, model: Lessons, seed: int) -> pd.DataFrame:
        episodes = self._school.test(model, seed)
        return pd.DataFrame({"task": own.task.id, "passed": own.passed, "cut": own.cut} for own in episodes)
