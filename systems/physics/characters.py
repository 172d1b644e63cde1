"""Walking characters, oldest first, once bodies have moved: so they ride and dodge without lag."""

import math

import numpy as np

from stepframe.components.character import Character
from stepframe.engine.physics.simulation import Simulation
from stepframe.engine.physics.walking import Footing, Gait, Walker
from stepframe.engine.world.world import World
from stepframe.systems.physics import columns
from stepframe.systems.physics.roster import Roster, Survey

_FIELDS = (
    *("step_height", "max_slope", "push_force", "gravity_scale", "_jump"),
    *("velocity", "_walk", "_drift", "_ground_pose"),
)
_TOP_SPEED = 400.0  # Metres a second, as rapier limits bodies.


def read(world: World, roster: Roster) -> list[list[float]]:
    """The `_FIELDS` of each character."""
    if not len(roster.walkers):
        return []
    table: list[list[float]] = columns.checked(
        world, Character, _FIELDS, roster.walker_rows
    ).tolist()
    return table


def teleported(roster: Roster, seen: Survey) -> list[bool]:
    """Whether the game has put each character somewhere else since the latest step."""
    if not len(roster.walkers):
        return []
    gaps = seen.body_poses[roster.walkers, :3] - seen.bodies.seen[roster.walkers, :3]
    return [any(each) for each in (np.abs(gaps) > 0).tolist()]  # A new row's NaN is no gap.


def walk(
    world: World,
    roster: Roster,
    simulation: Simulation,
    table: list[list[float]],
    placed: list[bool],
    gravity: float,
) -> list[int]:
    """Move them, with `gravity` along Y. Returns the indices of the bodies that moved."""
    named, rows = columns.columns_of(world, Character), roster.walker_rows
    entities = roster.bodies[roster.walkers]
    pieces = roster.pieces[roster.colliders.searchsorted(entities)]
    grounds, after, moved = named["ground"][rows].tolist(), [], []
    for number, (index, entity) in enumerate(
        zip(roster.walkers.tolist(), entities.tolist(), strict=True)
    ):
        fields = table[number]
        pull, jump, wanted = gravity * fields[3], fields[4], fields[8:11]
        rise = math.sqrt(2 * abs(pull) * jump) if jump else fields[6]
        rise = min(max(rise if pull else wanted[1], -_TOP_SPEED), _TOP_SPEED)
        ground_pose = (0.0,) * 7 if placed[number] else fields[14:]
        before = Footing(grounds[number], ground_pose, fields[11:14], (0.0, rise, 0.0))
        walker = Walker(simulation, entity, pieces[number], Gait(*fields[:3]))
        after.append(walker.advance(before, wanted, pull))
        if walker.moved:
            simulation.bodies.solved[index, :3] = walker.feet.to_tuple()
            moved.append(index)
    for name, values in zip(
        ("ground", "_ground_pose", "_drift", "velocity"), zip(*after, strict=True), strict=True
    ):
        named[name][rows] = values
    named["grounded"][rows] = named["ground"][rows] != 0
    named["_walk"][rows] = named["_jump"][rows] = 0
    if moved:
        simulation.world.update_query_pipeline()
    return moved
