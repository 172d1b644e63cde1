"""A navigation mesh and its agents' paths as lines, for the overlay."""

from typing import NamedTuple

import numpy as np

from stepframe.engine.arrays import Array
from stepframe.engine.navigation.parts import FIRST_DOOR, FREE, NONE
from stepframe.engine.world.world import World
from stepframe.systems.navigation.mesh import NavMesh
from stepframe.systems.navigation.routes import paths_of

_MOST_PATHS = 1000
_ARC_PARTS = 12
_BARB = 0.25
"""The length of each side of an arrow's head, in metres."""


class Outlines(NamedTuple):
    """Each is (n, 2, 3), in world space."""

    seams: Array
    """Between two polygons."""
    borders: Array
    open_doors: Array
    shut_doors: Array
    links: Array
    """An arc for each that is still there, with an arrow's head at each end that it leads to."""
    paths: Array


def outlines_of(world: World) -> Outlines:
    """Of the mesh that is its resource."""
    bundle = world.resource(NavMesh)._searcher.bundle_in(world)
    polygons, sides, shut = bundle["polygons"], bundle["sides"], bundle["shut"]
    points = sides["point"].astype(np.float32)
    lines = np.stack([points, points[sides["next"]]], axis=1)
    gates = np.repeat(polygons["gate"], polygons["end"] - polygons["first"])
    is_door = gates >= FIRST_DOOR
    is_seam = (sides["twin"] > np.arange(len(sides))) & (sides["gate"] == FREE)
    jumps = bundle["jumps"][~shut[bundle["jumps"]["gate"]]]
    return Outlines(
        seams=lines[is_seam & ~is_door],
        borders=lines[(sides["twin"] == NONE) & ~is_door],
        open_doors=lines[is_door & ~shut[gates]],
        shut_doors=lines[is_door & shut[gates]],
        links=_arrows(jumps["start"], jumps["end"]),
        paths=np.concatenate([lines[:0], *map(_segments, paths_of(world, _MOST_PATHS))]),
    )


def _segments(points: Array) -> Array:
    """From (..., n, 3) points to the (m, 2, 3) lines that join each run of them."""
    return np.stack([points[..., :-1, :], points[..., 1:, :]], axis=-2).reshape(-1, 2, 3)


def _arrows(starts: Array, ends: Array) -> Array:
    shares = np.linspace(0, 1, _ARC_PARTS + 1)
    arcs = starts[:, None] + (ends - starts)[:, None] * shares[:, None]
    arcs[..., 1] += np.linalg.norm(ends - starts, axis=1)[:, None] * shares * (1 - shares)
    back = arcs[:, -2] - ends
    back *= _BARB / np.maximum(np.linalg.norm(back, axis=1, keepdims=True), 1e-9)
    aside = np.cross(back, (0, 1, 0))
    heads = np.stack([ends + back + aside, ends, ends + back - aside], axis=1)
    return np.concatenate([_segments(arcs), _segments(heads)])
