import copy

import numpy as np
import pytest

import stepframe as sf
from support.kinds import Note

CALLS = [
    ("uniform", ()),
    ("uniform", (-3, 7.5)),
    ("uniform", (np.float32(0.1), 1, (4, 3))),
    ("uniform", ((0, 1, 2), 5)),
    ("uniform", (sf.Vec3(0, 1, 2), [[4], [5]], (3, 2, 3))),
    ("normal", ()),
    ("normal", ([1, 2], [[3], [0]])),
    ("normal", (5, 2, 0)),
    ("standard_normal", (9, np.float32)),
    ("lognormal", (1, 0.5, 9)),
    ("exponential", (3,)),
    ("exponential", ([1, 2], (3, 2))),
    ("standard_exponential", ((),)),
]


def both():
    return sf.Game().start(seed=3).rng, np.random.default_rng(3)


@pytest.mark.parametrize(("name", "arguments"), CALLS)
def test_a_seed_gives_the_numbers_that_it_gave_through_numpy(name, arguments):
    ours, theirs = both()

    got, wanted = (getattr(each, name)(*arguments) for each in (ours, theirs))

    assert type(got) is type(wanted)
    np.testing.assert_allclose(got, wanted, rtol=1e-14, strict=True)
    assert ours.bit_generator.state == theirs.bit_generator.state


@pytest.mark.parametrize("name", ["normal", "exponential"])
def test_only_the_tail_that_came_from_the_systems_logarithm_is_rounded(name):
    got, wanted = (getattr(each, name)(size=40_000) for each in both())
    differs = got != wanted

    assert 0 < differs.sum() < 40
    assert abs(wanted[differs]).min() > abs(wanted[~differs]).max()
    assert got[differs].tolist() == wanted[differs].astype(np.float32).tolist()
    ours, _ = both()
    assert [getattr(ours, name)() for _ in range(differs.argmax() + 1)][-1] == got[differs][0]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("uniform", (0, np.inf)),
        ("uniform", ([0, 0], 1, 3)),
        ("uniform", ([[0], [0]], 1, 1)),
        ("normal", (0, -1)),
        ("exponential", ([1, -1],)),
    ],
)
def test_what_numpy_refuses_is_refused(name, arguments):
    for generator in both():
        with pytest.raises((ValueError, OverflowError)):
            getattr(generator, name)(*arguments)


def test_each_kind_of_generator_stays_what_it_is(tmp_path):
    game = sf.Game(types=[Note])
    world = game.start()
    world.spawn(Note([world.rng, *world.rng.spawn(1), np.random.default_rng(1)]))
    world.save(tmp_path / "a.save")

    loaded = game.load(tmp_path / "a.save")

    (held,) = vars(loaded.get(1, Note)).values()
    assert list(map(type, held)) == [type(world.rng)] * 2 + [np.random.Generator]
    assert held[0] is loaded.rng
    assert type(copy.deepcopy(world.rng)) is type(world.rng) is not np.random.Generator
