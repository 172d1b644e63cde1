"""Machine code is called directly, so its entries must refuse whatever could make it crash."""

import pickle
import subprocess
import sys
from typing import Annotated, NamedTuple

import numpy as np
import pytest

from stepframe.engine.arrays import Array, Floats, Floats2, Ints, ReadOnly
from stepframe.engine.compiler.shares import all_kernels
from stepframe.engine.jit import cache, signatures, supply
from stepframe.engine.jit.signatures import ArrayKind, TupleKind
from stepframe.engine.kernels.capture import any_touched
from stepframe.engine.kernels.jit import kernel
from stepframe.engine.kernels.timers import count_timers


def right(kind):
    if isinstance(kind, ArrayKind):
        return np.zeros((4,) * kind.dimensions, kind.dtype)
    return tuple(map(right, kind.parts)) if isinstance(kind, TupleKind) else kind(0)


def wrong(kind):
    """Values that differ from a right one in one way each."""
    good = right(kind)
    if isinstance(kind, TupleKind):
        yield from (None, list(good), good[1:], (*good, good[0]))
        for at, part in enumerate(kind.parts):
            yield from ((*good[:at], bad, *good[at + 1 :]) for bad in wrong(part))
    elif isinstance(kind, ArrayKind):
        yield from (None, 3, good.tolist(), memoryview(b"1234"), good[None], good[::2], good[::-1])
        yield np.zeros(good.shape, np.float16)
        if kind.dtype.alignment > 1:
            yield np.zeros(good.shape, kind.dtype.newbyteorder())
            yield np.zeros(good.nbytes + 1, np.uint8)[1:].view(kind.dtype).reshape(good.shape)
        if kind.dimensions > 1:
            yield good.T
        if kind.writable:
            yield np.frombuffer(good.tobytes(), kind.dtype).reshape(good.shape)
    else:
        yield np.zeros(2)
        yield from {int: (None, "1", 1.5, 2**63), float: (None, "1", 10**400), bool: ()}[kind]


@pytest.mark.parametrize("pack", cache.PACKS)
def test_a_pack_has_its_own_kernels_and_no_others(pack):
    own = {each.name for each in all_kernels() if cache.pack_of(each.name) == pack}
    assert set(supply.prepare(pack=pack).addresses) == own != set()


def test_every_kernel_refuses_every_wrong_argument_by_name():
    refused = 0
    for each in all_kernels():
        names, kinds, _ = each.signature()
        good = list(map(right, kinds))
        for given in (good[:-1], [*good, 0]):
            with pytest.raises(TypeError, match=f"takes {len(good)} arguments"):
                each.entry(*given)
        for at, name in enumerate(names):
            for bad in wrong(kinds[at]):
                with pytest.raises(TypeError) as raised:
                    each.entry(*good[:at], bad, *good[at + 1 :])
                assert str(raised.value).startswith(f"{each.name}'s {name}")
                refused += 1
    assert refused > 5000


def test_equal_dtypes_subclasses_and_numpys_own_numbers_are_taken():
    class Column(np.ndarray):
        pass

    seconds = pickle.loads(pickle.dumps(np.array([0.5, 1.0])))
    steps, counted = np.zeros(2, np.longlong), np.zeros(2, np.int64).view(Column)
    repeat, fired = np.zeros((2, 2), bool)

    assert count_timers(seconds, steps, repeat, counted, fired, np.float32(0.5)) is True
    assert fired.tolist() == [True, False]
    assert any_touched(np.zeros(9, np.uint8), np.int32(9)) is False
    assert count_timers(seconds[:0], steps, repeat, counted, fired, -1) is False


def test_calls_and_refusals_keep_no_references():
    touched = np.zeros(9, np.uint8)
    any_touched(touched, 9)
    before = sys.getrefcount(touched)

    for _ in range(50):
        any_touched(touched, 9)
        with pytest.raises(TypeError):
            any_touched(touched, None)

    assert sys.getrefcount(touched) == before


class Pair(NamedTuple):
    values: ReadOnly[Floats]
    scale: float


def test_numba_runs_a_kernel_that_no_pack_has_with_the_same_checks():
    @kernel
    def scaled(pair: Pair, out: Floats) -> tuple[int, bool]:
        for i in range(len(out)):
            out[i] = pair.values[i] * pair.scale
        return len(out), True

    out = np.zeros(2, np.float32)

    assert scaled((np.float32([1, 2]), 3), out) == (2, True)
    assert out.tolist() == [3, 6]
    with pytest.raises(TypeError, match=r"pair\[0\] must be a 1-dimensional array of float32"):
        scaled((np.zeros(2), 3), out)


def test_annotations_give_the_signature():
    record = np.dtype([("a", "i4")])

    def some(flat: Annotated[tuple[int, ...], Pair, Ints], a: Floats2, b: Annotated[Array, record]):
        pass

    floats, ints = np.dtype("f4"), np.dtype("i4")
    assert signatures.of(some).kinds == (
        TupleKind((ArrayKind(floats, 1, False), float, ArrayKind(ints, 1, True))),
        ArrayKind(floats, 2, True),
        ArrayKind(record, 1, True),
    )


def test_a_vague_or_missing_annotation_is_an_error():
    def vague(values: Array):
        pass

    with pytest.raises(TypeError, match="does not say enough"):
        signatures.of(vague)
    with pytest.raises(TypeError, match="needs an annotation"):
        signatures.of(lambda values: None)


def test_a_kernel_outlives_the_module_that_loaded_it():
    """As Python exits, it empties modules in any order, and then looks at what is left."""
    script = """
import gc
import stepframe as sf
from stepframe.engine.jit import loading

before = sf.maths.sin([1.0, 2.0]).tolist()
vars(loading).clear()
gc.collect()
assert sf.maths.sin([1.0, 2.0]).tolist() == before
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)

    assert (done.returncode, done.stderr) == (0, "")
