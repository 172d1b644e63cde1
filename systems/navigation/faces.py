"""A world's fixed colliders and doors, as the triangles that a bake reads."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from stepframe.engine.arrays import Array, Doubles, Longs, frozen
from stepframe.engine.collision import parts
from stepframe.engine.errors import BadValueError, warn
from stepframe.engine.maths import portable
from stepframe.engine.navigation import bake_parts
from stepframe.engine.physics.scene import Scene
from stepframe.engine.world.world import World
from stepframe.systems.physics.mirror import scene_of

_BOX_POINTS = np.indices((2, 2, 2)).reshape(3, 8).T * 2.0 - 1
_BOX_SIDES = np.array(
    [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
)
_HALVES = [0, 1, 2, 0, 2, 3]
"""The two triangles of a quad."""
_BOX_TRIANGLES = _BOX_SIDES[:, _HALVES].reshape(-1, 3)
_ROUNDNESS = 0.02
"""Metres by which the middle of a triangle of a sphere or a capsule may lie below its corners."""
_MOST_RINGS = 64
"""In a quarter of a turn."""
_UPRIGHT = 1e-7
"""A face whose normal has no larger an upward part is vertical."""


class Triangles(NamedTuple):
    corners: Doubles
    """(n, 3, 3), in the world. Those of a convex solid run counter-clockwise seen from outside."""
    items: Longs
    """(n,): the collider of each, as a number in the scene."""


def entities_with(world: World, kind: type) -> Longs:
    """In ascending order."""
    storage = world.storage
    return storage.entities[storage.rows(kind)] if storage.has(kind) else np.zeros(0, np.int64)


def faces_of(world: World, layer_mask: int, doors: Longs, max_slope: float) -> Array:
    """Records of `bake_parts.FACE`, in the world's space, and in the order of their entities."""
    scene = scene_of(world)
    items, solids = scene.arrays["items"], scene.arrays["solids"]
    _refuse_unplaced(world, items)
    is_collider = (items["leaf"] != 0) & (items["role"] & parts.COLLIDES != 0)
    is_solid = is_collider & ~items["trigger"]
    door_of = _doors_by_item(world, items, doors, is_collider)
    is_scenery = is_solid & (items["motion"] == parts.FIXED) & (items["layer_mask"] != 0)
    is_scenery &= items["layers"] & layer_mask != 0
    corners, owners = _triangles(scene, np.flatnonzero(is_scenery | (door_of != 0)))

    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    x, y, z = normals.T
    lengths = np.sqrt(x * x + y * y + z * z)
    sides = np.where(y < 0, bake_parts.UNDERSIDE, bake_parts.TOP)
    sides[solids["form"][owners] == parts.MESH] = bake_parts.SHEET
    order = np.lexsort((sides, items["entity"][owners]))
    order = order[lengths[order] > 0]
    owners = owners[order]

    faces = np.zeros(len(order), bake_parts.FACE)
    faces["corners"], faces["side"], faces["door"] = corners[order], sides[order], door_of[owners]
    faces["base"] = solids["low"][owners, 1]
    _set_planes(faces, normals[order] / np.copysign(lengths, y)[order, None], max_slope)
    faces["built"] |= solids["form"][owners] == parts.BOX
    faces["curved"] = solids["form"][owners] == parts.ROUND
    return faces


def _set_planes(faces: Array, normals: Doubles, max_slope: float) -> None:
    up = normals[:, 1:2]
    up[up < _UPRIGHT] = 0
    faces["normal"] = normals
    faces["slope"] = -normals[:, ::2] / np.where(up > 0, up, np.inf)
    a, b, c = faces["corners"][..., 1].T
    faces["lowest"] = np.minimum(a, np.minimum(b, c))
    faces["highest"] = np.maximum(a, np.maximum(b, c))
    is_gentle = up[:, 0] >= portable.cos(max_slope) - 1e-4  # The same as for a Character.
    faces["walkable"] = is_gentle & (faces["side"] != bake_parts.UNDERSIDE)
    faces["built"] = faces["lowest"] == faces["highest"]
    x, y, z = normals.T
    widest = 2 * bake_parts.STRIDE
    faces["bevel"] = (faces["highest"] - faces["lowest"]) * y <= widest * np.sqrt(x * x + z * z)


def _refuse_unplaced(world: World, items: Array) -> None:
    lost = items["unusable"] & (items["role"] & parts.COLLIDES != 0)
    if lost.any():
        raise BadValueError(
            f"A NavMesh cannot be baked with the collider of "
            f"{world.describe(int(items['entity'][lost].min()))}, which has no place. Give its "
            "Transform and its ancestors' finite numbers, and no scale of 0."
        )


