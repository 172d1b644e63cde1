import math

import numpy as np
import pytest

import stepframe as sf
from support.physical import block, floor
from support.skeletons import REAL, real_model

BEHIND, AHEAD = (((0, 0, z), (30, 30, 1)) for z in (0.82, -0.82))
BESIDE, CEILING = ((0.82, 0, 0), (1, 30, 30)), ((0, 2.5, 0), (30, 1, 30))
ROOMS = {
    "wall": [BEHIND],
    "corner": [BEHIND, BESIDE],
    "low": [BEHIND, CEILING],
    "low corner": [BEHIND, BESIDE, CEILING],
    "low passage": [BEHIND, AHEAD, CEILING],
}


def eye_in(world, room, target, **options):
    floor(world)
    for place, size in ROOMS[room]:
        block(world, place, size)
    camera = world.spawn(sf.Camera(), sf.Orbit(target, **options))
    return np.array(sf.aim_ray(world, camera)[0])


@pytest.mark.parametrize("room", ROOMS)
@pytest.mark.parametrize("offset", [0, 1.5])
def test_however_it_is_turned_it_is_neither_in_its_character_nor_in_a_wall(world, room, offset):
    hero = world.spawn(sf.Transform(), sf.Character())
    eye_in(world, room, hero, offset=(0, offset, 0))
    camera, rig = next(world.query(sf.Orbit))
    # From a pivot on the floor, the clearance is kept only along the line of sight.
    ball = sf.Collider.sphere(0.09 if offset else 0.005)

    for rig.yaw in np.linspace(-math.pi, math.pi, 16, endpoint=False):
        for rig.pitch in (-1.5, -0.4, 0, 0.9):
            eye = sf.aim_ray(world, camera)[0]
            assert eye.distance_to((0, np.clip(eye.y, 0.3, 1.5), 0)) > 0.39
            eye.y = max(eye.y, 0.1)  # A level view from a pivot on the floor runs along it.
            assert not sf.overlapping(world, ball, eye)


def test_under_a_low_ceiling_it_steps_out_in_front(world):
    hero = world.spawn(sf.Transform(), sf.Character())

    assert eye_in(world, "low", hero) == pytest.approx((0, 1.82, -0.5), abs=2e-3)


def test_a_target_below_a_character_counts_as_that_character(world):
    hero = world.spawn(sf.Transform(), sf.Character(height=2.4))
    chest = world.spawn(sf.Transform((0, 1, 0)), parent=hero)

    assert eye_in(world, "wall", chest)[1] == pytest.approx(2.6)


@pytest.mark.parametrize(("extras", "height"), [((), 3.2), ((sf.Hidden(),), 0.5)])
def test_it_rises_over_a_mesh_that_is_shown(world, extras, height):
    hero = world.spawn(sf.Transform())
    pose = sf.Transform((0, 1.5, 0), scale=(1, 3, 1))
    world.spawn(pose, sf.Renderable(sf.Mesh.cube(), sf.Material()), *extras, parent=hero)

    assert eye_in(world, "wall", hero)[1] == pytest.approx(height)


@pytest.mark.parametrize("name", REAL)
@pytest.mark.parametrize("room", ["wall", "corner", "low"])
def test_a_real_model_is_never_over_the_camera_nor_against_it(world, name, room):
    pose = sf.Transform(rotation=sf.Quat.from_euler(y=math.pi), scale=REAL[name][0])
    hero = sf.spawn_model(world, real_model(name), pose)

    eye = eye_in(world, room, hero, yaw=0.8 * (room == "corner"))

    gaps = sf.deformed_vertices(world, hero) - eye
    assert np.linalg.norm(gaps, axis=1).min() > 0.07
    assert not ((gaps[:, 1] > 0) & (np.hypot(gaps[:, 0], gaps[:, 2]) < 0.07)).any()
