"""The velocity nearest to a desired velocity, among those that some half-planes allow.

A half-plane is a row (x, z, least): the velocity's part along the unit vector (x, z) must be at
least `least`. They are listed by importance. One that cannot be met along with those before it is
met as nearly as it can be.
"""

import math

from stepframe.engine.collision.vectors import least, most
from stepframe.engine.kernels.jit import helper, subroutine
from stepframe.engine.navigation import crowd_parts as parts

_SLACK = 1e-7
"""Metres a second by which a half-plane may be missed."""
_FAR = 1e6


@helper
def add_plane(crowd: int, count: int, x: float, z: float, at_least: float) -> int:
    """List a half-plane after the first `count`, and return the new count."""
    plane = parts.planes(crowd)[count]
    plane[0], plane[1], plane[2] = x, z, at_least
    return count + 1


@subroutine
def _best_on_edge(
    crowd: int, edge: int, speed: float, x: float, z: float
) -> tuple[bool, float, float]:
    """Whether the earlier planes allow any point on the edge of one, and the nearest to (x, z)."""
    planes = parts.planes(crowd)
    out_x, out_z, offset = planes[edge, 0], planes[edge, 1], planes[edge, 2]
    if abs(offset) > speed:
        return False, x, z
    # The edge's points are offset * (out_x, out_z) + t * (-out_z, out_x), for t from low to high.
    high = math.sqrt(speed * speed - offset * offset)
    low = -high
    for other in range(edge):
        slope = planes[other, 1] * out_x - planes[other, 0] * out_z
        lack = planes[other, 2] - offset * (planes[other, 0] * out_x + planes[other, 1] * out_z)
        if slope > 1e-9:
            low = most(low, lack / slope)
        elif slope < -1e-9:
            high = least(high, lack / slope)
        elif lack > _SLACK:
            return False, x, z
    t = least(most(z * out_x - x * out_z, low), high)
    return low <= high + _SLACK, offset * out_x - t * out_z, offset * out_z + t * out_x


@helper
def _allows(crowd: int, plane: int, x: float, z: float) -> bool:
    planes = parts.planes(crowd)
    return bool(planes[plane, 0] * x + planes[plane, 1] * z >= planes[plane, 2] - _SLACK)


@subroutine
def _ease(crowd: int, plane: int, speed: float, x: float, z: float) -> None:
    """Lower a plane's demand to what those before it allow. They allow (x, z)."""
    out_x, out_z = parts.planes(crowd)[plane, 0], parts.planes(crowd)[plane, 1]
    best_x, best_z = out_x * speed, out_z * speed
    for other in range(plane):
        if not _allows(crowd, other, best_x, best_z):
            is_found, best_x, best_z = _best_on_edge(
                crowd, other, speed, out_x * _FAR, out_z * _FAR
            )
            if not is_found:  # Only by rounding.
                best_x, best_z = x, z
                break
    now, best = out_x * x + out_z * z, out_x * best_x + out_z * best_z
    # The last little gain can take a dash sideways, which is not worth it.
    parts.planes(crowd)[plane, 2] = most(now, best - 0.03 * speed)


@subroutine
def nearest_allowed(
    crowd: int, count: int, speed: float, desired_x: float, desired_z: float
) -> tuple[float, float]:
    """By the first `count` planes, and within `speed`, as the desired velocity must be."""
    x, z = desired_x, desired_z
    for plane in range(count):
        if _allows(crowd, plane, x, z):
            continue
        is_found, new_x, new_z = _best_on_edge(crowd, plane, speed, desired_x, desired_z)
        if not is_found:
            _ease(crowd, plane, speed, x, z)
            is_found, new_x, new_z = _best_on_edge(crowd, plane, speed, desired_x, desired_z)
        if is_found:
            x, z = new_x, new_z
    return x, z
