"""The records of what rapier was last told, and of what it is to be told next."""

from typing import Any

import numpy as np

from stepframe.engine.arrays import Array
from stepframe.engine.kernels.jit import helper

SETTING_NAMES = (
    "kind",
    "mass",
    "gravity_scale",
    "damping",
    "angular_damping",
    "lock_rotation",
    "ccd",
    "can_sleep",
)
"""The fields of `RigidBody` that only a game writes."""

# The columns of a body's state. Its settings come first.
KIND = SETTING_NAMES.index("kind")
MASS = SETTING_NAMES.index("mass")
VELOCITY = len(SETTING_NAMES)
SPIN = VELOCITY + 3  # Angular velocity.
SLEEPING = SPIN + 3
STATE_WIDTH = SLEEPING + 1

PART_BITS = 28
"""A collider's id is its entity shifted by this, plus one more than its `part`."""
ALL_GROUPS = 0xFFFFFFFF

# Floats are NaN in a row that rapier has not got yet, so that any comparison finds it changed.
_HEAD = [("id", "<i8"), ("handle", "<i8", 2)]  # The handle is rapier's index and generation.
BODY = np.dtype(
    [
        *_HEAD,
        ("seen", "<f8", 10),  # The world pose that its Transform gave after the latest step.
        ("solved", "<f4", 7),  # rapier's position and rotation, which differ by rounding.
        ("state", "<f4", STATE_WIDTH),
    ]
)
COLLIDER = np.dtype(
    [
        *_HEAD,
        ("seen", "<f8", 10),  # Its entity's pose on its body, or with no body, in the world.
        ("scale", "<f8", 3),  # The scale that its shape was built at.
        ("owner", "<i8"),  # The entity of its body, or 0.
        ("key", "<i8"),  # That of the shape that it was built from. Never 0.
        ("groups", "<i8", 2),  # The solver groups that it is in, and that it meets: see `seams`.
    ]
)

BODY_ORDER = np.dtype(
    [
        ("index", "i8"),
        ("pose", "10f8"),  # Where it is.
        ("target", "7f8"),  # Where its velocities take it, if it is driven.
        ("state", "f4", STATE_WIDTH),
        ("is_edited", "?"),
        ("is_moved", "?"),
        ("jumps", "?"),  # Whether that move is a teleport.
        ("is_driven", "?"),
        ("is_pushed", "?"),
        ("row", "i8"),
    ],
    align=True,
)
COLLIDER_ORDER = np.dtype(
    [
        ("index", "i8"),
        ("is_new", "?"),  # Whether it is to be built, or else only moved.
        ("part", "i8"),
        ("shape", "i8"),  # Its number among the scene's shapes, or 0 for a character's capsule.
        ("item", "i8"),
        ("owner", "i8"),
        ("key", "i8"),
        ("pose", "10f8"),
        ("place", "7f8"),  # That pose with its offset: where its shape goes.
        ("edges", "(2,3)f8"),  # A triangle's other corners, from the first, which is the origin.
    ],
    align=True,
)


@helper
def collider_id(entity: Any, part: Any) -> Any:
    return (entity << PART_BITS) + part + 1


@helper
def row_with(ledger: Array, id: Any) -> int:
    """The index of an id in a ledger, or -1."""
    low, high = 0, len(ledger)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ledger[middle].id < id else (low, middle)
    return low if low < len(ledger) and ledger[low].id == id else -1
