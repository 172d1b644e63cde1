import math

import numpy as np
import pytest

import stepframe as sf
from support.nav_layouts import check_paths, length_of


def block(world, middle, size, *more, turn=0, name=None):
    pose = sf.Transform(middle, sf.Quat.from_axis_angle((0, 1, 0), turn))
    return world.spawn(pose, sf.Collider.box(size), *more, name=name)


@pytest.fixture
def yard(world):
    block(world, (0, -0.5, 0), (16, 1, 16))
    return world


@pytest.mark.parametrize("seed", range(4))
def test_paths_among_walls_and_doors_are_those_of_a_visibility_graph(yard, seed):
    rng = np.random.default_rng(seed)
    for number in range(14):
        door = [sf.NavDoor(open=number == 0)] if number % 5 == 0 else []
        middle, size = rng.uniform((-7, 1, -7), (7, 1, 7)), rng.uniform((0.3, 2, 0.2), (5, 2, 0.5))
        block(yard, middle, size, *door, turn=rng.uniform(0, 3) * (seed % 2))
    mesh = sf.NavMesh.bake(yard)
    open_ground = sf.NavMesh(mesh.vertices, mesh.polygons[(mesh.doors <= 0).all(axis=1)])

    check_paths(rng, mesh, yard, open_ground, 20)


def test_the_way_round_a_wall_is_as_long_as_a_string_round_its_grown_corners(yard):
    block(yard, (0, 1, -3), (1, 2, 10))
    gap, radius = math.hypot(4.5, 6), 0.3
    arc = math.atan2(6, 4.5) + math.asin(radius / gap)

    path = sf.NavMesh.bake(yard).path((-5, 0, -4), (5, 0, -4))

    string = 2 * (math.sqrt(gap**2 - radius**2) + radius * arc) + 1
    assert length_of(path) == pytest.approx(string, rel=0.01)


def test_a_goal_against_a_wall_or_in_a_corner_is_reached_and_one_in_its_middle_is_not(yard):
    block(yard, (0, 1.5, 0), (1, 3, 8))
    block(yard, (2, 1.5, 0), (4, 3, 1))
    mesh = sf.NavMesh.bake(yard)

    for goal in (-0.5, 0, 2), (0.5, 1, 0.5), (8, 0, 8):
        assert np.hypot(*(mesh.path((-6, 0, 0), goal)[-1] - goal)[::2]) < 0.6
    for goal in (0, 0, 2), (0, 1.5, 2), (0, 3, 2), (30, 0, 0):
        assert mesh.path((-6, 0, 0), goal) is None


def test_a_path_to_the_floor_overhead_is_level_until_the_stairs_and_after_them(yard):
    block(yard, (-4, 2.4, 0), (8, 0.2, 4))
    for step in range(10):
        block(yard, (3.8 - 0.4 * step, (step + 1) / 8, 0), (0.4, (step + 1) / 4, 4))

    mesh = sf.NavMesh.bake(yard)
    x, y, _ = mesh.path((7, 0, 0), (-6, 2.5, 0)).T

    heights = np.interp([-6, -0.5, 4.8, 7], x[::-1], y[::-1])
    assert heights == pytest.approx([2.5, 2.5, 0, 0], abs=0.05)
    assert np.interp(2, x[::-1], y[::-1]) == pytest.approx(1.375, abs=0.3)
    assert mesh.path((-6, 0.9, 0), (-6, 2.5, 0))[:, 0].max() > 3


def test_a_link_with_an_end_in_the_air_is_named_and_left_out(yard):
    yard.spawn(sf.Transform(), sf.NavLink((30, 0, 0)), name="leap")
    yard.spawn(sf.Transform(), sf.NavLink((3, 0, 0)))

    with pytest.warns(sf.StepframeWarning, match="'leap'.* is left out") as warnings:
        mesh = sf.NavMesh.bake(yard)

    assert len(warnings) == 1
    assert mesh.path((0, 0, 0), (30, 0, 0), yard) is None
