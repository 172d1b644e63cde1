"""The steps that wait for something else: a condition, an event, a walk or a clip."""

from itertools import chain
from typing import Any, TypeVar

import numpy as np

from stepframe.components.animator import Animator
from stepframe.components.character import Character
from stepframe.components.nav_agent import Arrived, NavAgent, Unreachable
from stepframe.components.scripts.base import SELF
from stepframe.components.scripts.steps import PlayClip, WaitFor, WalkTo
from stepframe.engine.arrays import Bools, Doubles, Floats, Ints, Longs
from stepframe.engine.errors import NotFoundError
from stepframe.engine.kernels import playback
from stepframe.engine.kernels import scripts as k
from stepframe.engine.maths import portable
from stepframe.engine.maths.vectors import Quat, Vec3
from stepframe.engine.navigation.crowd_route import ROUTE
from stepframe.engine.navigation.statuses import WALKING
from stepframe.engine.snapshot.copies import unsealed
from stepframe.engine.world.world import World
from stepframe.systems.navigation.mesh import NavMesh

T = TypeVar("T")

# Columns of the lane of a `WalkTo`, and of a `PlayClip`.
_GOAL = slice(k.START, k.START + 3)
_CLIP, _LAYER = k.START, k.START + 1


class News:
    """The events of one turn. They are found by the values of their fields, so that ten thousand
    scripts can each get their own.
    """

    def __init__(self, world: World) -> None:
        self._world = world
        self._indexes: dict[tuple[type, tuple[str, ...]], dict[Any, list[Any]]] = {}

    def _index(self, kind: type, names: tuple[str, ...]) -> dict[Any, list[Any]]:
        """The events by the values of those fields, or under None if one cannot be hashed."""
        if (kind, names) not in self._indexes:
            index = self._indexes[kind, names] = {}
            events: list[Any] = self._world.events(kind)
            for event in events:
                values = tuple(getattr(event, name, None) for name in names)
                index.setdefault(values if _is_hashable(values) else None, []).append(event)
        return self._indexes[kind, names]

    def may_concern(self, kind: type, entities: Longs) -> Bools:
        """For each of many waits: whether to ask `has`. An entity of 0 stands for any."""
        events: list[Any] = self._world.events(kind)
        if not events:
            return np.zeros(len(entities), np.bool_)
        named = [as_entity(getattr(event, "entity", None)) for event in events]
        return np.isin(entities, [0, *named])

    def has(self, step: WaitFor, own: int) -> bool:
        """Whether an event that the step waits for is among them."""
        wanted = dict(unsealed(step.fields, {SELF: own}))
        keys = {name: value for name, value in wanted.items() if _is_hashable(value)}
        index = self._index(step.kind, tuple(keys))
        return any(
            all(_is_equal(getattr(event, name), value) for name, value in wanted.items())
            for event in chain(index.get(tuple(keys.values()), ()), index.get(None, ()))
        )


def _is_hashable(value: object) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True


def as_entity(value: Any) -> int:
    """0 for what could be no entity."""
    return int(value) if isinstance(value, (int, np.integer)) and 0 < value < 2**62 else 0


def have_stopped(world: World, rows: Ints) -> Bools:
    """For many walkers: whether each is no longer walking. A dead one's row is 0."""
    storage = world.storage
    is_over: Bools = ~storage.tables_with(NavAgent)[storage.tree.table[rows]]
    is_over[~is_over] = storage.columns(NavAgent)["_status"][rows[~is_over]] != WALKING
    return is_over


def _is_equal(found: Any, wanted: Any) -> bool:
    if isinstance(found, np.ndarray) or isinstance(wanted, np.ndarray):
        return bool(np.array_equal(found, wanted))
    return bool(found == wanted)


def _entity(given: Any, own: int) -> int:
    return own if given is SELF else int(given)


def _held(world: World, step: Any, own: int, kind: type[T]) -> T | None:
    entity = _entity(step.entity, own)
    return world.get(entity, kind) if world.has(entity, kind) else None


def _needed(world: World, step: Any, own: int, kind: type[T]) -> T | None:
    """None if the entity has been despawned, which is no mistake."""
    component, entity = _held(world, step, own, kind), _entity(step.entity, own)
    if component is None and world.exists(entity):
        other = " To move it in a straight line, use sf.Tween." if kind is NavAgent else ""
        raise NotFoundError(
            f"{type(step).__name__} needs an sf.{kind.__name__} on {world.describe(entity)}. "
            f"Add one.{other}"
        )
    return component


def begin_walk(world: World, step: WalkTo, own: int, lane: Doubles) -> None:
    """Note the goal in `lane`."""
    agent = _needed(world, step, own, NavAgent)
    if agent is None:
        return
    if isinstance(step.goal, tuple):
        agent.go_to(step.goal)
    elif world.exists(goal := _entity(step.goal, own)):
        agent.go_to(world.world_position(goal))
    else:
        agent.stop()
    lane[_GOAL] = agent.goal


