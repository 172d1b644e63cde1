"""Keeping an agent's place on the mesh, and its corridor, in step with where it and its goal go."""

from typing import Any

from stepframe.engine.collision.vectors import Vector, get, norm, put, sub
from stepframe.engine.kernels.jit import helper, subroutine
from stepframe.engine.navigation import crowd_parts as parts
from stepframe.engine.navigation import parts as mesh_parts
from stepframe.engine.navigation.crowd_bodies import level_distance
from stepframe.engine.navigation.crowd_parts import Record, wide
from stepframe.engine.navigation.crowd_route import CORNER_STEPS, CORRIDOR
from stepframe.engine.navigation.surface import clamp_into, is_open, locate, slide

FARTHEST_SLIDE = 2.0
"""Metres. What has moved farther in a step is looked for afresh."""


@helper
def is_cut_short(route: Record) -> Any:
    return route.corridor[route.length - 1] != route.target_polygon


@helper
def end_of(mesh: int, route: Record) -> Vector:
    """The point that its corridor leads to."""
    if is_cut_short(route):
        return get(mesh_parts.polygons(mesh)[route.corridor[route.length - 1]].centre)
    return get(route.target)


@subroutine
def make_room(route: Record, dropped: int, added: int) -> None:
    """Drop entries from a corridor's start, and leave room there for others."""
    length = min(route.length - dropped + added, CORRIDOR)
    for step in range(length - added):
        at = added + step if dropped > added else length - 1 - step
        route.corridor[at] = route.corridor[at + dropped - added]
    route.length = length - (length > added and route.corridor[length - 1] < 0)


@helper
def step_to(mesh: int, route: Record, point: Vector) -> tuple[Vector, int]:
    """Where a `slide` from its place would end, and how many polygons that lists."""
    polygon = wide(route.corridor[0])
    ground = clamp_into(mesh, polygon, point)
    if ground[0] == point[0] and ground[2] == point[2]:
        return ground, 0
    return slide(mesh, polygon, get(route.place), point)[1:]


@subroutine
def go_through(mesh: int, route: Record, count: int) -> None:
    """Make the corridor start where a `slide` through `count` polygons has ended."""
    for number in range(1, count):
        polygon, at = mesh_parts.visited(mesh)[number], 0
        while at < route.length and route.corridor[at] >= 0 and route.corridor[at] != polygon:
            at += 1
        if at < route.length and route.corridor[at] == polygon:
            make_room(route, at, 0)
        else:
            make_room(route, 0, 1)
            route.corridor[0], route.is_deflected, route.corner_steps = polygon, True, 0


@subroutine
def drag_target(mesh: int, route: Record, polygon: int, target: Vector) -> None:
    """Make a whole corridor follow its target to a place nearby. Failing that, it is cut short."""
    end, _, count = slide(mesh, wide(route.target_polygon), get(route.target), target)
    for number in range(1, count if end == polygon else 0):
        entry, at = mesh_parts.visited(mesh)[number], route.length - 1
        while at > 0 and route.corridor[at] >= 0 and route.corridor[at] != entry:
            at -= 1
        if route.corridor[at] == entry:
            route.length = at + 1
        elif route.length < CORRIDOR:
            route.corridor[route.length] = entry
            route.length += 1
            route.is_deflected = True
        else:
            break


@subroutine
def cut_at_shut_gate(mesh: int, route: Record) -> None:
    for at in range(route.length):
        if not is_open(mesh, route.corridor[at]):
            route.length, route.corner_steps = min(at, 1), 0
            return


@subroutine
def find_place(crowd: int, mover: Record) -> None:
    """Follow the feet from where they were. After a teleport, the corridor starts anew."""
    state, route = parts.state(crowd), parts.routes(crowd)[mover.row]
    feet, place = get(mover.feet), get(route.place)
    off, is_lost, count = norm(sub(feet, place)), True, 0
    if route.length:
        if off <= 2e-7 * (norm(place) + 50):  # No more than a float32 and a parent can lose.
            put(mover.feet, place)
            return
        # One that the game has moved has nothing to go back to. Round a corner, feet lag a little.
        if not mover.is_character and off > 0.5 * mover.speed * state.dt:
            route.is_away = False
        if level_distance(feet, place) > 1e-3:
            route.corner_steps = max(route.corner_steps - CORNER_STEPS // 4, 0)
        if off < FARTHEST_SLIDE + mover.speed * state.dt:
            (place, count), is_lost = step_to(state.mesh, route, feet), False
    is_beside = level_distance(feet, place) > 0.5 * mover.radius
    if is_lost or is_beside or abs(feet[1] - place[1]) > state.step_height + 0.2:
        polygon, ground = locate(state.mesh, feet, state.reach)
        if is_lost or (polygon >= 0 and norm(sub(ground, place)) > 0.5 * mover.radius):
            route.length, route.corridor[0] = polygon >= 0, max(polygon, 0)
            route.is_stale, route.is_away, route.corner_steps = True, False, 0
            place, count = ground, 0
    put(route.place, place)
    go_through(state.mesh, route, count)
