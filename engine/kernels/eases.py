"""Eases: how far a tween has got, from the share of its time that has passed."""

from typing import Any

import numpy as np

from stepframe.engine.kernels.elementary import exp, sin_and_cos
from stepframe.engine.kernels.jit import helper, subroutine

_FAMILIES = "quad", "cubic", "quart", "quint", "sine", "expo", "circ", "back", "elastic", "bounce"
_QUINT, _SINE, _EXPO, _CIRC, _BACK, _ELASTIC = range(3, 9)
_IN, _IN_OUT = 0, 2
_LINEAR, _SMOOTH, _FIRST_OF_A_FAMILY = range(3)

EASES = "linear", "smooth", *(f"{it}_{end}" for it in _FAMILIES for end in ("in", "out", "in_out"))
"""The kernels know an ease by its place here."""

_PULL = 1.70158  # "back" then overshoots by a tenth.
_LOG_1024 = 6.931471805599453


@helper
def _bounces(t: float) -> float:
    """A ball that falls until 1, and rebounds three times, each a quarter as high."""
    x = t * 2.75
    if x < 1:
        return x * x
    middle, depth = (1.5, 0.25) if x < 2 else (2.25, 0.0625) if x < 2.5 else (2.625, 0.015625)
    return (x - middle) * (x - middle) + (1 - depth)


@subroutine
def _slow_start(family: int, t: float) -> float:
    """The family's "in" ease."""
    if family <= _QUINT:
        share = t * t
        for _ in range(family):
            share *= t
        return share
    if family == _CIRC:
        return float(1 - np.sqrt(1 - t * t))
    if family == _BACK:
        return t * t * ((_PULL + 1) * t - _PULL)
    if family > _ELASTIC:
        return 1 - _bounces(1 - t)
    if family == _SINE:
        return 1 - sin_and_cos(t * (np.pi / 2))[1]
    growth: float = (exp(t * _LOG_1024) - 1) / 1023  # It doubles ten times.
    return growth if family == _EXPO else growth * sin_and_cos((1 - t) * (20 * np.pi / 3))[1]


@helper
def eased(ease: Any, t: float) -> float:
    """`t` is in [0, 1]. "back" and "elastic" give values outside that."""
    if ease == _LINEAR:
        return t
    if ease == _SMOOTH:
        return t * t * (3 - 2 * t)
    family, ends = (ease - _FIRST_OF_A_FAMILY) // 3, (ease - _FIRST_OF_A_FAMILY) % 3
    part = 0.5 if ends == _IN_OUT else 1.0
    if ends == _IN or (ends == _IN_OUT and t < 0.5):
        return part * _slow_start(family, t / part)
    return 1 - part * _slow_start(family, (1 - t) / part)
