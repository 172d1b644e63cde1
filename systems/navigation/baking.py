"""`bake_layout`: from a world's fixed colliders to the polygons that an agent can walk on.

engine/navigation/bake_parts.py describes the method.
"""

import math
from typing import SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from stepframe.components.bodies import bounded
from stepframe.components.navigation import NavDoor, NavLink
from stepframe.engine import checks
from stepframe.engine.arrays import Array, Doubles, Ints
from stepframe.engine.errors import BadValueError, describe
from stepframe.engine.kernels.bundles import Bundle
from stepframe.engine.navigation import (
    bake_clearance,
    bake_floors,
    bake_merging,
    bake_parts,
    bake_simplifying,
    bake_triangulating,
)
from stepframe.engine.navigation.bake_parts import NONE
from stepframe.engine.world.world import World
from stepframe.systems.navigation import grid as grids
from stepframe.systems.navigation import zones
from stepframe.systems.navigation.faces import entities_with, faces_of
from stepframe.systems.navigation.grid import Body, Grid
from stepframe.systems.navigation.layout import CORNERS, Layout, empty_layout

_BLOCK = 8.0, 2.5, 8.0
"""Metres: about a room."""


def bake_layout(
    world: World,
    *,
    radius: float = 0.3,
    height: float = 1.8,
    step_height: float = 0.3,
    max_slope: float = math.pi / 4,
    cell_size: float | None = None,
    layer_mask: SupportsIndex = checks.ALL_LAYERS,
    bounds: ArrayLike | None = None,
) -> Layout:
    """It checks its arguments, and changes nothing in the world.

    `bounds` is the lowest and the highest corner of a box, outside which there is no mesh.
    """
    checks.instance(world, World, "NavMesh.bake's world")
    body = Body(
        checks.number(radius, "NavMesh.bake's radius", 0.02, 500),
        checks.number(height, "NavMesh.bake's height", 0.04, 1000),
        checks.number(step_height, "NavMesh.bake's step_height", 0, 1000),
        checks.number(max_slope, "NavMesh.bake's max_slope, in radians,", 0, 1.5),
    )
    cell = grids.usual_cell(body)
    if cell_size is not None:
        cell = checks.number(cell_size, "NavMesh.bake's cell_size", 0.005, 100)
    mask = checks.layer_mask(layer_mask, "NavMesh.bake's layer_mask")
    box = _checked_bounds(bounds)

    doors = entities_with(world, NavDoor)
    layout = _with_links(world, empty_layout()._replace(door_entities=doors))
    faces = faces_of(world, mask, doors, body.max_slope)
    # The mesh is to reach the bounds, so the floors must reach farther.
    box[:, ::2] += np.array([[-1], [1]]) * grids.kept_distance(body, cell)
    ground = faces["corners"][faces["walkable"] & (faces["door"] == 0)]
    ground = ground[_meets(ground, box[0], box[1])].reshape(-1, 3)
    if not len(ground):
        return layout
    low = np.maximum(box[0], ground.min(axis=0) - cell)
    high = np.minimum(box[1], ground.max(axis=0) + cell)
    grid = grids.make_grid(body, cell, low, high)
    bake = _start(grid, faces)
    samples = bake_floors.count_hits(bake.address)
    if samples > grids.MOST_SAMPLES:
        grids.refuse_size(cell, low, high, samples)
    _find_floors(bake, samples)
    if not _triangulate(bake):
        return layout
    _simplify(bake, grid)
    _merge(bake)
    return _with_polygons(bake, grid, layout)


def _checked_bounds(bounds: ArrayLike | None) -> Doubles:
    if bounds is None:
        return np.array([[-np.inf] * 3, [np.inf] * 3])
    what = "NavMesh.bake's bounds"
    box = checks.numbers(bounds, what).astype(np.float64)
    if box.shape != (2, 3) or not (box[0] <= box[1]).all():
        raise BadValueError(
            f"{what} are {describe(bounds)}. Give the lowest corner of a box and then its highest, "
            "such as ((-50, -5, -50), (50, 20, 50))."
        )
    box[:, 1] += -bake_floors.FLUSH, bake_floors.FLUSH  # A floor right on them is inside.
    return box


