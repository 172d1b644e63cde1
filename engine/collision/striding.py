"""The moves of a character's step: over slopes and stairs, along walls, and in the air."""

from typing import Any

from stepframe.engine.collision import limits, parts
from stepframe.engine.collision.capsule import CLEAR, LEDGE, TINY, Bump, cast_capsule, go, look
from stepframe.engine.collision.vectors import (
    DOWN,
    UP,
    ZERO,
    Vector,
    along,
    cross,
    dot,
    get,
    level,
    most,
    norm,
    put,
    sub,
    times,
    unit,
)
from stepframe.engine.kernels.jit import helper, subroutine

_TURNS = 64
"""The most faces that one move goes over. A fast one crosses many triangles."""


@helper
def _heading(normal: Vector) -> Vector:
    """The horizontal direction of a normal, as a unit vector. Zero for a vertical one."""
    return unit(level(normal)) if norm(level(normal)) > TINY else ZERO


@subroutine
def _is_ground(scene: int, bump: Bump) -> bool:
    """Whether the capsule can stand on what it met.

    At an edge the normal may be steep, so a ray looks at the surface just behind that edge.
    """
    normal, walkable = bump[2], parts.stride(scene).walkable
    if not LEDGE < normal[1] < walkable:
        return bool(normal[1] >= walkable)
    above = along(along(bump[3], _heading(normal), -limits.SKIN), UP, 2 * limits.SKIN)
    return bool(look(scene, above, DOWN, 4 * limits.SKIN, False)[1][1] >= walkable)


@helper
def _is_cradle(scene: int, one: Vector, other: Vector) -> Any:
    """Whether two steep faces hold the capsule up between them, in a crease that is not steep."""
    crease, cosine, walkable = cross(one, other), dot(one, other), parts.stride(scene).walkable
    are_opposed = one[1] >= cosine * other[1] and other[1] >= cosine * one[1]
    return are_opposed and norm(crease) > TINY and norm(level(crease)) >= walkable * norm(crease)


@subroutine
def _land_in_crease(scene: int, reach: float) -> Bump:
    """Slide down a steep face, if another holds it up within `reach`. Returns the higher bump."""
    stride = parts.stride(scene)
    start = get(stride.feet)
    first, left = go(scene, times(DOWN, reach))
    second, _ = go(scene, along(left, first[2], -dot(left, first[2])))
    is_steep = second[2][1] < stride.walkable
    if first[0] and second[0] and is_steep and _is_cradle(scene, first[2], second[2]):
        return first if first[3][1] >= second[3][1] else second
    put(stride.feet, start)
    return CLEAR


@subroutine
def land(scene: int, reach: float) -> Bump:
    """Stand on the ground, if there is any within `reach`."""
    bump = cast_capsule(scene, DOWN, reach)
    if not bump[0]:
        return CLEAR
    if not _is_ground(scene, bump):
        return _land_in_crease(scene, reach)
    if abs(bump[1]) > 10 * TINY:  # So that standing still leaves the pose exactly as it is.
        parts.stride(scene).feet[1] -= bump[1]
    return bump


@subroutine
def _slide(scene: int, move: Vector, first: int) -> int:
    """Move horizontally, up slopes at full speed and along walls.

    It lists those walls from the place `first`, and returns how many there were.
    """
    stride = parts.stride(scene)
    wanted, count = move, 0
    for _ in range(_TURNS):
        bump, move = go(scene, move)
        if not bump[0]:
            break
        normal = bump[2]
        move = level(move)
        if normal[1] >= stride.walkable:
            move = along(move, UP, -dot(move, normal) / normal[1])
            continue
        away = _heading(normal)
        move = along(move, away, -dot(move, away))
        is_cornered = False
        for earlier in range(first, first + count):
            is_cornered |= dot(move, get(stride.walls[earlier])) < -TINY
        put(stride.walls[first + count], away)
        stride.wall_items[first + count] = bump[0]
        count += 1
        # Head on, the noise in a normal would make it creep sideways.
        if is_cornered or count == parts.WALLS or dot(move, wanted) < 1e-5 * dot(wanted, wanted):
            break
    return count


@helper
def _climb(scene: int, move: Vector) -> Any:
    """Make the move from a step higher, and come down. True if it lands low enough."""
    stride = parts.stride(scene)
    start = stride.feet[1]
    under = cast_capsule(scene, DOWN, limits.SKIN)
    floor = under[3][1] if under[0] else start
    if not under[0] or under[2][1] >= stride.walkable:
        # Or a slow walker would never reach the edge.
        move = times(move, most(1.0, 3 * limits.SKIN / norm(move)))
    go(scene, times(UP, stride.step_height + limits.SKIN))
    _slide(scene, move, parts.WALLS)
    ground = land(scene, stride.feet[1] - start + limits.SKIN)
    return ground[0] != 0 and ground[3][1] - floor <= stride.step_height + 1e-3


@subroutine
def walk_level(scene: int, move: Vector, is_standing: bool) -> int:
    """Make a horizontal move. Returns how many walls stopped it."""
    stride = parts.stride(scene)
    start = get(stride.feet)
    walls = _slide(scene, move, 0)
    if not (is_standing and walls and stride.step_height):
        return walls
    if parts.items(scene)[stride.wall_items[0]].motion == parts.DYNAMIC:
        return walls
    # A wall stopped it. Try again from a step higher, and keep whichever got further.
    blocked = get(stride.feet)
    put(stride.feet, start)
    if _climb(scene, move) and dot(sub(get(stride.feet), blocked), move) > TINY * norm(move):
        return 0
    put(stride.feet, blocked)
    return walls


@subroutine
def fly(scene: int, rise: float, speed: float) -> tuple[int, float]:
    """Rise or fall. Returns the item that it lands on, or 0, and its upward speed."""
    stride = parts.stride(scene)
    move, start, earlier = times(UP, rise), stride.feet[1], ZERO
    bumps = last = 0
    for _ in range(4):
        bump, move = go(scene, move)
        if not bump[0]:
            break
        normal = bump[2]
        if rise < 0 and _is_ground(scene, bump):
            return land(scene, limits.SKIN)[0] or bump[0], 0.0
        if rise < 0 and _is_cradle(scene, earlier, normal):
            return bump[0], 0.0
        if rise > 0 and normal[1] < -0.5:
            return 0, 0.0
        move = along(move, normal, -dot(move, normal))
        if dot(move, earlier) < 0:
            crease = cross(normal, earlier)
            move = times(crease, dot(move, crease) / most(dot(crease, crease), TINY))
        earlier, bumps, last = normal, bumps + 1, bump[0]
    # Wedged between steep faces, it must be able to jump out.
    is_wedged = rise < 0 and bumps > 1 and stride.feet[1] - start > 0.1 * rise
    return (last, 0.0) if is_wedged else (0, speed)
