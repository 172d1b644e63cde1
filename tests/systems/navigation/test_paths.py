import math

import numpy as np
import pytest

import stepframe as sf
from stepframe.engine.navigation import parts
from support.nav_layouts import (
    Sightlines,
    length_of,
    mesh_of,
    random_cells,
    random_point,
    random_slivers,
)

BEND = """
    ..#.
    ....
"""
LEVELS = {
    "pillars": lambda rng: mesh_of(random_cells(rng, 16, 0.1)),
    "caves": lambda rng: mesh_of(random_cells(rng, 14, 0.33)),
    "triangles": lambda rng: random_slivers(rng, 80, 0.15),
    "slivers": lambda rng: random_slivers(rng, 80, 0.1, stretch=15),
}


def work_of(mesh):
    return int(mesh._bundle["state"]["work"][0])


def two_floors():
    """A ramp leads from the ground floor up to one that is 2.2 m above it."""
    ground = [(0, 0, 0), (0, 0, 2), (0, 0, 4), (10, 0, 4), (10, 0, 2), (10, 0, 0)]
    landing = [(14, 2.2, 2), (14, 2.2, 0), (14, 2.2, 4), (16, 2.2, 4), (16, 2.2, 0)]
    upper = [(0, 2.2, 2), (0, 2.2, 4)]
    polygons = [[0, 1, 2, 3, 4, 5], [5, 4, 6, 7, -1, -1], [7, 6, 8, 9, 10, -1]]
    return sf.NavMesh(ground + landing + upper, [*polygons, [11, 12, 8, 6, -1, -1]])


def test_a_path_has_its_ends_and_the_corners_that_it_turns_at():
    path = mesh_of(BEND).path((0.5, 0, 0.5), (3.5, 0, 0.25))

    assert path.dtype == np.float32
    assert path.tolist() == [[0.5, 0, 0.5], [2, 0, 1], [3, 0, 1], [3.5, 0, 0.25]]


def test_a_path_to_where_it_starts_has_both_its_ends():
    assert mesh_of(BEND).path((1, 0, 1), (1, 0, 1)).tolist() == [[1, 0, 1]] * 2


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("level", LEVELS)
def test_a_path_is_within_a_fiftieth_of_a_visibility_graphs(level, seed):
    rng = np.random.default_rng(seed)
    mesh = LEVELS[level](rng)
    reference = Sightlines(mesh)
    for _ in range(15):
        start, goal = random_point(rng, mesh), random_point(rng, mesh)

        path, shortest = mesh.path(start, goal), reference.shortest(start, goal)

        assert (path is None) == (shortest == math.inf)
        if path is not None:
            assert 0.9999 < length_of(path) / shortest < 1.0201
            assert reference.deepest_crossing(path) < 1e-4
            assert path[[0, -1]] == pytest.approx(np.array([start, goal]), abs=1e-5)
            assert len(path) == 2 or length_of(path[[0, -1]]) < shortest - 1e-7


@pytest.mark.parametrize("seed", range(3))
def test_ends_on_corners_and_edges_that_are_all_in_line_get_the_shortest_path(seed):
    rng = np.random.default_rng(seed)
    cells = np.full((11, 11), ".")
    cells[1::2, 1::2] = random_cells(rng, 5, 0.7)
    mesh = mesh_of(cells)
    reference = Sightlines(mesh)
    for _ in range(40):
        ends = np.zeros((2, 3))
        ends[:, 0], ends[:, 2] = rng.integers(0, 12, 2), rng.integers(0, 23, 2) / 2
        beside = ends.copy()  # The reference needs ends that touch no wall.
        beside[:, ::2] += np.where(ends[:, ::2] % 2 == 0, 1, -1) * rng.uniform(1e-6, 2e-6, (2, 2))

        path = mesh.path(*ends)

        assert length_of(path) == pytest.approx(reference.shortest(*beside), rel=0.02, abs=1e-3)
        assert reference.deepest_crossing(path) < 1e-4


