"""Twelve problems that are separable, but not as sums. They are in the manner of BNS (Chen et al., 2022), not BNS."""

import math

import numpy as np
from torch import Tensor

from lab.checks import check_count
from lab.optim.suites.bases import Base
from lab.optim.suites.cec import MOST_VARIABLES, rotation
from lab.optim.suites.problem import Block, Problem, assemble

SEPARABLE = (1.0, 0.7, 0.3)  # share of the variables; the others lie in rotated blocks
BLOCK = 50


def _scaled(v: Tensor, place: Tensor) -> tuple[Tensor]:
    return (v * 10**place,)


def _product(factors: Tensor) -> Tensor:
    """Return the product of 1 + factor / (100 n), less 1."""
    return factors.div_(100 * factors.shape[-1]).log1p_().sum(-1).expm1()


KINDS = (
    Base(_scaled, lambda z: _product(z * z), 5),
    Base(_scaled, lambda z: _product((z * (2 * math.pi)).cos_().mul_(-10).add_(10).addcmul_(z, z)), 5),
    Base(_scaled, lambda z: z.abs().sum(-1).log1p(), 100),
    Base(_scaled, lambda z: z.square().sum(-1).sqrt(), 100),
)


def bns_like(k: int, dimension: int = 1000, seed: int = 0) -> Problem:
    """Return problem `k`. In each four: a product of squares, one of Rastrigin terms, a logarithm of a sum, a cone."""
    check_count("k", k, 1, len(KINDS) * len(SEPARABLE))
    check_count("dimension", dimension, 10, MOST_VARIABLES)
    random, base = np.random.default_rng([seed, k]), KINDS[(k - 1) % len(KINDS)]
    shift, order = random.uniform(-0.8, 0.8, dimension) * base.bound, random.permutation(dimension)
    size = min(BLOCK, dimension // 5)
    rotated, turn = round((1 - SEPARABLE[(k - 1) // len(KINDS)]) * dimension / size) * size, rotation(size, random)
    blocks = [Block(base, variables, shift[variables], 1, turn) for variables in order[:rotated].reshape(-1, size)]
    return assemble(f"like BNS {k}", [*blocks, Block(base, order[rotated:], shift[order[rotated:]])], shift)
