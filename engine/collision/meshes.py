"""The tree of a mesh's triangles or a hull's points, and listing the convex parts of a solid."""

from typing import Annotated, Any

from stepframe.engine.arrays import Array, Floats, Floats2, Longs2, Masks, Masks2
from stepframe.engine.collision import parts
from stepframe.engine.collision.parts import Record
from stepframe.engine.collision.vectors import (
    Vector,
    absolute,
    add,
    along,
    dot,
    get,
    highest,
    lowest,
    meets,
    plus,
    put,
    sub,
    times,
)
from stepframe.engine.kernels.jit import helper, kernel, subroutine

LEAF_SIZE = 4
DEEPEST = 80
"""No tree is deeper. From half this depth it is split by count, whatever the geometry."""
DONE = -1
"""The cursor that `next_part` gives when there is no part left."""


@helper
def _middle(points: Floats, corners: Masks, triangle: Any) -> Vector:
    """Three times its centre."""
    a, b, c = corners[triangle, 0], corners[triangle, 1], corners[triangle, 2]
    return add(add(get(points[a]), get(points[b])), get(points[c]))


@helper
def _split(middles: Floats, corners: Masks, first: int, stop: int) -> int:
    """Sort a range of triangles to either side of the middle of its longest axis."""
    low = high = get(middles[first])
    for i in range(first, stop):
        low, high = lowest(low, get(middles[i])), highest(high, get(middles[i]))
    size = sub(high, low)
    axis = 0 if size[0] >= size[1] and size[0] >= size[2] else 1 if size[1] >= size[2] else 2
    cut = low[axis] + size[axis] / 2
    split = first
    for i in range(first, stop):
        if middles[i, axis] < cut:
            for k in range(3):
                middles[i, k], middles[split, k] = middles[split, k], middles[i, k]
                corners[i, k], corners[split, k] = corners[split, k], corners[i, k]
            split += 1
    return split


@helper
def _bound(points: Floats, corners: Masks, branches: Array, index: int, pad: float) -> None:
    """Give a branch its box and its `after`. Those below it have theirs."""
    branch = branches[index]
    if branch.count:
        low = high = get(points[corners[branch.first, 0]])
        for triangle in range(branch.first, branch.first + branch.count):
            for k in range(3):
                point = get(points[corners[triangle, k]])
                low, high = lowest(low, point), highest(high, point)
        put(branch.low, plus(low, -pad))
        put(branch.high, plus(high, pad))
        branch.after = index + 1
    else:
        left = branches[index + 1]
        right = branches[left.after]
        put(branch.low, lowest(get(left.low), get(right.low)))
        put(branch.high, highest(get(left.high), get(right.high)))
        branch.after = right.after


@kernel
def build_tree(
    points: Floats2,
    corners: Masks2,
    pad: float,
    middles: Floats2,
    waiting: Longs2,
    branches: Annotated[Array, parts.BRANCH],
) -> int:
    """Reorder `corners`, and fill `branches` with boxes grown by `pad`. Returns how many.

    Scratch: `middles` is (triangles, 3), and `waiting` is (DEEPEST + 1, 3).
    """
    for triangle in range(len(corners)):
        put(middles[triangle], _middle(points, corners, triangle))
    waiting[0, 0], waiting[0, 1], waiting[0, 2] = 0, len(corners), 0
    height, used = 1, 0
    while height:
        height -= 1
        first, stop, depth = waiting[height, 0], waiting[height, 1], waiting[height, 2]
        is_leaf = stop - first <= LEAF_SIZE
        branches[used].first = first
        branches[used].count = stop - first if is_leaf else 0
        used += 1
        if is_leaf:
            continue
        split = _split(middles, corners, first, stop)
        if split in (first, stop) or 2 * depth > DEEPEST:
            split = (first + stop) // 2
        waiting[height, 0], waiting[height, 2] = split, depth + 1
        waiting[height + 1, 0], waiting[height + 1, 1] = first, split
        waiting[height + 1, 2] = depth + 1
        height += 2
    for index in range(used - 1, -1, -1):
        _bound(points, corners, branches, index, pad)
    return used


@helper
def to_world(solid: Record, point: Vector) -> Vector:
    """From the space of the solid's geometry."""
    x, y, z = point
    return along(along(along(get(solid.origin), get(solid.x), x), get(solid.y), y), get(solid.z), z)


