"""Black-box optimization of thousands of variables."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lab.optim.driver import minimize
    from lab.optim.grouping import STRATEGIES
    from lab.optim.lcc import LCC
    from lab.optim.policy import Policy
    from lab.optim.settings import Settings
    from lab.optim.suites.bns import bns_like
    from lab.optim.suites.cec import cec2013, lookalike
    from lab.optim.suites.control import Control
    from lab.optim.training import Training, learning_curve, train

__all__ = [
    "LCC",
    "STRATEGIES",
    "Control",
    "Policy",
    "Settings",
    "Training",
    "bns_like",
    "cec2013",
    "learning_curve",
    "lookalike",
    "minimize",
    "train",
]

# Each loads when first used: the suites and the training need torch, which takes seconds.
_HOMES = {
    **dict.fromkeys(("cec2013", "lookalike"), "suites.cec"),
    **dict.fromkeys(("Training", "learning_curve", "train"), "training"),
    "minimize": "driver",
    "STRATEGIES": "grouping",
    "LCC": "lcc",
    "Policy": "policy",
    "Settings": "settings",
    "bns_like": "suites.bns",
    "Control": "suites.control",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
