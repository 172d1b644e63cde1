"""What a step does with bodies that needs no rapier: checks, changes of kind, kinematic motion."""

from typing import Annotated, Any

import numpy as np

from stepframe.engine.arrays import Array, Floats, Floats2
from stepframe.engine.collision import ledgers, limits, parts
from stepframe.engine.collision.following import find
from stepframe.engine.collision.parts import Record
from stepframe.engine.collision.posing import freshen, make_stale, motion_of, move, settle
from stepframe.engine.collision.vectors import (
    ZERO,
    Quaternion,
    Vector,
    along,
    get,
    get_pose,
    get_rotation,
    norm,
    normalized,
    product,
    put,
    put_pose,
    put_rigid,
    sine_and_cosine,
    times,
)
from stepframe.engine.kernels.jit import helper, kernel, subroutine

# The bits of what `begin_step` returns.
IS_BAD = 1
"""A pose or a field is out of range, so the step must not go on."""
HAS_DYNAMIC = 2
HAS_CCD = 4
HAS_DRIVEN = 8
"""A body that is not dynamic has a velocity, or has been pushed."""
HAS_TRIGGERS = 16
HAS_WALKERS = 32
HAS_BODIES = 64

BODY_NUMBERS = "mass", "gravity_scale", "damping", "angular_damping"
WALKER_NUMBERS = "height", "radius", "step_height", "max_slope", "push_force", "gravity_scale"
"""The fields that have limits of their own. The rest are limited to `LARGEST`."""

MOVE = np.dtype([("item", "i8"), ("depth", "i8"), ("pose", "7f8"), ("is_resting", "?")], align=True)
"""A body, and the world position and rotation that it is to get. One that is resting gets them
only if an ancestor has moved it."""


@helper
def _are_within(values: tuple[Any, ...], bounds: Floats) -> Any:
    are = True
    for k in range(len(values)):
        are &= (bounds[0, k] <= values[k]) & (values[k] <= bounds[1, k])
    return are


@helper
def _are_bounded(values: Floats) -> Any:
    are = True
    for value in values:
        are &= abs(value) <= limits.LARGEST
    return are


@helper
def _survey_body(scene: int, row: Any, bounds: Floats) -> Any:
    numbers = (
        parts.body_mass(scene)[row],
        parts.body_gravity(scene)[row],
        parts.body_damping(scene)[row],
        parts.body_spin_damping(scene)[row],
    )
    velocity, spin = parts.body_velocity(scene)[row], parts.body_spin(scene)[row]
    is_good = _are_within(numbers, bounds) & _are_bounded(velocity) & _are_bounded(spin)
    found = 0 if is_good else IS_BAD
    if parts.body_kind(scene)[row] == parts.DYNAMIC:
        return found | HAS_DYNAMIC | HAS_CCD * parts.body_ccd(scene)[row]
    is_driven = get(velocity) != ZERO or get(spin) != ZERO or parts.body_pushed(scene)[row]
    return found | HAS_DRIVEN * is_driven


@helper
def _is_good_walker(scene: int, row: Any, bounds: Floats) -> Any:
    numbers = (
        parts.walker_height(scene)[row],
        parts.walker_radius(scene)[row],
        parts.walker_step(scene)[row],
        parts.walker_slope(scene)[row],
        parts.walker_force(scene)[row],
        parts.walker_gravity(scene)[row],
    )
    return (
        _are_within(numbers, bounds)
        & (abs(parts.walker_jump(scene)[row]) <= limits.LARGEST)
        & _are_bounded(parts.walker_velocity(scene)[row])
        & _are_bounded(parts.walker_walk(scene)[row])
        & _are_bounded(parts.walker_drift(scene)[row])
        & _are_bounded(parts.walker_ground_pose(scene)[row])
    )


