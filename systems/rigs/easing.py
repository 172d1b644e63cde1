"""An orbit's easing: how far its pivot trails the target, and how near a wall still holds it.

Steps work these out, and frames only interpolate them, so the frame rate makes no difference. Yaw
and pitch are never eased, so neither is the mouse.
"""

import math
from typing import NamedTuple

from stepframe.components.rigs import Orbit
from stepframe.engine.kernels import layout
from stepframe.engine.maths import portable
from stepframe.engine.render.lens import Point
from stepframe.engine.world.world import World
from stepframe.systems.rigs.obstacles import pivot_of, room, trailing

_RATE = 4
"""With this, a fiftieth of a difference is left when its time is up."""
_SETTLED = 1e-4
_STILL = 0.0, 0.0, 0.0


class _Easing(NamedTuple):
    """`Orbit._easing`, which holds it as a plain tuple."""

    target: int
    start: Point
    """Where the target was as the latest step began."""
    lag_before: Point
    lag: Point
    """From where the pivot belongs to where it is."""
    limit_before: float
    limit: float
    """The distance that the camera has come back out to since a wall held it. Or infinity."""


def begin_easing(world: World, rig: Orbit) -> None:
    """As a step begins. What moves the target between steps is no more eased than interpolated."""
    if not (rig.ease_time or rig.wall_ease_time) or not world.exists(rig.target):
        if rig._easing:
            rig._easing = ()
        return
    old = _of(rig)
    lag, limit = (old.lag, old.limit) if old else (_STILL, math.inf)
    _keep(rig, _Easing(rig.target, _place(world, rig.target), lag, lag, limit, limit))


def finish_easing(world: World, camera: int, rig: Orbit) -> None:
    """After the game's systems."""
    easing, dt = _of(rig), world.time.dt
    if easing is None or not world.exists(rig.target):
        return
    place = _place(world, rig.target)
    lag = _lag_after(easing, place, rig.ease_time, dt)
    if _is_cut(world, camera, rig.target) or not math.isfinite(sum(lag)):
        lag, easing = _STILL, easing._replace(lag_before=_STILL, limit_before=math.inf)
    seconds = rig.ease_time if rig.wall_ease_time is None else rig.wall_ease_time
    limit = math.inf
    if seconds:
        held = max(rig.distance - easing.limit_before, 0.0) * portable.exp(-_RATE * dt / seconds)
        limit = min(rig.distance - held, _free_distance(world, rig, place, lag))
    is_out = not limit < rig.distance - _SETTLED
    _keep(rig, easing._replace(lag=lag, limit=math.inf if is_out else limit))


def shown_easing(rig: Orbit, distance: float, alpha: float) -> tuple[Point, float]:
    """The lag of the pivot in a frame, and as much of `distance` as the camera has regained."""
    easing = _of(rig)
    if easing is None:
        return _STILL, distance
    x, y, z = (a + (b - a) * alpha for a, b in zip(easing.lag_before, easing.lag, strict=True))
    before, now = min(easing.limit_before, distance), min(easing.limit, distance)
    return (x, y, z), before + (now - before) * alpha


def _of(rig: Orbit) -> _Easing | None:
    """A change of target is a cut."""
    easing = _Easing(*rig._easing) if rig._easing else None
    return easing if easing is not None and easing.target == rig.target else None


def _keep(rig: Orbit, easing: _Easing) -> None:
    """An assignment would check every number, as if it came from a file."""
    vars(rig)["_easing"] = tuple(easing)


def _place(world: World, entity: int) -> Point:
    x, y, z = world.world_position(entity).tolist()
    return x, y, z


def _lag_after(easing: _Easing, place: Point, seconds: float, dt: float) -> Point:
    """Exact for a target that moves evenly within the step, whatever the step's length."""
    if not seconds:
        return _STILL
    spans = _RATE * dt / seconds
    left, lost = portable.exp(-spans), -portable.expm1(-spans) / spans
    parts = zip(easing.lag_before, easing.start, place, strict=True)
    x, y, z = (lag * left - (now - start) * lost for lag, start, now in parts)
    return _STILL if abs(x) + abs(y) + abs(z) < _SETTLED / 100 else (x, y, z)


def _free_distance(world: World, rig: Orbit, place: Point, lag: Point) -> float:
    pivot = trailing(world, rig, pivot_of(rig, place), lag)
    x, y, z = rig.forward.tolist()
    return room(world, rig, pivot, (-x, -y, -z), rig.distance, 1)


def _is_cut(world: World, camera: int, target: int) -> bool:
    """Whether the camera, the target or an entity above that is new or has been snapped."""
    entities = [camera, target]
    while parent := world.parent(entities[-1]):
        entities.append(parent)
    flags, row = world.storage.history.flags, world.storage.row
    return not all(flags[row(entity)] & layout.KNOWN for entity in entities)
