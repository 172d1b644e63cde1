"""Walking characters, oldest first, once bodies have moved: so they ride and dodge without lag."""

import math
from typing import NamedTuple

import numpy as np

from stepframe.components.character import Character
from stepframe.engine.physics.simulation import Simulation
from stepframe.engine.physics.walking import Footing, Gait, Walker
from stepframe.engine.world.world import World
from stepframe.systems.physics import columns
from stepframe.systems.physics.roster import Roster, Survey

_NUMBERS = *Gait._fields, "gravity_scale", "_jump"
_FIELDS = *_NUMBERS, "velocity", "_walk", "_drift", "_ground_pose"
_FOOTING = "ground", "_ground_pose", "_drift", "velocity"
_TOP_SPEED = 400.0  # Metres a second, as rapier limits bodies.


class Order(NamedTuple):
    """What a character is to do in a step."""

    gait: Gait
    footing: Footing
    walk: list[float]
    gravity: float


def read(world: World, roster: Roster, seen: Survey, gravity: float) -> list[Order]:
    """`gravity` is along Y."""
    rows = roster.walker_rows
    if not len(rows):
        return []
    table = columns.checked(world, Character, _FIELDS, rows)
    numbers, velocities, walks, drifts, ground_poses = np.split(table, (5, 8, 11, 14), axis=1)
    # One that the game has put somewhere else does not also go where its ground has gone.
    gaps = seen.body_poses[roster.walkers, :3] - seen.bodies.seen[roster.walkers, :3]
    ground_poses[(np.abs(gaps) > 0).any(axis=1)] = 0  # The NaN of a new row is no gap.
    grounds, orders = columns.columns_of(world, Character)["ground"][rows], []
    parts = numbers, velocities[:, 1], walks, drifts, ground_poses, grounds
    for own, rise, wanted, drift, pose, ground in zip(*(p.tolist() for p in parts), strict=True):
        *gait, gravity_scale, jump = own
        pull = gravity * gravity_scale
        if not pull:
            rise = wanted[1]
        elif jump:
            rise = math.sqrt(2 * abs(pull) * jump)
        velocity = 0.0, min(max(rise, -_TOP_SPEED), _TOP_SPEED), 0.0
        orders.append(Order(Gait(*gait), Footing(ground, pose, drift, velocity), wanted, pull))
    return orders


def walk(world: World, roster: Roster, simulation: Simulation, orders: list[Order]) -> list[int]:
    """Returns the indices of the bodies that moved."""
    footings, moved = [], []
    for index, order in zip(roster.walkers.tolist(), orders, strict=True):
        entity = roster.bodies.item(index)
        below = roster.carried.get(entity, ())
        walker = Walker(simulation, entity, roster.piece(entity), order.gait, below)
        footings.append(walker.advance(order.footing, order.walk, order.gravity))
        if walker.moved:
            simulation.bodies.solved[index, :3] = walker.feet.to_tuple()
            moved.append(index)
    named, rows = columns.columns_of(world, Character), roster.walker_rows
    for name, values in zip(_FOOTING, zip(*footings, strict=True), strict=True):
        named[name][rows] = values
    named["grounded"][rows] = named["ground"][rows] != 0
    named["_walk"][rows] = named["_jump"][rows] = 0
    if moved:
        simulation.world.update_query_pipeline()
    return moved
