"""Reading where an agent's entity is, and moving and turning it."""

import math
from typing import Any

import numpy as np

from stepframe.engine.collision.vectors import (
    UP,
    Vector,
    add,
    cross,
    dot,
    get,
    least,
    level,
    norm,
    normalized,
    plus,
    product,
    put,
    rotated,
    sine_and_cosine,
    sub,
    times,
    unit,
)
from stepframe.engine.kernels.jit import helper, subroutine
from stepframe.engine.navigation import crowd_parts as parts
from stepframe.engine.navigation.crowd_parts import Record

_TURNS_FULLY_FROM = 0.5
"""Of its speed. An agent that only shuffles in a crowd turns more slowly, and so looks calm."""


@helper
def level_distance(a: Vector, b: Vector) -> Any:
    return math.sqrt((a[0] - b[0]) * (a[0] - b[0]) + (a[2] - b[2]) * (a[2] - b[2]))


@helper
def _parent_row(crowd: int, row: Any) -> Any:
    return np.int64(parts.row_of(crowd)[parts.parent(crowd)[row]])


@helper
def _rotation(crowd: int, row: Any) -> Any:
    turn = parts.rotation(crowd)[row]
    x, y, z = get(turn)
    return normalized((x, y, z, np.float64(turn[3])))


@subroutine
def _out_of(crowd: int, row: int, v: Vector, weight: float) -> Vector:
    """From a row's space to the world's. `weight` is 1 for a point, and 0 for a direction."""
    while row:
        x, y, z = get(parts.scale(crowd)[row])
        v = rotated(_rotation(crowd, row), (v[0] * x, v[1] * y, v[2] * z))
        v = add(v, times(get(parts.position(crowd)[row]), weight))
        row = _parent_row(crowd, row)
    return v


@subroutine
def _into(crowd: int, row: int, way: Vector) -> Vector:
    """A direction, from the world's space to a row's. Zero if that space is flat."""
    x = _out_of(crowd, row, (1.0, 0.0, 0.0), 0.0)
    y = _out_of(crowd, row, UP, 0.0)
    z = _out_of(crowd, row, (0.0, 0.0, 1.0), 0.0)
    volume = dot(x, cross(y, z))
    shares = dot(way, cross(y, z)), dot(way, cross(z, x)), dot(way, cross(x, y))
    return times(shares, 1 / volume if volume else 0.0)


@helper
def feet_of(crowd: int, row: Any) -> Vector:
    feet, above = get(parts.position(crowd)[row]), _parent_row(crowd, row)
    return _out_of(crowd, above, feet, 1.0) if above else feet


@helper
def _turn(crowd: int, mover: Record, way: Vector, above: int) -> None:
    """Turn about the parent's Y, towards a direction of the parent's space."""
    row = mover.row
    turn = _rotation(crowd, row)
    facing = unit(level(rotated(turn, (0.0, 0.0, 1.0 if parts.model_front(crowd)[row] else -1.0))))
    pace = least(1.0, norm(level(way)) / (_TURNS_FULLY_FROM * mover.speed))
    way = unit(level(_into(crowd, above, level(way)) if above else way))
    sine, cosine = cross(facing, way)[1], dot(facing, way)
    if not (abs(sine) > 1e-6 or cosine < 0):
        return
    most_angle = least(parts.turn_speed(crowd)[row] * pace * parts.state(crowd).dt, math.pi)
    half_sine, half_cosine = sine_and_cosine(most_angle / 2)
    change = 0.0, half_sine if sine >= 0 else -half_sine, 0.0, half_cosine
    if cosine > 2 * half_cosine * half_cosine - 1 + 1e-9:  # It can turn all the way.
        change = normalized((0.0, sine, 0.0, 1 + cosine))
    turn = product(change, turn)
    for k in range(4):
        parts.rotation(crowd)[row, k] = turn[k]
    parts.touched(crowd)[row] = 1


@subroutine
def move_body(crowd: int, mover: Record, feet: Vector, to: Vector) -> None:
    """Move an agent from `feet` to a point, or as far that way as its speed allows."""
    row, dt = mover.row, parts.state(crowd).dt
    move = level(sub(to, feet)) if mover.gravity > 0 else sub(to, feet)
    if norm(move) > mover.speed * dt:
        move = times(move, mover.speed * dt / norm(move))
    velocity = plus(times(move, 1 / dt), 0.0)  # No -0.0.
    put(parts.velocity(crowd)[row], velocity)
    if mover.is_character:
        put(parts.body_walk(crowd)[row], velocity)
    if not norm(move):
        return
    above = _parent_row(crowd, row)
    if not mover.is_character:
        position = parts.position(crowd)[row]
        put(position, add(get(position), _into(crowd, above, move)) if above else add(feet, move))
        parts.touched(crowd)[row] = 1
    if parts.turn_speed(crowd)[row] > 0:
        _turn(crowd, mover, velocity, above)
