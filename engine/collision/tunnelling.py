"""Putting back the bodies that a step has carried into or through something.

This stands in for rapier's continuous collision detection, which stops a body at each seam of a
floor, and misses bodies that come towards it. A body is put where it first touches, and keeps its
velocity, so the next step's solver handles the collision.
"""

import math
from typing import Annotated, Any

from stepframe.engine.arrays import Array, Longs, Longs2
from stepframe.engine.collision import ledgers, limits, parts
from stepframe.engine.collision.convex import (
    MISS,
    place_upright,
    shrink,
    sweep,
    thickness,
)
from stepframe.engine.collision.meshes import to_world
from stepframe.engine.collision.parts import Record
from stepframe.engine.collision.posing import move, settle
from stepframe.engine.collision.tree import gather
from stepframe.engine.collision.vectors import (
    ZERO,
    Vector,
    add,
    get,
    get_pose,
    get_rotation,
    highest,
    inverse,
    least,
    lowest,
    most,
    norm,
    plus,
    product,
    put,
    put_pose,
    rotated,
    sub,
    times,
)
from stepframe.engine.kernels.jit import helper, kernel, subroutine

_SINKING = 0.02
"""The solver is left to deal with overlaps of this many metres."""
_PRESSED = 0.001
"""A body is put this many metres past its first touch."""
_FAST = 0.05
"""A collider is swept if it goes this many metres in a step, or a quarter of its least extent."""
_MOVERS = parts.SOLIDS - (1 << parts.FIXED)


@subroutine
def _travel_of(scene: int, index: int, point: Vector) -> Vector:
    """How far the point of an item's body that is now at `point` has come in this step."""
    body = parts.items(scene)[parts.items(scene)[index].owner]
    if body.needed != parts.state(scene).step:
        return ZERO
    own = rotated(inverse(get_rotation(body.world)), sub(point, get(body.world)))
    return sub(point, add(get(body.before), rotated(get_rotation(body.before), own)))


@helper
def _swing(scene: int, index: Any) -> Any:
    """About the most metres by which its body's turn has moved a corner of a collider."""
    solid, body = parts.solids(scene)[index], parts.items(scene)[parts.items(scene)[index].owner]
    turn = product(get_rotation(body.world), inverse(get_rotation(body.before)))
    size = norm(sub(get(solid.high), get(solid.low))) / 2
    return 2 * norm(turn[:3]) * (norm(get(solid.y)) if solid.form == parts.ROUND else size)


@helper
def _are_joined(joints: Longs, a: Any, b: Any) -> Any:
    for i in range(len(joints)):
        if (joints[i, 0] == a and joints[i, 1] == b) or (joints[i, 0] == b and joints[i, 1] == a):
            return True
    return False


@helper
def _first_touch(scene: int, solid: Record, centre: Vector, travel: Vector, other: Record) -> Any:
    """The share of its travel after which a solid has just met another, or infinity.

    A meeting counts only if the shrunk solid would have one too. If that began the step in the
    other, only its centre is kept from passing through.

    The share is a little over 1 for one that is about to meet: rapier makes a body skid if it
    lands on a contact that has a gap.
    """
    length = norm(travel)
    start, way = times(travel, -1.0), times(travel, 1 / length)
    ahead = length + limits.TOUCHING
    deep = sweep(parts.spares(scene)[parts.SHRUNK], start, way, ahead + 2 * _SINKING, other)[0]
    if deep == MISS[0]:
        return math.inf
    if deep > 0:
        touch = sweep(solid, start, way, ahead, other)[0]
        if touch > 0:
            return least(touch + _PRESSED, most(deep - _PRESSED, touch)) / length
        return deep / length if deep < length else math.inf
    point = parts.spares(scene)[parts.PROBE]
    place_upright(centre, 0.0, 0.0, point)
    deep = sweep(point, start, way, length, other)[0]
    return deep / length / 2 if deep > 0 else math.inf


@subroutine
def _put_back(scene: int, index: int, trees: int, fastest: float, joints: Longs) -> Vector:
    """The move that puts a collider where it first met a solid of some trees, or zero.

    None of those has gone farther in this step than `fastest` metres.
    """
    items, solid = parts.items(scene), parts.solids(scene)[index]
    shape = parts.shapes(scene)[items[index].shape]
    centre, half = to_world(solid, get(shape.centre)), thickness(solid, shape)
    travel = _travel_of(scene, index, centre)
    slow = least(half / 2, _FAST)
    if norm(travel) + fastest <= slow:
        return ZERO
    by = least(_SINKING + _swing(scene, index), 0.75 * half)
    shrink(solid, shape, by, parts.spares(scene)[parts.SHRUNK])
    low, high = plus(get(solid.low), -limits.TOUCHING), plus(get(solid.high), limits.TOUCHING)
    low, high = lowest(low, sub(low, travel)), highest(high, sub(high, travel))
    earliest, back = math.inf, ZERO
    for i in range(gather(scene, index, trees, plus(low, -fastest), plus(high, fastest))):
        other = parts.gathered(scene)[i]
        relative = sub(travel, _travel_of(scene, other.item, centre))
        if norm(relative) <= slow:
            continue
        share = _first_touch(scene, solid, centre, relative, other)
        ends = items[items[index].owner].entity, items[items[other.item].owner].entity
        if share < earliest and not (ends[1] and _are_joined(joints, ends[0], ends[1])):
            earliest, back = share, times(relative, share - 1)
    return back


@helper
def _fastest(scene: int, sources: Longs) -> Any:
    """The farthest that any corner of the box of one of these colliders has come."""
    fastest = 0.0
    for index in sources:
        solid = parts.solids(scene)[index]
        fastest = most(fastest, norm(_travel_of(scene, index, get(solid.low))))
        fastest = most(fastest, norm(_travel_of(scene, index, get(solid.high))))
    return fastest


@kernel
def stop_tunnelling(
    scene: int,
    bodies: Annotated[Array, ledgers.BODY],
    sources: Longs,
    joints: Longs2,
    has_ccd: bool,
    stopped: Longs,
    done: int,
    count: int,
) -> tuple[int, int]:
    """Put bodies back, and list their rows of the ledger in the first `count` of `stopped`.

    `sources` are the items of rapier's colliders, and `stopped` is three times as long. `joints`
    has the entities at the two ends of each. It returns `done` and `count`, which start at 0. If
    the scene overflows, make room and call it again with those.
    """
    items, state = parts.items(scene), parts.state(scene)
    if has_ccd and not done:
        state.fastest = _fastest(scene, parts.owned(scene)[: state.owned])
    # Every body meets what is fixed. Then those with `ccd` meet what moves, which may carry them
    # into what is fixed again.
    total = len(sources) * (3 if has_ccd else 1)
    for at in range(done, total):
        turn, index = at // len(sources), sources[at % len(sources)]
        body = items[items[index].owner]
        if items[index].motion != parts.DYNAMIC or (turn and not parts.body_ccd(scene)[body.row]):
            continue
        trees, fastest = (_MOVERS, state.fastest) if turn == 1 else (1 << parts.FIXED, 0.0)
        back = _put_back(scene, index, trees, fastest, joints)
        if state.overflowed:
            return at, count
        if back != ZERO:
            position = add(get(body.world), back)
            move(scene, items[index].owner, position, get_rotation(body.world), False)
            settle(scene)
            put(bodies[body.in_ledger].solved, position)
            put_pose(bodies[body.in_ledger].seen, get_pose(body.world))
            stopped[count] = body.in_ledger
            count += 1
    return total, count
