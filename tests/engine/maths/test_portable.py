import hashlib
import itertools
import math
import random

import numpy as np
import pytest

import stepframe as sf
from stepframe.engine.maths import portable

UNARY = "sin cos tan asin acos atan tanh exp expm1 log log2 log10 log1p cbrt".split()  # noqa: SIM905
BINARY = ["atan2", "pow", "hypot"]
SPECIAL = [0.0, 5e-324, 0.5, 1.0, 2.0, 3.0, 800.0, 1.7e308, math.inf]
SPECIAL += [-each for each in SPECIAL] + [math.nan]


def samples(seed):
    """Made by exact operations alone, so they are the same on any machine."""
    chance = random.Random(seed)
    near = [chance.randrange(-(2**53), 2**53) / 2**bits for bits in (53, 50) for _ in range(500)]
    far = [math.ldexp(each, chance.randrange(-1070, 1020)) for each in near]
    edges = [1 + math.ldexp(each, -chance.randrange(4, 50)) for each in near[:200]]
    return near + far + edges + [n * math.pi / 2 for n in range(200)]


def arguments_of(name):
    return [samples(1), samples(2)][: 1 + (name in BINARY)]


@pytest.mark.parametrize("name", UNARY + BINARY)
def test_each_is_as_near_to_the_systems_as_two_good_ones_are(name):
    arguments = arguments_of(name)
    compared = 0
    for ours, *given in zip(getattr(portable, name)(*arguments), *arguments, strict=True):
        assert ours == getattr(portable, name)(*given) or math.isnan(ours)
        try:
            theirs = getattr(math, name)(*given)
        except (ValueError, OverflowError):
            assert not math.isfinite(ours), given
            continue
        # glibc's cube root is up to four units out.
        assert abs(ours - theirs) <= (4 if name == "cbrt" else 2) * math.ulp(theirs), given
        compared += 1
    assert compared > 900


@pytest.mark.parametrize("name", UNARY + BINARY)
def test_zeros_infinities_and_nan_give_what_they_give_in_c(name):
    theirs = getattr(np, name)
    for given in itertools.product(SPECIAL, repeat=1 + (name in BINARY)):
        if name == "pow" and given[1] == 0.5 and math.copysign(1, given[0]) < 0:
            continue  # numpy may take a square root, unlike C.
        with np.errstate(all="ignore"):
            wanted = float(theirs(*given))
        if name == "atan2" and abs(given[0]) == 5e-324 and given[1] == 2:
            wanted = given[0] / 2  # Just under half the least float is 0. Microsoft's rounds it up.
        got = getattr(portable, name)(*given)
        assert got == pytest.approx(wanted, rel=1e-15, abs=0, nan_ok=True), given
        assert math.isnan(wanted) or math.copysign(1, got) == math.copysign(1, wanted), given


def test_results_that_a_float_can_hold_are_exact():
    assert [portable.pow(3, n) for n in range(33)] == [3**n for n in range(33)]
    assert [portable.log2(2.0**n) for n in range(-60, 60)] == list(range(-60, 60))
    assert [portable.log10(10**n) for n in range(20)] == list(range(20))
    assert [portable.cbrt(n**3) for n in range(-50, 50)] == list(range(-50, 50))
    assert (portable.hypot(3, 4), portable.sin(math.pi / 2), portable.acos(-1)) == (5, 1, math.pi)


def test_the_bits_are_those_of_every_other_machine():
    """Recordings depend on them. If this must change after a release, raise CHECKSUM_SCHEME."""
    results = [getattr(portable, name)(*arguments_of(name)) for name in UNARY + BINARY]

    assert hashlib.sha256(np.array(results).tobytes()).hexdigest()[:16] == "2b495a00584dec84"


def test_shapes_and_types_follow_numpy():
    single = np.float32([[0.5], [2]])
    assert type(portable.sin(1)) is type(portable.sin(np.float32(1))) is float
    assert portable.pow(single, 2).dtype == np.float32
    assert portable.pow(single, [1, 2]).tolist() == [[0.5, 0.25], [2, 4]]
    assert portable.pow(2, np.arange(6)[::2]).tolist() == [1, 4, 16]
    assert portable.exp(np.float32([100])).tolist() == [math.inf]
    assert portable.cos([]).shape == (0,)
    assert portable.atan(-(10**400)) == -math.pi / 2
    assert single.tolist() == [[0.5], [2]]


@pytest.mark.parametrize(
    "shapes", [((3,), (3,)), ((2, 3), (3,)), ((3,), (5, 3, 2)), ((5, 1, 2, 4), (3, 4, 4)), (0, 0)]
)
def test_matmul_is_numpys(shapes):
    a, b = (np.random.default_rng(1).integers(-9, 9, shape).astype(np.float32) for shape in shapes)

    np.testing.assert_array_equal(portable.matmul(a, b), a @ b, strict=True)


def test_bad_arguments_are_named():
    with pytest.raises(sf.Error, match="What sin is given must hold numbers"):
        portable.sin("1")
    with pytest.raises(sf.Error, match=r"atan2 got arrays of shapes \(2,\) and \(3,\)"):
        portable.atan2([1, 2], [1, 2, 3])
    with pytest.raises(sf.Error, match="no matrix product"):
        portable.matmul([1, 2], [1])
