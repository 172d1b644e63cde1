"""Reading joint components into the rows of a `Joints` ledger."""

from typing import NamedTuple

import numpy as np

from stepframe.components.bodies import RigidBody
from stepframe.components.joints import BallJoint, FixedJoint, HingeJoint, Joint
from stepframe.components.transform import Transform
from stepframe.engine.arrays import Bools, Doubles, Ints, Longs
from stepframe.engine.collision.limits import SMALLEST
from stepframe.engine.errors import BadValueError
from stepframe.engine.physics import building, ledger
from stepframe.engine.physics.ledger import ANCHOR, AXIS, JOINT_WIDTH, MAX_ANGLE, MIN_ANGLE, SCALE
from stepframe.engine.physics.scene import Scene
from stepframe.engine.world.world import World
from stepframe.systems.physics import columns

_KINDS: dict[int, type[Joint]] = {
    ledger.WELD: FixedJoint,
    ledger.HINGE: HingeJoint,
    ledger.BALL: BallJoint,
}
_HINGE = "axis", "min_angle", "max_angle", "motor_speed", "motor_torque"
"""The fields that fill a hinge's state from `AXIS` to its end."""


class Wanted(NamedTuple):
    """The joints that hold, by ascending id."""

    ids: Longs
    states: Doubles
    ends: Longs
    """(n, 2): the entity with the joint, and the other body's, or 0."""


_NONE = Wanted(np.zeros(0, np.int64), np.zeros((0, JOINT_WIDTH)), np.zeros((0, 2), np.int64))


def read(world: World, scene: Scene) -> Wanted:
    storage = world.storage
    parts = [
        _read_kind(world, scene, number, rows)
        for number, kind in _KINDS.items()
        if storage.holds(kind) and len(rows := storage.rows(kind, RigidBody, Transform))
    ]
    if len(parts) < 2:
        return parts[0] if parts else _NONE
    ids, states, ends = (np.concatenate(each) for each in zip(*parts, strict=True))
    order = np.argsort(ids)
    return Wanted(ids[order], states[order], ends[order])


def _read_kind(world: World, scene: Scene, number: int, rows: Ints) -> Wanted:
    kind, storage = _KINDS[number], world.storage
    named, entities = storage.columns(kind), storage.entities[rows]
    others = named["other"][rows]
    poses, item_at = scene.arrays["items"]["world"], scene.arrays["item_at"]
    scales = poses[item_at[rows], SCALE]
    state = np.zeros((len(rows), JOINT_WIDTH))
    state[:, ANCHOR] = columns.checked(world, kind, ("anchor",), rows) * scales
    state[:, AXIS.start] = 1  # X serves the joints that have no axis.
    if kind is HingeJoint:
        state[:, AXIS.start :] = columns.checked(world, kind, _HINGE, rows)
        state[:, AXIS] *= np.sign(scales)
    _check(world, kind, entities, others, state)

    other_bodies, holds = _other_ends(world, scene, others)
    ends = np.column_stack([entities, other_bodies])
    is_newly_tied = holds & (named["_bound"][rows] != ends).any(axis=1)
    for index in is_newly_tied.nonzero()[0].tolist():
        rest = building.isometry(poses[item_at[rows[index]]].tolist())
        if other_bodies[index]:
            other = poses[item_at[storage.row(other_bodies[index])]].tolist()
            rest = building.isometry(other).inverse() * rest
        named["_bound"][rows[index]] = ends[index]
        named["_rest"][rows[index]] = building.numbers(rest)
    state[:, ledger.OTHER] = other_bodies
    state[:, ledger.REST] = named["_rest"][rows]
    ids = entities * ledger.IDS_PER_ENTITY + number
    return Wanted(ids[holds], state[holds], ends[holds])


def _other_ends(world: World, scene: Scene, others: Longs) -> tuple[Longs, Bools]:
    """The body that each joint is tied to, or 0 for the world, and whether the joint holds.

    An entity with no body stands for the world. A joint to a despawned entity has let go.
    """
    entities = world.storage.entities
    is_body = ledger.among(others, entities[scene.arrays["body_rows"]])
    is_body |= ledger.among(others, entities[scene.arrays["walker_rows"]])
    holds = is_body | (others == 0)
    for index in (~holds).nonzero()[0].tolist():
        holds[index] = world.exists(others[index])
    return others * is_body, holds


def _check(world: World, kind: type[Joint], entities: Longs, others: Longs, state: Doubles) -> None:
    is_inverted = state[:, MIN_ANGLE] > state[:, MAX_ANGLE]
    faults = {
        "names that same entity as `other`. Give another, or None": others == entities,
        "has an axis of (0, 0, 0). Give it a direction": np.abs(state[:, AXIS]).max(1) < SMALLEST,
        "has a min_angle above its max_angle. Swap them": is_inverted,
    }
    for fault, where in faults.items():
        if where.any():
            raise BadValueError(
                f"The {kind.__name__} of {world.describe(entities[where][0])} {fault}."
            )
