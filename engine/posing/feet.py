"""Putting the feet of each `Feet` on the ground, and lowering its hips so that they get there.

A clip is made for level ground at the height of its entity. Each foot is raised by how far the real
ground is above that, and the hips by the least of those amounts.

Smoothing those heights would leave feet behind on a ramp or a lift. So each step foretells the
ground from the one before, by its slope and by how it has moved, and only what was not foretold is
smoothed: a stair's edge, a take-off or a landing. Since the heights are the world's, the jolt of a
character on a stair does not reach the hips at all.
"""

import math
from typing import Any

import numpy as np

from stepframe.engine.arrays import Floats, Ints, Ints2
from stepframe.engine.collision import parts
from stepframe.engine.collision.vectors import (
    UNTURNED,
    UP,
    ZERO,
    Vector,
    add,
    along,
    dot,
    get,
    least,
    level,
    most,
    norm,
    put,
    sine_and_cosine,
    sub,
    times,
    unit,
)
from stepframe.engine.kernels.jit import helper, kernel, subroutine
from stepframe.engine.posing import rig
from stepframe.engine.posing.easing import clamped, fade, spring
from stepframe.engine.posing.footholds import Probe, foothold, is_dynamic, rise_on, row_in_scene
from stepframe.engine.posing.limbs import bend_limb
from stepframe.engine.posing.notes import adjust
from stepframe.engine.posing.rig import as_row
from stepframe.engine.posing.sizes import (
    FIRST_LEG,
    FOOT,
    HEIGHT,
    HIPS,
    KNEE_FRONT,
    LAG,
    LAG_RATE,
    MOST_LEGS,
    NORMAL,
    SHIN,
    SHOWN,
    SPOT,
    THIGH,
    TILT,
    TOE_FRONT,
)
from stepframe.engine.posing.spaces import (
    arc,
    frame_in,
    inverted,
    is_joint_of,
    nested,
    parent_of,
    point_out,
    turn_into,
    walker_of,
    way_out,
)

_REACH, _TOE = 0.6, 0.22
"""The defaults of `Feet.ground_range` and `Feet.foot_length`, as shares of a leg's length."""
_TELEPORT = 3.0
"""A character that moves by this many times its reach in one step starts afresh."""
_FOOT_TIME, _SUNK_TIME = 0.6, 0.3
"""The shares of `Feet.ease_time` that a foot takes to come down to the ground, and up out of it."""
_HEEL = 0.3
"""How far a foot goes on behind its ankle, as a share of how far it goes in front."""
_LEVEL = 1e-5
"""Metres. A smaller rise is rounding, and leaves the clip's pose as it is."""
_ALL_LAYERS = 0xFFFFFFFF
_NO_POLE = math.inf, math.inf, math.inf


@helper
def _leg_rows(joints: Ints, leg: int) -> tuple[Any, Any, Any]:
    at = FIRST_LEG + 3 * leg
    return as_row(joints[at + THIGH]), as_row(joints[at + SHIN]), as_row(joints[at + FOOT])


@helper
def _measure(bundle: int, row: int, joints: Ints, count: int) -> Any:
    """Note where the clip has each leg. Returns their mean length."""
    total = 0.0
    to_world = frame_in(bundle, as_row(joints[HIPS]), 0)
    for number in range(count):
        thigh, shin, foot = _leg_rows(joints, number)
        leg = rig.legs(bundle)[number]
        top = nested(to_world, frame_in(bundle, thigh, as_row(joints[HIPS])))
        middle = nested(top, frame_in(bundle, shin, thigh))
        in_shin = frame_in(bundle, foot, shin)
        end = nested(middle, in_shin)
        put(leg.tip, in_shin[3])
        put(leg.thigh, top[3])
        put(leg.ankle, end[3])
        put(leg.toe, level(unit(way_out(end, get(rig.feet_axes(bundle)[row, number, TOE_FRONT])))))
        total += norm(sub(middle[3], top[3])) + norm(sub(end[3], middle[3]))
    return total / count


@helper
def _probe(bundle: int, scene: int, row: int, usual_reach: float) -> tuple[Probe, float]:
    """How to look for the ground, and its reach. In the air, the probe's own reach is 0."""
    own, mask = rig.entity(bundle)[row], np.int64(rig.feet_layer_mask(bundle)[row])
    walkable = most(sine_and_cosine(np.float64(rig.feet_max_slope(bundle)[row]))[1], 0.05)
    is_grounded, minds_dynamic = scene != 0, False
    walker = walker_of(bundle, row)
    if scene and walker:
        ground = parts.walker_ground(scene)[walker]
        own = rig.entity(bundle)[walker]
        mask = np.int64(parts.walker_mask(scene)[walker]) if mask == _ALL_LAYERS else mask
        is_grounded, minds_dynamic = ground != 0, is_dynamic(scene, ground)
        usual_reach = most(usual_reach, parts.walker_step(scene)[walker] + 0.02)
    reach = np.float64(rig.feet_ground_range(bundle)[row]) or usual_reach
    return (own, mask, reach * is_grounded, walkable, minds_dynamic), reach


