"""One step of physics: check the components, find what touches, move bodies, and walk characters.

Everything is checked before anything changes, so after an error the step can be run again.
"""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from stepframe.components.bodies import Gravity, RigidBody
from stepframe.components.character import Character
from stepframe.components.colliders import Collider, Touches
from stepframe.components.joints import BallJoint, FixedJoint, HingeJoint
from stepframe.engine.arrays import Floats
from stepframe.engine.collision import bodies, walking
from stepframe.engine.collision.limits import LARGEST, SMALLEST
from stepframe.engine.errors import BadValueError, describe
from stepframe.engine.physics.scene import Scene
from stepframe.engine.world.world import World
from stepframe.systems.physics import columns, moves, touches
from stepframe.systems.physics.mirror import scene_of
from stepframe.systems.physics.native import Physics

if TYPE_CHECKING:
    from stepframe.systems.physics.dynamics import Dynamics

_EARTH = Gravity()
_BODY_VECTORS = "velocity", "angular_velocity"
_WALKER_REST = "_jump", "velocity", "_walk", "_drift", "_ground_pose"


def step(world: World) -> None:
    scene, physics, storage = scene_of(world), world.native(Physics), world.storage
    needs = bodies.begin_step(scene.address, physics.stepped or 0, *_limits())
    if needs & bodies.IS_BAD:
        _refuse(world, scene)
    for entity in physics.snapped:
        bodies.note_jump(scene.address, entity)
    gravity = (world.resource(Gravity) if storage.holds(Gravity) else _EARTH).acceleration
    dynamics = None
    if needs & bodies.HAS_DYNAMIC or physics.simulation or _has_joints(world, needs):
        dynamics = _dynamics()(world, scene, needs)

    look = touches.look(world, scene, needs)
    if dynamics is not None:
        dynamics.simulate(gravity, look)
    else:
        look.report(world)
        if needs & bodies.HAS_DRIVEN:
            moves.drive(scene, world.time.dt)
    if needs & bodies.HAS_WALKERS:
        _walk(scene, gravity[1], world.time.dt)
    if dynamics is not None:
        dynamics.finish()
    physics.snapped = []
    physics.stepped = storage.stamp()
    if not (needs & (bodies.HAS_BODIES | bodies.HAS_WALKERS) or storage.holds(Collider)):
        world.remove_resource(Touches)  # So that a menu after a level pays nothing.


def _walk(scene: Scene, gravity: float, dt: float) -> None:
    """Characters walk after bodies have moved, so one on a platform does not lag a step behind."""
    first = walking.walk(scene.address, 0, gravity, dt)
    while first != walking.FINISHED:
        scene.has_overflowed()
        first = walking.walk(scene.address, first, gravity, dt)


def _has_joints(world: World, needs: int) -> bool:
    holds = world.storage.holds
    return bool(needs & bodies.HAS_BODIES) and any(map(holds, (FixedJoint, BallJoint, HingeJoint)))


@cache
def _dynamics() -> "type[Dynamics]":
    from stepframe.systems.physics.dynamics import Dynamics  # This loads rapier.

    return Dynamics


@cache
def _limits() -> tuple[Floats, Floats]:
    body = columns.limits(RigidBody, bodies.BODY_NUMBERS)
    return body, columns.limits(Character, bodies.WALKER_NUMBERS)


def _refuse(world: World, scene: Scene) -> None:
    """Raise an error that names the first field or pose that is out of range."""
    arrays = scene.arrays
    if len(rows := arrays["walker_rows"]):
        columns.checked(world, Character, bodies.WALKER_NUMBERS + _WALKER_REST, rows)
    if len(rows := arrays["body_rows"]):
        columns.checked(world, RigidBody, bodies.BODY_NUMBERS + _BODY_VECTORS, rows)
    unusable = arrays["items"][arrays["items"]["unusable"]]
    item = unusable[np.argmin(unusable["entity"])]
    position, scale = item["world"][:3].tolist(), item["world"][7:].tolist()
    raise BadValueError(
        f"Physics cannot place {world.describe(item['entity'])}, at {describe(position)} with "
        f"scale {describe(scale)}. Its Transform and its ancestors' need finite numbers within "
        f"{LARGEST:g}, a rotation that is not all zeros, and scales of {SMALLEST:g} or more."
    )
