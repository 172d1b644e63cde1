"""Slow, plain checks of a baked layout: against its contract, rays, and real characters."""

import numpy as np

import stepframe as sf

DOWN, UP = (0, -1, 0), (0, 1, 0)


def outlines(layout):
    """The corners of each polygon, (n, 3)."""
    return [layout.vertices[row[row >= 0]].astype(float) for row in layout.polygons]


def _area(a, b, c):
    return np.cross(b - a, c - a)[..., 1] / 2


def fans(layout):
    """The triangles, (t, 3, 3), and the polygon of each."""
    polygons, last = np.nonzero(layout.polygons[:, 2:] >= 0)
    corners = layout.polygons[polygons[:, None], np.stack([0 * last, last + 1, last + 2], axis=1)]
    return layout.vertices[corners].astype(float), polygons


def total_area(layout):
    return _area(*fans(layout)[0].transpose(1, 0, 2)).sum()


def assert_well_formed(layout):
    assert all(array.flags.c_contiguous for array in layout)
    assert [array.dtype.name for array in layout[:4]] == ["float32", "int32", "int32", "int32"]
    assert np.isfinite(layout.vertices).all()
    assert ((layout.doors >= -1) & (layout.doors < len(layout.door_entities))).all()
    sides = {}
    for polygon, corners in enumerate(outlines(layout)):
        count = len(corners)
        assert count >= 3
        assert (_area(corners, np.roll(corners, -1, 0), np.roll(corners, -2, 0)) > 0).all()
        assert (layout.neighbours[polygon, count:] == -1).all()
        row = layout.polygons[polygon, :count].tolist()
        for k, edge in enumerate(zip(row, row[1:] + row[:1], strict=True)):
            assert edge not in sides
            sides[edge] = polygon, layout.neighbours[polygon, k]
    for (a, b), (_, neighbour) in sides.items():
        assert neighbour == sides.get((b, a), [-1])[0]


def locate(layout, points, reach=0.35):
    """For each point, the polygon within `reach` above or below it, or -1; and its height."""
    points = np.array(points, float).reshape(-1, 3)
    found, heights = np.full(len(points), -1), np.full(len(points), np.inf)
    for (a, b, c), polygon in zip(*fans(layout), strict=True):
        low, high = np.min([a, b, c], 0) - reach, np.max([a, b, c], 0) + reach
        is_near = (points >= low) & (points <= high)
        near = np.flatnonzero(is_near.all(axis=1))
        if not len(near):
            continue
        p = points[near]
        weights = np.array([_area(p, b, c), _area(a, p, c), _area(a, b, p)]) / _area(a, b, c)
        y = weights.T @ (a[1], b[1], c[1])
        is_on = (weights >= -1e-9).all(axis=0) & (abs(y - p[:, 1]) <= reach)
        found[near[is_on]], heights[near[is_on]] = polygon, y[is_on]
    return found, heights


def covers(layout, point):
    return locate(layout, point)[0][0] >= 0


def connects(layout, start, goal, shut=()):
    """Whether polygons lead from one point to another, round the doors with the `shut` numbers."""
    first, last = locate(layout, [start, goal])[0]
    assert first >= 0
    reached, waiting = {first}, [first]
    while waiting:
        for polygon in layout.neighbours[waiting.pop()]:
            is_open = polygon >= 0 and set(layout.doors[polygon]).isdisjoint(shut)
            if is_open and polygon not in reached:
                reached.add(polygon)
                waiting.append(polygon)
    return last in reached


def scattered(layout, count, seed=0):
    """Points on the mesh, evenly by area."""
    rng, triangles = np.random.default_rng(seed), fans(layout)[0]
    areas = _area(*triangles.transpose(1, 0, 2))
    chosen = triangles[rng.choice(len(areas), count, p=areas / areas.sum())]
    return (rng.dirichlet((1, 1, 1), count)[..., None] * chosen).sum(axis=1)


def border(layout):
    """Points along the edges that have no neighbour."""
    points = []
    for corners, neighbours in zip(outlines(layout), layout.neighbours, strict=True):
        for a, b, neighbour in zip(corners, np.roll(corners, -1, 0), neighbours, strict=False):
            if neighbour < 0:
                points += list(np.linspace(a, b, int(np.linalg.norm(b - a) / 0.1) + 2)[:-1])
    return np.array(points)


