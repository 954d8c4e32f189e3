"""The 15 functions of the CEC 2013 large-scale suite, as its C++ code computes them, and seeded look-alikes."""

from collections.abc import Callable
from functools import cache
from os import PathLike

import numpy as np
from numpy.typing import NDArray
from scipy.stats import ortho_group

from lab.checks import check_count
from lab.optim.suites.bases import BASES
from lab.optim.suites.official import read_official
from lab.optim.suites.problem import Block, Problem, assemble

# Each function's base, and how its blocks lie: one whole, some and a rest, all apart, overlapping, or in conflict.
FUNCTIONS = {
    **{
        first + at: (base, shape)
        for first, shape in ((1, "whole"), (4, "rest"), (8, "apart"))
        for at, base in enumerate(("elliptic", "rastrigin", "ackley"))
    },
    7: ("schwefel", "rest"),
    11: ("schwefel", "apart"),
    12: ("rosenbrock", "whole"),
    13: ("schwefel", "overlap"),
    14: ("schwefel", "conflict"),
    15: ("schwefel", "whole"),
}
OVERLAPPING = ("overlap", "conflict")
MOST_VARIABLES = 100_000


def cec2013(k: int, data_dir: str | PathLike[str] | None = None) -> Problem:
    """Return function `k`, from the official data: in `data_dir`, or else downloaded once."""
    check_count("k", k, 1, len(FUNCTIONS))

    def read(name: str) -> NDArray:
        return read_official(f"F{k}-{name}.txt", data_dir)

    if FUNCTIONS[k][1] == "whole":
        return _function(f"F{k}", k, read("xopt"))
    blocks = read("p").astype(int) - 1, read("s").astype(int), read("w"), lambda size: read(f"R{size}")
    return _function(f"F{k}", k, read("xopt"), (*blocks, 5))


def lookalike(k: int, dimension: int = 1000, seed: int = 0) -> Problem:
    """Return a problem built like function `k` from seeded data. Its values are not comparable with published ones."""
    check_count("k", k, 1, len(FUNCTIONS))
    check_count("dimension", dimension, 10, MOST_VARIABLES)
    random, (base, shape) = np.random.default_rng([seed, k]), FUNCTIONS[k]
    unit = min(max(dimension // 40, 2), 25)
    overlap, sizes = max(unit // 5, 1) * (shape in OVERLAPPING), []
    left = round(0.3 * dimension) if shape == "rest" else dimension - overlap
    while left:
        sizes.append(min(unit * random.choice([1, 2, 4], p=[0.5, 0.25, 0.25]), left + overlap))
        left -= sizes[-1] - overlap
    shift = random.uniform(-0.8, 0.8, sum(sizes) if shape == "conflict" else dimension) * BASES[base].bound
    weights = 10 ** (3 * random.standard_normal(len(sizes)).clip(-3, 3))
    blocks = random.permutation(dimension), np.array(sizes), weights, lambda size: rotation(size, random), overlap
    return _function(f"like F{k}", k, shift, None if shape == "whole" else blocks)


def rotation(size: int, random: np.random.Generator) -> NDArray:
    """Return a uniformly random orthogonal matrix."""
    return ortho_group.rvs(size, random_state=random) if size > 1 else np.ones((1, 1))


def _function(
    name: str,
    k: int,
    shift: NDArray,
    layout: tuple[NDArray, NDArray, NDArray, Callable[[int], NDArray], int] | None = None,
) -> Problem:
    """Build a function from its permutation, block sizes, weights, rotation for each size, and overlap."""
    base, shape = BASES[FUNCTIONS[k][0]], FUNCTIONS[k][1]
    if layout is None:
        return assemble(name, [Block(base, np.arange(len(shift)), shift)], shift + base.offset)
    order, sizes, weights, turn, overlap = layout
    turn, blocks, start = cache(turn), [], 0
    for number, (size, weight) in enumerate(zip(sizes.tolist(), weights.tolist(), strict=True)):
        variables = order[start - number * overlap * (shape in OVERLAPPING) :][:size]
        own = shift[start : start + size] if shape == "conflict" else shift[variables]
        blocks.append(Block(base, variables, own, weight, turn(size)))
        start += size
    if shape == "rest":
        blocks.append(Block(BASES["sphere"] if k == 7 else base, order[start:], shift[order[start:]]))
    return assemble(name, blocks, None if shape == "conflict" else shift)
