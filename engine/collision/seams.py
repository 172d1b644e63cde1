"""Making flush boxes, and the triangles of a mesh, one surface.

A body that rolls or slides towards a seam comes near the edge of the next solid before it is over
that solid. rapier would take that edge for a step, and the body would hop or trip. Such a contact
is a ghost: its point lies in or behind the plane of a true contact, and its normal is another.

Ghosts are switched off through rapier's solver groups, since a callback for each contact would cost
more than the step. A solid that has been a ghost is in just one group, and a body leaves out the
groups of its ghosts.
"""

import math
from typing import Annotated, Any

import numpy as np

from stepframe.engine.arrays import Array, Longs
from stepframe.engine.collision import ledgers, limits, parts
from stepframe.engine.collision.convex import gap_between, shrink, support, thickness
from stepframe.engine.collision.ledgers import collider_id, row_with
from stepframe.engine.collision.parts import Record
from stepframe.engine.collision.patches import FIRST_PATCH, part_for
from stepframe.engine.collision.surroundings import NEAR, least_gap
from stepframe.engine.collision.tree import gather
from stepframe.engine.collision.vectors import (
    ZERO,
    cross,
    dot,
    get,
    least,
    norm,
    plus,
    put,
    sub,
    times,
    unit,
)
from stepframe.engine.kernels.jit import helper, kernel

CONTACT = np.dtype(
    [
        ("own", "i8"),  # The dynamic collider's index in the ledger.
        ("other", "i8"),
        ("distance", "f8"),  # From the shrunk collider, so that a shallow overlap has a normal.
        ("gap", "f8"),
        ("normal", "3f8"),
        ("point", "3f8"),
        ("is_ghost", "?"),
        ("is_judged", "?"),
        ("is_of_patch", "?"),  # Then it is no ghost, since rapier mends its normal.
    ],
    align=True,
)
NO_ROOM = -1

_SHRINK = 0.015
"""Metres: more than a body sinks into its ground."""
_GROUPS = 31  # The last of rapier's 32 is never left out, so that a body meets all the rest.
_PLANES = 8
"""Only this many of a collider's nearest true contacts can make others ghosts."""
_MEMBER, _MEETS = range(2)
_CREEPING = 0.02
"""Metres and radians a second. A slower body's ghosts are judged only in one step of `_SELDOM`."""
_SELDOM = 8


@helper
def _leeway(solid: Record, contact: Record, true: Record) -> Any:
    """The sine of the angle between two normals within which they are of one surface.

    A flat side or a capsule's axis that is a little tilted gives its own normal to an edge that it
    truly rests on.
    """
    if solid.form != parts.ROUND:
        return 0.3
    axis = unit(get(solid.y))
    is_on_side = abs(dot(axis, get(contact.normal))) < 1e-4
    return 0.002 + (4 * abs(dot(axis, get(true.normal))) if is_on_side else 0.0)


@helper
def _hides(solid: Record, true: Record, contact: Record, flush: float) -> Any:
    normal, other = get(true.normal), get(contact.normal)
    is_behind = dot(sub(get(contact.point), get(true.point)), normal) <= flush
    is_aslant = norm(cross(normal, other)) > _leeway(solid, contact, true)
    return is_behind and is_aslant and other != ZERO and not contact.is_of_patch


@helper
def _judge(solid: Record, contacts: Array, flush: float) -> None:
    """Mark the ghosts among one collider's contacts, going by its true ones from the nearest."""
    for _ in range(_PLANES):
        nearest, distance = -1, math.inf
        for i in range(len(contacts)):
            contact = contacts[i]
            is_open = not (contact.is_judged or contact.is_ghost) and contact.gap < limits.TOUCHING
            if is_open and contact.distance < distance:
                nearest, distance = i, contact.distance
        if nearest < 0:
            return
        true = contacts[nearest]
        true.is_judged = True
        for contact in contacts:
            if not contact.is_judged and _hides(solid, true, contact, flush):
                contact.is_ghost = True


