"""Whole levels through the public names alone, against lengths that are worked out by hand."""

import math
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import stepframe as sf
from support import nav_levels as levels
from support.nav_checks import clearances, ground_errors
from support.nav_layouts import length_of
from support.nav_levels import block, ground

BLENDER_LEVEL = Path(__file__).parents[2] / "engine" / "assets" / "samples" / "level.glb"


def points_along(path):
    return np.concatenate([np.linspace(a, b, 20) for a, b in pairwise(path)])


def string_round(start, corners, goal, radius):
    """Pulled tight round circles at some corners, all on its one side. Points are (x, z)."""
    legs = np.diff(np.array([start, *corners, goal]) @ (1, 1j))
    first, last = abs(legs[[0, -1]])
    turned = abs(np.angle(legs[1:] / legs[:-1])).sum()
    turned += math.asin(radius / first) + math.asin(radius / last)
    ends = math.sqrt(first**2 - radius**2) + math.sqrt(last**2 - radius**2)
    return ends + abs(legs[1:-1]).sum() + radius * turned


@pytest.mark.parametrize("radius", [0.1, 0.3, 0.5, 1, 2])
def test_the_way_out_of_a_u_is_a_string_round_its_arm_at_the_radius(world, radius):
    ground(world, 22)
    block(world, (-4, 0, 3), (4, 3, 4))
    block(world, (-4, 0, -4), (-3, 3, 4))
    block(world, (3, 0, -3), (4, 3, 4))
    start, goal = (0.5, 0, 0), (0.5, 0, 8)

    path = sf.NavMesh.bake(world, radius=radius).path(start, goal)

    shortest = string_round((0.5, 0), [(3, -3), (4, -3), (4, 4)], (0.5, 8), radius)
    assert 0.995 * shortest < length_of(path) < 1.03 * shortest
    assert path[[0, -1]].tolist() == [list(start), list(goal)]
    assert clearances(world, points_along(path)).min() > radius - 0.02


@pytest.mark.parametrize("radius", [0.1, 0.3, 1, 2])
@pytest.mark.parametrize(("spare", "is_open"), [(-0.02, False), (0.2, True)])
def test_a_gap_lets_through_only_an_agent_that_fits(world, radius, spare, is_open):
    ground(world, 8 * radius + 2)
    levels.doorway(world, 2 * radius + spare, length=20)

    path = sf.NavMesh.bake(world, radius=radius).path((0, 0, -2 * radius), (0, 0, 2 * radius))

    assert (path is not None) == is_open


@pytest.mark.parametrize("radius", [0.3, 1, 2])
@pytest.mark.parametrize(("rise", "is_climbed"), [(0.1, True), (0.15, False)])
def test_step_height_is_the_highest_step_whatever_the_radius(world, radius, rise, is_climbed):
    ground(world, 12)
    block(world, (0, 0, -6), (6, rise, 6))

    path = sf.NavMesh.bake(world, radius=radius, step_height=0.1).path((-3, 0, 0), (3, rise, 0))

    assert (path is not None) == is_climbed


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize("thickness", [0.1, 0.5])
def test_a_goal_in_the_middle_of_a_thin_wall_is_reached_from_either_side(world, side, thickness):
    ground(world, 8)
    block(world, (-thickness / 2, 0, -4), (thickness / 2, 3, 4))
    mesh, start = sf.NavMesh.bake(world), (3 * side, 0, 1)

    end = mesh.path(start, (0, 0, 0))[-1]

    assert end == pytest.approx((side * (thickness / 2 + 0.33), 0, 0), abs=0.03)
    assert mesh.path(start, (-side * thickness / 2, 0, 0)) is None  # On its far face.


@pytest.mark.parametrize("start", [(3, 0, 0), (-3, 0, 0), (0, 0, 3), (0, 0, -3)])
def test_a_path_to_the_middle_of_a_post_stops_in_front_of_it(world, start):
    ground(world, 8)
    block(world, (-0.25, 0, -0.25), (0.25, 1, 0.25))

    path = sf.NavMesh.bake(world).path(start, (0, 0, 0))

    assert length_of(path) == pytest.approx(3 - 0.25 - 0.33, abs=0.05)


@pytest.mark.parametrize("mix", [0, 1])
def test_a_path_over_a_heightfield_is_straight_on_the_map_and_near_the_ground(world, mix):
    x, z = np.meshgrid(*[np.linspace(-12, 12, 25)] * 2)
    heights = np.sin(x / 3 + mix * z / 5) + 0.5 * np.cos(z / 2)
    world.spawn(sf.Transform(), sf.Collider.heightfield(heights, 24))
    mesh = sf.NavMesh.bake(world)
    ends = sf.cast_rays(world, [(-11, 5, -8), (11, 5, 9)], (0, -1, 0)).point

    path = mesh.path(*ends)

    assert length_of(path * (1, 0, 1)) == pytest.approx(math.hypot(22, 17), abs=1e-3)
    assert abs(ground_errors(world, points_along(path))).max() < 0.3
    assert len(mesh.polygons) < heights.size / 2


def test_a_level_from_blender_has_a_way_through_its_doorway_only_while_that_is_open():
    model = sf.load_model(BLENDER_LEVEL)
    ignored = ["Door*", "Switch*", "Start", "health", "addon_*"]
    world = sf.Game(lambda world: sf.spawn_level(world, model, ignore=ignored)).start()
    door, ends = world.find("Door"), ((0, 0, 4), (0, 0, -8))
    world.add(door, sf.NavDoor(open=True))
    mesh = sf.NavMesh.bake(world)
    assert length_of(mesh.path(*ends, world)) == pytest.approx(12)

    world.get(door, sf.NavDoor).open = False

    round_the_wall = string_round((0, 4), [(6, -3.75), (6, -4.25)], (0, -8), 0.3)
    assert length_of(mesh.path(*ends, world)) == pytest.approx(round_the_wall, rel=0.01)
