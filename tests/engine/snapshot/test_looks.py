"""A checksum covers what decides play, and not what is only seen or heard."""

import numpy as np
import pytest

import stepframe as sf
from stepframe.engine.snapshot.differences import first_difference
from support.kinds import Note

CUBE = sf.Mesh.cube()


def cube(change):
    points = np.nextafter(CUBE.positions, 9) if change else CUBE.positions
    return sf.Mesh(points, CUBE.indices)


def picture(change):
    return sf.Texture(np.full((2, 2), 100 + change))


LOOKS = {
    "mesh": lambda change: sf.Renderable(cube(change), sf.Material()),
    "material": lambda change: sf.Renderable(CUBE, sf.Material(roughness=0.5 + change / 9)),
    "texture": lambda change: sf.Sprite(sf.SpriteSheet(picture(change), 1, 1)),
    "sky": lambda change: sf.Sky(sf.Panorama(np.full((1, 2, 3), 0.5 + change))),
    "sound": lambda change: sf.SoundSource(sf.Sound(np.full(99, change / 9))),
    "shader": lambda change: Note(sf.Shader("void fragment(inout Surface s) {}" + "\r" * change)),
    "set": lambda change: Note(
        {sf.Texture(np.full((side, side), 7 * change)) for side in range(1, 9)}
    ),
}
PLAY = {
    "mesh collider": lambda change: sf.Collider.mesh(cube(change)),
    "hull": lambda change: sf.Collider.convex(cube(change)),
    "model collider": lambda change: sf.Collider.mesh(
        sf.make_model([sf.Node(primitives=(sf.Primitive(cube(change), sf.Material()),))])
    ),
    "clip": lambda change: Note(sf.Clip("a", [sf.Channel(None, "scale", [0], [[1, 1, change]])])),
    "length of a sound": lambda change: sf.SoundSource(sf.Sound(np.zeros(99 + change))),
    "another shape": lambda change: sf.Renderable(
        sf.Mesh.sphere() if change else CUBE, sf.Material()
    ),
}


def worlds_with(make):
    return [sf.Game(lambda w, n=n: w.spawn(sf.Transform(), make(n))).start() for n in (0, 1)]


def difference(worlds, **options):
    return first_difference(*(each._saving().summary(**options) for each in worlds))


@pytest.mark.parametrize("name", LOOKS)
def test_a_look_does_not_count(name):
    one, other = worlds = worlds_with(LOOKS[name])

    assert one.checksum() == other.checksum()
    assert difference(worlds) is None
    assert difference(worlds, with_looks=True)


@pytest.mark.parametrize("name", PLAY)
def test_what_decides_play_counts_to_the_last_bit(name):
    one, other = worlds = worlds_with(PLAY[name])

    assert one.checksum() != other.checksum()
    assert "entity 1" in difference(worlds)
