"""The records and arrays of a bake, which its kernels share as one bundle.

A bake stands a vertical line at each node of a grid, and finds the floors on it: what Recast calls
spans. It measures from each floor to the nearest wall or ledge, which is not rounded to the grid.
The floors that are far enough away are covered with small triangles, in a half-edge mesh. That is
simplified, and its triangles are merged into polygons.

Positions are in metres from the grid's origin. The X and Z of a vertex are whole multiples of a
power of two, so the signs of areas are exact, and stay the same in the world's float32.
"""

from typing import Any

import numpy as np

from stepframe.engine.collision.vectors import Vector
from stepframe.engine.kernels.bundles import Layout, record_type
from stepframe.engine.kernels.jit import helper

NONE = -1

UNDERSIDE, TOP, SHEET = range(3)
"""Sides of a face: of a convex solid, looking down or not; or of a mesh, which has no inside."""

ALONG_Z, ALONG_X, BACK_Z, BACK_X = range(4)
"""The ways from a node to the next. Taken in turn, they go counter-clockwise round a cell."""

STRIDE = 0.025
"""The metres by which a character that tries a step is sure to get past where it touched."""

SMOOTH_RUN = 4
"""The cells from one look at smooth terrain to the next. Whatever is rough is wider than that."""

WALLS, DOORS = range(2)
"""What the distances are measured to. Doors that are near each other are in different groups, which
are measured to separately, as `DOORS + group`."""

PLAN = record_type(
    radius="f8",
    height="f8",
    step="f8",  # The highest edge that the agent gets onto, with the leeway that it is given.
    rolled="f8",  # The highest point that its round foot meets at a walkable angle.
    cell="f8",
    quantum="f8",  # The X and Z of each vertex are multiples of this. So is `cell`.
    across="i8",  # How many nodes there are along X. They are numbered along X first.
    deep="i8",
    low="3f8",  # The box that floors lie in.
    high="3f8",
    crack="f8",  # A face holds the agent up this far beyond its edges.
    tread="f8",  # Two risers that are nearer together than this count as one.
    keep="f8",  # From walls and doors: the radius, unless the cells are too coarse for that.
    clearance="f8",  # The mesh's border is first drawn this far from walls.
    horizon="f8",  # Nothing is measured that is farther away.
    door_groups="i8",  # How many there are.
    vertices="i8",  # How many have been made.
    triangles="i8",
    queued="i8",  # How many triangles wait to have their edges flipped.
    round="i8",  # Of simplifying.
)

FACE = record_type(
    corners="(3,3)f8",
    slope="2f8",  # Its rise for each metre along X and along Z.
    normal="3f8",  # Turned to point up.
    lowest="f8",
    highest="f8",
    base="f8",  # The lowest point of its collider.
    side="i4",
    door="i4",  # One more than the number of its door, or 0.
    group="i4",  # That of its door.
    walkable="?",
    bevel="?",  # Whether it is so narrow that a character passes over it in one move.
    curved="?",  # Whether it stands for part of a sphere or a capsule.
    built="?",  # Whether it is part of something like a floor or a ramp, and not of terrain.
    coplanar="?",  # Whether the ground goes on from it to another face in its plane.
    creased="?",  # Whether it goes on, with no step, to a sloping face in another plane.
)
"""A triangle of a collider. Those of one collider are together, with the undersides first."""

HIT = record_type(y="f4", face="i4", beyond="?", covered="?")
"""Where the line at a node meets a walkable face, or passes just `beyond` its edge."""

FLOOR = record_type(
    y="f8",
    face="i4",
    column="i4",  # Its node's place along X.
    row="i4",
    links="4i4",  # The floor that is a step away on the next node each way, or NONE.
    steepness="f4",  # At least its rise for each metre.
    lift="f4",  # How far a slope or a step nearby raises a capsule that stands here.
    tolerance="f4",  # How far above or below it the mesh may lie.
    even="?",  # Whether the floors that it is linked to are in its plane.
    smooth="?",  # Whether it is terrain that bends too gently to need a look at every node.
    open="?",  # Whether it is inside the mesh.
    inner="?",  # Whether the first triangles have no need of a vertex here.
    queued="?",
)

