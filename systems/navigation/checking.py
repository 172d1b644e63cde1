"""The checks of a navigation mesh's arrays, which may come from a game or from a damaged save."""

from typing import Any

import numpy as np

from stepframe.engine import checks
from stepframe.engine.arrays import Array, frozen
from stepframe.engine.errors import BadValueError
from stepframe.engine.navigation.parts import NONE
from stepframe.systems.navigation.layout import CORNERS, Layout
from stepframe.systems.navigation.topology import corners_of, turns, twins_of

FARTHEST = 1e6
"""In metres. Beyond that, 32 bits cannot tell apart places a hand's width from each other."""


def checked_layout(given: dict[str, Any]) -> Layout:
    """Read-only copies of the arguments of `NavMesh` that have the names of a layout's fields."""
    vertices = _places(given["vertices"], "vertices", 3)
    polygons = _polygons(given["polygons"], len(vertices))
    owners, starts, following = corners_of(polygons)
    _check_shapes(vertices.astype(np.float64)[starts], owners, following)
    twins = twins_of(starts, following)
    neighbours = np.full_like(polygons, NONE)
    neighbours[polygons >= 0] = np.where(twins == NONE, NONE, owners[twins])
    door_entities = _integers(given["door_entities"], "door_entities", None, 1, 2**63 - 1)
    doors = _doors(given["doors"], len(polygons), len(door_entities))
    link_ends = _places(given["link_ends"], "link_ends", 2, 3)
    both_ways = checks.numbers(given["link_both_ways"], "NavMesh.link_both_ways", "b")
    _check_length(both_ways, "link_both_ways", len(link_ends))
    link_entities = _integers(given["link_entities"], "link_entities", len(link_ends), 1, 2**63 - 1)
    arrays = vertices, polygons, neighbours, doors, door_entities
    return Layout(*map(frozen, (*arrays, link_ends, both_ways.astype(np.bool_), link_entities)))


def _places(value: Any, name: str, *shape: int) -> Array:
    what = f"NavMesh.{name}"
    if not checks.numbers(value, what).size:
        return np.zeros((0, *shape), np.float32)
    places = checks.finite_floats(value, what, None, *shape)
    if abs(places).max() > FARTHEST:
        raise BadValueError(f"{what} must be within {FARTHEST:,.0f} m of the origin.")
    return places


def _check_length(array: Array, name: str, length: int | None) -> None:
    if array.ndim != 1 or length not in (None, len(array)):
        wanted = "n" if length is None else length
        raise BadValueError(f"NavMesh.{name} must have shape ({wanted},), not {array.shape}.")


def _integers(value: Any, name: str, length: int | None, low: int, high: int) -> Array:
    array = checks.numbers(value, f"NavMesh.{name}", "iu")
    _check_length(array, name, length)
    for extreme in (array.min(), array.max()) if len(array) else ():
        checks.integer(extreme, f"Each of NavMesh.{name}", low, high)
    return array.astype(np.int64)


def _doors(value: Any, polygons: int, doors: int) -> Array:
    """Each polygon has an index, or a row of them."""
    if value is None:
        return np.full((polygons, 1), NONE, np.int32)
    given = checks.numbers(value, "NavMesh.doors", "iu")
    rows = given[:, None] if given.ndim == 1 else given
    if rows.ndim != 2 or len(rows) != polygons or rows.size < polygons:
        raise BadValueError(
            f"NavMesh.doors must have shape ({polygons},) or ({polygons}, n), not {given.shape}."
        )
    _integers(rows.ravel(), "doors", None, NONE, doors - 1)
    return np.array(rows, np.int32, order="C") if polygons else np.zeros((0, 1), np.int32)


def _polygons(value: Any, vertices: int) -> Array:
    given = checks.numbers(value, "NavMesh.polygons", "iu")
    if not given.size:
        return np.zeros((0, CORNERS), np.int32)
    if given.ndim != 2 or not 3 <= given.shape[1] <= CORNERS:
        raise BadValueError(
            f"NavMesh.polygons must have a row of 3 to {CORNERS} indices for each polygon, and not "
            f"the shape {given.shape}. Fill up shorter rows with -1."
        )
    _integers(given.ravel(), "polygons", None, NONE, vertices - 1)
    polygons = np.full((len(given), CORNERS), NONE, np.int32)
    polygons[:, : given.shape[1]] = given
    is_used = polygons >= 0
    is_bad = ~is_used[:, 2] | (is_used[:, 1:] > is_used[:, :-1]).any(axis=1)
    if is_bad.any():
        raise BadValueError(
            f"NavMesh.polygons[{is_bad.argmax()}] must be at least three indices, and then any -1s."
        )
    return polygons


def _check_shapes(points: Array, owners: Array, following: Array) -> None:
    """Each argument has a row for each corner of each polygon."""
    edges = points[following] - points
    lengths = abs(edges[:, 0]) + abs(edges[:, 2])
    is_bad = lengths == 0
    # Corners that were in line may not quite be so in 32 bits.
    slack = 1e-4 + 1e-6 * abs(points).max(initial=0)
    others, areas = following, np.zeros(len(points))
    for _ in range(CORNERS - 2):
        others = following[others]
        spans = turns(edges, points[others] - points)
        is_bad |= spans < -slack * (lengths + abs(points[others] - points).sum(axis=1))
        areas = np.maximum(areas, spans)
    is_bad |= areas <= 0
    if is_bad.any():
        raise BadValueError(
            f"NavMesh.polygons[{owners[is_bad.argmax()]}] must be convex, have an area, and run "
            "counter-clockwise, all as seen from above."
        )
