"""Turning rigs in steps, and where a camera stands in a frame, after its rig.

Yaw and pitch are simulation state. The mouse's part in them is never interpolated: a frame adds
the mouse movement that no step has taken yet, so the view follows the mouse with no delay.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from operator import sub

import numpy as np

from stepframe.components.colliders import Collider
from stepframe.components.rigs import FirstPerson, Follow, Look, Orbit, Rig
from stepframe.engine.arrays import Doubles
from stepframe.engine.collision.limits import LARGEST
from stepframe.engine.kernels import layout
from stepframe.engine.maths.orient import facing
from stepframe.engine.physics.shapes import Piece
from stepframe.engine.poses.composer import Composer
from stepframe.engine.render.lens import Point, Pose
from stepframe.engine.world.world import World
from stepframe.systems.physics.arguments import Filter
from stepframe.systems.physics.queries import search


def turn_rigs(world: World) -> None:
    """Apply the mouse. It runs before the game's systems, so that they steer by the new yaw."""
    for _, rig in _looks(world):
        yaw, rig.pitch = _turned(world, rig, rig.yaw, rig.pitch, world.input.mouse_delta)
        rig.yaw = math.remainder(yaw, math.tau)
        rig._began = rig._pose()
        rig._change = ()


def settle_rigs(world: World) -> None:
    """Note how the game's systems changed each rig, so that frames can interpolate the change."""
    storage = world.storage
    for entity, rig in _looks(world):
        rig.pitch = _limited(rig, rig.pitch)
        has_earlier_pose = storage.history.flags[storage.row(entity)] & layout.KNOWN
        now = rig._pose()
        # A camera that is new or snapped has nothing to interpolate from.
        before = rig._began if rig._began and has_earlier_pose else now
        yaw, pitch, distance = map(sub, now, before)
        rig._change = math.remainder(yaw, math.tau), pitch, distance
        rig._began = ()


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
        return _aimed(world, rig, composer.alpha, pivot), row
    turn = facing(-np.asarray(rig.offset), np.array([0.0, 1.0, 0.0])).tolist()
    return [*turn[0], pivot[0], *turn[1], pivot[1], *turn[2], pivot[2]], row


def _looks(world: World) -> Iterator[tuple[int, Look]]:
    for kind in (Orbit, FirstPerson):
        if world.storage.has(kind):
            yield from world.query(kind)


def _limited(rig: Look, pitch: float) -> float:
    return min(max(pitch, rig.min_pitch), rig.max_pitch)


def _turned(
    world: World, rig: Look, yaw: float, pitch: float, mouse: tuple[float, float]
) -> tuple[float, float]:
    turns = (rig.drag is None or world.input.held(rig.drag)) and not world.frozen
    rate = rig.sensitivity if turns else 0.0
    rise = mouse[1] if rig.invert_y else -mouse[1]
    return yaw - mouse[0] * rate, _limited(rig, pitch + rise * rate)


def _aimed(world: World, rig: Look, alpha: float, pivot: Point) -> Pose:
    """A pose that is turned as the rig is. It stands at the pivot, or for an orbit back from it."""
    yaw, pitch, distance = rig._pose()
    if rig._change:
        yaw -= (1 - alpha) * rig._change[0]
        pitch -= (1 - alpha) * rig._change[1]
        distance -= (1 - alpha) * rig._change[2]
    yaw, pitch = _turned(world, rig, yaw, pitch, world.input.mouse_ahead)
    sy, cy = math.sin(yaw), math.cos(yaw)
    sp, cp = math.sin(pitch), math.cos(pitch)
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
