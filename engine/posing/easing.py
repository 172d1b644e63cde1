"""Fading weights in and out, and letting a difference die away."""

from typing import Any

import numpy as np

from stepframe.engine.collision.vectors import least, most
from stepframe.engine.kernels.jit import helper, subroutine

_STIFFNESS = 6.0
"""With this, a fiftieth of a difference is left when its time is up."""
_SETTLED = 1e-6


@subroutine
def fade(blends: Any, row: int, weight: Any, seconds: Any, dt: float) -> float:
    """Move `blends[row]` towards a weight, and return the share to show.

    A blend runs from 0 to 1 at an even pace, and what it shows is the smoothstep of that. So its
    goal is the blend that shows `weight`.
    """
    wanted = least(np.float64(weight), 1.0) if weight > 0 else 0.0
    blend = least(np.float64(blends[row]), 1.0) if blends[row] > 0 else 0.0
    shown = _smoothstep(blend)
    if abs(shown - wanted) < _SETTLED:
        blends[row] = blend if wanted else 0.0
        return float(wanted)
    change = dt / seconds if seconds > 0 else 1.0
    low, high = most(blend - change, 0.0), least(blend + change, 1.0)
    if wanted <= _smoothstep(low) or wanted >= _smoothstep(high):
        blends[row] = high if wanted > shown else low
        return float(_smoothstep(np.float64(blends[row])))
    for _ in range(24):  # It arrives in this step, at a blend between the two.
        middle = (low + high) / 2
        low, high = (middle, high) if _smoothstep(middle) < wanted else (low, middle)
    blends[row] = high
    return float(wanted)


@helper
def _smoothstep(x: Any) -> Any:
    return x * x * (3 - 2 * x)


@subroutine
def spring(lag: float, rate: float, seconds: float, dt: float) -> tuple[float, float]:
    """A difference and its rate after `dt` on a critically damped spring, which starts gently."""
    if not (seconds > 0 and _SETTLED < abs(lag) + abs(rate) * seconds < np.inf):
        return 0.0, 0.0
    pull = _STIFFNESS / seconds
    x = pull * dt
    left = 1 / (1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x / 24))))  # Nearly exp(-x).
    drift = (rate + pull * lag) * dt
    return (lag + drift) * left, (rate - pull * drift) * left


@helper
def clamped(value: Any, low: Any, high: Any) -> Any:
    return least(most(np.float64(value), np.float64(low)), np.float64(high))
