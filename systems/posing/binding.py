"""Finding a component's joints, and their axes, when it is new.

A rig's joints may point any way. But at rest the whole model faces its front and stands along +Y,
so carrying those two directions down to a joint gives that joint's own front and up.
"""

import math
from functools import lru_cache
from itertools import pairwise
from typing import Any

from stepframe.components.posing import Feet, LookAt, Reach
from stepframe.engine.errors import BadValueError
from stepframe.engine.posing import sizes
from stepframe.engine.world.world import World
from stepframe.systems.animation.joints import Rest, Skeleton

Vector = tuple[float, ...]
Path = tuple[Rest, ...]

_UP = 0.0, 1.0, 0.0
_CLEAR_BEND = 0.01
"""A middle joint that rests this share of its limb's length out of line shows its bend."""


def bind_look(world: World, entity: int) -> None:
    look, skeleton = world.get(entity, LookAt), Skeleton.of(world, entity, LookAt)
    chain = skeleton.find(look.joints)
    _check_descending(world, skeleton, chain, "List the joints from the body to the head.")
    front = _front(skeleton, chain[0], look.front.tolist())
    base = skeleton.rests_down_to(chain[0])[:-1]
    look._axes[sizes.HEAD_FRONT] = _way_in(skeleton.rests_down_to(chain[-1]), front)
    look._axes[sizes.BASE_FRONT] = _way_in(base, front)
    look._axes[sizes.BASE_UP] = _way_in(base, _UP)
    look._found[: len(chain)] = chain


def bind_reach(world: World, entity: int) -> None:
    reach = world.get(entity, Reach)
    what = f"The Reach on {world.describe(entity)}"
    for joint in filter(None, (reach.upper, reach.lower)):
        if not world.exists(joint):
            raise BadValueError(f"{what} bends entity {joint}, which is not alive.")
    lower = reach.lower or world.parent(entity)
    upper = reach.upper or (lower and world.parent(lower))
    if not (upper and lower):
        raise BadValueError(
            f"{what} needs two joints above it to bend. Put it on a hand or a foot, or give "
            "`upper` and `lower`."
        )
    skeleton = Skeleton(world, 0, what)  # With no owner, the rig may start at the top of the tree.
    _check_descending(world, skeleton, [upper, lower], "Swap `upper` and `lower`.")
    limb = tuple(map(skeleton.rests_down_to, (upper, lower, entity)))
    reach._bend = _natural_bend(*limb, _front(skeleton, upper, [0.0, 0.0, 0.0]))
    reach._found[0] = upper


def bind_feet(world: World, entity: int) -> None:
    feet, skeleton = world.get(entity, Feet), Skeleton.of(world, entity, Feet)
    legs = [_leg(world, entity, skeleton, leg) for leg in feet.legs]
    shared = skeleton.above(legs[0][sizes.THIGH])
    for thigh, _, _ in legs[1:]:
        shared = [joint for joint in shared if joint in skeleton.above(thigh)]
    hips = shared[0] if feet.hips is None else skeleton.find([feet.hips])[0]
    if hips not in shared:
        raise BadValueError(
            f"{skeleton.what} has hips, {world.describe(hips)}, that are not above all its legs. "
            "Leave `hips` out."
        )
    if hips == entity:
        raise BadValueError(
            f"{skeleton.what} has no joint above all its legs but the entity itself. Put the legs "
            "below a joint for the hips."
        )
    front = _front(skeleton, hips, feet.front.tolist())
    for axes, leg in zip(feet._axes, legs, strict=False):
        paths = tuple(map(skeleton.rests_down_to, leg))
        axes[sizes.KNEE_FRONT] = _natural_bend(*paths, front)
        axes[sizes.TOE_FRONT] = _way_in(paths[sizes.FOOT], front)
    feet._legs[...] = 0
    feet._found[: sizes.FIRST_LEG + 3 * len(legs)] = [hips, *(each for leg in legs for each in leg)]


def _leg(world: World, owner: int, skeleton: Skeleton, leg: tuple[Any, ...]) -> list[int]:
    joints = skeleton.find(joint for joint in leg if joint is not None)
    if len(joints) == 1:
        joints = [*skeleton.above(joints[0])[1::-1], joints[0]]
    if len(joints) < 3 or owner not in skeleton.above(joints[0]):
        raise BadValueError(
            f"{skeleton.what} finds no thigh and shin above {leg[-1]!r}. Name the ankle joint, "
            "or give that leg as (thigh, shin, foot)."
        )
    _check_descending(world, skeleton, joints[:2], "Give a leg as (thigh, shin, foot).")
    return joints


def _check_descending(world: World, skeleton: Skeleton, joints: list[int], remedy: str) -> None:
    for upper, lower in pairwise(joints):
        if upper not in skeleton.above(lower):
            raise BadValueError(
                f"{skeleton.what} needs {world.describe(lower)} to be below "
                f"{world.describe(upper)}. {remedy}"
            )


def _front(skeleton: Skeleton, joint: int, given: list[float]) -> Vector:
    """A glTF model faces +Z, and anything else -Z."""
    if given[0] or given[2]:
        return _unit((given[0], 0.0, given[2]))
    return 0.0, 0.0, 1.0 if skeleton.is_of_a_model(joint) else -1.0


@lru_cache(maxsize=256)
def _natural_bend(upper: Path, lower: Path, end: Path, front: Vector) -> Vector:
    """In the upper joint's space, which way the middle joint goes when a straight limb bends.

    That is to the front or the back, as it rests. If it rests straight, a knee goes to the front
    and an elbow to the back.
    """
    a, b, c = map(_origin, (upper, lower, end))
    bone, line = _less(b, a), _less(c, a)
    along = _unit(line)
    out = _less(bone, tuple(each * _dot(bone, along) for each in along))
    ahead = _dot(out, front)
    if abs(ahead) <= _CLEAR_BEND * math.sqrt(_dot(line, line)):
        is_leg = c[1] < 0.3 * a[1]
        ahead = 1 if is_leg else -1
    return _way_in(upper, front if ahead > 0 else _less((0, 0, 0), front))


@lru_cache(maxsize=256)
def _way_in(path: Path, way: Vector) -> Vector:
    """A direction of the model, as a unit vector in the space of the joint at the end of `path`."""
    for _, (x, y, z, w), scale in path:
        way = _rotated((-x, -y, -z, w), way)
        way = tuple(part / (size or 1) for part, size in zip(way, scale, strict=True))
    return _unit(way)


def _origin(path: Path) -> Vector:
    point: Vector = 0.0, 0.0, 0.0
    for position, rotation, scale in reversed(path):
        point = _rotated(rotation, tuple(a * b for a, b in zip(point, scale, strict=True)))
        point = tuple(a + b for a, b in zip(point, position, strict=True))
    return point


# Plain floats, since these few sums are state and must be the same on every machine.


def _rotated(rotation: Vector, v: Vector) -> Vector:
    *axis, w = rotation
    k = 2 / (_dot(tuple(axis), tuple(axis)) + w * w or 1)
    once = _cross(tuple(axis), v)
    twice = _cross(tuple(axis), once)
    return tuple(a + k * (w * b + c) for a, b, c in zip(v, once, twice, strict=True))


def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def _less(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


def _unit(v: Vector) -> Vector:
    """It never has a -0.0. The caches above take that for 0.0, but a checksum does not."""
    length = math.sqrt(_dot(v, v)) or 1.0
    return v[0] / length + 0.0, v[1] / length + 0.0, v[2] / length + 0.0
