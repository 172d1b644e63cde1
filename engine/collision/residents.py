"""Deciding what rapier holds, and what it must be told.

rapier holds the dynamic bodies, and of everything else only what is next to one: a mesh is there as
its nearest patches and triangles. So its steps and its snapshots cost what moves, however large the
level is.
"""

from typing import Annotated, Any

import numpy as np

from stepframe.engine.arrays import Array, Longs, Longs2
from stepframe.engine.collision import ledgers, parts
from stepframe.engine.collision.bodies import MOVE, driven_pose, is_driven, plan_move
from stepframe.engine.collision.following import find
from stepframe.engine.collision.ledgers import row_with
from stepframe.engine.collision.parts import Record
from stepframe.engine.collision.patches import FIRST_PATCH
from stepframe.engine.collision.posing import has_jumped, pose_on_body
from stepframe.engine.collision.surroundings import WISH
from stepframe.engine.collision.vectors import (
    ZERO,
    Vector,
    add,
    get,
    get_pose,
    get_rotation,
    put,
    put_pose,
    put_rigid,
    rotated,
    sub,
)
from stepframe.engine.kernels.jit import helper, kernel


@helper
def _need(scene: int, index: Any) -> None:
    owner = parts.items(scene)[index].owner
    if owner:
        parts.items(scene)[owner].needed = parts.state(scene).step


@kernel
def list_colliders(
    scene: int,
    wishes: Annotated[Array, WISH],
    ledger: Annotated[Array, ledgers.COLLIDER],
    sources: Longs,
    fresh: Longs2,
) -> tuple[int, int]:
    """Returns how many rows of the colliders' ledger are still wanted, and how many new ones are.

    `sources` gets the item of each row, or 0 if it is to go. `fresh`, which is as long as `wishes`,
    gets the id and item of each new one, perhaps more than once.
    """
    for row in range(len(ledger)):
        sources[row] = 0
    kept = count = 0
    for wish in wishes:
        row = row_with(ledger, wish.id)
        if row >= 0:
            kept += sources[row] == 0
            sources[row] = wish.item
        elif wish.is_near:
            fresh[count, 0], fresh[count, 1] = wish.id, wish.item
            count += 1
        if row >= 0 or wish.is_near:
            _need(scene, wish.item)
    return kept, count


@helper
def _stop_if_caught(scene: int, body: Record) -> None:
    """A dynamic body stops when it changes kind or is put to sleep, unless the game has also given
    it a new velocity.
    """
    item, old = parts.items(scene)[find(scene, body.id)], body.state
    if old[ledgers.KIND] != parts.DYNAMIC or not item.role & parts.RIGID:
        return
    is_put_to_sleep = parts.body_sleeping(scene)[item.row] and not old[ledgers.SLEEPING]
    if item.motion == parts.DYNAMIC and not is_put_to_sleep:
        return
    velocity, spin = parts.body_velocity(scene)[item.row], parts.body_spin(scene)[item.row]
    if get(velocity) == get(old[ledgers.VELOCITY :]) and get(spin) == get(old[ledgers.SPIN :]):
        put(velocity, ZERO)
        put(spin, ZERO)


@kernel
def list_bodies(
    scene: int,
    ledger: Annotated[Array, ledgers.BODY],
    joined: Longs,
    all_kinematic: bool,
    wanted: Longs2,
) -> tuple[int, bool]:
    """List in `wanted` the entity and item of each body that rapier needs, by ascending entity.

    Those are the dynamic and the `joined` ones, and the owners of what `list_colliders` wanted.
    Returns how many there are, and whether they are just those of the ledger.
    """
    items, step = parts.items(scene), parts.state(scene).step
    for body in ledger:
        _stop_if_caught(scene, body)
    for entity in joined:
        _need(scene, find(scene, entity))
    rigid, walkers, entities = parts.body_rows(scene), parts.walker_rows(scene), parts.entity(scene)
    i = j = count = 0
    is_same = True
    while i < len(rigid) or j < len(walkers):
        is_rigid = j == len(walkers) or (
            i < len(rigid) and entities[rigid[i]] < entities[walkers[j]]
        )
        index = parts.item_at(scene)[rigid[i] if is_rigid else walkers[j]]
        i, j = i + is_rigid, j + (not is_rigid)
        item = items[index]
        is_swept = all_kinematic and item.motion == parts.KINEMATIC
        if item.needed == step or item.motion == parts.DYNAMIC or is_swept:
            item.needed, item.in_ledger = step, count
            wanted[count, 0], wanted[count, 1] = item.entity, index
            is_same = is_same and count < len(ledger) and ledger[count].id == item.entity
            count += 1
    return count, is_same and count == len(ledger)


@helper
def _read_state(scene: int, item: Record, out: Array) -> None:
    for k in range(ledgers.STATE_WIDTH):
        out[k] = 0
    out[ledgers.KIND], out[ledgers.MASS] = item.motion, 1
    if item.role & parts.WALKS:
        return
    row = item.row
    out[ledgers.MASS] = parts.body_mass(scene)[row]
    out[2], out[3] = parts.body_gravity(scene)[row], parts.body_damping(scene)[row]
    out[4], out[5] = parts.body_spin_damping(scene)[row], parts.body_locked(scene)[row]
    out[6], out[7] = parts.body_ccd(scene)[row], parts.body_can_sleep(scene)[row]
    if item.motion == parts.DYNAMIC:
        for k in range(3):
            out[ledgers.VELOCITY + k] = parts.body_velocity(scene)[row, k]
            out[ledgers.SPIN + k] = parts.body_spin(scene)[row, k]
        out[ledgers.SLEEPING] = parts.body_sleeping(scene)[row]