def test_a_straight_way_over_many_polygons_has_no_corners():
    mesh = mesh_of(np.full((20, 20), "."))

    for goal in (20, 0, 20), (0, 0, 20), (19.5, 0, 7.25), (20, 0, 10):
        assert len(mesh.path((0, 0, 0), goal)) == 2


def test_polygons_that_share_two_sides_have_one_wide_way_between_them():
    vertices = [(0, 0, 0), (0, 0, 4), (1, 0, 4), (1, 0, 2), (1, 0, 0), (2, 0, 4), (2, 0, 0)]
    mesh = sf.NavMesh(vertices, [[3, 4, 0, 1, 2], [4, 3, 2, 5, 6]])

    assert [len(mesh.path((0.5, 0, z), (1.5, 0, z))) for z in (0.5, 2, 3.5)] == [2, 2, 2]


def test_a_path_turns_round_the_end_of_a_wall_of_no_thickness():
    cells = np.full((6, 8), ".")
    cells[2:, 1] = cells[2:, 6] = "#"
    whole = mesh_of(cells)
    x, _, z = whole.vertices[whole.polygons[:, :4]].T
    is_parted = (x == 4) & (z < 4) & (x.max(axis=0) == 5)
    polygons = whole.polygons[:, :4] + is_parted.T * len(whole.vertices)
    mesh = sf.NavMesh(np.tile(whole.vertices, (2, 1)), polygons)

    path = mesh.path((0.5, 0, 5), (7.5, 0, 5))

    assert path[1:-1, ::2].tolist() == [[1, 2], [2, 2], [4, 4], [6, 2], [7, 2]]
    assert work_of(mesh) == mesh._bundle["state"]["used"]  # The first search found it.


def test_a_path_may_have_hundreds_of_corners():
    cells = np.full((4, 301), ".")
    cells[:3, 1::4] = cells[1:, 3::4] = "#"

    path = mesh_of(cells).path((0.5, 0, 0.5), (300.5, 0, 3.5))

    assert len(path) == 302
    assert path[-3:].tolist() == [[299, 0, 1], [300, 0, 1], [300.5, 0, 3.5]]


def test_there_is_no_way_to_another_island_and_no_search_for_one():
    cells = np.full((30, 30), ".")
    cells[np.arange(30), np.arange(30)] = "#"  # The two halves touch at corners.
    mesh = mesh_of(cells)

    assert mesh.path((20, 0, 3), (3, 0, 20)) is None
    assert work_of(mesh) == 0


def test_a_search_keeps_out_of_a_dead_end_that_points_at_the_goal():
    cells = random_cells(np.random.default_rng(1), 40, 0.08)
    cells[:, :3] = cells[-3:] = cells[:3] = "."
    cells[3, 3:] = cells[3:, 36] = "#"
    cells[:, 37:] = "."
    mesh = mesh_of(cells)

    assert mesh.path((4.5, 0, 38.5), (38.5, 0, 38.5))[:, 2].min() == 3
    assert work_of(mesh) < len(mesh.polygons)


@pytest.mark.parametrize(
    ("point", "ground"),
    [
        ((1, 1.7, 0.5), (1, 0, 0.5)),
        ((1, -0.3, 0.5), (1, 0, 0.5)),
        ((-0.3, 0.9, -0.3), (0, 0, 0)),
        ((2.25, 0, 0.5), (2, 0, 0.5)),
        ((3, 0, 0.5), None),
        ((-5, 0, 0.5), None),
        ((1, 2.5, 0.5), None),
        ((1, -1, 0.5), None),
        ((1e30, 0, 0), None),
    ],
)
def test_an_end_a_little_off_the_mesh_moves_onto_it_and_one_far_off_has_no_way(point, ground):
    mesh = mesh_of("..##. ..##. .....")

    there, back = mesh.path((4.5, 0, 0.5), point), mesh.path(point, (4.5, 0, 0.5))

    if ground is None:
        assert (there, back) == (None, None)
    else:
        assert there[-1].tolist() == back[0].tolist() == list(ground)


