"""The step of every `NavAgent`. Everything is checked before anything changes."""

from typing import NoReturn

import numpy as np

from stepframe.components.character import Character
from stepframe.components.nav_agent import Arrived, NavAgent, Unreachable
from stepframe.engine.collision.limits import LARGEST
from stepframe.engine.errors import BadValueError, StateError, describe
from stepframe.engine.navigation.crowd_gathering import ALL_VALID, gather
from stepframe.engine.navigation.crowd_planning import search_ways
from stepframe.engine.navigation.crowd_pushing import rank_by_age, rank_by_right_of_way
from stepframe.engine.navigation.crowd_stepping import look_ahead, move, take_changes, take_roles
from stepframe.engine.navigation.statuses import ARRIVED, WALKING
from stepframe.engine.world.world import World
from stepframe.systems.navigation.crowd import Crowd
from stepframe.systems.navigation.mesh import NavMesh
from stepframe.systems.physics import columns

_NUMBERS = "speed", "radius", "stop_distance", "turn_speed", "goal"


def step(world: World) -> None:
    if not world.storage.holds(NavMesh):
        _stand(world)
        return
    crowd = world.cached(Crowd).refresh(world, world.resource(NavMesh))
    if (row := gather(crowd.address)) != ALL_VALID:
        _refuse(world, row)
    for each in (take_changes, search_ways, take_roles, look_ahead):
        each(crowd.address)
    rows = crowd["agent_rows"]
    ranking = crowd["ranking"][: len(rows)]
    for rank in (rank_by_age, rank_by_right_of_way):
        rank(crowd.address)
        ranking.sort()  # No two keys are equal, so every way of sorting agrees.
    if move(crowd.address):
        events = crowd["movers"]["event"][: len(rows)]
        (which,) = events.nonzero()
        entities = world.storage.entities[rows[which]].tolist()
        for entity, event in zip(entities, events[which].tolist(), strict=True):
            world.emit(Arrived(entity) if event == ARRIVED else Unreachable(entity))


def _stand(world: World) -> None:
    """With no mesh, as between two levels, agents may wait but not walk."""
    rows, fields = world.storage.rows(NavAgent), world.storage.columns(NavAgent)
    if len(walking := rows[fields["_status"][rows] == WALKING]):
        raise StateError(
            f"The NavAgent of {world.describe(world.storage.entities[walking[0]])} has a goal, but "
            "the world has no NavMesh resource. Once the level is spawned, call "
            "world.set_resource(sf.NavMesh.bake(world))."
        )
    fields["velocity"][rows] = fields["link"][rows] = 0


def _refuse(world: World, row: int) -> NoReturn:
    """Raise an error that names the field or the place that is out of range."""
    rows, entity = np.array([row], np.int32), int(world.storage.entities[row])
    columns.checked(world, NavAgent, _NUMBERS, rows)
    if world.has(entity, Character):
        columns.checked(world, Character, ("radius",), rows)
    raise BadValueError(
        f"The NavAgent of {world.describe(entity)} is at "
        f"{describe(world.world_matrix(entity)[:3, 3].tolist())}. Its Transform and its ancestors' "
        f"need finite numbers within {LARGEST:g}, and a rotation that is not all zeros."
    )
