"""Where a camera stands in a frame, after its rig."""

import numpy as np

from stepframe.components.rigs import FirstPerson, Follow, Look, Orbit, Rig
from stepframe.engine.maths import portable
from stepframe.engine.maths.orient import facing
from stepframe.engine.poses.composer import Composer
from stepframe.engine.render.lens import Point, Pose
from stepframe.engine.world.world import World
from stepframe.systems.rigs.easing import shown_easing
from stepframe.systems.rigs.obstacles import clear_of_target, moved, pivot_of, room, trailing
from stepframe.systems.rigs.turning import shown_turn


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
    target = pose[3], pose[7], pose[11]
    x, y, z = pivot_of(rig, target)
    if not isinstance(rig, Look):
        turn = facing(-np.asarray(rig.offset), np.array([0.0, 1.0, 0.0])).tolist()
        return [*turn[0], x, *turn[1], y, *turn[2], z], row
    yaw, pitch, distance = shown_turn(world, entity, rig, composer.alpha)
    sy, cy = portable.sin(yaw), portable.cos(yaw)
    sp, cp = portable.sin(pitch), portable.cos(pitch)
    if isinstance(rig, Orbit):
        back = sy * cp, -sp, cy * cp
        x, y, z = _orbiting(world, rig, target, yaw, back, distance, composer.alpha)
    return [cy, sy * sp, sy * cp, x, 0.0, cp, -sp, y, -sy, cy * sp, cy * cp, z], row


def _orbiting(
    world: World, rig: Orbit, target: Point, yaw: float, back: Point, distance: float, alpha: float
) -> Point:
    """Where the camera stands. `back` leads from the pivot towards it."""
    pivot = pivot_of(rig, target)
    free = moved(pivot, back, distance)
    lag, regained = shown_easing(rig, max(distance, 0.0), alpha)
    pivot = trailing(world, rig, pivot, lag)
    allowed = room(world, rig, pivot, back, regained, 1)
    eye = moved(pivot, back, allowed)
    if allowed < distance or any(lag):
        ahead = -portable.sin(yaw), 0.0, -portable.cos(yaw)
        return clear_of_target(world, rig, target, eye, free, ahead)
    return eye