@subroutine
def _follow(height: Floats, wanted: float, surprise: float, limits: Vector, dt: float) -> None:
    """Show a height of `wanted`, but for the `surprise` in it, which comes in gradually.

    `limits` are the reach, and the seconds to take when too high and when too low.
    """
    reach, falling, rising = limits
    lag = height[LAG] - surprise
    lag, rate = spring(lag, np.float64(height[LAG_RATE]), falling if lag > 0 else rising, dt)
    shown = clamped(wanted + lag, -reach, reach)
    height[SHOWN], height[LAG], height[LAG_RATE] = shown, shown - wanted if lag else 0.0, rate


@helper
def _overhang(bundle: int, count: int, origin: Vector) -> Any:
    """How far a long body's legs start from its middle. They need that much more reach."""
    farthest = 0.0
    for number in range(count if count > 2 else 0):
        farthest = most(farthest, norm(level(sub(get(rig.legs(bundle)[number].thigh), origin))))
    return farthest


@helper
def _heading(bundle: int, count: int) -> tuple[Vector, Vector]:
    """For more than two legs, the level line of the body and its middle. It leans along that."""
    legs, middle, front = rig.legs(bundle), ZERO, ZERO
    for number in range(count if count > 2 else 0):
        middle = along(middle, get(legs[number].thigh), 1 / count)
        front = add(front, get(legs[number].toe))
    line = ZERO
    for number in range(count if count > 2 else 0):
        out = level(sub(get(legs[number].thigh), middle))
        line = along(line, out, dot(out, front))
    return unit(line), middle


@helper
def _follow_feet(bundle: int, row: int, count: int, floor: Any, limits: Any, dt: float) -> None:
    """The body leans as the line that best fits its feet, and is as low as any of them needs."""
    legs, states = rig.legs(bundle), rig.feet_legs(bundle)[row]
    line, middle = _heading(bundle, count)
    moment, spread = 0.0, 1e-12
    for number in range(count):
        ahead = dot(sub(get(legs[number].thigh), middle), line)
        moment += ahead * states[number, HEIGHT, SHOWN]
        spread += ahead * ahead
    slope = rig.feet_slope(bundle)[row] = clamped(moment / spread, -1, 1)
    lowest = expected = math.inf
    for number in range(count):
        lean = slope * dot(sub(get(legs[number].thigh), middle), line)
        lowest = least(lowest, states[number, SPOT, 1] - lean)
        expected = least(expected, legs[number].expected - lean)
    _follow(rig.feet_hips(bundle)[row], lowest - floor, lowest - expected, limits, dt)


@helper
def _carry(bundle: int, row: int, floor_row: int, origin: Vector, is_grounded: bool) -> Vector:
    """How far its ground has moved since the step before. In the air, that ground goes with it."""
    was_at = get(rig.feet_origin(bundle)[row])
    if floor_row > 0 and is_grounded:
        origin = point_out(frame_in(bundle, floor_row, 0), get(rig.feet_anchor(bundle)[row]))
    return sub(origin, was_at)


@helper
def _lead(travel: Vector, toe: Vector, reach: Any) -> Vector:
    """The part of a foot's coming `travel` that is back or sideways. `toe` is a unit vector.

    A foot must know of a step that early to rise in time. Going forwards, its toes warn it.
    """
    lead = along(level(travel), toe, -most(dot(travel, toe), 0.0))
    return times(lead, reach / most(norm(lead), reach))


