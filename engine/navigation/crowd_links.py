"""Crossing a link. A Character that falls really jumps or drops, and anything else flies an arc."""

import math
from typing import Any

import numpy as np

from stepframe.engine.collision.vectors import (
    UP,
    Vector,
    along,
    get,
    least,
    level,
    most,
    norm,
    put,
    sub,
    times,
    unit,
)
from stepframe.engine.kernels.jit import helper, subroutine
from stepframe.engine.navigation import crowd_parts as parts
from stepframe.engine.navigation import parts as mesh_parts
from stepframe.engine.navigation.crowd_bodies import feet_of, level_distance, move_body
from stepframe.engine.navigation.crowd_corridors import make_room
from stepframe.engine.navigation.crowd_parts import Record

_CLEARANCE = 0.3
"""Metres by which a jump goes higher than where it lands."""
_HIGHEST = 0.5
"""Of the distance across. It goes no more than this above the higher end."""
_OFF_COURSE = 0.5
"""Metres. One that is this far from where it should be has been moved by the game."""
_SPARE_SECONDS = 3.0
_SPARE_PACE = 0.8
"""Of its speed. It puts off going across only while this would still get it there."""


@helper
def _is_taken(crowd: int, mover: Record, link: Any, end: Vector) -> bool:
    """Whether another is coming the other way, or has only just left."""
    for row in parts.agent_rows(crowd):
        if parts.link(crowd)[row] == link:
            is_same_way = norm(sub(get(parts.routes(crowd)[row].place), end)) < 1e-3
            if (
                not is_same_way
                or norm(sub(feet_of(crowd, row), get(mover.feet))) < 5 * mover.radius
            ):
                return True
    return False


@subroutine
def take_off(crowd: int, mover: Record, number: int, at: int) -> bool:
    """Begin a jump that follows the corridor's entry `at`, unless it has to wait its turn."""
    row, jump = mover.row, mesh_parts.jumps(parts.state(crowd).mesh)[number]
    route, link = parts.routes(crowd)[row], parts.link_entities(crowd)[jump.link]
    is_falling = mover.gravity > 0 and not parts.body_grounded(crowd)[row]
    if is_falling or not mover.speed or _is_taken(crowd, mover, link, get(jump.end)):
        return False
    parts.link(crowd)[row], route.link_progress, route.held_up = link, 0, 0
    put(route.take_off, get(mover.feet))
    put(route.place, get(jump.end))
    make_room(route, at + 2, 0)
    route.corridor[0], route.corner_steps = jump.target, 0
    return True


@helper
def _jump_of(mover: Record, start: Vector, end: Vector) -> tuple[Any, Any]:
    """The height and the gravity that keep it in the air until its speed has taken it across.

    The height is 0 for a mere drop. One so slow that it would have to soar floats instead.
    """
    across, rise = level_distance(start, end), end[1] - start[1]
    seconds = 1.1 * across / mover.speed + 1e-3
    fall = mover.gravity * seconds * seconds / 2
    height = (rise + fall) * (rise + fall) / (4 * fall) if fall > abs(rise) else 0.0
    height = most(least(height, most(rise, 0.0) + _HIGHEST * across), rise + _CLEARANCE)
    roots = math.sqrt(height) + math.sqrt(height - rise)
    return height, least(mover.gravity, 2 * roots * roots / (seconds * seconds))


@helper
def _fall(crowd: int, mover: Record, feet: Vector) -> Any:
    """Steer a Character through the air. Returns whether it is still on its way."""
    state, row = parts.state(crowd), mover.row
    route, is_grounded = parts.routes(crowd)[row], parts.body_grounded(crowd)[row]
    start, end = get(route.take_off), get(route.place)
    across, above = level_distance(feet, end), feet[1] - end[1]
    height, gravity = _jump_of(mover, start, end)
    lift = (mover.gravity - gravity) * state.dt  # What makes it float, in each step.
    upward: Any = np.float64(parts.body_velocity(crowd)[row, 1])
    if not route.link_progress:
        upward = launch = math.sqrt(2 * gravity * height) + lift / 2 if height else 0.0
        parts.body_jump(crowd)[row] = launch * launch / (2 * mover.gravity)
    else:
        has_landed = abs(above) <= state.step_height + 0.05 and across < 0.5 * mover.radius
        has_missed = above < -state.step_height - 0.05
        is_late = route.link_progress > 2 * norm(sub(end, start)) / mover.speed + _SPARE_SECONDS
        is_moved = norm(sub(feet, get(parts.body_feet(crowd)[row]))) > _OFF_COURSE
        if is_moved or is_late or (is_grounded and (has_landed or has_missed)):
            return False
    pace, upward = mover.speed, upward + lift / 2
    square = upward * upward + 2 * gravity * above
    if not is_grounded:
        if square > 0 and upward + math.sqrt(square) > 0:
            pace = across * gravity / (upward + math.sqrt(square))  # To be there as it lands.
        if pace > mover.speed and above > 0:  # It has bumped into someone, and would fall short.
            lift = mover.gravity * state.dt
        parts.body_velocity(crowd)[row, 1] += lift
    if -above > mover.height - mover.radius and upward > 0 and square > 0:
        # Its head could hit the underside of a balcony, so it goes straight up while there is time.
        seconds = (upward + math.sqrt(square)) / gravity - state.dt
        pace = 0.0 if across < _SPARE_PACE * mover.speed * seconds else pace
    route.link_progress += state.dt
    move_body(
        crowd, mover, feet, along(feet, unit(level(sub(end, feet))), least(pace * state.dt, across))
    )
    return True


@helper
def _on_arc(start: Vector, end: Vector, share: Any) -> Vector:
    bulge = 0.15 * level_distance(start, end) + 0.5 * abs(end[1] - start[1])
    return along(along(start, sub(end, start), share), UP, 4 * bulge * share * (1 - share))


@helper
def _fly(crowd: int, mover: Record, feet: Vector) -> Any:
    """Move along an arc at its own speed. Returns whether it was still on its way."""
    route, stride = parts.routes(crowd)[mover.row], mover.speed * parts.state(crowd).dt
    start, end, share = get(route.take_off), get(route.place), np.float64(route.link_progress)
    here = _on_arc(start, end, share)
    if norm(sub(here, feet)) > _OFF_COURSE or share >= 1:
        return False
    tangent = times(sub(_on_arc(start, end, share + 1e-3), here), 1e3)
    more = least(stride / most(norm(tangent), 1e-9), 1.0 - share)
    # Past its top the arc speeds up, and a step beyond the stride would leave the feet behind.
    length = norm(sub(_on_arc(start, end, share + more), here))
    route.link_progress = share + more * (stride / length if length > stride else 1.0)
    move_body(crowd, mover, feet, _on_arc(start, end, np.float64(route.link_progress)))
    return True


@subroutine
def cross_link(crowd: int, mover: Record) -> bool:
    """Make a step of a crossing, or end that and return False."""
    feet = feet_of(crowd, mover.row)
    if not mover.speed:
        is_crossing = not mover.gravity
    else:
        is_crossing = _fall(crowd, mover, feet) if mover.gravity > 0 else _fly(crowd, mover, feet)
    if not is_crossing:
        parts.link(crowd)[mover.row] = 0
    return bool(is_crossing)
