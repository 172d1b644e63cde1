"""Reading the poses and velocities of many bodies into their ledger: rapier has no such call."""

from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import rapier3d as rp

from stepframe.engine.arrays import Array, Floats, Longs
from stepframe.engine.collision.ledgers import BODY, KIND, SLEEPING
from stepframe.engine.collision.parts import DYNAMIC
from stepframe.engine.collision.readings import MISREAD, read_set
from stepframe.engine.physics.ledger import MOTION, POSITION, ROTATION

_HEADER = 8  # The bytes that start each of rapier's `to_bytes`.
_FEW = 100  # Up to this many bodies are serialised even if they all sleep.

# glibc gives freed memory back to the system, beyond twice the largest block that it has freed. A
# serialised set grows past that, so its pages would fault in every step. This block is not touched.
np.empty(4 << 20, np.uint8)


class _Layout(NamedTuple):
    """Offsets and lengths in a serialised body, in bytes."""

    pose: int
    motion: int
    shortest: int
    """The length of a body with no collider."""
    tail: int
    """From the marker that `read_set` looks for to the body's end."""
    sleeping: int
    """From that flag to the marker."""


def read(world: rp.PhysicsWorld, views: Array, ledger: Array) -> Longs:
    """Note what a step did to the dynamic bodies. Returns the rows of those that were awake.

    Serialising the whole set costs a fifth as much for each body as asking them in turn.
    """
    is_busy = len(ledger) <= _FEW or 4 * ledger["state"][:, SLEEPING].sum() < 3 * len(ledger)
    if is_busy and (layout := probed_layout()):
        rows = from_set(world.rigid_bodies, ledger, layout)
        if rows is not None:
            return rows
    return in_turn(world, views, ledger)


def from_set(everyone: rp.RigidBodySet, ledger: Array, layout: _Layout) -> Longs | None:
    data = np.frombuffer(everyone.to_bytes(), np.uint8)
    slots = min(int.from_bytes(data[8:12].tobytes(), "little"), len(data))
    places, awake = np.empty((slots, 2), np.int64), np.empty(len(ledger), np.int64)
    count = read_set(data, layout, places, ledger, awake)
    return None if count == MISREAD else awake[:count]


def in_turn(world: rp.PhysicsWorld, views: Array, ledger: Array) -> Longs:
    state, solved, slots = ledger["state"], ledger["solved"], ledger["handle"][:, 0]
    active = [handle.index for handle in world.active_bodies()]
    is_awake = (state[:, SLEEPING] == 0) | np.isin(slots, active)
    rows: Longs = (is_awake & (state[:, KIND] == DYNAMIC)).nonzero()[0]
    if not len(rows):
        return rows
    bodies = views[rows].tolist()

    def column(name: str, encode: Callable[[Any], bytes]) -> Floats:
        data = b"".join(map(encode, map(attrgetter(name), bodies)))
        return np.frombuffer(data, "<f4").reshape(len(bodies), -1)[:, _HEADER // 4 :]

    poses = column("position", rp.Isometry3.to_bytes)  # With the rotation first.
    solved[rows, ROTATION], solved[rows, POSITION] = poses[:, :4], poses[:, 4:]
    motions = column("linvel", rp.Vec3.to_bytes), column("angvel", rp.Vec3.to_bytes)
    state[rows, MOTION] = np.hstack(motions)
    state[rows, SLEEPING] = list(map(attrgetter("is_sleeping"), bodies))
    return rows


@cache
def probed_layout() -> _Layout | None:
    """rapier does not promise its format, so this finds known values in a body that it makes.

    None if the layout then misreads a set with a free slot and bodies of several lengths.
    """
    world = rp.PhysicsWorld()
    motion = np.arange(4, 10, dtype="<f4")
    handles = [world.add_body(rp.RigidBody.dynamic(), [rp.Collider.ball(1)] * n) for n in range(4)]
    world.remove_body(handles.pop(2))
    views = np.array([world.rigid_bodies[each] for each in handles], object)
    for number, body in enumerate(views):
        body.position = rp.Isometry3((1, 2, number), (0.6, 0, 0.8, 0))
        body.linvel, body.angvel = (motion + number).reshape(2, 3).tolist()
    bare = views[0].to_bytes()[_HEADER:]
    activation = views[0].activation
    activation.sleeping = True
    views[0].activation = activation
    asleep = views[0].to_bytes()[_HEADER:]
    flag = next((at for at, byte in enumerate(bare) if byte != asleep[at]), len(bare))
    at_pose, at_motion = (
        bare.find(views[0].position.to_bytes()[_HEADER:]),
        bare.find(motion.tobytes()),
    )
    marker = bare.find(b"\xff" * 8, at_motion)
    layout = _Layout(at_pose, at_motion, len(bare), len(bare) - marker, marker - flag)
    if min(layout) < 0 or not 8 <= layout.tail <= len(bare) - max(at_pose + 28, at_motion + 24):
        return None
    quick, slow = np.zeros((2, len(handles)), BODY)
    quick["handle"][:, 0] = slow["handle"][:, 0] = [each.index for each in handles]
    in_turn(world, views, slow)
    is_read = from_set(world.rigid_bodies, quick, layout) is not None
    return layout if is_read and quick.tobytes() == slow.tobytes() else None