def _with_links(world: World, layout: Layout) -> Layout:
    entities = entities_with(world, NavLink)
    if not len(entities):
        return layout
    links = [world.get(entity, NavLink) for entity in entities.tolist()]
    ends = np.stack([world.world_position(entities), [link.to for link in links]], axis=1)
    for entity, pair in zip(entities.tolist(), ends, strict=True):
        bounded(pair, f"The NavLink of {world.describe(entity)}")
    return layout._replace(
        link_ends=np.array(ends, np.float32, order="C"),
        link_both_ways=np.array([link.both_ways for link in links], np.bool_),
        link_entities=entities,
    )


def _meets(corners: Doubles, low: Doubles, high: Doubles) -> Array:
    """Whether the box around each triangle meets another."""
    a, b, c = corners.transpose(1, 0, 2)
    is_apart = ((a < low) & (b < low) & (c < low)) | ((a > high) & (b > high) & (c > high))
    return ~np.asarray(is_apart.any(axis=1))


def _start(grid: Grid, faces: Array) -> Bundle:
    plan = grid.plan[0]
    faces["corners"] -= grid.origin
    for name in ("lowest", "highest", "base"):
        faces[name] -= grid.origin[1]
    # A solid that is far above or below may still have floors inside it.
    margin = np.array([plan["horizon"], np.inf, plan["horizon"]])
    faces = faces[_meets(faces["corners"], plan["low"] - margin, plan["high"] + margin)]
    plan["door_groups"] = zones.group_doors(faces, plan["horizon"], plan["height"])
    starts = np.zeros(plan["across"] * plan["deep"] + 1, np.int32)
    outline = np.zeros((2 * CORNERS, 3))
    return Bundle(bake_parts.BAKE, plan=grid.plan, faces=faces, starts=starts, outline=outline)


def _find_floors(bake: Bundle, samples: int) -> None:
    starts = bake["starts"]
    for _ in range(2):  # From differences to counts, and from those to the end of each node's hits.
        np.cumsum(starts, out=starts)
    bake["hits"] = np.zeros(samples, bake_parts.HIT)
    bake["undersides"] = np.zeros(len(starts), np.float32)
    bake_floors.list_hits(bake.address)
    bake_floors.cover_hits(bake.address)
    bake["floors"] = np.zeros(samples - np.count_nonzero(bake["hits"]["covered"]), bake_parts.FLOOR)
    count = bake_floors.choose_floors(bake.address)
    bake["floors"] = bake["floors"][:count]
    bake["hits"], bake["undersides"] = bake["hits"][:0].copy(), bake["undersides"][:0].copy()
    bake_floors.link_floors(bake.address)
    kinds = bake_parts.DOORS + int(bake["plan"]["door_groups"][0])
    bake["nearest"] = np.zeros(count * kinds, bake_parts.NEAREST)
    bake["queue"] = np.zeros(count + 1, np.int32)
    bake_clearance.measure(bake.address)


def _triangulate(bake: Bundle) -> bool:
    """Returns whether there is any triangle."""
    bake["numbers"] = np.zeros((len(bake["floors"]), 3), np.int32)
    bake_triangulating.find_inner(bake.address)
    bake_triangulating.triangulate(bake.address)
    vertices, triangles = int(bake["plan"]["vertices"][0]), int(bake["plan"]["triangles"][0])
    bake["points"], bake["zones"] = np.zeros((vertices, 3)), np.zeros(triangles, np.int32)
    bake["leaving"] = np.full(vertices, NONE, np.int32)
    for name in ("origins", "twins", "successors"):
        bake[name] = np.full(3 * triangles, NONE, np.int32)
    bake_triangulating.triangulate(bake.address)
    bake_triangulating.pair_edges(bake.address)
    zones.find_zones(bake)
    return triangles > 0