def test_within_says_how_far_an_end_may_move():
    mesh = mesh_of(BEND)

    assert mesh.path((1, 0, 1), (-5, 4, 1), within=5)[-1].tolist() == [0, 0, 1]
    assert mesh.path((1, 0, 1), (-0.1, 0, 1), within=0) is None
    assert len(mesh.path((1, 0, 1), (0, 1, 1), within=0)) == 2


@pytest.mark.parametrize(("y", "floor"), [(0, 0), (0.9, 0), (1.7, 0), (2.1, 2.2), (3.5, 2.2)])
def test_a_point_belongs_to_the_floor_that_someone_there_stands_on(y, floor):
    assert two_floors().path((1, 0, 1), (2, y, 3))[-1, 1] == pytest.approx(floor)


def test_the_way_to_the_floor_above_has_a_corner_where_the_ramp_begins():
    path = two_floors().path((2, 0, 2), (2, 2.2, 3))

    assert path == pytest.approx(np.array([(2, 0, 2), (10, 0, 2), (14, 2.2, 2), (2, 2.2, 3)]))


def test_a_ramp_of_many_polygons_has_a_corner_at_each_end_and_no_other():
    mesh = mesh_of(np.full((5, 12), "."), ground=lambda x, z: np.clip(x - 3, 0, 6) / 2)

    path = mesh.path((0, 0, 0), (12, 3, 4))

    assert path == pytest.approx(np.array([(0, 0, 0), (3, 0, 1), (9, 3, 3), (12, 3, 4)]))


@pytest.mark.parametrize("seed", range(3))
def test_a_path_over_hills_keeps_to_the_ground(seed):
    rng = np.random.default_rng(seed)
    heights = rng.uniform(0, 0.6, (13, 13))
    mesh = mesh_of(random_cells(rng, 12, 0.1), ground=lambda x, z: heights[int(z), int(x)])
    paths = [mesh.path(random_point(rng, mesh), random_point(rng, mesh)) for _ in range(20)]
    paths.append(mesh.path(mesh.nearest((0, 0, 0)), mesh.nearest((12, 0, 12))))

    for path in (each for each in paths if each is not None):
        points = np.linspace(path[:-1], path[1:], 20).reshape(-1, 3)
        assert np.linalg.norm(mesh.nearest(points) - points, axis=1).max() < 0.021


def test_a_level_far_from_the_origin_has_the_same_paths():
    rng = np.random.default_rng(0)
    near = mesh_of(random_cells(rng, 16, 0.2))
    shift = np.float32([8000, 500, -8000])
    far = sf.NavMesh(near.vertices + shift, near.polygons)

    for _ in range(30):
        start, goal = random_point(rng, near), random_point(rng, near)
        if (path := near.path(start, goal)) is not None:
            moved = far.path(start + shift, goal + shift)
            assert length_of(moved) == pytest.approx(length_of(path), rel=0.02, abs=0.01)


def test_a_path_does_not_depend_on_those_before_it():
    rng = np.random.default_rng(0)
    cells = random_cells(rng, 20, 0.15)
    one, other = mesh_of(cells), mesh_of(cells)
    ends = [(random_point(rng, one), random_point(rng, one)) for _ in range(50)]

    forwards = [repr((one.path(*each), work_of(one))) for each in ends]

    assert [repr((other.path(*each), work_of(other))) for each in ends[::-1]] == forwards[::-1]


def test_a_search_that_runs_out_of_nodes_still_finds_a_way():
    cells = np.full((40, 40), ".")
    cells[:-1, 37] = "#"
    mesh = mesh_of(cells)
    bundle, ends = mesh._bundle, ((0.5, 0, 0.5), (39.5, 0, 0.5))
    shortest = length_of(mesh.path(*ends))
    bundle["landmarks"][:] = 0
    bundle["nodes"] = np.zeros(len(bundle["sides"]) + 2, parts.NODE)

    path = mesh.path(*ends)

    assert work_of(mesh) > len(bundle["nodes"])
    assert shortest - 1e-3 < length_of(path) < math.sqrt(2) * shortest  # As along a grid.
    assert Sightlines(mesh).deepest_crossing(path) < 1e-4
