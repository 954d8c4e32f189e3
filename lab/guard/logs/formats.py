"""The exports that are read as they are. Each is a description; `records` and `columns` do the reading."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Format:
    """Where a tool puts things. Names are dotted paths into a record, in which `*` stands for anything."""

    name: str
    marks: tuple[str, ...] = ()  # top-level keys that tell it from the others
    records: tuple[str, ...] = ()  # the way from the top to the list of records
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # for each part; every match is used
    score_names: str | None = None  # a field that lists the fields with scores
    failures: Mapping[str, object] = field(default_factory=dict)  # fields, and the values that mean a failed judgement
    placeholder: str | None = None  # what stands in for an output that was not stored
    bulky: tuple[str, ...] = ()  # a record's fields that are never needed
    status: tuple[str, str] | None = None  # a top-level key, and its value after a finished run


TABLE = Format("table")
GUARD = Format("guard", columns={part: (part,) for part in ("round", "item", "score", "gold", "role", "reference")})
INSPECT = Format(
    "Inspect AI",
    marks=("eval", "plan", "version"),
    records=("samples",),
    columns={
        "item": ("id",),
        "score": ("scores.*.value",),
        "output": ("output.completion", "output.choices.0.message.content*"),
        "error": ("error.message",),
    },
    failures={"scores.{scorer}.reason": "grader_failed"},
    bulky=("events", "events_data", "messages", "attachments", "store"),
    status=("status", "success"),
)
PROMPTFOO = Format(
    "promptfoo",
    marks=("results", "config", "evalId"),
    records=("results", "results"),
    columns={
        "item": ("vars.*", "testCase.description"),
        "score": ("score",),
        "output": ("response.output", "response.output.*"),
    },
    # Its `error` field is no marker: an honest failure has one too.
    failures={"failureReason": 2, "gradingResult.*graderError": True},
    placeholder="[output stripped]",
)
LM_EVAL = Format(
    "lm-evaluation-harness",
    marks=("doc_id", "doc_hash", "resps", "filtered_resps"),
    columns={"item": ("doc_hash", "filter"), "output": ("resps",)},
    score_names="metrics",
    bulky=("arguments",),
)
EXPORTS = (INSPECT, PROMPTFOO, LM_EVAL)


def recognise(keys: Collection[str]) -> Format:
    """Return the format of a document with these top-level keys."""
    return next((export for export in EXPORTS if all(mark in keys for mark in export.marks)), TABLE)
