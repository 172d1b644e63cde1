import math

import numpy as np
import pytest
from scipy.sparse.csgraph import dijkstra

import stepframe as sf
from support.nav_layouts import Sightlines, length_of, mesh_of, random_cells, random_point

LEFT, RIGHT = (0.5, 0, 0.5), (6.5, 0, 0.5)
GAP = (2, 0, 0.5), (5, 0, 0.5)


def linked(world, cells, ends, both_ways, **options):
    entities = [world.spawn(sf.Transform(start), sf.NavLink(end)) for start, end in ends]
    return mesh_of(
        cells, link_ends=ends, link_both_ways=both_ways, link_entities=entities, **options
    )


def test_a_path_has_a_corner_at_each_end_of_a_link_on_the_ground(world):
    ends = (2.25, 0, 1.5), (5.5, 3, 0.25)
    mesh = linked(world, "..###.. ..###..", [ends], [True], ground=lambda x, z: 2 * (x > 3))

    there, back = mesh.path(LEFT, (7, 2, 2), world), mesh.path((7, 2, 2), LEFT, world)

    assert there.tolist() == [[0.5, 0, 0.5], [2, 0, 1.5], [5.5, 2, 0.25], [7, 2, 2]]
    assert back.tolist() == there.tolist()[::-1]


def test_a_link_that_is_in_line_with_the_path_keeps_its_corners(world):
    mesh = linked(world, "..###..", [GAP], [True])

    assert mesh.path(LEFT, RIGHT, world)[:, 0].tolist() == [0.5, 2, 5, 6.5]
    assert mesh.path(*GAP, world)[:, 0].tolist() == [2, 5]


def test_a_one_way_link_does_not_lead_back(world):
    mesh = linked(world, "..###..", [GAP], [False])

    assert mesh.path(LEFT, RIGHT, world) is not None
    assert mesh.path(RIGHT, LEFT, world) is None


def test_a_despawned_link_is_gone_and_the_long_way_is_taken(world):
    mesh = linked(world, "..###.. ..###.. .......", [GAP], [True])
    assert length_of(mesh.path(LEFT, RIGHT, world)) == 6

    world.despawn(mesh.link_entities[0])

    assert length_of(mesh.path(LEFT, RIGHT, world)) == pytest.approx(3 + 3 * math.sqrt(2))


def test_a_link_does_not_land_under_a_shut_door(world):
    door = world.spawn(sf.NavDoor())
    mesh = linked(world, "..###0.", [GAP], [True], doors=[door])
    assert (mesh.path(LEFT, RIGHT, world), mesh.path(RIGHT, LEFT, world)) == (None, None)

    world.get(door, sf.NavDoor).open = True

    assert length_of(mesh.path(LEFT, RIGHT, world)) == 6


@pytest.mark.parametrize("seed", range(4))
def test_paths_with_links_are_the_shortest_by_a_graph_of_their_ends(world, seed):
    rng = np.random.default_rng(seed)
    cells = random_cells(rng, 12, 0.38)
    plain = mesh_of(cells)
    points = np.array([random_point(rng, plain) for _ in range(14)])
    ends, both_ways = points[:8].reshape(4, 2, 3), np.array([True, False, True, False])
    mesh, reference = linked(world, cells, ends, both_ways), Sightlines(plain)
    graph = np.zeros((14, 14))
    for i, j in zip(*np.triu_indices(14, 1), strict=True):
        graph[i, j] = graph[j, i] = reference.shortest(points[i], points[j])
    for link, pair in enumerate(ends):
        graph[2 * link, 2 * link + 1] = length_of(pair)
        if both_ways[link]:
            graph[2 * link + 1, 2 * link] = length_of(pair)

    paths = [[mesh.path(start, goal, world) for goal in points] for start in points]

    lengths = [[math.inf if each is None else length_of(each) for each in row] for row in paths]
    assert np.array(lengths) == pytest.approx(dijkstra(graph), rel=0.0201)


def test_a_mesh_may_have_more_links_than_polygons(world):
    ends = [((0.5, 0, z), (2.5, 0, z)) for z in np.linspace(0.1, 0.9, 5).tolist()]
    mesh = linked(world, ".#. ..#", ends, [True] * 5)

    assert length_of(mesh.path((0.25, 0, 0.5), (2.75, 0, 0.5), world)) == pytest.approx(2.5)
