"""Box2D tasks whose physics changes, and a verifier for designs that cannot be trusted."""

from lab.physics.brief import brief, changes, variables
from lab.physics.contract import redesigns, validate
from lab.physics.task import Standing, Task, hidden, visible
from lab.physics.tasks import register, tasks
from lab.physics.tuning import knobs, tuned
from lab.physics.verdict import Rollout, Verdict
from lab.physics.verifier import replay, verify

__all__ = [
    "Rollout",
    "Standing",
    "Task",
    "Verdict",
    "brief",
    "changes",
    "hidden",
    "knobs",
    "redesigns",
    "register",
    "replay",
    "tasks",
    "tuned",
    "validate",
    "variables",
    "verify",
    "visible",
]
