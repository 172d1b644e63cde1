"""Going between the spaces of joints. Row 0 stands for the world.

A frame is an affine matrix as its four columns: where X, Y and Z go, and then the origin.
"""

import math
from typing import Any

import numpy as np

from stepframe.engine.collision.vectors import (
    ZERO,
    Quaternion,
    Vector,
    add,
    along,
    cross,
    dot,
    get,
    norm,
    normalized,
    rotated,
    sine_and_cosine,
    times,
    unit,
)
from stepframe.engine.kernels.jit import helper, subroutine
from stepframe.engine.posing import rig
from stepframe.engine.posing.rig import as_row

Frame = tuple[Vector, Vector, Vector, Vector]

SAME = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0), ZERO)


@helper
def parent_of(bundle: int, row: Any) -> Any:
    return as_row(rig.row_of(bundle)[rig.parent(bundle)[row]])


@helper
def is_below(bundle: int, row: Any, top: Any) -> Any:
    """Whether a row is `top`, or one of its descendants."""
    while row and row != top:
        row = parent_of(bundle, row)
    return row == top


@subroutine
def is_joint_of(bundle: int, joint: int, owner: int) -> bool:
    """False for no joint, for one that is gone, and for one that has been taken off its owner."""
    return joint > 0 and is_below(bundle, joint, owner)


@helper
def walker_of(bundle: int, row: int) -> Any:
    """The row of the `Character` that an entity has or is below, or 0."""
    while row:
        table = rig.table(bundle)[row]
        if rig.has_character(bundle)[table] & rig.has_transform(bundle)[table]:
            break
        row = parent_of(bundle, row)
    return row


@helper
def rotation_of(array: Any) -> Quaternion:
    x, y, z = get(array)
    return x, y, z, np.float64(array[3])


@helper
def put_rotation(array: Any, rotation: Quaternion) -> None:
    array[0], array[1], array[2], array[3] = rotation


@helper
def is_finite(v: Vector) -> Any:
    return abs(v[0]) + abs(v[1]) + abs(v[2]) < math.inf


@helper
def way_out(frame: Frame, v: Vector) -> Vector:
    """A direction, from the frame's own space to the one that the frame is in."""
    return along(along(times(frame[0], v[0]), frame[1], v[1]), frame[2], v[2])


@helper
def point_out(frame: Frame, point: Vector) -> Vector:
    return add(way_out(frame, point), frame[3])


@helper
def nested(outer: Frame, inner: Frame) -> Frame:
    x, y, z = way_out(outer, inner[0]), way_out(outer, inner[1]), way_out(outer, inner[2])
    return x, y, z, point_out(outer, inner[3])


@helper
def handedness(frame: Frame) -> Any:
    """-1 for a mirrored frame, in which turns go the other way round. Otherwise 1."""
    return -1.0 if dot(frame[0], cross(frame[1], frame[2])) < 0 else 1.0


@subroutine
def inverted(frame: Frame) -> Frame:
    """Not finite if the frame is flat."""
    x, y, z, origin = frame
    a, b, c = cross(y, z), cross(z, x), cross(x, y)
    k = 1.0 / dot(x, a)
    a, b, c = times(a, k), times(b, k), times(c, k)
    back = -dot(a, origin), -dot(b, origin), -dot(c, origin)
    return (a[0], b[0], c[0]), (a[1], b[1], c[1]), (a[2], b[2], c[2]), back


@helper
def _local_frame(bundle: int, row: Any) -> Frame:
    x, y, z, w = rotation_of(rig.rotation(bundle)[row])
    k = 2.0 / (x * x + y * y + z * z + w * w)
    scale = get(rig.scale(bundle)[row])
    return (
        times((1 - k * (y * y + z * z), k * (x * y + w * z), k * (x * z - w * y)), scale[0]),
        times((k * (x * y - w * z), 1 - k * (x * x + z * z), k * (y * z + w * x)), scale[1]),
        times((k * (x * z + w * y), k * (y * z - w * x), 1 - k * (x * x + y * y)), scale[2]),
        get(rig.position(bundle)[row]),
    )


@subroutine
def _climb(bundle: int, row: int, top: int) -> tuple[Frame, int]:
    """The frame of `row` in its ancestor `top`, or else in the world, and which of them it is."""
    frame: Frame = SAME
    while row and row != top:
        frame = nested(_local_frame(bundle, row), frame)
        row = parent_of(bundle, row)
    return frame, row


@subroutine
def frame_in(bundle: int, row: int, space: int) -> Frame:
    """The frame of one entity in the space of any other."""
    frame, reached = _climb(bundle, row, space)
    return frame if reached == space else nested(inverted(_climb(bundle, space, 0)[0]), frame)


@helper
def turn_into(frame: Frame, turn: Quaternion) -> Quaternion:
    """The same turn in a frame's own space. It is exact unless the frame is stretched unevenly."""
    axis = turn[:3]
    own = unit((dot(frame[0], axis), dot(frame[1], axis), dot(frame[2], axis)))
    x, y, z = times(own, norm(axis) * handedness(frame))
    return x, y, z, turn[3]


@helper
def about(axis: Vector, angle: Any) -> Quaternion:
    sine, cosine = sine_and_cosine(angle / 2)
    x, y, z = times(axis, sine)
    return x, y, z, cosine


@subroutine
def arc(start: Vector, end: Vector, spare_axis: Vector) -> Quaternion:
    """The shortest turn from one direction to another. Opposite ones turn about `spare_axis`."""
    a, b = unit(start), unit(end)
    x, y, z = cross(a, b)
    w = 1 + dot(a, b)
    if w < 1e-12:
        (x, y, z), w = spare_axis, 0.0
    return normalized((x, y, z, w))


@helper
def turned_frame(turn: Quaternion, frame: Frame) -> Frame:
    """Its origin stays."""
    return rotated(turn, frame[0]), rotated(turn, frame[1]), rotated(turn, frame[2]), frame[3]


@subroutine
def goal_of(bundle: int, target: int, offset: Vector, point: Vector) -> Vector:
    """Where in the world a component aims: not finite for nowhere.

    `target` is a row, 0 for no entity, or -1 for one that is gone.
    """
    if target <= 0:
        return (math.inf, math.inf, math.inf) if target else point
    x, y, z, origin = frame_in(bundle, target, 0)
    return point_out((unit(x), unit(y), unit(z), origin), offset)
