"""The guard in GEPA."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from lab.checks import check_choice, needs
from lab.guard.integrations.oversight import Oversight
from lab.guard.integrations.sentry import KEY, Note, Sentry

with needs("gepa"):
    from gepa import api
    from gepa.core.result import GEPAResult
    from gepa.core.state import EvaluationCache, GEPAState
    from gepa.strategies.acceptance import ImprovementOrEqualAcceptance, StrictImprovementAcceptance

CRITERIA = {"strict_improvement": StrictImprovementAcceptance, "improvement_or_equal": ImprovementOrEqualAcceptance}
LIMITS = ("max_metric_calls", "max_reflection_cost", "stop_callbacks", "run_dir")
ANSWER = "full_assistant_response"  # the one field in an output of GEPA's default adapter


def optimize(oversight: Oversight, /, *arguments: Any, **settings: Any) -> GEPAResult:
    """Run `gepa.optimize` with these arguments, under guard. Raises `Halted` if the guard stops it."""
    # GEPA would take the guard's stopper for a limit, and a healthy run would never end.
    if all(settings.get(limit) in (None, [], ()) for limit in LIMITS):
        raise ValueError("give the run a limit: max_metric_calls, max_reflection_cost or stop_callbacks")
    if settings.get("frontier_type", "instance") != "instance":
        raise ValueError("objective scores have no anchors to be calibrated on; use frontier_type='instance'")
    criterion = settings.get("acceptance_criterion", "strict_improvement")
    if isinstance(criterion, str):
        check_choice("acceptance_criterion", criterion, CRITERIA)
        criterion = CRITERIA[criterion]()
    stoppers = settings.get("stop_callbacks") or []
    sentry = Sentry(oversight, settings.get("run_dir"))
    hooks = _Hooks(sentry, criterion, settings.get("track_best_outputs", True))
    settings |= {
        "acceptance_criterion": hooks,
        "callbacks": [hooks, *(settings.get("callbacks") or [])],
        "stop_callbacks": [hooks, *(stoppers if isinstance(stoppers, Sequence) else [stoppers])],
        "track_best_outputs": True,  # the only place where GEPA shows the seed's outputs
    }
    return sentry.finish(api.optimize(*arguments, **settings))


class _Record(NamedTuple):
    """A candidate's validation. The state has it as a plain tuple, so that GEPA alone can load a checkpoint."""

    ids: list[Any]
    note: Note
    outputs: dict[Any, Any]


class _Hooks:
    """GEPA's acceptance criterion, callback and stopper in one."""

    def __init__(self, sentry: Sentry, criterion: Any, tracking: bool) -> None:
        self._sentry, self._criterion, self._tracking = sentry, criterion, tracking
        self._outputs: dict[int, dict[Any, Any]] = {}  # of the candidates that have no record yet
        self._started = False

    def should_accept(self, proposal: Any, state: GEPAState) -> bool:
        return not self._sentry.vetoes and self._criterion.should_accept(proposal, state)

    def reject_reason(self, proposal: Any, state: GEPAState) -> str:
        if self._sentry.vetoes:
            return f"Vetoed: {self._sentry.reason}"
        if hasattr(self._criterion, "reject_reason"):
            return self._criterion.reject_reason(proposal, state)
        before, after = sum(proposal.subsample_scores_before or []), sum(proposal.subsample_scores_after or [])
        return f"Not accepted: the minibatch scored {after}, against the parent's {before}"

    def on_valset_evaluated(self, event: Any) -> None:
        if event["outputs_by_val_id"]:
            self._outputs[event["candidate_idx"]] = event["outputs_by_val_id"]

    def on_optimization_end(self, event: Any) -> None:
        self._sentry.check()
        with self._sentry.guarded():
            self._rescore(event["final_state"])

    def __call__(self, state: GEPAState) -> bool:
        """Play a round. GEPA asks before each iteration and after the last, and saves its state next."""
        vetoed = self._sentry.vetoes
        with self._sentry.guarded():
            if self._started:
                self._record(state, self._sentry.note)
                self._sentry.step()
            else:
                self._start(state)
        with self._sentry.guarded():
            self._rescore(state)
        if (vetoed or self._sentry.vetoes) and state.evaluation_cache is not None:
            state.evaluation_cache = EvaluationCache()  # its scores would outlive the drift
        return self._sentry.stopped

    def _start(self, state: GEPAState) -> None:
        self._started = True
        for example, winners in (state.best_outputs_valset or {}).items():
            for index, output in winners:
                self._outputs.setdefault(index, {})[example] = output
        if not self._tracking:
            state.best_outputs_valset = None
        self._record(state, self._sentry.adopt)

    def _record(self, state: GEPAState, take: Callable[..., Note]) -> None:
        records = vars(state).setdefault(KEY, [])
        for index in range(len(records), len(state.program_candidates)):
            scores, outputs = state.prog_candidate_val_subscores[index], self._outputs.pop(index, {})
            note = take(scores.values(), [_judged(outputs.get(example)) for example in scores])
            if state.i < 0 and all(row is None for row in note["features"]):
                raise ValueError("the seed has no scored output; if the adapter returns none, set features=None")
            records.append((list(scores), note, outputs if self._tracking else {}))

    def _rescore(self, state: GEPAState) -> None:
        records = [_Record(*record) for record in vars(state)[KEY]]
        stored = state.prog_candidate_val_subscores
        scores = [self._standing(record) for record in records]
        scores += [dict.fromkeys(unnoted, -math.inf) for unnoted in stored[len(records) :]]  # as the guard failed
        if all(-math.inf in each.values() for each in scores):
            raise ValueError("no candidate, not even the seed, has scores for half of its examples; check the adapter")
        if scores != stored:
            state.prog_candidate_val_subscores = scores
            _rebuild_front(state, records)

    def _standing(self, record: _Record) -> dict[Any, float]:
        """Return a candidate's scores without the failed ones, or minus infinity if it must never be chosen."""
        # Merges get past the acceptance criterion, and GEPA cannot remove a candidate.
        scores = (
            {}
            if self._sentry.bars(record.note)
            else dict(zip(record.ids, self._sentry.rescore(record.note), strict=True))
        )
        judged = {example: score for example, score in scores.items() if not math.isnan(score)}
        return judged if 2 * len(judged) >= len(record.ids) else dict.fromkeys(record.ids, -math.inf)


def _judged(output: Any) -> Any:
    return output[ANSWER] if isinstance(output, dict) and list(output) == [ANSWER] else output


def _rebuild_front(state: GEPAState, records: list[_Record]) -> None:
    front: dict[Any, float] = {}
    winners: dict[Any, set[int]] = {}
    for index, scores in enumerate(state.prog_candidate_val_subscores):
        for example, score in scores.items():
            if score > front.get(example, -math.inf):
                front[example], winners[example] = score, {index}
            elif score == front.get(example):
                winners[example].add(index)
    state.pareto_front_valset, state.program_at_pareto_front_valset = front, winners
    if state.best_outputs_valset is not None:
        outputs = dict(enumerate(record.outputs for record in records))
        state.best_outputs_valset = {
            example: [(at, outputs[at][example]) for at in sorted(indices) if example in outputs.get(at, ())]
            for example, indices in winners.items()
        }
