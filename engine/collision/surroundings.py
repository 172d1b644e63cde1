"""What is around each dynamic collider, and so may have to be in rapier."""

from typing import Annotated, Any

import numpy as np

from stepframe.engine.arrays import Array
from stepframe.engine.collision import ledgers, limits, parts
from stepframe.engine.collision.convex import gap_between, support
from stepframe.engine.collision.following import find
from stepframe.engine.collision.ledgers import collider_id
from stepframe.engine.collision.parts import Record
from stepframe.engine.collision.patches import FIRST_PATCH, part_for
from stepframe.engine.collision.posing import has_jumped, mixed
from stepframe.engine.collision.tree import gather, list_near
from stepframe.engine.collision.vectors import (
    ZERO,
    Vector,
    cross,
    dot,
    get,
    highest,
    most,
    norm,
    plus,
    sub,
    times,
    unit,
)
from stepframe.engine.kernels.jit import helper, kernel, subroutine

NEAR = 0.04
"""A solid comes into rapier when it may be within this many metres of a dynamic collider."""
_FAR = 0.15
"""It goes when it is not within this many of any."""
_FARTHEST = 20.0
"""Metres in a step. A longer move of a kinematic body is not looked along."""

WISH = np.dtype([("id", "i8"), ("item", "i8"), ("is_near", "?")], align=True)
"""A collider's id in rapier's ledger. Unless it is near, it is only kept there, and not added."""


@helper
def _beyond(solid: Record, point: Vector, way: Vector) -> Any:
    """How far all of a solid lies past a point, along a unit vector."""
    return dot(sub(support(solid, times(way, -1.0)), point), way) - solid.radius


@helper
def _box_gap(solid: Record, other: Record) -> Any:
    x, y, z = highest(sub(get(solid.low), get(other.high)), sub(get(other.low), get(solid.high)))
    return most(x, most(y, z))


@subroutine
def least_gap(solid: Record, other: Record) -> Any:
    """Two solids are at least this far apart. For a triangle it is close to the truth."""
    gap = _box_gap(solid, other)
    if other.form != parts.TRIANGLE:
        return gap
    if solid.form == parts.ROUND:
        return most(gap, gap_between(solid, ZERO, other)[0])
    a, b, c = get(other.x), get(other.y), get(other.z)
    normal = unit(cross(sub(b, a), sub(c, a)))
    gap = most(gap, most(_beyond(solid, a, normal), _beyond(solid, a, times(normal, -1.0))))
    for _ in range(3):
        gap = most(gap, _beyond(solid, a, unit(cross(sub(b, a), normal))))
        a, b, c = b, c, a
    return gap


@helper
def _longest_write(scene: int, bodies: Array) -> Any:
    """The farthest that the game has moved a kinematic body, which rapier has at its old pose."""
    longest = 0.0
    for body in bodies:
        if body.state[ledgers.KIND] == parts.KINEMATIC:
            index = find(scene, body.id)
            length = norm(sub(get(parts.items(scene)[index].world), get(body.seen)))
            if index and longest < length < _FARTHEST and not has_jumped(scene, index):
                longest = length
    return longest if longest > NEAR - limits.TOUCHING else 0.0


@helper
def _wish(wishes: Array, count: int, id: Any, index: Any, is_near: Any) -> int:
    if count < len(wishes):
        wishes[count].id, wishes[count].item, wishes[count].is_near = id, index, is_near
    return count + 1


@subroutine
def _list(scene: int, index: int, trees: int, margin: float, wishes: Array, count: int) -> int:
    """Add the solids of some trees that are around a collider. Returns the new `count`."""
    items, solid = parts.items(scene), parts.solids(scene)[index]
    low, high = plus(get(solid.low), -margin - _FAR), plus(get(solid.high), margin + _FAR)
    latest, has_patch = 0, False
    for i in range(gather(scene, index, trees, low, high)):
        other = parts.gathered(scene)[i]
        part = part_for(scene, solid, other)
        is_patch = part >= FIRST_PATCH
        gap = (_box_gap(solid, other) if is_patch else least_gap(solid, other)) - margin
        id = collider_id(items[other.item].entity, part)
        if gap <= _FAR and id != latest:
            count = _wish(wishes, count, id, other.item, gap <= NEAR)
            if gap <= NEAR:
                latest = id
                items[index].company += not is_patch
                has_patch |= is_patch
    items[index].company += has_patch  # Patches are never ghosts, so they count as one.
    return count


@helper
def _situation(scene: int, index: Any) -> Any:
    """A hash that changes when a collider does, or anything around it."""
    items, solid = parts.items(scene), parts.solids(scene)[index]
    total = mixed(0, items[index].changed)
    low, high = plus(get(solid.low), -_FAR), plus(get(solid.high), _FAR)
    for i in range(list_near(scene, parts.NOT_DYNAMIC, low, high)):
        total += mixed(1, items[parts.near(scene)[i]].changed)  # In any order.
    return total | np.uint64(1)


@kernel
def list_wishes(
    scene: int,
    bodies: Annotated[Array, ledgers.BODY],
    earlier: Annotated[Array, WISH],
    wishes: Annotated[Array, WISH],
) -> int:
    """List each dynamic collider and what is around it. Returns how many that makes.

    `earlier` is the list of the previous call, or is empty. A sleeper's part of it is copied, for
    as long as nothing changes near it. If the list does not fit, call this again with more room.
    """
    items, state = parts.items(scene), parts.state(scene)
    written, count = _longest_write(scene, bodies), 0
    state.listings += 1
    for index in parts.owned(scene)[: state.owned]:
        item = items[index]
        if item.motion != parts.DYNAMIC or item.trigger:
            continue
        is_asleep = parts.body_sleeping(scene)[items[item.owner].row]
        situation, first = _situation(scene, index) if is_asleep else np.uint64(0), count
        if is_asleep and item.rest == mixed(situation, state.listings - 1) and len(earlier):
            for wish in earlier[item.wishes[0] : item.wishes[1]]:
                count = _wish(wishes, count, wish.id, wish.item, wish.is_near)
        else:
            item.company = 0
            count = _wish(wishes, count, collider_id(item.entity, parts.WHOLE), index, True)
            count = _list(scene, index, parts.NOT_DYNAMIC, 0.0, wishes, count)
        item.wishes[0], item.wishes[1], item.rest = first, count, mixed(situation, state.listings)
        if written:
            company = item.company
            count = _list(scene, index, 1 << parts.KINEMATIC, written, wishes, count)
            item.company = company
    return count
