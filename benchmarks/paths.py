"""Paths over baked levels of 100 m, beside pynavmesh on the same polygons.

    python benchmarks/paths.py [LEVEL ...]

"Across" is between opposite edges of the level. Times are of a whole call from Python, and each
is the least of a few tries. Lengths are compared with ours.
"""

import importlib.util
import sys
import time

import nav_levels
import numpy as np

import stepframe as sf

SIDE = 100
PAIRS, PEER_PAIRS, TRIES = 200, 10, 5


def block(world, x, z, width, depth, turn=0.0):
    rotation = sf.Quat.from_axis_angle((0, 1, 0), turn)
    world.spawn(
        sf.Transform((x - SIDE / 2, 1.5, z - SIDE / 2), rotation),
        sf.Collider.box((width, 3, depth)),
    )


def floor(world):
    world.spawn(sf.Transform((0, -0.5, 0)), sf.Collider.box((SIDE, 1, SIDE)))


def maze(world, rng):
    """400 cells, with one way between any two."""
    count, size = 20, SIDE / 20
    groups = np.arange(count * count).reshape(count, count)
    between = [(x, z, axis) for x in range(count) for z in range(count - 1) for axis in (0, 1)]
    for along, across, axis in rng.permutation(between):
        one, other = (groups.T if axis else groups)[along, across : across + 2]
        groups[groups == one] = other
        if one == other:
            place, extent = ((along + 0.5) * size, (across + 1) * size), (size + 0.4, 0.4)
            block(world, *place[:: 1 - 2 * axis], *extent[:: 1 - 2 * axis])
    floor(world)


def rooms(world, rng):
    """The level of the bake's benchmark: two storeys of 100 furnished rooms."""
    nav_levels.spawn_level(world)


def doors(world, rng):
    """The same, with a door under a third of the lintels. Half of them are shut."""
    nav_levels.spawn_level(world)
    for _, pose, box in list(world.query(sf.Transform, sf.Collider)):
        (x, y, z), (width, height, depth) = pose.position, box.size
        is_lintel = abs(height - 0.6) < 1e-3 and y % nav_levels.STOREY > 2
        if is_lintel and rng.random() < 1 / 3:
            door = sf.Collider.box((width, 2.2, depth)), sf.NavDoor(open=rng.random() < 0.5)
            world.spawn(sf.Transform((x, y - 1.4, z)), *door)


def pillars(world, rng):
    """An open field with 400 of them."""
    for x, z in rng.uniform(2, SIDE - 2, (400, 2)):
        block(world, x, z, *rng.uniform(0.5, 2, 2), rng.uniform(0, 3))
    floor(world)


def hills(world, rng):
    """Rolling ground with 200 trees."""
    x, z = np.mgrid[:101, :101]
    heights = np.sin(x / 7) * np.cos(z / 9) + 0.3 * np.sin(x / 3 + z / 2)
    world.spawn(sf.Transform(), sf.Collider.heightfield(heights, (SIDE, SIDE)))
    for x, z in rng.uniform(-48, 48, (200, 2)):
        world.spawn(sf.Transform((x, 0, z)), sf.Collider.box((0.5, 10, 0.5)))


LEVELS = {level.__name__: level for level in (rooms, doors, maze, pillars, hills)}


def pairs_across(mesh, world):
    rng = np.random.default_rng(1)
    ends = np.zeros((PAIRS, 2, 3))
    ends[..., 0], ends[..., 2] = (1, SIDE - 1), rng.uniform(1, SIDE - 1, (PAIRS, 2))
    ends[::2] = ends[::2, :, ::-1]
    ends[..., ::2] -= SIDE / 2
    ends[::3, 1, 1] = nav_levels.STOREY  # Where there is no such floor, it comes down again.
    ends = mesh.nearest(ends.reshape(-1, 3)).reshape(-1, 2, 3).tolist()
    return [pair for pair in ends if mesh.path(*pair, world) is not None]


def microseconds(call, arguments, tries=TRIES):
    """For each set of arguments. A try goes through them all, so no search repeats the last."""
    times = np.zeros((tries, len(arguments)))
    for attempt, index in np.ndindex(times.shape):
        began = time.perf_counter()
        call(*arguments[index])
        times[attempt, index] = time.perf_counter() - began
    return times.min(axis=0) * 1e6


def length(path):
    return np.linalg.norm(np.diff(path, axis=0), axis=1).sum()


def compare_with_pynavmesh(mesh, pairs):
    from pathfinder.navmesh import Navmesh

    sys.setrecursionlimit(100_000)  # It finds islands by recursion.
    polygons = [[each for each in row if each >= 0] for row in mesh.polygons.tolist()]
    peer = Navmesh(list(map(tuple, mesh.vertices.tolist())), polygons)
    times = microseconds(peer.search_path, pairs, 1)
    found = [(peer.search_path(*pair), mesh.path(*pair)) for pair in pairs]
    excess = [length(theirs) / length(ours) - 1 for theirs, ours in found if theirs]
    print(
        f"  pynavmesh: median {np.median(times):,.0f} us; its {len(excess)} paths are longer by "
        f"{np.mean(excess):.1%} on average, and {max(excess):.1%} at most"
    )


def main(names):
    for name in names:
        world = sf.Game().start()
        LEVELS[name](world, np.random.default_rng(0))
        mesh = sf.NavMesh.bake(world)
        pairs = pairs_across(mesh, world)
        calls = [(*pair, world) for pair in pairs]
        median, slow = np.percentile(microseconds(mesh.path, calls), [50, 95])
        metres = np.mean([length(mesh.path(*each)) for each in calls])
        print(f"{name}: {mesh}, with paths of {metres:.0f} m")
        print(f"  across: median {median:.0f} us, 95th percentile {slow:.0f} us")
        points = np.random.default_rng(2).uniform(-0.5, 0.5, (10_000, 3)) * (SIDE, 2, SIDE)
        print(f"  nearest: {microseconds(mesh.nearest, [[points]])[0] / 10_000:.2f} us a point")
        if importlib.util.find_spec("pathfinder") and name != "doors":
            compare_with_pynavmesh(mesh, pairs[:PEER_PAIRS])


if __name__ == "__main__":
    main(sys.argv[1:] or LEVELS)
