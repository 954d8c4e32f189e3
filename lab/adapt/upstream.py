"""PACE-Bench's own result files, of schema 2.0. They keep their scale, their classes and their similarities."""

from typing import Any

from lab.adapt.record import Attempt, Record
from lab.adapt.settings import HIDDEN, SCRATCH
from lab.physics.task import DOMAINS

SUITE = "PACE-Bench"
LETTERS = dict(zip("SKDFCE", DOMAINS, strict=True))  # with which a task's id begins
STOPS = {"success": "passed", "budget_exhausted": "budget", "invalid_solver_output": "no design"}
OUTCOMES = {"success": "passed", "constraint_violation": "limit"}
OUTCOMES |= dict.fromkeys(["invalid_code", "construction_error", "runtime_error"], "broken")
SIMILARITIES = {"similarity": "global", "recent_similarity": "recent", "similarity_trend": "trend"}


def read(found: dict[str, Any]) -> Record:
    """Return a file's run."""
    if (version := str(found["schema_version"])) != "2.0":
        raise ValueError(f"it has PACE-Bench's schema {version}, and driftlab reads 2.0")
    settings = {"suite": SUITE, "task": found["task_id"], "domain": LETTERS.get(found["task_id"][:1])}
    settings |= {"environment": found["target_environment"], "run": int(found["run_index"])}
    settings |= {"method": found["strategy"].replace("_", "-"), "model": found["model"]}
    settings |= {"mode": SCRATCH if found["mode"] == SCRATCH else HIDDEN, "attempts": int(found["attempt_budget"])}
    figures = (found.get("analysis") or {}).get("trajectory_diagnostics") or {}
    recorded = {
        ours: figures[key] for ours, own in SIMILARITIES.items() if (key := f"code_similarity_{own}") in figures
    }
    recorded |= {name: (found.get("token_usage") or {}).get(name) for name in ("prompt_tokens", "completion_tokens")}
    recorded = {name: own and float(own) for name, own in recorded.items()}
    recorded |= {"failure_class": None if found["success"] else found["error_type"], "calls": None, "cut": None}
    stop, seconds = STOPS.get(found["stop_reason"], found["stop_reason"]), float(found["total_time_seconds"] or 0)
    return Record(settings, list(map(_attempt, found["attempts"])), stop=stop, seconds=seconds, recorded=recorded)


def _attempt(found: dict[str, Any]) -> Attempt:
    outcome, physics = found["outcome"], found.get("physics") or {}
    kind = "passed" if found["success"] else OUTCOMES.get(outcome["category"], "failed")
    reason = outcome.get("failure_reason") or outcome.get("error") or ""
    facts = float(found["score"]), kind, reason, physics.get("joints_broken_count") or 0
    return Attempt(int(found["attempt"]), found["code"] or "", *facts, seconds=found["verification_seconds"] or 0)