def _doors_by_item(world: World, items: Array, doors: Longs, is_collider: Array) -> Longs:
    """One more than the number of the door whose footprint each item is part of, or 0."""
    if not len(doors):
        return np.zeros(len(items), np.int64)
    places = np.searchsorted(doors, items["entity"]).clip(max=len(doors) - 1)
    own = np.where(doors[places] == items["entity"], places + 1, 0)
    door_of, above = own * is_collider, items["parent"] * is_collider
    while (above := above * (door_of == 0)).any():
        door_of, above = door_of + own[above], items["parent"][above]
    # A trigger that opens a door is no part of it. But a door may be nothing more than a trigger.
    has_solid = np.isin(door_of, door_of[~items["trigger"]])
    door_of[items["trigger"] & has_solid] = 0
    for door in np.delete(doors, door_of[door_of != 0] - 1).tolist():
        warn(
            f"The NavDoor of {world.describe(door)} has no Collider, so it will never shut a way. "
            "Give one to its entity or to a descendant."
        )
    return door_of


def _triangles(scene: Scene, chosen: Longs) -> Triangles:
    items, solids = scene.arrays["items"], scene.arrays["solids"]
    forms = solids["form"][chosen]
    found = [_placed(solids, chosen[forms == parts.BOX], _BOX_POINTS, _BOX_TRIANGLES)]
    rounds = chosen[forms == parts.ROUND]
    rings = np.ceil(math.pi / 4 * np.sqrt(solids["radius"][rounds] / _ROUNDNESS))
    rings = rings.clip(2, _MOST_RINGS).astype(np.int64)
    found += [_rounded(solids, rounds[rings == count], count) for count in set(rings.tolist())]
    shaped = chosen[forms >= parts.HULL]
    shapes = items["shape"][shaped]
    for number in set(shapes.tolist()):
        piece = scene.pieces[number]
        assert piece.geometry is not None
        points = piece.geometry.points
        mesh = (points, piece.geometry.triangles) if piece.kind == "mesh" else _hull(points)
        found.append(_placed(solids, shaped[shapes == number], *mesh))
    return Triangles(*(np.concatenate(arrays) for arrays in zip(*found, strict=True)))


def _hull(points: Array) -> tuple[Array, Array]:
    from stepframe.engine.physics.building import hull  # This loads rapier.

    if polyhedron := hull(points).as_convex_polyhedron():
        return polyhedron.to_trimesh()
    # It is too flat for rapier, which then collides with the box around it too.
    return np.where(_BOX_POINTS > 0, points.max(axis=0), points.min(axis=0)), _BOX_TRIANGLES


def _placed(solids: Array, chosen: Longs, points: Array, triangles: Array) -> Triangles:
    """One set of triangles, in the space of each of some solids."""
    x, y, z, origin = (solids[name][chosen][:, None] for name in ("x", "y", "z", "origin"))
    placed = origin + x * points[:, :1] + y * points[:, 1:2] + z * points[:, 2:]
    corners = placed[:, triangles]
    is_mirrored = (np.cross(x, y) * z).sum(axis=(1, 2)) < 0
    corners[is_mirrored] = corners[is_mirrored][:, :, ::-1]
    return Triangles(corners.reshape(-1, 3, 3), chosen.repeat(len(triangles)))


def _rounded(solids: Array, chosen: Longs, rings: int) -> Triangles:
    """Spheres and capsules."""
    directions, ends, triangles = _capsule(rings)
    half, radius = solids["y"][chosen], solids["radius"][chosen][:, None, None]
    angle = math.pi / 4 / rings
    radius = radius * (1 + angle * angle / 2)  # So that they stray as far outside as inside.
    up = _unit(np.where(half.any(axis=1, keepdims=True), half, (0, 1, 0)))
    side = _unit(np.cross(up, np.where(np.abs(up[:, 2:]) < 0.9, (0, 0, 1), (1, 0, 0))))
    x, y, z = side[:, None], up[:, None], np.cross(side, up)[:, None]
    around = x * directions[:, :1] + y * directions[:, 1:2] + z * directions[:, 2:]
    placed = solids["origin"][chosen][:, None] + half[:, None] * ends + radius * around
    return Triangles(placed[:, triangles].reshape(-1, 3, 3), chosen.repeat(len(triangles)))


def _unit(vectors: Doubles) -> Doubles:
    x, y, z = vectors.T
    units: Doubles = vectors / np.sqrt(x * x + y * y + z * z)[:, None]
    return units


@cache
def _capsule(rings: int) -> tuple[Doubles, Doubles, Longs]:
    """Directions from the axis, (n, 3); which end of it each is from, (n, 1); and triangles."""
    turn = np.arange(4 * rings) * (math.pi / 2 / rings)
    heights = np.append(portable.sin(turn[:rings]), 1.0)  # From the equator to the pole.
    y, width = np.append(-heights[::-1], heights)[:, None], np.append(heights, heights[::-1])
    x, z = width[:, None] * portable.sin(turn), width[:, None] * portable.cos(turn)
    directions = np.stack(np.broadcast_arrays(x, y, z), axis=-1).reshape(-1, 3)
    ends = np.repeat([-1.0, 1.0], len(directions) // 2)[:, None]
    grid = np.arange(len(directions)).reshape(-1, len(turn))
    turned = np.roll(grid, -1, axis=1)
    quads = np.stack([grid[:-1], turned[:-1], turned[1:], grid[1:]], axis=-1)
    return frozen(directions), frozen(ends), frozen(quads[..., _HALVES].reshape(-1, 3))
