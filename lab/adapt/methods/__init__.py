"""The methods by their names. Each module holds one mechanism."""

from dataclasses import fields
from typing import Any

from lab.adapt.method import Method
from lab.adapt.methods.ace import Ace
from lab.adapt.methods.code_evolve import CodeEvolve
from lab.adapt.methods.expel import Expel
from lab.adapt.methods.ragen import Ragen
from lab.adapt.methods.reasoning_bank import ReasoningBank
from lab.adapt.methods.reflexion import Reflexion
from lab.adapt.methods.seal import Seal
from lab.adapt.methods.search import Search
from lab.adapt.methods.self_refine import SelfRefine
from lab.adapt.methods.tree_of_thoughts import TreeOfThoughts
from lab.adapt.methods.ttt_discover import TttDiscover
from lab.checks import check_choice

_PROMPTING = (Method, Reflexion, SelfRefine, Ace, Expel, ReasoningBank, TreeOfThoughts, CodeEvolve)
METHODS: dict[str, type[Method]] = {kind.name: kind for kind in (*_PROMPTING, Seal, Ragen, TttDiscover, Search)}


def named(name: str, /, **options: Any) -> Method:
    """Return a method with some of its options changed."""
    check_choice("method", name, METHODS)
    for option in options:
        check_choice(f"option of {name}", option, [field.name for field in fields(METHODS[name])])
    return METHODS[name](**options)