@helper
def _follow_ground(
    bundle: int, scene: int, row: int, count: int, floor_row: int, length: float, dt: float
) -> None:
    """Move the heights and tilts on by a step."""
    toe_length = np.float64(rig.feet_foot_length(bundle)[row]) or _TOE * length
    ease, states = np.float64(rig.feet_ease(bundle)[row]), rig.feet_legs(bundle)[row]
    origin = frame_in(bundle, row, 0)[3]
    probe, reach = _probe(bundle, scene, row, _REACH * length + _overhang(bundle, count, origin))
    carry = _carry(bundle, row, floor_row, origin, probe[2] > 0)
    moved = norm(sub(sub(origin, get(rig.feet_origin(bundle)[row])), carry))
    is_new = not (moved < _TELEPORT * reach and states[0, NORMAL, 1] > 0)
    floor, limits = 0, (reach, _FOOT_TIME * ease, _SUNK_TIME * ease)
    for number in range(count):
        leg, state = rig.legs(bundle)[number], states[number]
        ankle = leg.ankle[0], origin[1], leg.ankle[2]
        spot, toe = add(get(state[SPOT]), carry), get(leg.toe)
        lead = ZERO if is_new else _lead(times(sub(ankle, spot), limits[2] / dt), toe, reach)
        ends = times(toe, toe_length), along(lead, toe, -_HEEL * toe_length)
        height, normal, entity = foothold(scene, probe, ankle, ends[0], ends[1])
        floor = floor or entity
        leg.expected = height if is_new else spot[1] + rise_on(get(state[NORMAL]), sub(ankle, spot))
        if is_new:
            put(state[HEIGHT], ZERO)
        _follow(state[HEIGHT], height - origin[1], height - leg.expected, limits, dt)
        gap = ZERO if is_new else sub(get(state[TILT]), normal)
        left = ease / (ease + 8 * dt) if norm(gap) > 1e-5 else 0.0
        put(state[TILT], along(normal, gap, left) if left > 0 else normal)
        put(state[SPOT], (ankle[0], height, ankle[2]))
        put(state[NORMAL], normal)
    if is_new:
        put(rig.feet_hips(bundle)[row], ZERO)
    _follow_feet(bundle, row, count, origin[1], (reach, ease, ease), dt)
    rig.feet_floor(bundle)[row] = floor
    put(rig.feet_origin(bundle)[row], origin)
    if floor:
        to_floor = inverted(frame_in(bundle, row_in_scene(scene, floor), 0))
        put(rig.feet_anchor(bundle)[row], point_out(to_floor, origin))


@helper
def _move_hips(bundle: int, row: int, hips: int, count: int, share: float) -> bool:
    """Returns whether they have moved."""
    slope, rise = rig.feet_slope(bundle)[row] * share, rig.feet_hips(bundle)[row, SHOWN] * share
    if abs(slope) + abs(rise) < _LEVEL:
        return False
    above = frame_in(bundle, parent_of(bundle, hips), 0)
    line, middle = _heading(bundle, count)
    rise += slope * dot(sub(point_out(above, get(rig.position(bundle)[hips])), middle), line)
    lean = arc(line, along(line, UP, slope), UP) if slope else UNTURNED
    adjust(bundle, hips, turn_into(above, lean), way_out(inverted(above), (0.0, rise, 0.0)))
    return True


@helper
def _pose(bundle: int, row: int, joints: Ints, count: int, share: float) -> None:
    floor = frame_in(bundle, row, 0)[3][1]
    have_hips_moved = _move_hips(bundle, row, as_row(joints[HIPS]), count, share)
    for number in range(count):
        state, ankle = rig.feet_legs(bundle)[row, number], get(rig.legs(bundle)[number].ankle)
        normal = unit(along(UP, sub(get(state[TILT]), UP), share))
        # The clip's lift is measured square to the ground, so that a tilted sole does not sink.
        rise = state[HEIGHT, SHOWN] * share + most(ankle[1] - floor, 0.0) * (1 / normal[1] - 1)
        if not (have_hips_moved or abs(rise) >= _LEVEL or normal != UP):
            continue
        thigh, shin, foot = _leg_rows(joints, number)
        limb = thigh, shin, foot, get(rig.legs(bundle)[number].tip)
        above = frame_in(bundle, parent_of(bundle, thigh), 0)
        wish = point_out(inverted(above), along(ankle, UP, rise)), _NO_POLE, 1.0
        natural = get(rig.feet_axes(bundle)[row, number, KNEE_FRONT])
        bend_limb(bundle, limb, natural, wish, turn_into(above, arc(UP, normal, UP)))


@kernel
def plant_feet(bundle: int, scene: int, rows: Ints, joints: Ints2, floors: Ints, dt: float) -> None:
    """`joints` and `floors` are rows: 0 for none, and -1 for an entity that is gone.

    `scene` is 0 if the world has no collider. With a `dt` of 0, the heights stay as they were.
    """
    for number in range(len(rows)):
        row, own = as_row(rows[number]), joints[number]
        count, is_whole = 0, True
        while count < MOST_LEGS and own[FIRST_LEG + 3 * count]:
            count += 1
        for joint in own[: FIRST_LEG + 3 * count]:
            is_whole &= is_joint_of(bundle, as_row(joint), row)
        weight, ease = rig.feet_weight(bundle)[row], rig.feet_ease(bundle)[row]
        share = fade(rig.feet_blend(bundle), row, weight, ease, dt)
        if not (share and count and is_whole):
            rig.feet_legs(bundle)[row, 0, NORMAL, 1] = 0  # It will start afresh.
            continue
        length = _measure(bundle, row, own, count)
        if dt > 0:
            _follow_ground(bundle, scene, row, count, as_row(floors[number]), length, dt)
        if rig.feet_legs(bundle)[row, 0, NORMAL, 1] > 0:
            _pose(bundle, row, own, count, share)