def _simplify(bake: Bundle, grid: Grid) -> None:
    plan, vertices, triangles = grid.plan[0], len(bake["points"]), len(bake["zones"])
    bake["changed_in"] = np.zeros(vertices, np.int32)
    bake["drifts"] = np.zeros(vertices, np.float32)
    bake["ring"] = np.zeros(triangles + 2 * CORNERS, np.int32)
    bake["queue"], bake["waiting"] = np.zeros(triangles, np.int32), np.zeros(triangles, np.bool_)
    keep, clearance, cell = plan[["keep", "clearance", "cell"]].tolist()
    # The border may stray only once its walls are straight and its corners are sharp.
    for stage, nearest, farthest in (
        (bake_simplifying.STRAIGHTEN, clearance - cell / 16, clearance + cell / 8),
        (bake_simplifying.MITRE, keep - cell / 16, clearance + cell / 4),
        (bake_simplifying.FINISH, keep - cell / 16, clearance + cell / 2.5),
    ):
        bake_simplifying.simplify(bake.address, (nearest, farthest), stage)


def _merge(bake: Bundle) -> None:
    origins, twins = bake["origins"], bake["twins"]
    edges = np.flatnonzero(origins != NONE)
    bake["successors"][edges] = np.roll(edges.reshape(-1, 3), -1, axis=1).ravel()
    bake["firsts"] = np.zeros(len(origins), np.bool_)
    bake["firsts"][edges[::3]] = True
    edges = edges[twins[edges] > edges]
    x, _, z = (bake["points"][origins[edges]] - bake["points"][origins[twins[edges]]]).T
    longest_first = edges[np.argsort(-(x * x + z * z), kind="stable")]
    bake_merging.merge(bake.address, longest_first, CORNERS)


def _polygon_edges(bake: Bundle) -> Array:
    """(polygons, CORNERS), padded with NONE."""
    firsts = np.flatnonzero(bake["firsts"])
    edges = np.full((len(firsts), CORNERS), NONE)
    edges[:, 0] = firsts
    for corner in range(1, CORNERS):
        following = bake["successors"][edges[:, corner - 1]]
        is_over = (edges[:, corner - 1] == NONE) | (following == firsts)
        edges[:, corner] = np.where(is_over, NONE, following)
    return edges


def _neighbours(bake: Bundle, edges: Array) -> Ints:
    is_edge = edges != NONE
    polygon_of = np.full(len(bake["origins"]) + 1, NONE, np.int32)  # The last is that of NONE.
    polygon_of[edges[is_edge]] = np.nonzero(is_edge)[0]
    return polygon_of[np.where(is_edge, bake["twins"][edges], NONE)]


def _without_specks(bake: Bundle, edges: Array) -> Array:
    """Leave out the islands that have no polygon as large as a cell, such as the top of a post."""
    corners = bake["points"][bake["origins"][np.where(edges == NONE, edges[:, :1], edges)]]
    x, _, z = (corners - corners[:, :1]).T
    areas = (z[:-1] * x[1:] - x[:-1] * z[1:]).sum(axis=0) / 2
    is_kept = np.append(areas >= np.square(bake["plan"]["cell"]), False)  # The last is for NONE.
    small, neighbours = np.flatnonzero(~is_kept[:-1]), _neighbours(bake, edges)
    while (is_joined := is_kept[neighbours[small]].any(axis=1)).any():
        is_kept[small[is_joined]] = True
        small = small[~is_joined]
    return np.delete(edges, small, axis=0)


def _by_place(bake: Bundle, edges: Array) -> Array:
    """Searches are quicker if polygons that are near in the level are near in memory."""
    x, y, z = np.floor(bake["points"][bake["origins"][edges[:, 0]]] / _BLOCK).T
    return edges[np.lexsort((x, z, y))]


def _with_polygons(bake: Bundle, grid: Grid, layout: Layout) -> Layout:
    edges = _by_place(bake, _without_specks(bake, _polygon_edges(bake)))
    is_edge, polygons = edges != NONE, np.full(edges.shape, NONE, np.int32)
    used, polygons[is_edge] = np.unique(bake["origins"][edges[is_edge]], return_inverse=True)
    return layout._replace(
        vertices=(bake["points"][used] + grid.origin).astype(np.float32),
        polygons=polygons,
        neighbours=_neighbours(bake, edges),
        doors=zones.doors_of(bake, edges[:, 0] // 3),
    )
