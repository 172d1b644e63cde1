"""A camera's matrices."""

import math
import struct
import warnings
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from stepframe.engine.arrays import Doubles, frozen

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # pyrr's classes, which we do not use, warn under new numpy.
    from pyrr import matrix44

Point = tuple[float, float, float]
Pose = list[float]
"""The top three rows of a camera's world matrix, end to end. Python is faster than numpy at the
few sums that a frame does with them."""

_MATRIX = struct.Struct("16d")
_JITTERS = 32


@lru_cache(maxsize=64)
def projection(
    fov_y: float, height: float | None, aspect: float, near: float, far: float
) -> Doubles:
    """To GL's clip space: orthographic if a `height` is given. Read-only."""
    top = near * math.tan(fov_y / 2) if height is None else height / 2
    bounds = -top * aspect, top * aspect, -top, top, near, far
    if height is None:
        for_rows = matrix44.create_perspective_projection_from_bounds(*bounds, dtype=np.float64)
    else:
        for_rows = matrix44.create_orthogonal_projection(*bounds, dtype=np.float64)
    return frozen(np.ascontiguousarray(for_rows.T, np.float64))


def view_parts(pose: Pose) -> Sequence[float] | None:
    """The top rows of the inverse of a pose, without its scale; None if it has no direction."""
    _, ux, bx, x, _, uy, by, y, _, uz, bz, z = pose
    rx, ry, rz = uy * bz - uz * by, uz * bx - ux * bz, ux * by - uy * bx
    ux, uy, uz = by * rz - bz * ry, bz * rx - bx * rz, bx * ry - by * rx
    right, up, back = math.hypot(rx, ry, rz), math.hypot(ux, uy, uz), math.hypot(bx, by, bz)
    if not (up > 0 and math.isfinite(right + up + back + x + y + z)):  # No up if either other is 0.
        return None
    return (
        *(rx / right, ry / right, rz / right, -(rx * x + ry * y + rz * z) / right),
        *(ux / up, uy / up, uz / up, -(ux * x + uy * y + uz * z) / up),
        *(bx / back, by / back, bz / back, -(bx * x + by * y + bz * z) / back),
    )


def view_matrix(pose: Pose) -> Doubles | None:
    """`view_parts`, as a whole (4, 4) matrix."""
    parts = view_parts(pose)
    if parts is None:
        return None
    matrix = np.empty((4, 4))
    _MATRIX.pack_into(matrix.data, 0, *parts, 0.0, 0.0, 0.0, 1.0)
    return matrix


def jitter(frame: int) -> tuple[float, float]:
    """A point of a pixel, from its middle. Those of any few frames in a row are evenly spread."""
    index = frame % _JITTERS + 1
    return _radical_inverse(index, 2) - 0.5, _radical_inverse(index, 3) - 0.5


def _radical_inverse(index: int, base: int) -> float:
    """A term of Halton's sequence: the digits of `index`, mirrored about the point."""
    rest, digit = divmod(index, base)
    return (digit + _radical_inverse(rest, base)) / base if index else 0.0


def nudged(to_clip: Doubles, shift: tuple[float, float]) -> Doubles:
    """A copy that puts every point `shift` further along x and y of the screen, from -1 to 1."""
    moved = to_clip.copy()
    moved[:2] += np.outer(shift, to_clip[3])
    return moved


def mirror_plane(point: Sequence[float], normal: Sequence[float]) -> Doubles:
    """(a, b, c, d) with a unit normal, positive in front."""
    unit = np.array(normal) / math.hypot(*normal)
    return np.append(unit, -unit @ point)


def reflected(view: Doubles, plane: Doubles) -> Doubles:
    """The view matrix that sees the world's image in a plane."""
    return view - 2 * np.outer(view[:, :3] @ plane[:3], plane)


def shifted(
    view: Doubles, lens: Doubles, shift: Sequence[float], focus: float
) -> tuple[Doubles, Doubles]:
    """A view and a projection from an eye moved sideways, which agree with these at `focus`."""
    view = view.copy()
    lens = lens.copy()
    for axis, metres in enumerate(shift):
        view[axis, 3] -= metres
        lens[axis, 2] -= lens[axis, axis] * metres / focus
    return view, frozen(lens)
