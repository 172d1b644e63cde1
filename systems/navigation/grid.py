"""The grid that a bake samples a level on, and the limits of its size."""

import math
from typing import NamedTuple, NoReturn

import numpy as np

from stepframe.engine.arrays import Array, Doubles
from stepframe.engine.errors import BadValueError
from stepframe.engine.maths import portable
from stepframe.engine.navigation import bake_parts

MOST_SAMPLES = 12_000_000
"""Nodes of the grid, and also places where a node meets a floor. Each takes about 100 bytes."""
_USUAL_CELL = 0.15
"""Metres: fine enough for stairs, whoever climbs them."""
_LEEWAY = 9e-4
"""A Character climbs a millimetre more than its `step_height`."""
_BUMPS = 0.02, 0.08
"""Metres. Edges as low as the first are never in the way, and only those up to the second may be
passed though they are above `step_height`."""
_LEAST_QUANTA = 8
"""In a cell."""


class Body(NamedTuple):
    """The agent that a mesh is for, as a `Character` has it."""

    radius: float
    height: float
    step_height: float
    max_slope: float


class Grid(NamedTuple):
    plan: Array
    """One record of `bake_parts.PLAN`."""
    origin: Doubles


def usual_cell(body: Body) -> float:
    return min(body.radius / 2, _USUAL_CELL)


def kept_distance(body: Body, cell: float) -> float:
    """With less, a thin wall could slip between two nodes that are both inside the mesh."""
    return max(body.radius, 1.5 * cell)


def make_grid(body: Body, cell: float, low: Doubles, high: Doubles) -> Grid:
    """For the floors in a box."""
    farthest = float(np.abs([low[::2], high[::2]]).max()) + 4 * cell
    # A power of two: no finer than float32 is out there, and about a hundredth of a cell.
    quantum = math.ldexp(1.0, max(math.frexp(farthest)[1] - 24, math.frexp(cell)[1] - 8))
    if count_nodes(low, high, cell) > MOST_SAMPLES:
        refuse_size(cell, low, high, count_nodes(low, high, cell))
    if cell < _LEAST_QUANTA * quantum:
        raise BadValueError(
            f"The level reaches {farthest:,.0f} m from the origin, where positions are too coarse "
            f"for cells of {cell:g} m. Move it nearer, or give "
            f"cell_size={_LEAST_QUANTA * quantum:g}."
        )
    keep = kept_distance(body, cell)
    cell = math.ceil(cell / quantum) * quantum
    origin = (np.floor(low / cell) - 1) * cell
    # Levels are built on round numbers, and a node exactly on an edge is the least sure.
    origin += math.floor(0.37 * cell / quantum) * quantum

    plan = np.zeros(1, bake_parts.PLAN)
    plan["radius"], plan["height"] = body.radius, body.height
    # Whatever its step_height, a capsule rolls over an edge that it meets at a walkable angle.
    rolled = body.radius * (1 - portable.cos(body.max_slope))
    bump = np.clip(0.9 * rolled, *_BUMPS)
    plan["step"] = min(max(body.step_height, bump), 0.9 * body.height) + _LEEWAY
    plan["rolled"] = rolled
    plan["cell"], plan["quantum"] = cell, quantum
    plan["across"], _, plan["deep"] = np.floor((high - origin) / cell) + 2
    plan["low"], plan["high"] = low - origin, high - origin
    plan["crack"], plan["tread"] = min(cell, body.radius) / 3, max(cell, usual_cell(body))
    plan["keep"], plan["clearance"] = keep, keep + cell / 5
    plan["horizon"] = keep + 2.5 * cell
    return Grid(plan, origin)


def count_nodes(low: Doubles, high: Doubles, cell: float) -> float:
    across, _, deep = ((high - low) / cell + 4).tolist()
    return float(across * deep)


def refuse_size(cell: float, low: Doubles, high: Doubles, samples: float) -> NoReturn:
    across, _, deep = (high - low).tolist()
    enough = cell * math.sqrt(samples / MOST_SAMPLES) * 1.1
    while count_nodes(low, high, enough) > MOST_SAMPLES / 1.2:
        enough *= 1.1
    coarser = (
        f" Or give cell_size={enough:.2g}, though gaps of less than {5 * enough:.2g} m may then be "
        "closed."
    )
    side = math.sqrt(across * deep * MOST_SAMPLES / samples) * 0.95
    raise BadValueError(
        f"The level's floors span {across:,.0f} x {deep:,.0f} m, which is too large for cells of "
        f"{cell:g} m: it would take {samples / 1e6:,.0f} million samples, and the limit is "
        f"{MOST_SAMPLES / 1e6:g} million. Bake only where agents go, with bounds=(low, high) of up "
        f"to {side:,.0f} x {side:,.0f} m.{coarser if enough < 10 else ''}"
    )
