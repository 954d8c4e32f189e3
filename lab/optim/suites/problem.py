"""A benchmark problem as a weighted sum of base functions over blocks of variables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from lab.optim.suites.bases import Base, places

MOST_ROWS = 64  # evaluated together; more would leave the cache


class Block(NamedTuple):
    """One term: weight times base(rotation @ (x[variables] - shift))."""

    base: Base
    variables: NDArray
    shift: NDArray
    weight: float = 1.0
    rotation: NDArray | None = None


class _Stack:
    """Blocks with the same base, all rotated or all not. Their terms are worked out together, kind after kind."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        kinds = _grouped(blocks, lambda block: (len(block.variables), id(block.rotation)))
        blocks, self.base = list(chain(*kinds)), blocks[0].base
        columns = np.concatenate([block.variables for block in blocks])
        self.columns = None if np.array_equal(columns, np.arange(len(columns))) else columns
        self.shift = np.concatenate([block.shift for block in blocks])
        self.weights = np.array([block.weight for block in blocks])
        self.places = torch.cat([places(len(block.variables)) for block in blocks])
        self.shapes = [(len(kind), len(kind[0].variables)) for kind in kinds]
        self.widths = [count * size for count, size in self.shapes]
        self.rotations = [torch.tensor(turn.T.copy()) for kind in kinds if (turn := kind[0].rotation) is not None]

    def __call__(self, points: NDArray) -> NDArray:
        rows = len(points)
        moved = (points[:, : len(self.shift)] if self.columns is None else points.take(self.columns, 1)) - self.shift
        if self.rotations:
            parts = zip(torch.from_numpy(moved).split_with_sizes(self.widths, 1), self.rotations, strict=True)
            turned = torch.cat([part.reshape(-1, len(turn)).mm(turn).view(rows, -1) for part, turn in parts], 1)
            terms: Sequence[Tensor] = self.base.terms(turned, self.places)
        else:
            terms = self._unrotated(np.ascontiguousarray(moved))
        kinds = zip(self.shapes, *(term.split_with_sizes(self.widths, 1) for term in terms), strict=True)
        totals = [self.base.total(*(term.view(rows, *shape) for term in own)) for shape, *own in kinds]
        return torch.cat(totals, 1).numpy() @ self.weights

    def _unrotated(self, moved: NDArray) -> Sequence[Tensor]:
        """Return the terms. Coordinates that all points share, as in coevolution, are worked out once."""
        rows, width = moved.shape
        varying = np.flatnonzero((moved != moved[0]).any(axis=0)) if self.base.costly and rows > 4 else range(width)
        if len(varying) > width / 2:
            return self.base.terms(torch.from_numpy(moved), self.places)
        at = torch.as_tensor(varying)
        values = torch.from_numpy(np.concatenate([moved[0], moved[:, varying].ravel()]))
        terms = self.base.terms(values, torch.cat([self.places, self.places[at].repeat(rows)]))
        return [term[:width].repeat(rows, 1).index_copy_(1, at, term[width:].view(rows, -1)) for term in terms]


@dataclass(frozen=True, eq=False)
class Problem:
    """A function to minimize: of one point, or of several in rows. `optimum` is its lowest point, where known."""

    name: str
    lower: NDArray = field(repr=False)
    upper: NDArray = field(repr=False)
    optimum: NDArray | None = field(repr=False)
    blocks: Sequence[Block] = field(repr=False)
    stacks: list[_Stack] = field(repr=False)

    @property
    def dimension(self) -> int:
        """The number of variables."""
        return len(self.lower)

    def __call__(self, x: ArrayLike) -> Any:
        points = as_rows(x, self.dimension, self.name)
        values = np.empty(len(points))
        with torch.inference_mode():
            for start in range(0, len(points), MOST_ROWS):
                rows = slice(start, start + MOST_ROWS)
                values[rows] = sum(stack(points[rows]) for stack in self.stacks)
        return values if np.ndim(x) == 2 else float(values[0])


def assemble(name: str, blocks: Sequence[Block], optimum: NDArray | None) -> Problem:
    """Return the sum of some blocks, within the bounds of the first one's base."""
    stacks = _grouped(blocks, lambda block: (block.base, block.rotation is None))
    upper = np.full(max(block.variables.max() for block in blocks) + 1, float(blocks[0].base.bound))
    return Problem(name, -upper, upper, optimum, blocks, list(map(_Stack, stacks)))


def _grouped(blocks: Sequence[Block], key: Callable[[Block], object]) -> list[list[Block]]:
    groups: dict[object, list[Block]] = {}
    for block in blocks:
        groups.setdefault(key(block), []).append(block)
    return list(groups.values())


def as_rows(x: ArrayLike, dimension: int, name: str) -> NDArray:
    """Return one point or several as rows."""
    points = np.asarray(x, dtype=float)
    if points.ndim not in (1, 2) or points.shape[-1] != dimension:
        raise ValueError(f"{name} takes shape ({dimension},) or (n, {dimension}), got shape {points.shape}")
    return points.reshape(-1, dimension)
