"""The guard in OpenEvolve."""

import json
import math
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

from lab.checks import needs
from lab.files import atomic
from lab.guard.integrations.oversight import Oversight
from lab.guard.integrations.sentry import KEY, Sentry

with needs("openevolve"):
    from anyio.from_thread import start_blocking_portal
    from openevolve import OpenEvolve
    from openevolve.database import Program, ProgramDatabase
    from openevolve.llm.ensemble import LLMEnsemble
    from openevolve.utils.metrics_utils import get_fitness_score

SCORE = "combined_score"
DISPLACED = "displaced.json"


class GuardedOpenEvolve(OpenEvolve):
    """`OpenEvolve` under guard. The anchors are programs, as text. `run` raises `Halted` if the guard stops it."""

    sentry: Sentry  # from the start of `run`
    database: "_Population"

    def __init__(self, oversight: Oversight, /, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self._oversight = oversight
        self.database = _Population(self.config.database, self.database.population_strategy, self._admit)
        self.evaluator.database = self.database

    async def run(self, *arguments: Any, **settings: Any) -> Program | None:
        """Evolve, and return the best program after re-scoring."""
        # Anchors are judged while this event loop waits, so they need another, and clients that belong to it.
        evaluator = copy(self.evaluator)
        evaluator.llm_ensemble = LLMEnsemble(self.config.llm.evaluator_models)
        with start_blocking_portal() as portal:

            def judge(code: str) -> float | None:
                metrics = portal.call(evaluator.evaluate_program, code)
                return None if _crashed(metrics) else self._fitness(metrics)

            self.sentry = Sentry(self._oversight, self.output_dir, judge)
            return self.sentry.finish(await super().run(*arguments, **settings))

    async def _run_evolution_with_checkpoints(self, *arguments: Any) -> None:
        with self.sentry.guarded():
            if not self.database.programs:
                raise ValueError("the first program got no finite score; check the evaluator and its judge")
            for program in self.database.admitted.values():
                if KEY not in program.metadata:
                    program.metadata[KEY] = self.sentry.adopt(*self._verdict(program))
            self._rescore()
        if self.sentry.stopped:
            return
        await super()._run_evolution_with_checkpoints(*arguments)
        self.sentry.check()
        with self.sentry.guarded():
            self._rescore()
        if self.sentry.vetoes:  # OpenEvolve saves nothing when it is shut down
            self._save_checkpoint(self.database.last_iteration)

    def _admit(self, program: Program) -> bool:
        finite = math.isfinite(self._fitness(program.metrics))  # nothing ever beats a NaN, so it would hold its cell
        if not program.parent_id or program.metadata.get("migrant"):
            return finite
        with self.sentry.guarded():
            program.metadata[KEY] = self.sentry.note(*self._verdict(program), program.timestamp)
            self.sentry.step()
            self._rescore()
        if self.sentry.stopped:
            self.parallel_controller.request_shutdown()
            return False
        return finite and not self.sentry.bars(program.metadata[KEY])

    def _rescore(self) -> None:
        admitted, changed = self.database.admitted, False
        for name, program in list(admitted.items()):
            if self.sentry.bars(program.metadata[KEY]):
                del admitted[name]
                changed = True
                continue
            for score in self.sentry.rescore(program.metadata[KEY]):
                if math.isfinite(score) and score != self._fitness(program.metrics):
                    program.metrics, changed = {**program.metrics, SCORE: score}, True
        if changed:
            self.database.rebuild()

    def _verdict(self, program: Program) -> tuple[list[float], list[str]]:
        return ([], []) if _crashed(program.metrics) else ([self._fitness(program.metrics)], [program.code])

    def _fitness(self, metrics: dict[str, Any]) -> float:
        # Where the judging model gave no answer, OpenEvolve leaves its share out, and that may raise the score.
        if self.config.evaluator.use_llm_feedback and "llm_average" not in metrics and not _crashed(metrics):
            return math.nan
        return get_fitness_score(metrics, self.config.database.feature_dimensions)


def _crashed(metrics: dict[str, Any]) -> bool:
    """Whether a zero stands for a crash or a timeout, and is no verdict of the judge."""
    flagged = not metrics or metrics.get("error") is not None or metrics.get("timeout")
    return bool(flagged) and not get_fitness_score(metrics)


class _Population(ProgramDatabase):
    """Remembers the programs that OpenEvolve deletes: the one that an inflated rival displaced may be the best."""

    population_strategy: Any
    last_iteration: int

    def __init__(self, config: Any, strategy: Any, admit: Callable[[Program], bool]) -> None:
        self.admitted: dict[str, Program] = {}
        self._admit, self._rebuilding = admit, False
        super().__init__(config, strategy)

    def add(self, program: Program, iteration: int | None = None, target_island: int | None = None) -> str | None:
        if not self._admit(program):
            self.last_iteration = max(self.last_iteration, iteration or 0)
            return None
        if added := super().add(program, iteration, target_island):
            self.admitted[added] = program
        return added

    def rebuild(self) -> None:
        """Let every program compete again, in its old order, for the cells, the archive and the title of best."""
        strategy = self.population_strategy
        self.population_strategy, self._rebuilding = strategy and replace(strategy, admit=None), True
        for held in (self.programs, self.archive, self.feature_stats, *self.islands, *self.island_feature_maps):
            held.clear()
        self.best_program_id, self.island_best_programs = None, [None] * len(self.islands)
        try:
            for program in self.admitted.values():
                super().add(program, target_island=program.metadata.get("island", 0))
        finally:
            self.population_strategy, self._rebuilding = strategy, False

    def save(self, path: str | None = None, iteration: int = 0) -> None:
        super().save(path, iteration)
        if folder := path or self.config.db_path:
            displaced = [program.to_dict() for name, program in self.admitted.items() if name not in self.programs]
            with atomic(Path(folder, DISPLACED)) as draft:
                draft.write_text(json.dumps(displaced), encoding="utf-8")

    def load(self, path: str) -> None:
        super().load(path)
        file = Path(path, DISPLACED)
        displaced = map(Program.from_dict, json.loads(file.read_bytes()) if file.exists() else [])
        programs = sorted([*displaced, *self.programs.values()], key=lambda program: program.timestamp)
        self.admitted = {program.id: program for program in programs}

    def _sample_exploration_parent(self) -> Program:
        # An empty island gets a copy of the best program, without `add`, and the copy's score must follow its source's.
        parent = super()._sample_exploration_parent()
        if parent.id not in self.admitted:
            parent.metadata[KEY] = self.admitted[parent.parent_id].metadata[KEY]
            self.admitted[parent.id] = parent
        return parent

    def _is_novel(self, program_id: str, island: int) -> bool:
        return self._rebuilding or super()._is_novel(program_id, island)  # the test costs calls to a model

    def _is_better(self, one: Program, other: Program) -> bool:
        # A crash counts as zero, which would beat a score that is, or was calibrated to, less.
        if _crashed(one.metrics) != _crashed(other.metrics):
            return _crashed(other.metrics)
        return super()._is_better(one, other)
