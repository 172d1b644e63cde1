"""Navigation meshes that need no bake, and the true length of the shortest way over one."""

import numpy as np
import pytest
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import Delaunay

from stepframe.systems.navigation.mesh import NavMesh


def cells_of(text):
    """The characters of some lines, indexed by z and then x."""
    return np.array([list(line) for line in text.split()])


def mesh_of(text, cell=1.0, doors=(), ground=lambda x, z: 0, **options):
    """A square for each "." and each digit, which is an index of `doors`. A "#" is a wall.

    Columns run along x and rows along z, from the origin. `ground(x, z)` is the height of a corner.
    """
    cells = cells_of(text) if isinstance(text, str) else text
    depth, width = cells.shape
    places = [(x * cell, z * cell) for z in range(depth + 1) for x in range(width + 1)]
    z, x = np.nonzero(cells != "#")
    first = z * (width + 1) + x
    return NavMesh(
        [(x, ground(x, z), z) for x, z in places],
        np.stack([first, first + width + 1, first + width + 2, first + 1], axis=1),
        doors=[int(each) if each.isdigit() else -1 for each in cells[z, x]],
        door_entities=list(doors),
        **options,
    )


def random_cells(rng, size, solid):
    """A square grid in which a share of the cells are walls."""
    return np.where(rng.random((size, size)) < solid, "#", ".")


def random_slivers(rng, points, solid, stretch=1):
    """Triangles in a 40 m square, with holes. They are about `stretch` times as long as wide."""
    places = rng.random((points, 2)) * 40
    triangles = Delaunay(places * (1, stretch)).simplices[:, ::-1]
    vertices = np.insert(places, 1, 0, axis=1)
    return NavMesh(vertices, triangles[rng.random(len(triangles)) >= solid])


def random_point(rng, mesh):
    corners = mesh.polygons[rng.integers(len(mesh.polygons))]
    corners = mesh.vertices[corners[corners >= 0]]
    return (rng.dirichlet(np.ones(len(corners))) @ corners).astype(np.float32)


def length_of(path):
    return float(np.linalg.norm(np.diff(path.astype(float), axis=0), axis=1).sum())


def _turn(a, b):
    return a[..., 1] * b[..., 0] - a[..., 0] * b[..., 1]


def _unit(v):
    return v / np.linalg.norm(v, axis=-1, keepdims=True)


class Sightlines:
    """A visibility graph of a mesh with one floor. It knows the walls, and nothing of polygons.

    Its nodes stand a hair off each corner, unevenly, so that no line of sight grazes a wall.
    """

    def __init__(self, mesh, is_used=slice(None)):
        edges = set()
        for row in mesh.polygons[is_used].tolist():
            ring = [each for each in row if each >= 0]
            edges |= set(zip(ring, ring[1:] + ring[:1], strict=True))
        walls = np.array(sorted(edge for edge in edges if edge[::-1] not in edges))
        places = mesh.vertices[:, ::2].astype(float)
        self.starts, self.ends = places[walls[:, 0]], places[walls[:, 1]]
        ways = _unit(self.ends - self.starts)
        before, after = np.nonzero(walls[:, 1, None] == walls[:, 0])
        juts = _turn(ways[before], ways[after]) < -1e-9
        before, after = before[juts], after[juts]
        share = np.random.default_rng(0).uniform(0.2, 0.8, (len(after), 1))
        self.nodes = self.starts[after] + 1e-5 * (share * ways[before] - (1 - share) * ways[after])
        self.between = np.array([self._lengths(each, self.nodes) for each in self.nodes])

    def sees(self, point, others):
        """For each of the others, whether the line to it crosses no wall."""
        rays, walls = (others - point)[:, None], self.ends - self.starts
        across = _turn(rays, self.starts - point) * _turn(rays, self.ends - point) < 0
        apart = _turn(walls, point - self.starts) * _turn(walls, others[:, None] - self.starts) < 0
        return ~(across & apart).any(axis=1)

    def _lengths(self, point, others):
        return np.where(self.sees(point, others), np.linalg.norm(others - point, axis=1), np.inf)

    def shortest(self, start, goal):
        """As seen from above. It is infinite if there is no way."""
        ends = np.array([start, goal], float)[:, ::2]
        count, everything = len(self.nodes), np.concatenate([self.nodes, ends])
        graph = np.full((count + 2, count + 2), np.inf)
        graph[:count, :count] = self.between
        graph[count:] = [self._lengths(each, everything) for each in ends]
        return float(dijkstra(graph, directed=False, indices=count)[-1])

    def deepest_crossing(self, path):
        """The most metres by which a path cuts through a wall."""
        a, b = path[:-1, None, ::2].astype(float), path[1:, None, ::2].astype(float)
        ray, wall = _unit(b - a + 1e-100), _unit(self.ends - self.starts)
        first, last = _turn(ray, self.starts - a), _turn(ray, self.ends - a)
        near, far = _turn(wall, a - self.starts), _turn(wall, b - self.starts)
        depths = np.min(abs(np.array([first, last, near, far])), axis=0)
        return float(depths[(first * last < 0) & (near * far < 0)].max(initial=0))


def check_paths(rng, mesh, world, open_ground, count):
    """Compare some paths with the shortest over a mesh that lacks the ground of the shut doors."""
    reference = Sightlines(open_ground)
    for _ in range(count):
        start, goal = random_point(rng, open_ground), random_point(rng, open_ground)

        path = mesh.path(start, goal, world)

        length = np.inf if path is None else length_of(path)
        assert length == pytest.approx(reference.shortest(start, goal), rel=0.0201), (start, goal)
        assert path is None or reference.deepest_crossing(path) < 1e-4, (start, goal)
