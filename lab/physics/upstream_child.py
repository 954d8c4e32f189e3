"""Runs in PACE-Bench's interpreter, which need not have driftlab: reads one question, and writes one line of JSON."""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

MOST_BYTES, MOST_WRITTEN, MOST_FEEDBACK = 4 * 2**30, 2**20, 20_000


def answer(job: str, task: str = "", environment: str = "", code: str = "") -> Any:
    import pace_bench
    from pace_bench.evaluation.prompts import PromptBuilder
    from pace_bench.evaluation.verification.verifier import PhysicsVerifier
    from pace_bench.tasks import registry as module

    registry = module.get_registry()

    def environments(spec: Any) -> dict[str, Any]:
        return {str(own.environment_id): own for own in registry.environments(spec)}

    if job == "list":
        tasks = [(own.name, own.category_name, list(environments(own))) for own in registry.benchmark_tasks]
        return {"tasks": tasks, "folders": [sys.prefix, sys.base_prefix, str(Path(pace_bench.__file__).parent)]}
    spec = registry.resolve(task)
    if job == "reference":
        return module.get_reference_solution(spec, environment)
    if job == "brief":
        texts = PromptBuilder(registry).load_task_context(spec, environments(spec)[environment])
        return "\n\n".join(texts[name] for name in ("task_description", "success_criteria", "primitives_api"))
    options = {"headless": True, "save_gif": False, "artifact_directory": None, "registry": registry}
    verifier = PhysicsVerifier(
        spec, environments(spec)[environment], max_steps=module.max_steps_for_task(spec), **options
    )
    if job == "pace":
        verifier.verify(code, 0)  # the first time loads the task
    start, found = time.perf_counter(), verifier.verify(code, 0)
    steps = int(found.metrics.get("step_count") or 0)
    if job == "pace":
        parts = len(found.metrics.get("body_positions_and_angles") or ())
        return {"steps": steps, "seconds": time.perf_counter() - start, "parts": parts}
    return bool(found.error), bool(found.success), float(found.score), str(found.feedback)[:MOST_FEEDBACK], steps


if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
        resource.setrlimit(resource.RLIMIT_FSIZE, (MOST_WRITTEN, MOST_WRITTEN))
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # each thread would reserve a share of that memory
    reply, sys.stdout = sys.stdout, Path(os.devnull).open("w")  # noqa: SIM115
    print(f"\n{json.dumps(answer(**json.load(sys.stdin)))}", file=reply)
