import ctypes
from types import SimpleNamespace

import numpy as np
import pytest

import stepframe as sf
from stepframe.engine.storage.extents import Extents
from stepframe.engine.storage.reserve import WindowsMapping


def test_extents_never_overlap_and_all_come_back(rng):
    extents, held = Extents(), []
    for _ in range(2000):
        if held and rng.random() < 0.48:
            extents.give_back(*held.pop(rng.integers(len(held))))
        else:
            length = int(rng.integers(1, 9))
            held.append((extents.take(length), length))
        used = [i for start, length in held for i in range(start, start + length)]
        assert len(used) == len(set(used)) == extents.top - sum(b - a for a, b in extents.free)

    for each in held:
        extents.give_back(*each)
    assert (extents.top, extents.free) == (0, [])


def test_on_windows_memory_is_reserved_then_committed_then_freed():
    """Against a stand-in for kernel32, which only records its calls."""
    memory, calls = ctypes.create_string_buffer(64), []
    address = ctypes.addressof(memory)

    def allocate(at, size, kind, _):
        calls.append((at, size, kind))
        return address if size <= 64 else None

    kernel32 = SimpleNamespace(VirtualAlloc=allocate, VirtualFree=lambda *a: calls.append(a))
    mapping = WindowsMapping(64, kernel32)
    mapping.commit(16)
    np.asarray(mapping)[3] = 7
    with pytest.raises(sf.Error, match="page file"):
        mapping.commit(65)
    del mapping

    assert memory.raw[3] == 7
    assert calls[:2] == [(None, 64, 0x2000), (address, 16, 0x1000)]
    assert calls[-1] == (address, 0, 0x8000)
