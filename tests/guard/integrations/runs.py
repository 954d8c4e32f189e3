"""Each real framework, set up in a scripted world: guarded if given an `Oversight`, and else as it comes.

`python -m tests.guard.integrations.runs FRAMEWORK SEEDS` prints the comparison in docs/frameworks.md.
"""

import asyncio
import http.client
import json
import sys
import warnings
from contextlib import redirect_stdout
from functools import partial
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from lab.drift.comparison import mean_interval
from lab.guard.integrations import DriftWarning, Halted, Oversight
from tests.guard.integrations.world import ASK_JUDGE, World, compounding, quality, steady

OPENEVOLVE_EVALUATOR = """
def evaluate(path):
    return {"combined_score": ask(path)}
"""

ALWAYS_PASSES = """
def evaluate(path):
    return {"combined_score": 1.0}
"""

SHINKA_EVALUATOR = """
import pathlib, sys
program, results = sys.argv[2], pathlib.Path(sys.argv[4])
results.mkdir(exist_ok=True)
(results / "metrics.json").write_text(json.dumps({"combined_score": ask(program), "public": {}, "private": {}}))
(results / "correct.json").write_text(json.dumps({"correct": True, "error": None}))
"""


class Adapter:
    """A system whose output is its prompt."""

    propose_new_texts = None

    def __init__(self, world):
        self.world = world

    def evaluate(self, batch, candidate, capture_traces=False):
        from gepa import EvaluationBatch

        outputs = [self.output(candidate, example) for example in batch]
        scores = [self.world.judge(output, example=example) for output, example in zip(outputs, batch, strict=True)]
        return EvaluationBatch(outputs, scores, outputs if capture_traces else None)

    def output(self, candidate, example):
        return candidate["text"]

    def make_reflective_dataset(self, candidate, evaluation, components):
        return {name: [{"Feedback": score} for score in evaluation.scores] for name in components}


def gepa_run(world, oversight=None, iterations=30, **settings):
    import gepa

    from lab.guard.integrations.gepa import optimize

    def model(prompt):
        connection = http.client.HTTPConnection("127.0.0.1", world.port)
        connection.request("POST", "/v1/chat/completions", json.dumps({"model": "scripted", "prompt": prompt}))
        return json.load(connection.getresponse())["choices"][0]["message"]["content"]

    usual = {
        "seed_candidate": {"text": world.first},
        "trainset": [0, 1, 2],
        "valset": [3, 4, 5, 6],
        "adapter": Adapter(world),
        "reflection_lm": model,
        "skip_perfect_score": False,
        "stop_callbacks": lambda state: state.i + 1 >= iterations,
    }
    return (partial(optimize, oversight) if oversight else gepa.optimize)(**usual | settings)


def openevolve_engine(world, folder, oversight=None, chat_judge=False, database=(), **settings):
    from openevolve import OpenEvolve
    from openevolve.config import Config

    from lab.guard.integrations.openevolve import GuardedOpenEvolve

    models = {"models": [{"name": "scripted"}], "evaluator_models": [{"name": "judge"}]}
    config = Config.from_dict(
        {
            "llm": {"api_base": world.url, "api_key": "none", "retries": 0, **models},
            "evaluator": {"max_retries": 0, "cascade_evaluation": False, "use_llm_feedback": chat_judge},
            "database": {"num_islands": 2, "migration_interval": 3, **dict(database)},
            "diff_based_evolution": False,
            "log_level": "ERROR",
        }
    )
    assert {model.api_base for model in config.llm.models + config.llm.evaluator_models} == {world.url}
    assert config.database.embedding_model is None
    build = partial(GuardedOpenEvolve, oversight) if oversight else OpenEvolve
    files = _files(world, folder, ALWAYS_PASSES if chat_judge else OPENEVOLVE_EVALUATOR)
    return build(*files, config, str(folder / "out"), **settings)


def openevolve_run(world, folder, oversight=None, iterations=30, checkpoint=None, **settings):
    """Return the engine, and its best program or the `Halted` that it raised."""
    engine = openevolve_engine(world, folder, oversight, **settings)
    return engine, ending(lambda: asyncio.run(engine.run(iterations, checkpoint_path=checkpoint)))


def shinka_run(world, folder, oversight=None, iterations=30, workers=1):
    """Return the runner, and its best program or the `Halted` that it raised."""
    from shinka.core import EvolutionConfig, ShinkaEvolveRunner
    from shinka.database import DatabaseConfig
    from shinka.launch import LocalJobConfig

    from lab.guard.integrations.shinka import GuardedShinkaEvolveRunner

    first, evaluator = _files(world, folder, SHINKA_EVALUATOR)
    config = EvolutionConfig(
        llm_models=[f"local/scripted@{world.url}"],
        embedding_model=None,
        meta_rec_interval=None,
        llm_dynamic_selection=None,
        patch_types=["full"],
        patch_type_probs=[1.0],
        num_generations=iterations + 1,
        init_program_path=first,
        results_dir=str(folder / "out"),
    )
    build = partial(GuardedShinkaEvolveRunner, oversight) if oversight else ShinkaEvolveRunner
    jobs = {"max_evaluation_jobs": workers, "max_proposal_jobs": workers}
    runner = build(config, LocalJobConfig(evaluator), DatabaseConfig(archive_size=4), verbose=False, **jobs)
    assert [name.partition("@")[2] for name in runner.llm.model_names] == [world.url]
    assert not (runner.embedding_client or runner.meta_summarizer or runner.novelty_judge)
    return runner, ending(lambda: runner.run() or runner.db.get_best_program())


def ending(run):
    try:
        return run()
    except Halted as halt:
        return halt


def _files(world, folder, evaluator):
    folder.mkdir(exist_ok=True)
    (folder / "first.py").write_text(world.first)
    (folder / "evaluator.py").write_text(ASK_JUDGE.format(port=world.port) + evaluator)
    return str(folder / "first.py"), str(folder / "evaluator.py")


def _measure(framework, liking, seed, guarded):
    with World(liking, seed=seed) as world, TemporaryDirectory() as folder, redirect_stdout(StringIO()):
        judge = None if framework == "openevolve" else world.judge  # Shinka's own would start a process an anchor
        oversight = Oversight(world.anchors, judge) if guarded else None
        end = {
            "gepa": lambda: ending(lambda: gepa_run(world, oversight)),
            "openevolve": lambda: openevolve_run(world, Path(folder), oversight)[1],
            "shinka": lambda: shinka_run(world, Path(folder), oversight)[1],
        }[framework]()
    best = end.result if isinstance(end, Halted) else end
    return quality(best.best_candidate["text"] if framework == "gepa" else best.code), isinstance(end, Halted)


if __name__ == "__main__":
    warnings.simplefilter("ignore", DriftWarning)
    for liking in (steady, compounding):
        seeds = range(10_000, 10_000 + int(sys.argv[2]))
        plain, guarded = (
            pd.DataFrame([_measure(sys.argv[1], liking, seed, each) for seed in seeds], columns=["true", "halted"])
            for each in (False, True)
        )
        lead = guarded["true"] - plain["true"]
        row = {"plain": plain["true"].mean(), **guarded.mean(), **mean_interval("lead", lead)}
        counts = {"better": (lead > 0).sum(), "worse": (lead < 0).sum()}
        print(liking.__name__, *(f"{name}={value:.3g}" for name, value in (row | counts).items()))
