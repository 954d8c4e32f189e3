"""Black-box optimization of thousands of variables."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lab.optim.auto import Auto
    from lab.optim.courses import Training
    from lab.optim.driver import minimize
    from lab.optim.grouping import STRATEGIES
    from lab.optim.lcc import LCC
    from lab.optim.moves import MOVES
    from lab.optim.policy import Policy
    from lab.optim.settings import Settings
    from lab.optim.suites.bns import bns_like
    from lab.optim.suites.cec import cec2013, lookalike
    from lab.optim.suites.control import Control
    from lab.optim.training import learning_curve, train

__all__ = [
    "LCC",
    "MOVES",
    "STRATEGIES",
    "Auto",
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
    **dict.fromkeys(("learning_curve", "train"), "training"),
    "Training": "courses",
    "minimize": "driver",
    "STRATEGIES": "grouping",
    "LCC": "lcc",
    "Auto": "auto",
    "MOVES": "moves",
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
