import math

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import stepframe as sf
from support.physical import DT, block, floor, where

SHEET = sf.Collider.mesh(
    sf.Mesh([(0, -2, -4), (0, 2, -4), (0, -2, 4), (0, 2, 4)], [0, 1, 2, 2, 1, 3])
)
PANE = sf.Collider.box((0.02, 4, 8))


def stand(world, position=(0, 0, 0), **options):
    return world.spawn(sf.Transform(position), sf.Character(1.8, 0.3, **options))


@pytest.mark.parametrize("wall", [SHEET, PANE])
@pytest.mark.parametrize("speed", [10, 16, 17.5, 19, 30, 200])
def test_a_thin_wall_keeps_a_character_in_front_of_it_at_any_speed(world, wall, speed):
    floor(world)
    hero, beside, behind = stand(world), stand(world, (0, 0, 4.4)), stand(world, (-1.4, 0, 0))
    world.step(5)  # They come to rest, and so are passed over.
    body = sf.RigidBody("kinematic", velocity=(speed, 0, 0))
    mover = world.spawn(sf.Transform((-0.93, 1, 0)), wall, body)
    for _ in range(12):
        world.step()
        assert where(world, hero)[0] > where(world, mover)[0] + 0.29
    assert where(world, hero) == approx((where(world, mover)[0] + 0.305, 0, 0), abs=0.01)
    assert where(world, beside) == approx((0, 0, 4.4), abs=2e-3)
    assert where(world, behind) == approx((-1.4, 0, 0), abs=2e-3)


def swing(world):
    world.get(world.find("hinge"), sf.Transform).rotate((0, 1, 0), 0.25)


def door(world):
    floor(world)
    hinge = world.spawn(sf.Transform(), sf.RigidBody("kinematic"), name="hinge")
    world.spawn(sf.Transform((0, 1, 4)), PANE, parent=hinge)
    world.spawn(sf.Transform((3 * math.sin(0.62), 0, 3 * math.cos(0.62))), sf.Character(), name="a")


def test_a_door_that_a_system_swings_sweeps_a_character_along_and_a_save_plays_on_alike(tmp_path):
    game = sf.Game(door, fixed=[swing])
    world, other = game.start(), game.start()
    world.step(2)
    world.save(tmp_path / "save")
    other.load(tmp_path / "save")
    for each in (world, other):
        each.step(3)
    x, _, z = where(world, world.find("a"))
    assert x * math.cos(1.25) - z * math.sin(1.25) == approx(0.31, abs=0.02)
    assert other.checksum() == world.checksum()


@pytest.mark.parametrize("why", ["snapped", "on another layer", "a trigger"])
def test_a_wall_that_jumps_or_does_not_collide_shoves_nobody(why):
    def leap(world):
        world.get(wall, sf.Transform).position.x += 2
        if why == "snapped":
            world.poses.snap(wall)

    world = sf.Game(floor, fixed=[leap]).start()
    hero = stand(world, layer_mask=1)
    options = {"layers": 2 if why == "on another layer" else 1, "trigger": why == "a trigger"}
    wall = block(world, (-3, 1, 0), (0.02, 4, 8), sf.RigidBody("kinematic"), **options)
    world.step(3)
    assert where(world, hero) == approx((0, 0, 0), abs=2e-3)


def test_a_fast_wall_does_not_shove_a_character_into_fixed_scenery(world):
    floor(world)
    block(world, (1, 1, 0), (0.02, 4, 8))
    world.spawn(sf.Transform((-1, 1, 0)), PANE, sf.RigidBody("kinematic", velocity=(130, 0, 0)))
    hero = stand(world)
    world.step(3)
    assert where(world, hero) == approx((0.69, 0, 0), abs=0.01)


def gully(world, left, right, pitch):
    """Its crease goes through the origin, and down towards +Z."""
    root = world.spawn(sf.Transform(rotation=sf.Quat.from_euler(x=pitch)))
    for degrees in (-left, right):
        turn = sf.Quat.from_axis_angle((0, 0, 1), math.radians(degrees))
        side = sf.Collider.box((12, 1, 60), offset=(0, -0.5, 0))
        world.spawn(sf.Transform(rotation=turn), side, parent=root)
    hero = stand(world, (0.1, 3, 0))
    world.step(70)
    return hero, world.get(hero, sf.Character)


@pytest.mark.parametrize("sides", [(60, 60), (55, 75), (89, 47)])
@pytest.mark.parametrize("walk", [(0, 0, 0), (0, 0, 2), (0, 0, -2), (3, 0, 0)])
def test_in_a_gentle_crease_between_steep_faces_it_stands_and_walks_as_on_ground(
    world, sides, walk
):
    hero, character = gully(world, *sides, pitch=0.15)
    start = where(world, hero)
    for _ in range(30):
        character.move(walk)
        world.step()
        assert character.grounded
    along = 30 * DT * walk[2]
    if not walk[0]:
        expected = np.add(start, (0, -along * math.tan(0.15), along))
        assert where(world, hero) == approx(expected, abs=0.02)


def test_it_slides_down_a_crease_that_is_too_steep(world):
    hero, character = gully(world, 60, 60, pitch=0.9)
    start = where(world, hero)
    for _ in range(20):
        world.step()
        assert not character.grounded
    assert where(world, hero)[1] < start[1] - 1
