"""`Pin(walls=...)`."""

import io

import numpy as np
import pytest

import stepframe as sf
from stepframe import testing

BOX = sf.Collider.box((2, 2, 2))


def pin(world, place, *parts, walls=sf.ALL_LAYERS, **options):
    label = sf.Pin(walls=walls), sf.Hud(size=(4, 4))
    return world.spawn(sf.Transform(place), *label, *parts, **options)


def shows(world, entity):
    """A pin that is not drawn is laid out at the window's corner."""
    return sf.hud_rect(world, entity).center[0] != 0


@pytest.mark.parametrize("lens", [{}, {"orthographic_height": 12}])
def test_a_ball_hides_the_pins_whose_line_of_sight_it_crosses(world, lens):
    eye = sf.Transform((6, 5, 9))
    eye.look_at((0, 0, 0))
    start, forward = np.array(eye.position), np.array(eye.forward)
    world.spawn(eye, sf.Camera(**lens))
    world.spawn(sf.Transform(), sf.Collider.sphere(2))
    points = np.random.default_rng(1).uniform(-3, 3, (200, 3))
    pins = [pin(world, point) for point in points]

    backs = np.tile(-20 * forward, (200, 1)) if lens else start - points
    nearest = np.clip(-(points * backs).sum(1) / (backs * backs).sum(1), 0, 1)
    gaps = np.linalg.norm(points + nearest[:, None] * backs, axis=1) - 2
    found = np.array([shows(world, each) for each in pins])

    assert 50 < found.sum() < 150
    assert (found == (gaps > 0))[abs(gaps) > 0.02].all()


@pytest.mark.parametrize(
    ("parts", "walls", "is_shown"),
    [
        ([BOX], sf.ALL_LAYERS, False),
        ([BOX], 0, True),
        ([BOX], 2, True),
        ([BOX.replace(layers=2)], 2, False),
        ([BOX.replace(trigger=True)], sf.ALL_LAYERS, True),
        ([BOX, sf.RigidBody()], sf.ALL_LAYERS, True),
        ([sf.Character()], sf.ALL_LAYERS, True),
    ],
)
def test_only_scenery_on_its_layers_hides_a_pin(world, parts, walls, is_shown):
    world.spawn(sf.Transform(), sf.Camera())
    world.spawn(sf.Transform((0, -0.5, -5)), *parts)
    other, label = pin(world, (0, 0, -9), walls=4), pin(world, (0, 0, -9), walls=walls)

    assert (shows(world, label), shows(world, other)) == (is_shown, True)


def test_neither_its_target_nor_the_face_that_it_is_on_hides_a_pin(world):
    world.spawn(sf.Transform(), sf.Camera())
    chest = pin(world, (0, 0, -5), BOX)
    on_its_face, behind = pin(world, (0.5, 0, -4)), pin(world, (0, 0, -9))

    assert [shows(world, each) for each in (chest, on_its_face, behind)] == [True, True, False]
    world.get(behind, sf.Pin).walls = 0
    assert shows(world, behind)


def test_a_pinned_button_comes_out_from_behind_a_door_alike_in_every_run():
    def setup(world):
        world.spawn(sf.Transform(), sf.Camera())
        world.spawn(sf.Transform((0, 0, -5)), BOX, name="door")
        pin(world, (0, 0, -9), sf.Button(), name="button")

    def slide(world):
        world.get(world.find("door"), sf.Transform).position.x += 0.3

    game, file = sf.Game(setup, fixed=[slide]), io.BytesIO()
    testing.assert_deterministic(game, steps=8)
    game.start().save(file)
    world = game.load(file)

    seen = [(world.step(), shows(world, world.find("button")))[1] for _ in range(5)]

    assert seen == [False, False, False, True, True]
