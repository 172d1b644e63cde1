"""Baking navigation meshes, beside pynavmesh's baker on a level that is small enough for it.

    python benchmarks/baking.py [LEVEL ...]

Times are of the processor, and ours are the least of a few tries.
"""

import importlib.util
import sys
import time

import nav_levels
import numpy as np

import stepframe as sf

TRIES = 3


def as_one_mesh(level: sf.World) -> sf.Mesh:
    """The triangles of a level that is made of boxes."""
    cube, points, indices = sf.Mesh.cube(), [], []
    for entity, box in level.query(sf.Collider):
        matrix = level.world_matrix(entity)
        indices.append(cube.indices.ravel().astype(np.int64) + len(points) * len(cube.positions))
        points.append(cube.positions * box.size @ matrix[:3, :3].T + matrix[:3, 3])
    return sf.Mesh(np.concatenate(points), np.concatenate(indices))


def boxes(world: sf.World) -> None:
    """100 m, two storeys, 2,250 colliders."""
    nav_levels.spawn_level(world)


def turned_mesh(world: sf.World) -> None:
    """The same as 27,000 triangles of one collider, at 30 degrees to the grid."""
    shape = sf.Collider.mesh(as_one_mesh(sf.Game(boxes).start()))
    world.spawn(sf.Transform(rotation=sf.Quat.from_axis_angle((0, 1, 0), np.pi / 6)), shape)


def terrain(world: sf.World) -> None:
    """100 m of hills with some cliffs, in 32,768 triangles."""
    x, z = np.meshgrid(*[np.linspace(-50, 50, 129)] * 2)
    heights = 4 * np.sin(x / 7) * np.cos(z / 5 + x / 11) + 0.5 * np.sin(x / 1.7 + z / 2.3)
    world.spawn(sf.Transform(), sf.Collider.heightfield(heights, 100))


def small(world: sf.World) -> None:
    """30 m, two storeys."""
    nav_levels.spawn_level(world, rooms=3)


LEVELS = {level.__name__: level for level in (boxes, turned_mesh, terrain, small)}


def compare_with_pynavmesh(world: sf.World) -> None:
    from pathfinder.navmesh_baker import NavmeshBaker

    mesh, baker = as_one_mesh(world), NavmeshBaker()
    points = list(map(tuple, mesh.positions.tolist()))
    baker.add_geometry(points, mesh.indices.reshape(-1, 3).tolist())
    agent = {"agent_height": 1.8, "agent_radius": 0.3, "agent_max_climb": 0.301}
    began = time.process_time()
    baker.bake(cell_size=0.15, cell_height=0.1, **agent)
    seconds = time.process_time() - began
    print(f"  pynavmesh: {seconds:.1f} s, {len(baker.get_polygonization()[1]):,} polygons")


def main(names: list[str]) -> None:
    for name in names:
        world, times = sf.Game(LEVELS[name]).start(), []
        for _ in range(TRIES):
            began = time.process_time()
            mesh = sf.NavMesh.bake(world)
            times.append(time.process_time() - began)
        print(f"{name}: {min(times):.2f} s, {len(mesh.polygons):,} polygons")
        if name == "small" and importlib.util.find_spec("pathfinder"):
            compare_with_pynavmesh(world)


if __name__ == "__main__":
    main(sys.argv[1:] or list(LEVELS))