@helper
def _list_contacts(scene: int, ledger: Array, own: int, index: Any, contacts: Array) -> int:
    """Fill in one collider's contacts with the scenery. Returns how many it has, or NO_ROOM."""
    items, solid = parts.items(scene), parts.solids(scene)[index]
    shape, shrunk = parts.shapes(scene)[items[index].shape], parts.spares(scene)[parts.SHRUNK]
    by = least(_SHRINK, thickness(solid, shape) / 2)
    shrink(solid, shape, by, shrunk)
    low, high = plus(get(solid.low), -NEAR), plus(get(solid.high), NEAR)
    found = gather(scene, index, parts.SCENERY, low, high)
    if found > len(contacts):
        return NO_ROOM
    count = 0
    for other in parts.gathered(scene)[:found]:
        if least_gap(solid, other) > NEAR:  # Then rapier may not have it.
            continue
        contact = contacts[count]
        count += 1
        distance, normal, point = gap_between(shrunk, ZERO, other)
        contact.own = own
        part = part_for(scene, solid, other)
        contact.other = row_with(ledger, collider_id(items[other.item].entity, part))
        contact.is_of_patch = part >= FIRST_PATCH
        contact.distance, contact.is_ghost, contact.is_judged = distance, False, False
        contact.gap = dot(sub(support(solid, times(normal, -1.0)), point), normal) - solid.radius
        put(contact.normal, normal)
        put(contact.point, point)
    _judge(solid, contacts[:count], by / 8)
    return count


@helper
def _groups_of(ledger: Array, contacts: Array, ghosts: bool) -> Any:
    """The groups of those ghosts, or true contacts, that are in just one."""
    groups = 0
    for contact in contacts:
        member = ledger[contact.other].groups[_MEMBER]
        if contact.is_ghost == ghosts and member != ledgers.ALL_GROUPS:
            groups |= member
    return groups


@helper
def _regroup(ledger: Array, contacts: Array, changed: Longs, count: int) -> int:
    """Put each of one collider's ghosts in a group that none of its true contacts is in."""
    taken = _groups_of(ledger, contacts, False)
    for contact in contacts:
        groups = ledger[contact.other].groups
        is_apart = groups[_MEMBER] != ledgers.ALL_GROUPS and not groups[_MEMBER] & taken
        if is_apart or not contact.is_ghost:
            continue
        for attempt in range(_GROUPS):
            group = 1 << (ledger[contact.other].id % 1009 + attempt) % _GROUPS
            if not group & taken:
                groups[_MEMBER], changed[count] = group, contact.other
                count += 1
                break
    return count


@helper
def _is_due(scene: int, item: Record, tick: int) -> Any:
    """Whether to judge a collider's contacts in this step."""
    if item.motion != parts.DYNAMIC:
        return True
    row = parts.items(scene)[item.owner].row
    if parts.body_sleeping(scene)[row]:
        return False
    speed = norm(get(parts.body_velocity(scene)[row])) + norm(get(parts.body_spin(scene)[row]))
    return speed > _CREEPING or parts.body_pushed(scene)[row] or not (tick + item.entity) % _SELDOM


@helper
def _run_from(contacts: Array, start: int, own: Any) -> int:
    """Where the contacts of one collider end."""
    while start < len(contacts) and contacts[start].own == own:
        start += 1
    return start


@kernel
def hide_seams(
    scene: int,
    ledger: Annotated[Array, ledgers.COLLIDER],
    sources: Longs,
    tick: int,
    scratch: Annotated[Array, CONTACT],
    changed: Longs,
) -> int:
    """Set the ledger's groups for this step, and list the rows that change. Returns how many.

    It returns NO_ROOM, and changes nothing, if the contacts do not fit in `scratch`. `changed` is
    as long as that and the ledger together.
    """
    items = parts.items(scene)
    total = 0
    for own in range(len(ledger)):
        item = items[sources[own]]
        if item.motion != parts.DYNAMIC or item.company < 2 or not _is_due(scene, item, tick):
            continue
        if parts.solids(scene)[sources[own]].form == parts.MESH:
            continue
        found = _list_contacts(scene, ledger, own, sources[own], scratch[total:])
        if found == NO_ROOM:
            return NO_ROOM
        total += found
    contacts = scratch[:total]
    start = count = 0
    while start < total:
        stop = _run_from(contacts, start, contacts[start].own)
        count = _regroup(ledger, contacts[start:stop], changed, count)
        start = stop
    start = 0
    for own in range(len(ledger)):
        if not _is_due(scene, items[sources[own]], tick):
            continue
        stop = _run_from(contacts, start, own)
        own_contacts, start = contacts[start:stop], stop
        # Where two colliders want different things of a solid, a true contact wins.
        hidden = _groups_of(ledger, own_contacts, True) & ~_groups_of(ledger, own_contacts, False)
        if ledger[own].groups[_MEETS] != ledgers.ALL_GROUPS - hidden:
            ledger[own].groups[_MEETS], changed[count] = ledgers.ALL_GROUPS - hidden, own
            count += 1
    return count
