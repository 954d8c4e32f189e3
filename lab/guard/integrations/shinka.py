"""The guard in ShinkaEvolve, which has no hooks: this follows the internals of version 0.0.7."""

import asyncio
import json
import math
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lab.checks import needs
from lab.guard.integrations.oversight import Oversight
from lab.guard.integrations.sentry import KEY, Sentry

with needs("shinka"):
    from shinka.core import ShinkaEvolveRunner
    from shinka.database import Program

RANKED = "FROM programs WHERE correct ORDER BY combined_score DESC, timestamp LIMIT ?"
# A first program whose evaluation raised is stored as correct, with a zero.
UNNOTED = "SELECT code, json_extract(metadata, '$.evaluation_failed') FROM programs WHERE id = ?"
STORE = (
    f"UPDATE programs SET combined_score = ?, correct = ?, metadata = json_set(metadata, '$.{KEY}', json(?))"
    " WHERE id = ?"
)


class GuardedShinkaEvolveRunner(ShinkaEvolveRunner):
    """`ShinkaEvolveRunner` under guard. The anchors are programs, as text. A run raises `Halted` if it is stopped."""

    sentry: Sentry  # from the start of the run

    def __init__(self, oversight: Oversight, /, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self._oversight = oversight

    def run(self) -> Program | None:
        """Evolve, and return the best program after re-scoring."""
        return asyncio.run(self.run_async())

    async def run_async(self) -> Program | None:
        """The same, where an event loop is already running, as in a notebook."""
        self.sentry = await asyncio.to_thread(Sentry, self._oversight, self.results_dir, self._evaluate)
        await super().run_async()
        return self.sentry.finish(self.db.get_best_program())

    async def _setup_async(self) -> None:
        await super()._setup_async()
        add = self.async_db.add_program_async

        async def admit(program: Program, *arguments: Any, **settings: Any) -> bool:
            self._admit(program)
            return await add(program, *arguments, **settings)

        self.async_db.add_program_async = admit
        await self._settle()

    async def _process_single_job_safely(self, job: Any) -> bool:
        # One job is processed at a time, so nothing else stores a score while the anchors are judged.
        stored = await super()._process_single_job_safely(job)
        await asyncio.to_thread(self.sentry.step)
        await self._settle()
        return stored

    async def _cleanup_async(self) -> None:
        if self.finalization_complete.is_set():
            for job in self.running_jobs:
                await self.scheduler.cancel_job_async(job.job_id)
            await asyncio.to_thread(self.sentry.check)
            await self._settle()
        await super()._cleanup_async()

    def _admit(self, program: Program) -> None:
        if not program.correct:  # its zero is no verdict of the judge
            return
        program.correct = False
        with self.sentry.guarded():
            scored_at = program.metadata["evaluation_started_at"]
            note = program.metadata[KEY] = self.sentry.note([program.combined_score], [program.code], scored_at)
            program.correct = not self.sentry.bars(note) and note["scores"] != [None]
        if not program.correct:
            program.combined_score = None

    async def _settle(self) -> None:
        """Re-score what is stored, and stop the run if the guard says so."""
        with self.sentry.guarded():
            if self._rescore():
                await self._update_best_solution_async()
        if self.sentry.stopped:
            for event in (self.should_stop, self.slot_available, self.finalization_complete):  # one alone hangs
                event.set()

    def _rescore(self) -> bool:
        """Return whether any score has changed. It is one transaction, since parents are being sampled meanwhile."""
        changed = False
        with closing(sqlite3.connect(self.db_config.db_path, timeout=60)) as store, store:
            query = f"SELECT id, combined_score, json_extract(metadata, '$.{KEY}') FROM programs WHERE correct"
            for name, stored, text in store.execute(query).fetchall():
                if text:
                    note = json.loads(text)
                else:
                    code, crashed = store.execute(UNNOTED, [name]).fetchone()
                    note = self.sentry.adopt([None if crashed else stored], [code])
                (score,) = [math.nan] if self.sentry.bars(note) else self.sentry.rescore(note)
                if score != stored or not text:
                    store.execute(STORE, [score, math.isfinite(score), json.dumps(note), name])  # NaN is stored as NULL
                changed |= score != stored
            if changed:
                self._rank(store)
        return changed

    def _rank(self, store: sqlite3.Connection) -> None:
        """Fill the archive and name the best program anew."""
        store.execute("DELETE FROM archive")
        store.execute(f"INSERT INTO archive (program_id) SELECT id {RANKED}", [self.db_config.archive_size])
        best = store.execute(f"SELECT id, combined_score, generation, NULL {RANKED}", [1]).fetchone()
        keys = "best_program_id", "best_score_ever", "best_score_generation", "beam_search_parent_id"
        for key, value in zip(keys, best or (None, None, 0, None), strict=True):
            store.execute("INSERT OR REPLACE INTO metadata_store (key, value) VALUES (?, ?)", [key, value])
            setattr(self.db, key, value)

    def _evaluate(self, code: str) -> float | None:
        with TemporaryDirectory(prefix="anchor_", dir=self.results_dir) as scratch:
            folder = Path(self.results_dir, Path(scratch).name)  # as relative as the run's, which a container needs
            (file := folder / f"main.{self.lang_ext}").write_text(code, encoding="utf-8")
            results, _ = self.scheduler.run(str(file), str(folder / "results"))
        return results["metrics"].get("combined_score") if results["correct"].get("correct") else None
