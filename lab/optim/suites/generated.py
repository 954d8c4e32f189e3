"""Problems of many structures, sizes and budgets, to train on and to compare designs on."""

import math
from functools import cache, partial

import numpy as np

from lab.optim.suites.bases import BASES, Base
from lab.optim.suites.cec import rotation
from lab.optim.suites.problem import Block, Problem, assemble

KINDS = {
    **{name: base for name, base in BASES.items() if name != "sphere"},
    "bowl": Base(lambda v, place: ((v * 100**place).square_(),), lambda terms: terms.sum(-1), 5),
    "stairs": Base(lambda v, place: ((v * 4).round_().mul_(10**place).square_(),), lambda terms: terms.sum(-1), 5),
    "creases": Base(lambda v, place: ((v * 30**place).abs_(),), lambda terms: terms.sum(-1), 5),
}
VARIABLES, BUDGETS, MOST_BUDGET = (5, 400), (30, 600), 50_000  # the budget is for each variable


def generated(seed: int) -> tuple[Problem, int]:
    """Return a problem and its budget: one kind of function, on rotated blocks of variables and on the rest."""
    random = np.random.default_rng([seed, 2013])
    dimension, budget = (round(math.exp(random.uniform(*np.log(span)))) for span in (VARIABLES, BUDGETS))
    kind = str(random.choice(list(KINDS)))
    base, order = KINDS[kind], random.permutation(dimension)
    shift = random.uniform(-0.8, 0.8, dimension) * base.bound
    rotated = round(random.choice([0, 0.3, 1, 1]) * dimension)
    size = max(rotated // int(random.choice([1, 1, 3, 8])), 2)
    overlap, imbalance = size // 5 * int(random.random() < 0.3), random.choice([0, 1, 3])
    parts = [order[max(at - overlap, 0) : at + size] for at in range(0, rotated - size + 1, size)]
    turn = cache(partial(rotation, random=random))
    blocks = [Block(base, own, shift[own], 10 ** (imbalance * random.normal()), turn(len(own))) for own in parts]
    if len(rest := order[len(parts) * size :]):
        blocks.append(Block(base, rest, shift[rest]))
    return assemble(kind, blocks, None), min(max(budget * dimension, 500), MOST_BUDGET)
