import math
import weakref

import numpy as np
import pytest

import stepframe as sf
from stepframe.systems.navigation import searcher
from support import nav_levels
from support.nav_layouts import (
    check_paths,
    length_of,
    mesh_of,
    random_cells,
    random_slivers,
)

ROOMS = """
    ..0..
    ..#..
    ..1..
"""
START, GOAL = (0.5, 0, 0.5), (4.5, 0, 0.5)
DIRECT, ROUND = 4, 1 + 3 * math.sqrt(2)


def spawn_doors(world, count=2):
    return [world.spawn(sf.Transform(), sf.NavDoor(open=True)) for _ in range(count)]


def way(mesh, world):
    path = mesh.path(START, GOAL, world)
    return path if path is None else pytest.approx(length_of(path))


def test_a_path_goes_round_a_shut_door_and_there_is_none_when_all_are_shut(world):
    near, far = doors = spawn_doors(world)
    mesh = mesh_of(ROOMS, doors=doors)
    assert way(mesh, world) == DIRECT

    world.get(near, sf.NavDoor).open = False
    assert way(mesh, world) == ROUND

    world.get(far, sf.NavDoor).open = False
    assert way(mesh, world) is None
    assert mesh._bundle["state"]["work"] == 0

    for (batch,) in world.columns(sf.NavDoor):
        batch.open[:] = True
    assert way(mesh, world) == DIRECT


@pytest.mark.parametrize("end", [sf.World.despawn, lambda w, door: w.remove(door, sf.NavDoor)])
def test_a_door_that_is_gone_is_open_until_a_restore_brings_it_back(world, end):
    near, _ = doors = spawn_doors(world)
    mesh = mesh_of(ROOMS, doors=doors)
    world.get(near, sf.NavDoor).open = False
    before = world.snapshot()
    assert way(mesh, world) == ROUND

    end(world, near)
    world.spawn(sf.Transform(), sf.NavDoor(open=False))
    assert way(mesh, world) == DIRECT

    world.restore(before)
    assert way(mesh, world) == ROUND


def test_worlds_that_share_a_mesh_each_have_their_own_doors():
    one, other = (sf.Game(spawn_doors).start() for _ in range(2))
    mesh = mesh_of(ROOMS, doors=[1, 2])
    other.get(1, sf.NavDoor).open = False

    assert [way(mesh, world) for world in (one, other, one)] == [DIRECT, ROUND, DIRECT]


def test_a_world_keeps_its_doors_though_another_asks_just_before_its_search(monkeypatch):
    """As one on another thread may."""
    one, other = (sf.Game(spawn_doors).start() for _ in range(2))
    mesh, find_path = mesh_of(ROOMS, doors=[1, 2]), searcher.find_path
    other.get(1, sf.NavDoor).open = False

    def interrupted(*arguments):
        mesh.nearest(START, other)
        return find_path(*arguments)

    monkeypatch.setattr(searcher, "find_path", interrupted)

    assert way(mesh, one) == DIRECT


def test_a_world_does_not_keep_the_tables_of_a_mesh_that_is_gone(world):
    mesh = mesh_of(ROOMS, doors=spawn_doors(world))
    assert way(mesh, world) == DIRECT
    table = weakref.ref(mesh._bundle["sides"])

    del mesh

    assert table() is None


def test_a_mesh_with_doors_asks_for_the_world(world):
    mesh = mesh_of(ROOMS, doors=spawn_doors(world))

    with pytest.raises(sf.Error, match=r"Write mesh.path\(start, goal, world\)"):
        mesh.path(START, GOAL)
    with pytest.raises(sf.Error, match="must be a World, not 3"):
        mesh.path(START, GOAL, 3)


def test_a_point_under_a_shut_door_belongs_to_the_nearer_side(world):
    door = world.spawn(sf.NavDoor())
    mesh = mesh_of("..0..", doors=[door])

    assert mesh.path((2.25, 0, 0.5), START, world)[0].tolist() == [2, 0, 0.5]
    assert mesh.path((2.25, 0, 0.5), GOAL, world) is None
    assert mesh.nearest((2.75, 0, 0.5), world).tolist() == [3, 0, 0.5]
    assert mesh.nearest((2.75, 0, 0.5)).tolist() == [2.75, 0, 0.5]


@pytest.mark.parametrize("seed", range(5))
def test_paths_among_shut_doors_are_those_of_a_level_with_walls_in_their_place(world, seed):
    rng = np.random.default_rng(seed)
    cells = random_cells(rng, 14, 0.15)
    is_door = rng.random(cells.shape) < 0.25
    cells[is_door] = rng.integers(0, 6, is_door.sum())
    doors = [world.spawn(sf.NavDoor(open=each % 2 == 0)) for each in range(6)]
    walled = mesh_of(np.where(np.isin(cells, list("#135")), "#", "."))

    check_paths(rng, mesh_of(cells, doors=doors), world, walled, 25)


@pytest.mark.parametrize("seed", range(6))
def test_so_are_those_among_doors_that_touch_each_other_or_a_wall_at_one_point(world, seed):
    rng = np.random.default_rng(seed)
    plain = random_slivers(rng, 80, 0.05)
    count = len(plain.polygons)
    numbers = np.where(rng.random(count) < 0.25, rng.integers(0, 6, count), -1)
    doors = [world.spawn(sf.NavDoor(open=each % 2 == 0)) for each in range(6)]
    mesh = sf.NavMesh(plain.vertices, plain.polygons, doors=numbers, door_entities=doors)
    walled = sf.NavMesh(plain.vertices, plain.polygons[~np.isin(numbers, [1, 3, 5])])

    check_paths(rng, mesh, world, walled, 25)


def test_shut_doors_that_are_only_in_sight_add_no_work_to_a_search(world):
    cells = np.full((7, 121), ".")
    cells[:2] = cells[:5, 1::4] = cells[4:, 3::4] = "#"
    cells[0, 3::4], cells[1, 3::4] = "0", "."  # At the backs of a winding corridor's alcoves.
    (door,) = spawn_doors(world, 1)
    mesh, works = mesh_of(cells, doors=[door]), []

    for is_open in True, False:
        world.get(door, sf.NavDoor).open = is_open
        assert len(mesh.path((0.5, 0, 6.5), (120.5, 0, 6.5), world)) > 100
        works.append(int(mesh._bundle["state"]["work"][0]))

    assert works[1] <= works[0]


def test_two_doors_in_one_doorway_must_both_be_open(world):
    nav_levels.ground(world)
    nav_levels.doorway(world)
    leaf = (-0.5, 0, -0.03), (0.5, 2, 0.03)
    doors = [nav_levels.block(world, *leaf, sf.NavDoor()) for _ in range(2)]
    mesh, has_way = sf.NavMesh.bake(world), []

    for states in (False, False), (True, False), (True, True), (False, True):
        for door, is_open in zip(doors, states, strict=True):
            world.get(door, sf.NavDoor).open = is_open
        has_way.append(mesh.path((0, 0, -3), (0, 0, 3), world) is not None)

    assert has_way == [False, False, True, False]
