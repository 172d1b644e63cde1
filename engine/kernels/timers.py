"""Counting timers on by a step."""

import numpy as np

from stepframe.engine.arrays import Bools, Doubles, Longs
from stepframe.engine.kernels.jit import kernel

_SLACK = 1e-6
"""In steps: 0.1 s at 60 Hz is six steps, however the product rounds."""


@kernel
def count_timers(
    seconds: Doubles, steps: Longs, repeat: Bools, counted: Longs, fired: Bools, dt: float
) -> bool:
    """The arrays are the fields of a batch of timers. Returns whether any has fired."""
    any_fired = False
    for i in range(len(seconds)):
        due = np.ceil(seconds[i] / dt - _SLACK) + steps[i]  # Counted in steps from its start.
        if due < 1:
            due = 1.0
        is_running = counted[i] < due or repeat[i]
        counted[i] += is_running
        fired[i] = is_running and counted[i] >= due
        if fired[i] and repeat[i]:
            counted[i] = 0
        any_fired |= fired[i]
    return any_fired
