"""Reading the poses and velocities of many bodies, for which rapier has no call."""

from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import rapier3d as rp

from stepframe.engine.arrays import Array, Floats, Longs
from stepframe.engine.kernels.bodies import find_records

_HEADER = 8  # The bytes that start each of rapier's `to_bytes`.
_FEW = 20  # Up to this many bodies are asked one by one.

Reading = tuple[Floats, Floats]
"""For each body: its xyzw rotation and position; its velocity and angular velocity."""


class _Layout(NamedTuple):
    """Offsets and lengths in a serialised body, in bytes."""

    pose: int
    motion: int
    shortest: int
    """The length of a body with no collider."""
    tail: int
    """From the marker that `find_records` looks for to the body's end."""


def read(everyone: rp.RigidBodySet, bodies: Array, slots: Longs) -> Reading:
    """Serialising the whole set costs a fifth as much for each body as asking them in turn."""
    if len(bodies) > max(_FEW, len(everyone) // 4) and (layout := probed_layout()):
        return from_set(everyone, slots, layout) or in_turn(bodies.tolist())
    return in_turn(bodies.tolist())


def in_turn(bodies: list[rp.RigidBody]) -> Reading:
    def column(name: str, encode: Callable[[Any], bytes]) -> Floats:
        data = b"".join(map(encode, map(attrgetter(name), bodies)))
        return np.frombuffer(data, "<f4").reshape(len(bodies), -1)[:, _HEADER // 4 :]

    motion = column("linvel", rp.Vec3.to_bytes), column("angvel", rp.Vec3.to_bytes)
    return column("position", rp.Isometry3.to_bytes), np.hstack(motion)


def from_set(everyone: rp.RigidBodySet, slots: Longs, layout: _Layout) -> Reading | None:
    data = everyone.to_bytes()
    starts = np.empty(slots.max() + 1, np.int64)
    if not find_records(np.frombuffer(data, np.uint8), layout.shortest, layout.tail, starts):
        return None

    def floats(offset: int, count: int) -> Floats:
        at_every_byte = np.ndarray(len(data) - 4 * count + 1, f"V{4 * count}", data, strides=(1,))
        found: Floats = at_every_byte[starts[slots] + offset].view("<f4")
        return found.reshape(-1, count)

    return floats(layout.pose, 7), floats(layout.motion, 6)


@cache
def probed_layout() -> _Layout | None:
    """rapier does not promise its format, so this finds known values in a body that it makes.

    None if the layout then misreads a set with a free slot and bodies of several lengths.
    """
    world = rp.PhysicsWorld()
    motion = np.arange(4, 10, dtype="<f4")
    handles = [world.add_body(rp.RigidBody.dynamic(), [rp.Collider.ball(1)] * n) for n in range(4)]
    world.remove_body(handles.pop(2))
    bodies = [world.rigid_bodies[each] for each in handles]
    for number, body in enumerate(bodies):
        body.position = rp.Isometry3((1, 2, number), (0.6, 0, 0.8, 0))
        body.linvel, body.angvel = (motion + number).reshape(2, 3).tolist()
    bare = bodies[0].to_bytes()[_HEADER:]
    pose = bodies[0].position.to_bytes()[_HEADER:]
    tail = len(bare) - bare.find(b"\xff" * 8, bare.find(motion.tobytes()))
    layout = _Layout(bare.find(pose), bare.find(motion.tobytes()), len(bare), tail)
    if min(layout) < 0 or not 8 <= tail <= len(bare):
        return None
    found = from_set(world.rigid_bodies, np.array([each.index for each in handles]), layout)
    return layout if found and all(map(np.array_equal, found, in_turn(bodies))) else None