@kernel
def begin_step(scene: int, stepped: int, body_bounds: Floats2, walker_bounds: Floats2) -> int:
    """Check every body and character, and say what the step will need. It writes no component.

    `stepped` is the storage's stamp at the end of the latest step. The bounds are the least and
    then the greatest values of BODY_NUMBERS and WALKER_NUMBERS.
    """
    items, state = parts.items(scene), parts.state(scene)
    state.step += 1
    state.stepped = stepped
    found = IS_BAD if state.unusable else 0
    for row in parts.body_rows(scene):
        found |= HAS_BODIES | _survey_body(scene, row, body_bounds)
        item = items[parts.item_at(scene)[row]]
        if item.motion != motion_of(scene, item):  # No mark shows a change of kind.
            make_stale(scene, parts.item_at(scene)[row])
    settle(scene)
    for row in parts.walker_rows(scene):
        found |= HAS_WALKERS if _is_good_walker(scene, row, walker_bounds) else IS_BAD
        item = items[parts.item_at(scene)[row]]
        put(item.feet, get(item.world))
    return found | HAS_TRIGGERS if state.roots[parts.TRIGGERS] else found


@kernel
def note_jump(scene: int, entity: int) -> None:
    """Count an entity as teleported in the step that has begun."""
    parts.items(scene)[find(scene, entity)].jumped = parts.state(scene).step


@helper
def is_driven(scene: int, item: Record) -> Any:
    """Whether a body is kinematic, and has a velocity."""
    velocity, spin = parts.body_velocity(scene), parts.body_spin(scene)
    is_kinematic = item.motion == parts.KINEMATIC
    return is_kinematic and (get(velocity[item.row]) != ZERO or get(spin[item.row]) != ZERO)


@subroutine
def driven_pose(scene: int, item: Record, dt: float) -> tuple[Vector, Quaternion]:
    """Where a kinematic body's velocities take it in a step."""
    position = along(get(item.world), get(parts.body_velocity(scene)[item.row]), dt)
    spin = get(parts.body_spin(scene)[item.row])
    speed = norm(spin)
    if not speed:
        return position, get_rotation(item.world)
    sine, cosine = sine_and_cosine(speed * dt / 2)
    x, y, z = times(spin, sine / speed)
    return position, normalized(product((x, y, z, cosine), get_rotation(item.world)))


@helper
def plan_move(out: Record, index: Any, item: Record, position: Vector, turn: Quaternion) -> None:
    out.item, out.depth, out.is_resting = index, item.depth, False
    put_rigid(out.pose, position, turn)


@kernel
def plan_driven(scene: int, dt: float, plan: Annotated[Array, MOVE]) -> int:
    """List in `plan` the kinematic bodies that their velocities move. Returns how many.

    It also drops the pushes on bodies that are not dynamic.
    """
    count = 0
    for row in parts.body_rows(scene):
        index = parts.item_at(scene)[row]
        item = parts.items(scene)[index]
        if item.motion != parts.DYNAMIC and parts.body_pushed(scene)[row]:
            parts.body_pushed(scene)[row] = False
            pushes = parts.body_pushes(scene)[row]
            for k in range(8):
                put(pushes[k // 4, k % 4], ZERO)
        if is_driven(scene, item):
            position, rotation = driven_pose(scene, item, dt)
            plan_move(plan[count], index, item, position, rotation)
            count += 1
    return count


@kernel
def make_moves(
    scene: int, plan: Annotated[Array, MOVE], bodies: Annotated[Array, ledgers.BODY]
) -> None:
    """Write the Transforms of a plan's bodies, and note their poses in rapier's ledger of them.

    Ancestors must come before their descendants.
    """
    for planned in plan:
        item = parts.items(scene)[planned.item]
        if planned.is_resting:
            freshen(scene, planned.item)
            if get_pose(item.world) == get_pose(bodies[item.in_ledger].seen):
                continue
        move(scene, planned.item, get(planned.pose), get_rotation(planned.pose), True)
        if item.needed == parts.state(scene).step:
            put_pose(bodies[item.in_ledger].seen, get_pose(item.world))
    settle(scene)