NEAREST = record_type(x="f4", z="f4", nearness="f4", door="i4")
"""The way from a floor to the nearest wall or door. `nearness` is the horizon less the distance, so
all zeros means that there is none."""

BAKE = Layout(wraps=False)
plan = BAKE.record("plan", PLAN)
faces = BAKE.array("faces", FACE)
starts = BAKE.array("starts", np.int32)  # By node: its first hit, and later its first floor.
hits = BAKE.array("hits", HIT)
undersides = BAKE.array("undersides", np.float32)  # By node: that of the latest convex solid.
floors = BAKE.array("floors", FLOOR)
nearest = BAKE.array("nearest", NEAREST)  # By floor, for WALLS and then for each group of doors.
queue = BAKE.array("queue", np.int32)
outline = BAKE.array("outline", np.float64, 3)  # Scratch for the corners of one polygon.

# By floor: one more than the vertex on its link ALONG_Z, on its link ALONG_X, and on its node.
numbers = BAKE.array("numbers", np.int32, 3)
ON_NODE = 2

# By vertex.
points = BAKE.array("points", np.float64, 3)
leaving = BAKE.array("leaving", np.int32)  # One of the edges that start there, or NONE.
changed_in = BAKE.array("changed_in", np.int32)  # The latest round in which its triangles changed.
drifts = BAKE.array("drifts", np.float32)  # How far its border edge has moved since it was checked.
ring = BAKE.array("ring", np.int32)  # Scratch for all the edges that start at one vertex.

# By edge. Triangle t has the three from 3 * t, counter-clockwise seen from above.
origins = BAKE.array("origins", np.int32)  # The vertex where it starts, or NONE once it is gone.
twins = BAKE.array("twins", np.int32)  # The same edge of the next triangle, or NONE at a wall.
successors = BAKE.array("successors", np.int32)  # The next edge of its polygon, or NONE.
firsts = BAKE.array("firsts", np.bool_)  # Whether it starts at corner 0 of its polygon.

# By triangle.
zones = BAKE.array("zones", np.int32)  # Equal for those by the same doors. At first, its cell.
waiting = BAKE.array("waiting", np.bool_)  # Whether it is in the queue.

# By zone, and then by group: one more than the number of a door, or 0.
zone_doors = BAKE.array("zone_doors", np.int32)


@helper
def offset(way: Any) -> tuple[Any, Any]:
    """The change of column and of row."""
    return (way == ALONG_X) - (way == BACK_X), (way == ALONG_Z) - (way == BACK_Z)


@helper
def area(a: Vector, b: Vector, c: Vector) -> Any:
    """Twice that of a triangle seen from above, and positive if it runs counter-clockwise."""
    return (b[2] - a[2]) * (c[0] - a[0]) - (b[0] - a[0]) * (c[2] - a[2])


@helper
def height_at(bake: int, floor: Any, x: Any, z: Any) -> Any:
    """That of a floor's plane."""
    own, cell = floors(bake)[floor], plan(bake).cell
    slope = faces(bake)[own.face].slope
    return own.y + slope[0] * (x - own.column * cell) + slope[1] * (z - own.row * cell)


@helper
def nearest_to(bake: int, floor: Any, kind: Any) -> Any:
    return nearest(bake)[kind * len(floors(bake)) + floor]


@helper
def after(edge: Any) -> Any:
    """The next edge of its triangle."""
    return edge - 2 if np.uint32(edge) % np.uint32(3) == 2 else edge + 1


@helper
def before(edge: Any) -> Any:
    return edge + 2 if np.uint32(edge) % np.uint32(3) == 0 else edge - 1