def _walker(world: World, step: WalkTo, own: int, lane: Doubles) -> NavAgent | None:
    """None if it has gone, or something else has since sent it elsewhere."""
    agent = _held(world, step, own, NavAgent)
    return agent if agent is not None and agent.goal.tolist() == lane[_GOAL].tolist() else None


def end_walk(world: World, step: WalkTo, own: int, lane: Doubles) -> None:
    """An agent that has found no way would otherwise set off later, when a door opens."""
    agent = _walker(world, step, own, lane)
    if agent is not None and agent.status in ("walking", "unreachable"):
        agent.stop()


def skip_walk(world: World, step: WalkTo, own: int, lane: Doubles) -> None:
    """Put the walker where it would have got to. If there is no way, that is where it is."""
    agent, entity = _walker(world, step, own, lane), _entity(step.entity, own)
    if agent is None or agent.status != "walking" or not world.has_resource(NavMesh):
        return
    # Halfway over a link there is no ground to start from, so it starts where it would land.
    start = agent._route.view(ROUTE)["place"][0] if agent.link else world.world_position(entity)
    corners = world.resource(NavMesh).path(start, agent.goal, world)
    if corners is None:
        world.emit(Unreachable(entity))
        return
    place, way = _short_of_the_end(corners, agent.stop_distance)
    world.set_world_position(entity, place)
    if agent.link and world.has(entity, Character):
        world.get(entity, Character).velocity = 0, 0, 0
    agent.link = 0
    if agent.turn_speed and (way.x or way.z):
        _face(world, entity, way, agent.model_front)
    world.poses.snap(entity)
    world.emit(Arrived(entity))


def _short_of_the_end(corners: Floats, distance: float) -> tuple[Vec3, Vec3]:
    """Where a walk stops, and the way that it last went, or zero if it need not move."""
    point, *earlier = (Vec3(*corner) for corner in reversed(corners.tolist()))
    for corner in earlier:
        length = float(point.distance_to(corner))
        if length >= distance:
            return point.move_toward(corner, distance), point - corner
        point, distance = corner, distance - length
    return point, Vec3(0, 0, 0)


def _face(world: World, entity: int, way: Vec3, model_front: bool) -> None:
    """Turn it about the vertical only, as walking does."""
    rotation = world.world_rotation(entity)
    front = rotation @ (0, 0, 1 if model_front else -1)
    angle = portable.atan2(way.x, way.z) - portable.atan2(front.x, front.z)
    world.set_world_rotation(entity, Quat.from_euler(y=angle) @ rotation)


def begin_clip(world: World, step: PlayClip, own: int, lane: Doubles) -> None:
    """Note in `lane` what is waited for."""
    animator = _needed(world, step, own, Animator)
    if animator is not None:
        _play(animator, step, fade=step.fade, time=0)
        lane[_CLIP], lane[_LAYER] = animator._repertoire.library.index(step.clip), step.layer


def are_playing(world: World, rows: Ints, lanes: Doubles) -> Bools:
    """For many animators, each with the lane that waits for it. A dead one's row is 0."""
    storage, found = world.storage, np.zeros(len(rows), np.bool_)
    (held,) = storage.tables_with(Animator)[storage.tree.table[rows]].nonzero()
    first, count = (storage.columns(Animator)["_tracks"][rows[held]] // playback.WIDTH).T
    # A row for each track of each animator.
    asking = held.repeat(count)
    places = np.arange(len(asking)) + (first + count - count.cumsum()).repeat(count)
    tracks = storage.pool(Animator, "_tracks").array.reshape(-1, playback.WIDTH)[places].T
    is_awaited = tracks[playback.CLIP] == lanes[asking, _CLIP]
    is_awaited &= tracks[playback.LAYER] == lanes[asking, _LAYER]
    is_on = (tracks[playback.GOAL] > 0) & (tracks[playback.STATE] != playback.ENDED)
    found[asking[is_awaited & is_on & (tracks[playback.LOOP] == 0)]] = True
    return found


def is_playing(world: World, step: PlayClip, own: int, lane: Doubles) -> bool:
    entity = _entity(step.entity, own)
    row = world.storage.row(entity) if world.exists(entity) else 0
    return bool(are_playing(world, np.array([row], np.int32), lane[None])[0])


def skip_clip(world: World, step: PlayClip, own: int, lane: Doubles) -> None:
    """Have the clip end as it is next played."""
    if is_playing(world, step, own, lane):
        animator = world.get(_entity(step.entity, own), Animator)
        # Backwards, a time of 0 would mean the clip's start.
        _play(animator, step, fade=0, time=1e30 if step.speed >= 0 else 1e-30)


def _play(animator: Animator, step: PlayClip, fade: float, time: float) -> None:
    animator.play(
        step.clip,
        fade=fade,
        loop=step.loop,
        speed=step.speed,
        time=time,
        layer=step.layer,
        mask=step.mask,
        weight=step.weight,
        root_motion=step.root_motion,
        fade_out=step.fade_out,
    )
