"""Which doors each part of the ground is too near, as a bake finds it.

Ground can be near several, as between the leaves of a double door. It is open only if all are.
"""

import numpy as np

from stepframe.engine.arrays import Array
from stepframe.engine.kernels.bundles import Bundle
from stepframe.engine.navigation.bake_parts import NONE
from stepframe.engine.navigation.bake_triangulating import find_doors

_MOST_GROUPS = 16
"""Each takes memory for every floor. With more doors in one place, the nearer ones count."""


def group_doors(faces: Array, horizon: float, height: float) -> int:
    """Give each face its `group`, so that no floor is near two doors of one. Returns how many."""
    rows = np.flatnonzero(faces["door"])
    doors, owners = np.unique(faces["door"][rows], return_inverse=True)
    low, high = np.full((len(doors), 3), np.inf), np.full((len(doors), 3), -np.inf)
    np.minimum.at(low, owners, faces["corners"][rows].min(axis=1) - horizon - (0, height, 0))
    np.maximum.at(high, owners, faces["corners"][rows].max(axis=1) + horizon)
    groups = np.zeros(len(doors), np.int32)
    for door in range(1, len(doors)):
        is_near = ((low[:door] < high[door]) & (high[:door] > low[door])).all(axis=1)
        groups[door] = np.bincount(groups[:door][is_near], minlength=_MOST_GROUPS).argmin()
    faces["group"][rows] = groups[owners]
    return int(groups.max(initial=-1)) + 1


def find_zones(bake: Bundle) -> None:
    """Turn `zones` from cells into zones, and fill `zone_doors`. Zone 0 has no door."""
    zones, groups = bake["zones"], int(bake["plan"]["door_groups"][0])
    doors = np.zeros((len(zones), groups), np.int32)
    find_doors(bake.address, doors)
    zones[:] = 0
    rows = np.flatnonzero(doors.any(axis=1))
    sets, numbers = np.unique(doors[rows], axis=0, return_inverse=True)
    zones[rows] = numbers.ravel() + 1
    bake["zone_doors"] = np.append(np.zeros(groups, np.int32), sets)


def doors_of(bake: Bundle, triangles: Array) -> Array:
    """A row for each, as `Layout.doors` has them."""
    groups = int(bake["plan"]["door_groups"][0])
    if not groups:
        return np.full((len(triangles), 1), NONE, np.int32)
    doors = bake["zone_doors"].reshape(-1, groups)[bake["zones"][triangles]]
    most = np.count_nonzero(doors, axis=1).max(initial=1)
    return np.asarray(np.flip(np.sort(doors), axis=1)[:, :most] - 1)