@helper
def to_geometry(solid: Record, v: Vector) -> Vector:
    """A direction in the space of the solid's geometry, whose axes are at right angles."""
    x, y, z = get(solid.x), get(solid.y), get(solid.z)
    return dot(v, x) / dot(x, x), dot(v, y) / dot(y, y), dot(v, z) / dot(z, z)


@helper
def extent_in_geometry(solid: Record, half: Vector) -> Vector:
    """The half extents, in the solid's geometry, of a box around one with these in the world."""
    x, y, z = get(solid.x), get(solid.y), get(solid.z)
    reach = dot(half, absolute(x)), dot(half, absolute(y)), dot(half, absolute(z))
    return reach[0] / dot(x, x), reach[1] / dot(y, y), reach[2] / dot(z, z)


@subroutine
def place_triangle(mesh: Record, triangle: int, out: Record) -> None:
    points, corners = parts.points(mesh.geometry), parts.corners(mesh.geometry)
    a = to_world(mesh, get(points[corners[triangle, 0]]))
    b = to_world(mesh, get(points[corners[triangle, 1]]))
    c = to_world(mesh, get(points[corners[triangle, 2]]))
    out.form, out.radius, out.item, out.part = parts.TRIANGLE, 0.0, mesh.item, triangle
    put(out.origin, a)
    put(out.x, a)
    put(out.y, b)
    put(out.z, c)
    put(out.low, lowest(a, lowest(b, c)))
    put(out.high, highest(a, highest(b, c)))


@subroutine
def copy_solid(solid: Record, out: Record) -> None:
    out.form, out.radius, out.geometry = solid.form, solid.radius, solid.geometry
    out.item, out.part = solid.item, solid.part
    for k in range(3):
        out.low[k], out.high[k], out.origin[k] = solid.low[k], solid.high[k], solid.origin[k]
        out.x[k], out.y[k], out.z[k] = solid.x[k], solid.y[k], solid.z[k]


@subroutine
def next_part(solid: Record, cursor: int, low: Vector, high: Vector, out: Record) -> int:
    """Put in `out` the solid's next convex part whose box meets the one from `low` to `high`.

    That is a triangle of a mesh, or else the solid itself. Start with a cursor of 0, and go on
    with the one that it returns, until that is DONE.
    """
    if solid.form != parts.MESH:
        if cursor or not meets(solid, low, high):
            return DONE
        copy_solid(solid, out)
        return 1
    branches = parts.branches(solid.geometry)
    middle = to_geometry(solid, sub(times(add(low, high), 0.5), get(solid.origin)))
    half = extent_in_geometry(solid, times(sub(high, low), 0.5))
    own_low, own_high = sub(middle, half), add(middle, half)
    # A cursor holds a branch, and how many of its triangles have been tried.
    index, tried = cursor // (LEAF_SIZE + 1), cursor % (LEAF_SIZE + 1)
    while index < len(branches):
        branch = branches[index]
        if not meets(branch, own_low, own_high):
            index = int(branch.after)
            continue
        while tried < branch.count:
            place_triangle(solid, branch.first + tried, out)
            tried += 1
            if meets(out, low, high):
                return index * (LEAF_SIZE + 1) + tried
        index, tried = index + 1, 0
    return DONE


@subroutine
def farthest_point(solid: Record, way: Vector) -> Vector:
    """The point of a hull or a mesh that is farthest along `way`."""
    points, corners = parts.points(solid.geometry), parts.corners(solid.geometry)
    branches = parts.branches(solid.geometry)
    own = dot(way, get(solid.x)), dot(way, get(solid.y)), dot(way, get(solid.z))
    best = get(points[corners[0, 0]])
    record = dot(best, own)
    index = 0
    while index < len(branches):
        branch = branches[index]
        low, high = get(branch.low), get(branch.high)
        bound = (dot(add(low, high), own) + dot(sub(high, low), absolute(own))) / 2
        if bound < record:
            index = int(branch.after)
            continue
        for triangle in range(branch.first, branch.first + branch.count):
            for k in range(3 if solid.form == parts.MESH else 1):
                point = get(points[corners[triangle, k]])
                if dot(point, own) > record:
                    best, record = point, dot(point, own)
        index += 1
    return to_world(solid, best)
