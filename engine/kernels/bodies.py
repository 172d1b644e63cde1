"""Picking poses and velocities out of rapier's serialised set of bodies."""

from typing import Any

import numpy as np

from stepframe.engine.arrays import Bytes, Longs
from stepframe.engine.kernels.jit import helper, kernel

_COUNT_AT, _FIRST_AT = 8, 16


@helper
def _word(data: Bytes, at: Any) -> Any:
    return data[at] | data[at + 1] << 8 | data[at + 2] << 16 | np.int64(data[at + 3]) << 24


@kernel
def find_records(data: Bytes, shortest: int, tail: int, starts: Longs) -> bool:
    """Write where each slot's body starts, or -1. Returns False if the data is not as below.

    A slot is a 32-bit 0 and an optional 32-bit number, or a 1, a generation and a body. Bodies
    differ in length, but each is at least `shortest` bytes, and ends `tail` bytes after the start
    of a run of 0xFF: the handle of the soft body that it is not part of.
    """
    at, last = _FIRST_AT, len(data) - tail
    if len(data) < _FIRST_AT or _word(data, _COUNT_AT) < len(starts):
        return False
    for slot in range(len(starts)):
        if at + 5 > len(data) or _word(data, at) > 1:
            return False
        if not data[at]:
            starts[slot], at = -1, at + 5 + 4 * data[at + 4]
            continue
        starts[slot], at = at + 8, at + 8 + shortest - tail
        while at <= last and (
            data[at] != 0xFF or _word(data, at) & _word(data, at + 4) < 2**32 - 1
        ):
            at += 1
        if at > last:
            return False
        at += tail
    return True
