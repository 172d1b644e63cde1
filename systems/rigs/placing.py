"""Where a camera stands in a frame, after its rig."""

from functools import lru_cache

import numpy as np

from stepframe.components.colliders import Collider
from stepframe.components.rigs import FirstPerson, Follow, Look, Orbit, Rig
from stepframe.engine.arrays import Doubles
from stepframe.engine.collision.limits import LARGEST
from stepframe.engine.maths import portable
from stepframe.engine.maths.orient import facing
from stepframe.engine.physics.shapes import Piece
from stepframe.engine.poses.composer import Composer
from stepframe.engine.render.lens import Point, Pose
from stepframe.engine.world.world import World
from stepframe.systems.physics.arguments import Filter
from stepframe.systems.physics.queries import search
from stepframe.systems.rigs.turning import Turn, shown_turn


def camera_pose(world: World, composer: Composer, entity: int) -> tuple[Pose, int]:
    """A camera's render pose, and the row that it follows: a snap of that row is a cut.

    A camera whose rig's target is gone stands at its own Transform.
    """
    record = world.components(entity)
    rig: Rig | None = record.get(Follow) or record.get(Orbit) or record.get(FirstPerson)
    if rig is not None and not world.exists(rig.target):
        rig = None
    row = world.storage.row(entity if rig is None else rig.target)
    pose = composer.parts(row)
    if rig is None:
        return pose, row
    x, y, z = rig.offset.tolist()
    pivot = pose[3] + x, pose[7] + y, pose[11] + z
    if isinstance(rig, Look):
        return _aimed(world, rig, shown_turn(world, entity, rig, composer.alpha), pivot), row
    turn = facing(-np.asarray(rig.offset), np.array([0.0, 1.0, 0.0])).tolist()
    return [*turn[0], pivot[0], *turn[1], pivot[1], *turn[2], pivot[2]], row


def _aimed(world: World, rig: Look, turn: Turn, pivot: Point) -> Pose:
    """A pose that is turned as the rig is. It stands at the pivot, or for an orbit back from it."""
    yaw, pitch, distance = turn
    sy, cy = portable.sin(yaw), portable.cos(yaw)
    sp, cp = portable.sin(pitch), portable.cos(pitch)
    x, y, z = pivot
    pose = [cy, sy * sp, sy * cp, x, 0.0, cp, -sp, y, -sy, cy * sp, cy * cp, z]
    if isinstance(rig, Orbit) and distance > 0:
        if rig.walls:
            distance = _room(world, rig, np.reshape(pose, (3, 4)), distance)
        for row in (0, 4, 8):
            pose[row + 3] += pose[row + 2] * distance
    return pose


def _room(world: World, rig: Orbit, pose: Doubles, distance: float) -> float:
    """How far back from the pivot the camera can go."""
    if not rig.walls or not np.abs(pose[:3, 2:]).max() <= LARGEST:
        return distance
    walls = search(world, Filter((), int(rig.walls), False, viewed=rig.target or -1))
    if walls is None:
        return distance
    pivot = x, y, z = tuple(pose[:3, 3].tolist())
    back = i, j, k = tuple(pose[:3, 2].tolist())
    walls.set_shape(_ball(rig.clearance), (0, 0, 0, 1))
    room = walls.cast(pivot, back, distance, True)[2]
    if room:
        return min(room, distance)
    # The ball starts in a wall, as it does in the floor if the pivot is at a character's feet.
    # Cast a ray instead, from just off the pivot.
    skip = min(rig.clearance / 10, distance)
    start = x + i * skip, y + j * skip, z + k * skip
    room = walls.cast(start, back, distance + rig.clearance, False)[2]
    return min(max(skip + room - rig.clearance, 0), distance)


@lru_cache(maxsize=16)
def _ball(radius: float) -> Piece:
    return Collider.sphere(radius)._piece