def _compass(count):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.stack([np.cos(angles), 0 * angles, np.sin(angles)], axis=1)


def ground_errors(world, points, reach=0.45):
    """How far above the ground each point is."""
    return sf.cast_rays(world, points + np.multiply(UP, reach), DOWN).distance - reach


def clearances(world, points, heights=(0.9, 1.2, 1.45)):
    """From above each point to the nearest collider, horizontally."""
    origins = points[:, None, None] + np.multiply.outer(heights, UP)[:, None]
    return sf.cast_rays(world, origins, _compass(32)).distance.min(axis=(1, 2))


def open_ground(world, half, room=0.5, height=2.1, spacing=0.4):
    """Points on a grid, on any storey, with gentle, empty ground for `room` metres all round."""
    x, z = np.meshgrid(*[np.arange(-half, half, spacing)] * 2)
    origins = np.stack([x, 0 * x, z], axis=-1).reshape(-1, 3)
    found = []
    for y in (0.9, 2.4, 3.9):
        hits = sf.cast_rays(world, origins + np.multiply(UP, y), DOWN, 1.5)
        found.append(hits.point[hits.normal[:, 1] > 0.9])
    points = np.concatenate(found).astype(float)
    disc = np.concatenate([_compass(24) * room * share for share in (0.25, 0.5, 0.75, 1)])
    above = points[:, None] + disc + np.multiply(UP, 0.12)
    below = sf.cast_rays(world, above, DOWN, 0.24)
    is_clear = (below.normal[..., 1] > 0.9) & (sf.cast_rays(world, above, UP).distance > height)
    points = points[is_clear.all(axis=1)]
    return points[clearances(world, points, np.arange(0.15, height, 0.1)) > room]


def tours(layout, count, seed=0, length=5.0):
    """Random walks, each a list of points, from edge to edge of neighbouring polygons."""
    rng, corners = np.random.default_rng(seed), outlines(layout)
    walks = []
    for polygon in rng.integers(len(corners), size=count):
        points, left = [corners[polygon].mean(axis=0)], length
        while left > 0 and (ways := np.flatnonzero(layout.neighbours[polygon] >= 0)).size:
            k, own = rng.choice(ways), corners[polygon]
            share = rng.choice([0, 1, rng.random()])  # Paths hug corners.
            points.append(own[k] + share * (own[(k + 1) % len(own)] - own[k]))
            left -= np.linalg.norm(points[-1] - points[-2]) + 0.1
            polygon = layout.neighbours[polygon, k]
        walks.append(points)
    return walks


def failed_walks(world, walks, steps=150, speed=3.0, **body):
    """Send a character along each. Returns where those are that stick or fall, and their goals."""
    longest = max(map(len, walks))
    goals = np.array([walk + walk[-1:] * (longest - len(walk)) for walk in walks])
    starts = goals[:, 0] - np.outer(np.clip(ground_errors(world, goals[:, 0]), -1, 1), UP)
    ghost = {**body, "layers": 2, "layer_mask": 1}  # They pass through each other.
    walkers = np.array([world.spawn(sf.Transform(at), sf.Character(**ghost)) for at in starts])
    rows, (aims, stalls) = np.arange(len(walks)), np.zeros((2, len(walks)), int)
    has_failed, record = np.zeros(len(walks), bool), np.full(len(walks), np.inf)
    for _ in range(steps):
        way = np.asarray(goals[rows, aims] - world.world_position(walkers))
        distance = np.hypot(way[:, 0], way[:, 2])
        is_there = distance < 0.03
        stalls = np.where(is_there | (distance < record - 0.005), 0, stalls + 1)
        record = np.where(is_there, np.inf, np.minimum(record, distance))
        has_failed |= (stalls > 20) | (is_there & (abs(way[:, 1]) > 0.75))
        aims = np.minimum(aims + (is_there & ~has_failed), longest - 1)
        velocities = way * (np.minimum(speed / (distance + 1e-9), 60) * ~has_failed)[:, None]
        for (batch,) in world.columns(sf.Character):
            batch.move(velocities[np.searchsorted(walkers, batch.entities)])
        world.step()
    return np.stack([world.world_position(walkers), goals[rows, aims]], axis=1)[has_failed]
