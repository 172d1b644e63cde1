"""The public names of physics and camera rigs, and the built-in systems behind them."""

from stepframe.components.bodies import Gravity, RigidBody
from stepframe.components.character import Character
from stepframe.components.colliders import (
    Collider,
    ContactBegan,
    ContactEnded,
    TriggerEntered,
    TriggerExited,
)
from stepframe.components.joints import BallJoint, FixedJoint, HingeJoint
from stepframe.components.rigs import FirstPerson, Orbit
from stepframe.engine.world.schedule import SystemLike
from stepframe.systems.physics.queries import Hit, cast_ray, cast_shape, overlapping, touching
from stepframe.systems.physics.system import drop_unspent_forces, simulate_physics
from stepframe.systems.rigs import settle_rigs, turn_rigs

__all__ = [
    "BallJoint",
    "Character",
    "Collider",
    "ContactBegan",
    "ContactEnded",
    "FirstPerson",
    "FixedJoint",
    "Gravity",
    "HingeJoint",
    "Hit",
    "Orbit",
    "RigidBody",
    "TriggerEntered",
    "TriggerExited",
    "cast_ray",
    "cast_shape",
    "overlapping",
    "touching",
]

SYSTEMS: dict[str, list[SystemLike]] = {
    "before_fixed": [turn_rigs, drop_unspent_forces],
    "before_late": [simulate_physics],
    "after_late": [settle_rigs],
}
"""By stage: after_setup, before_fixed, before_late, after_late, before_frame or after_frame."""