@kernel
def order_bodies(
    scene: int,
    ledger: Annotated[Array, ledgers.BODY],
    wanted: Longs2,
    dt: float,
    orders: Annotated[Array, ledgers.BODY_ORDER],
) -> int:
    """List what rapier must be told of the bodies that `list_bodies` wanted. Returns how many."""
    count = 0
    for i in range(len(ledger)):
        body, order, item = ledger[i], orders[count], parts.items(scene)[wanted[i, 1]]
        _read_state(scene, item, order.state)
        order.is_edited = False
        for k in range(ledgers.STATE_WIDTH):
            order.is_edited |= order.state[k] != body.state[k]
        order.is_moved = get_pose(item.world) != get_pose(body.seen)
        is_known = body.seen[0] == body.seen[0]
        if order.is_moved and is_known and item.motion == parts.DYNAMIC:
            item.jumped = parts.state(scene).step
        is_kinematic = item.motion == parts.KINEMATIC
        order.jumps = order.is_moved and (
            not (is_kinematic and is_known) or has_jumped(scene, wanted[i, 1])
        )
        start = item.world if order.jumps else body.seen
        put_rigid(item.before, get(start), get_rotation(start))
        order.is_driven = is_driven(scene, item)
        if order.is_driven:
            position, rotation = driven_pose(scene, item, dt)
            put_rigid(order.target, position, rotation)
        order.is_pushed = item.motion == parts.DYNAMIC and parts.body_pushed(scene)[item.row]
        if order.is_edited or order.is_moved or order.is_driven or order.is_pushed:
            order.index, order.row = i, item.row
            put_pose(order.pose, get_pose(item.world))
            count += 1
    return count


@helper
def _corner(geometry: Any, triangle: Any, k: int, scale: Vector) -> Vector:
    x, y, z = get(parts.points(geometry)[parts.corners(geometry)[triangle, k]])
    return x * scale[0], y * scale[1], z * scale[2]


@helper
def _place(scene: int, item: Record, part: Any, scale: Vector, order: Record) -> None:
    """Fill in where the order's shape goes, and a triangle's edges."""
    shape = parts.shapes(scene)[item.shape]
    x, y, z = get(shape.offset)
    offset = x * scale[0], y * scale[1], z * scale[2]
    if item.role & parts.WALKS:
        offset = 0.0, np.float64(max(item.capsule[0], 2 * item.capsule[1])) / 2, 0.0
    elif part != parts.WHOLE:
        part %= FIRST_PATCH
        first = _corner(shape.geometry, part, 0, scale)
        put(order.edges[0], sub(_corner(shape.geometry, part, 1, scale), first))
        put(order.edges[1], sub(_corner(shape.geometry, part, 2, scale), first))
        offset = add(offset, first)
    turn = get_rotation(order.pose)
    put_rigid(order.place, add(get(order.pose), rotated(turn, offset)), turn)


@kernel
def order_colliders(
    scene: int,
    ledger: Annotated[Array, ledgers.COLLIDER],
    sources: Longs,
    orders: Annotated[Array, ledgers.COLLIDER_ORDER],
) -> int:
    """List the colliders that rapier must build or move. Returns how many."""
    items = parts.items(scene)
    count = 0
    for i in range(len(ledger)):
        collider, order, item = ledger[i], orders[count], items[sources[i]]
        pose, owner = pose_on_body(scene, sources[i]), items[item.owner].entity
        order.is_new = collider.key != item.key or collider.owner != owner
        for k in range(3):
            order.is_new |= not abs(pose[2][k] - collider.scale[k]) <= 1e-5 * abs(pose[2][k])
        if order.is_new or pose[:2] != get_pose(collider.seen)[:2]:
            order.index, order.shape, order.item = i, item.shape, sources[i]
            order.owner, order.key = owner, item.key
            put_pose(order.pose, pose)
            part = (collider.id & (1 << ledgers.PART_BITS) - 1) - 1
            order.part = part
            _place(scene, item, part, pose[2] if order.is_new else get(collider.scale), order)
            count += 1
    return count


@kernel
def plan_solved(
    scene: int,
    ledger: Annotated[Array, ledgers.BODY],
    wanted: Longs2,
    awake: Longs,
    plan: Annotated[Array, MOVE],
) -> int:
    """List in `plan` the dynamic bodies whose Transforms may have to be written. Returns how many.

    Those are the `awake` rows of the ledger, which also get their velocities, and all that have a
    parent: what physics does to that must not move them.
    """
    count = listed = 0
    for i in range(len(ledger)):
        body, item = ledger[i], parts.items(scene)[wanted[i, 1]]
        is_awake = listed < len(awake) and awake[listed] == i
        listed += is_awake
        if is_awake:
            for k in range(3):
                parts.body_velocity(scene)[item.row, k] = body.state[ledgers.VELOCITY + k]
                parts.body_spin(scene)[item.row, k] = body.state[ledgers.SPIN + k]
            parts.body_sleeping(scene)[item.row] = body.state[ledgers.SLEEPING] != 0
        if is_awake or (item.motion == parts.DYNAMIC and item.parent):
            plan_move(plan[count], wanted[i, 1], item, get(body.solved), get_rotation(body.solved))
            plan[count].is_resting = not is_awake
            count += 1
    return count
