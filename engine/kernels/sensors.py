"""Where sensors are, and what is in front of them.

A sensor's frame is a row of 12 floats: its unit right, up and backward, and then its origin.
"""

from typing import Annotated, Any

from stepframe.engine.arrays import Bools, Floats, Floats2, Ints, Ints2, Longs
from stepframe.engine.kernels import affine
from stepframe.engine.kernels.affine import ONE, ZERO, Parts
from stepframe.engine.kernels.capture import live_matrix
from stepframe.engine.kernels.compose import parent_row
from stepframe.engine.kernels.jit import helper, kernel
from stepframe.engine.kernels.lanes import root
from stepframe.engine.kernels.layout import Poses, Tree

RIGHT, UP, BACKWARD, ORIGIN, FRAME_WIDTH = 0, 3, 6, 9, 12
ALL_PLACED = -1


@helper
def _cross(a: Parts, b: Parts) -> Parts:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@helper
def _dot(a: Parts, b: Parts) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@helper
def _unit(a: Parts) -> Parts:
    share = ONE / root(_dot(a, a))
    return a[0] * share, a[1] * share, a[2] * share


@helper
def _part(frames: Floats2, sensor: Any, start: Any) -> Parts:
    return frames[sensor, start], frames[sensor, start + 1], frames[sensor, start + 2]


@kernel
def place_sensors(
    columns: Annotated[Parts, Tree, Poses],
    is_body: Bools,
    rows: Ints,
    offset: Floats,
    frames: Floats2,
    bodies: Longs,
) -> int:
    """Write each row's frame, from live poses. Scale and shear are left out of its axes.

    `bodies` gets the nearest entity at or above the row whose table `is_body`, or else its own.
    Returns `ALL_PLACED`, or the index of a row whose pose is not finite or is scaled to nothing.
    """
    tree, poses = Tree(*columns[:4]), Poses(*columns[4:])
    for sensor in range(len(rows)):
        row, m, body = rows[sensor], affine.IDENTITY, 0
        while row:
            m = affine.product(live_matrix(poses, row), m)
            if not body and is_body[tree.table[row]]:
                body = tree.entity[row]
            row = parent_row(tree, row)
        bodies[sensor] = body if body else tree.entity[rows[sensor]]
        backward = _unit((m[2], m[6], m[10]))
        right = _unit(_cross((m[1], m[5], m[9]), backward))
        up = _cross(backward, right)
        position = m[3], m[7], m[11]
        for axis in range(3):
            shift = offset[0] * right[axis] + offset[1] * up[axis] + offset[2] * backward[axis]
            frames[sensor, RIGHT + axis] = right[axis]
            frames[sensor, UP + axis] = up[axis]
            frames[sensor, BACKWARD + axis] = backward[axis]
            frames[sensor, ORIGIN + axis] = position[axis] + shift
            if (position[axis] + shift) * ZERO != ZERO:  # NaN in an axis reaches `shift` too.
                return sensor
    return ALL_PLACED


@kernel
def pair_with_views(frames: Floats2, lens: Floats, spheres: Floats2, pairs: Ints2) -> int:
    """List (sphere, view) for each sphere that reaches into a view's frustum, sphere by sphere.

    `lens` is the tangents of half the width and half the height, near and far. Returns how many
    pairs there are, of which those that fit are written.
    """
    wide, tall, near, far = lens[0], lens[1], lens[2], lens[3]
    wide_reach, tall_reach = root(ONE + wide * wide), root(ONE + tall * tall)
    count = 0
    for item in range(len(spheres)):
        radius = spheres[item, 3]
        for view in range(len(frames)):
            eye = _part(frames, view, ORIGIN)
            way = spheres[item, 0] - eye[0], spheres[item, 1] - eye[1], spheres[item, 2] - eye[2]
            depth = -_dot(way, _part(frames, view, BACKWARD))
            if depth + radius < near or depth - radius > far:
                continue
            if abs(_dot(way, _part(frames, view, RIGHT))) - depth * wide > radius * wide_reach:
                continue
            if abs(_dot(way, _part(frames, view, UP))) - depth * tall > radius * tall_reach:
                continue
            if count < len(pairs):
                pairs[count, 0], pairs[count, 1] = item, view
            count += 1
    return count
