"""What a bake makes, and a search reads: convex polygons, with the doors and links among them."""

from typing import NamedTuple

import numpy as np

from stepframe.engine.arrays import Array

CORNERS = 6
"""The most that a polygon has."""


class Layout(NamedTuple):
    """Where an agent's feet may be, so already shrunk by its radius. In metres, with Y up.

    Every array is C-contiguous. Floors above floors overlap in XZ.
    """

    vertices: Array
    """float32 (v, 3)."""
    polygons: Array
    """int32 (p, CORNERS): indices of vertices, padded with -1. Each is convex and has an area in
    XZ, and runs counter-clockwise seen from above. Its ground is the fan from corner 0.
    """
    neighbours: Array
    """int32 (p, CORNERS): the polygon across the edge from corner i to the next, or -1 for a wall.
    A shared edge has the same two vertices on both sides.
    """
    doors: Array
    """int32 (p, k): the doors that must be open for a polygon to be crossed, as indices of
    `door_entities`, padded with -1. There is at least one column.
    """
    door_entities: Array
    """int64 (d,)."""
    link_ends: Array
    """float32 (l, 2, 3): where each link starts and ends, as the game gave them."""
    link_both_ways: Array
    """bool (l,)."""
    link_entities: Array
    """int64 (l,)."""


def empty_layout() -> Layout:
    """That of a world with nothing to stand on."""
    return Layout(
        vertices=np.zeros((0, 3), np.float32),
        polygons=np.zeros((0, CORNERS), np.int32),
        neighbours=np.zeros((0, CORNERS), np.int32),
        doors=np.zeros((0, 1), np.int32),
        door_entities=np.zeros(0, np.int64),
        link_ends=np.zeros((0, 2, 3), np.float32),
        link_both_ways=np.zeros(0, np.bool_),
        link_entities=np.zeros(0, np.int64),
    )
