"""The guard inside other people's loops. The modules `gepa`, `openevolve` and `shinka` each need their package."""

from lab.guard.integrations.oversight import Oversight
from lab.guard.integrations.sentry import DriftWarning, GuardFailed, Halted, Sentry

__all__ = ["DriftWarning", "GuardFailed", "Halted", "Oversight", "Sentry"]
