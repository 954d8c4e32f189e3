"""The base functions of CEC 2013, over the last axis. Torch's vectorised sine is several times faster than NumPy's."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor


@dataclass(frozen=True)
class Base:
    """A function in two stages: terms for each coordinate, given its place from 0 to 1, and their total."""

    terms: Callable[[Tensor, Tensor], tuple[Tensor, ...]]
    total: Callable[..., Tensor]
    bound: float
    offset: float = 0.0  # of its minimum from the shift
    costly: bool = False  # whether the terms take long enough to be worth reusing


@cache
def places(count: int) -> Tensor:
    """Return each coordinate's place in a block."""
    return torch.linspace(0, 1, count, dtype=torch.float64)


def _ripple(v: Tensor) -> tuple[Tensor, Tensor]:
    """Return the logarithm of the size of osz(v), and v's sign."""
    sign, log = v.sign(), v.abs().clamp_(min=1e-300).log_()
    first = (log * 7.75).addcmul_(sign, log, value=2.25).sin_()  # 10 or 5.5 times the logarithm, by the sign
    second = (log * 5.5).addcmul_(sign, log, value=2.4).sin_()  # 7.9 or 3.1 times
    return log.add_(first.add_(second), alpha=0.049), sign


def _skew(v: Tensor, place: Tensor) -> Tensor:
    """Return asy(osz(v))."""
    log, sign = _ripple(v)
    power = (log * 0.5).exp_().mul_(sign).clamp_(min=0).mul_(place)
    return log.addcmul_(power, log, value=0.2).exp_().mul_(sign)


def _elliptic(v: Tensor, place: Tensor) -> tuple[Tensor]:
    log, sign = _ripple(v)
    return (log.add_(place, alpha=3 * math.log(10)).exp_().mul_(sign).square_(),)


def _waves(v: Tensor, place: Tensor) -> tuple[Tensor, Tensor]:
    z = _skew(v, place).mul_((place * (math.log(10) / 2)).exp_())
    return z * z, z.mul_(2 * math.pi).cos_()


def _rastrigin(v: Tensor, place: Tensor) -> tuple[Tensor]:
    squares, cosines = _waves(v, place)
    return (squares.sub_(cosines.sub_(1), alpha=10),)


def _ackley(squares: Tensor, cosines: Tensor) -> Tensor:
    return 20 + math.e - 20 * (-0.2 * squares.mean(-1).sqrt()).exp() - cosines.mean(-1).exp()


def _rosenbrock(z: Tensor) -> Tensor:
    head = z[..., :-1]
    return (head * head).sub_(z[..., 1:]).square_().mul_(100).add_((head - 1).square_()).sum(-1)


def _summed(terms: Tensor) -> Tensor:
    return terms.sum(-1)


BASES = {
    "elliptic": Base(_elliptic, _summed, 100, costly=True),
    "rastrigin": Base(_rastrigin, _summed, 5, costly=True),
    "ackley": Base(_waves, _ackley, 32, costly=True),
    "schwefel": Base(lambda v, place: (_skew(v, place),), lambda z: z.cumsum(-1).square_().sum(-1), 100, costly=True),
    "rosenbrock": Base(lambda v, place: (v,), _rosenbrock, 100, offset=1),
    "sphere": Base(lambda v, place: (v * v,), _summed, 100),
}
