"""Picking poses and velocities out of rapier's serialised set of bodies."""

from typing import Annotated, Any

import numpy as np

from stepframe.engine.arrays import Array, Bytes, Longs, Longs2, ReadOnly
from stepframe.engine.collision import ledgers, parts
from stepframe.engine.kernels.jit import helper, kernel

MISREAD = -1
_COUNT_AT, _FIRST_AT = 8, 16
"""The offsets of the number of slots, and of the first slot."""
_FREE_SLOT = 5  # Bytes: a 32-bit tag, and a flag that says whether a 32-bit number follows.
_SLOT_HEADER = 8  # Bytes before a body: a 32-bit tag and a 32-bit generation.


@helper
def _word(data: Bytes, at: Any) -> Any:
    """A little-endian 32-bit number, at any alignment."""
    return data[at] | data[at + 1] << 8 | data[at + 2] << 16 | np.int64(data[at + 3]) << 24


@helper
def _is_invalid_handle(data: Bytes, at: Any) -> Any:
    """Whether eight bytes of 0xFF start here."""
    return data[at] == 0xFF and _word(data, at) & _word(data, at + 4) >= 2**32 - 1


@helper
def _float(data: Bytes, at: Any) -> Any:
    return np.uint32(_word(data, at)).view(np.float32)


@helper
def _find_records(data: Bytes, shortest: int, tail: int, places: Longs) -> bool:
    """Write where each slot's body starts, or -1, and its marker. False if it is not as below.

    A slot is a 32-bit 0 and an optional 32-bit number, or a 1, a generation and a body. Bodies
    differ in length, but each is at least `shortest` bytes, and ends `tail` bytes after its marker,
    a run of 0xFF: the handle of the soft body that it is not part of.
    """
    at = _FIRST_AT
    last = len(data) - tail
    if len(data) < _FIRST_AT or _word(data, _COUNT_AT) < len(places):
        return False
    for slot in range(len(places)):
        if at + _FREE_SLOT > len(data) or _word(data, at) > 1:
            return False
        if not data[at]:
            places[slot, 0] = -1
            has_number = data[at + _FREE_SLOT - 1]
            at += _FREE_SLOT + 4 * has_number
            continue
        places[slot, 0] = at + _SLOT_HEADER
        at += _SLOT_HEADER + shortest - tail
        while at <= last and not _is_invalid_handle(data, at):
            at += 1
        if at > last:
            return False
        places[slot, 1] = at
        at += tail
    return True


@kernel
def read_set(
    data: ReadOnly[Bytes],
    layout: tuple[int, int, int, int, int],
    scratch: Longs2,
    ledger: Annotated[Array, ledgers.BODY],
    awake: Longs,
) -> int:
    """Fill in the ledger's dynamic bodies that were or are awake, and list their rows.

    Returns how many, or MISREAD, with nothing changed. `layout` is a `reading._Layout`.
    """
    pose, motion, shortest, tail, sleeping = layout
    slots = 0
    for body in ledger:
        slots = max(slots, body.handle[0] + 1)
    if slots > len(scratch) or not _find_records(data, shortest, tail, scratch[:slots]):
        return MISREAD
    for body in ledger:
        if scratch[body.handle[0], 0] < 0:
            return MISREAD
    count = 0
    for row in range(len(ledger)):
        body = ledger[row]
        start, marker = scratch[body.handle[0], 0], scratch[body.handle[0], 1]
        is_asleep = data[marker - sleeping] != 0
        if body.state[ledgers.KIND] != parts.DYNAMIC or (
            is_asleep and body.state[ledgers.SLEEPING]
        ):
            continue
        for k in range(7):  # rapier has the rotation first.
            body.solved[(k + 3) % 7] = _float(data, start + pose + 4 * k)
        for k in range(6):
            body.state[ledgers.VELOCITY + k] = _float(data, start + motion + 4 * k)
        body.state[ledgers.SLEEPING] = is_asleep
        awake[count] = row
        count += 1
    return count
