"""Giving a joint's level travel and its yaw to the entity of each `RootMotion`.

At any time, a clip has carried the joint by some motion along the ground. That is taken out of each
clip before the clips are mixed, so that two which face different ways mix as if they faced the
same. The entity gets the difference between that motion now and a step before.
"""

import math
from typing import Any

import numpy as np

from stepframe.engine.arrays import Bools, Bools2, Doubles2, Ints
from stepframe.engine.collision.vectors import (
    UNTURNED,
    UP,
    ZERO,
    Quaternion,
    Vector,
    add,
    along,
    dot,
    get,
    inverse,
    least,
    level,
    normalized,
    product,
    put,
    rotated,
    sub,
    times,
    unit,
)
from stepframe.engine.kernels import affine, elementary, keyframes, playback
from stepframe.engine.kernels.jit import helper, kernel, subroutine
from stepframe.engine.kernels.keyframes import Keys
from stepframe.engine.kernels.playback import SPAN_LENGTH, SPAN_START, Animators
from stepframe.engine.posing import rig
from stepframe.engine.posing.notes import pose_of, store
from stepframe.engine.posing.rig import as_row
from stepframe.engine.posing.spaces import (
    Frame,
    about,
    frame_in,
    handedness,
    inverted,
    is_below,
    is_finite,
    parent_of,
    point_out,
    rotation_of,
    turn_into,
    walker_of,
    way_out,
)

Motion = tuple[Vector, Quaternion]
"""A turn about Y and then a level shift, in the animator's space."""
Place = tuple[Vector, Quaternion]
"""A joint's position and rotation."""
Source = tuple[int, int, Place, Frame, bool]
"""A clip's channels for the joint's position and rotation, or -1; the joint's rest place; the frame
of its parent in the animator's space; and whether its yaw counts."""
Mix = tuple[Place, Vector, float, Vector]
"""The joint's place, a step's shift and its angle, and the weights so far of position, rotation and
step."""

_MOST_LAPS = 1000


@helper
def _then(first: Motion, second: Motion) -> Motion:
    """`second` is made from where `first` leaves off."""
    return add(first[0], rotated(first[1], second[0])), product(first[1], second[1])


@helper
def _undone(motion: Motion) -> Motion:
    back = inverse(motion[1])
    return times(rotated(back, motion[0]), -1.0), back


@helper
def _doubles(q: Any) -> Quaternion:
    return np.float64(q[0]), np.float64(q[1]), np.float64(q[2]), np.float64(q[3])


@helper
def _singles(q: Quaternion) -> Any:
    return np.float32(q[0]), np.float32(q[1]), np.float32(q[2]), np.float32(q[3])


@subroutine
def _between(a: Quaternion, b: Quaternion, share: float) -> Quaternion:
    return normalized(_doubles(affine.slerp(_singles(a), _singles(b), np.float32(share))))


@subroutine
def _sample(keys: Keys, source: Source, time: float) -> Place:
    moves, turns, (position, rotation), _, _ = source
    if moves >= 0:
        x, y, z = keyframes.vector_at(keys, moves, 3, keyframes.find_key(keys, moves, time))
        position = np.float64(x), np.float64(y), np.float64(z)
    if turns >= 0:
        key = keyframes.find_key(keys, turns, time)
        rotation = normalized(_doubles(keyframes.rotation_at(keys, turns, key)))
        if key[1] and keys.channels[turns, keyframes.INTERPOLATION] == keyframes.LINEAR:
            at = keys.channels[turns, keyframes.FIRST_VALUE] + 4 * key[0] + 4
            rotation = _between(rotation, rotation_of(keys.values[at:]), np.float64(key[1]))
    return position, rotation


@subroutine
def _carried(source: Source, start: Place, now: Place) -> Motion:
    """The motion that takes the joint from `start` to `now`, but for its rise and its tilt."""
    above, yaw = source[3], UNTURNED
    if source[4]:
        change = product(now[1], inverse(start[1]))
        sine = dot(change[:3], turn_into(above, (0.0, 1.0, 0.0, 0.0))[:3])
        if sine * sine + change[3] * change[3] > 1e-12:
            yaw = normalized((0.0, sine, 0.0, change[3]))
    pivot = level(point_out(above, start[0]))
    return sub(level(point_out(above, now[0])), rotated(yaw, pivot)), yaw


@helper
def _play(keys: Keys, source: Source, tracks: Doubles2, track: Any) -> tuple[Place, Motion]:
    """A track's place for the joint, with the motion taken out, and its motion in the step."""
    start, now = _sample(keys, source, 0.0), _sample(keys, source, tracks[track, playback.TIME])
    step = _undone(_carried(source, start, _sample(keys, source, tracks[track, playback.BEFORE])))
    laps = tracks[track, playback.LAPS]
    if laps:
        duration = keys.durations[int(tracks[track, playback.CLIP])]
        lap = _carried(source, start, _sample(keys, source, duration))
        for _ in range(int(least(abs(laps), _MOST_LAPS))):
            step = _then(step, lap if laps > 0 else _undone(lap))
    so_far, above = _carried(source, start, now), source[3]
    travel = way_out(inverted(above), level(way_out(above, sub(now[0], start[0]))))
    place = sub(now[0], travel), product(turn_into(above, inverse(so_far[1])), now[1])
    return place, _then(step, so_far)


@subroutine
def _mixed(old: Mix, new: Mix, shares: Vector, weights: Vector) -> Mix:
    position = along(old[0][0], sub(new[0][0], old[0][0]), shares[0])
    rotation = _between(old[0][1], new[0][1], shares[1])
    shift = along(old[1], sub(new[1], old[1]), shares[2])
    return (position, rotation), shift, old[2] + (new[2] - old[2]) * shares[2], weights


@helper
def _share(weight: Any, total: Any) -> Any:
    return weight / total if weight else 0.0


@helper
def _add_track(layer: Mix, keys: Keys, source: Source, tracks: Doubles2, track: Any) -> Mix:
    """A layer is the weighted mean of its tracks, as in `kernels.sampling`."""
    weight = tracks[track, playback.WEIGHT] * tracks[track, playback.SHARE]
    place, (shift, yaw) = _play(keys, source, tracks, track)
    angle = 2 * elementary.atan2(yaw[1] * math.copysign(1.0, yaw[3]), abs(yaw[3]))
    own = weight * (source[0] >= 0), weight * (source[1] >= 0), weight
    total = add(layer[3], own)
    shares = _share(own[0], total[0]), _share(own[1], total[1]), _share(own[2], total[2])
    return _mixed(layer, (place, shift, angle, own), shares, total)


@helper
def _channel(keys: Keys, clip: Any, prop: Any) -> Any:
    found = -1
    for channel in range(keys.channel_starts[clip], keys.channel_starts[clip + 1]):
        if keys.channels[channel, keyframes.PROPERTY] == prop:
            found = channel
    return found


@helper
def _is_masked_in(bundle: int, mask: Bools, targets: Any, joint: Any) -> Any:
    """Whether a mask has the joint, or an entity above it."""
    while joint:
        for target in range(min(len(mask), len(targets) // 2)):
            if mask[target] and targets[2 * target + 1] == rig.entity(bundle)[joint]:
                return True
        joint = parent_of(bundle, joint)
    return False


@helper
def _properties(bundle: int, keys: Keys, targets: Any, rests: Any, joint: Any) -> Any:
    """The properties that are the joint's position and rotation, or -1, and its rest place."""
    moves = turns = -1
    position, rotation, _ = pose_of(bundle, joint)
    for prop in range(len(keys.properties)):
        target, path, at = affine.load3(keys.properties, prop, keyframes.TARGET)
        if at < len(rests) and targets[2 * target + 1] == rig.entity(bundle)[joint]:
            if path == keyframes.POSITION:
                moves, position = prop, get(rests[at + 1 :])
            elif path == keyframes.ROTATION:
                turns, rotation = prop, rotation_of(rests[at + 1 :])
    return moves, turns, (position, rotation)


@helper
def _span(spans: Any, row: Any) -> Any:
    return slice(spans[row, SPAN_START], spans[row, SPAN_START] + spans[row, SPAN_LENGTH])


@helper
def _mix_tracks(
    bundle: int, keys: Keys, masks: Bools2, animators: Animators, row: Any, joint: Any
) -> Mix:
    tracks, targets = animators.tracks, animators.targets[_span(animators.target_spans, row)]
    rests = animators.rests[_span(animators.rest_spans, row)]
    moves, turns, rest = _properties(bundle, keys, targets, rests, joint)
    above = frame_in(bundle, parent_of(bundle, joint), row)
    whole = layer = empty = rest, ZERO, 0.0, ZERO
    end = playback.end_track(animators.track_spans, row)
    for track in range(playback.first_track(animators.track_spans, row), end):
        clip, mask = int(tracks[track, playback.CLIP]), int(tracks[track, playback.MASK])
        if tracks[track, playback.WEIGHT] * tracks[track, playback.SHARE] > 0:
            channels = _channel(keys, clip, moves), _channel(keys, clip, turns)
            is_moved = channels[0] >= 0 or channels[1] >= 0
            if is_moved and (not mask or _is_masked_in(bundle, masks[mask], targets, joint)):
                source = channels[0], channels[1], rest, above, rig.root_turns(bundle)[row]
                layer = _add_track(layer, keys, source, tracks, track)
        if track + 1 == end or tracks[track + 1, playback.LAYER] != tracks[track, playback.LAYER]:
            x, y, z = layer[3]
            shares = least(x, 1.0), least(y, 1.0), least(z, 1.0)
            whole, layer = _mixed(whole, layer, shares, add(whole[3], shares)), empty
    return whole


@helper
def _move(bundle: int, row: Any, shift: Vector, angle: Any, dt: float) -> None:
    """Walk the `Character` that the entity has or is below. With none, move the entity itself."""
    walker = walker_of(bundle, row)
    mover = walker or row
    if not rig.has_transform(bundle)[rig.table(bundle)[mover]]:
        return
    frame = frame_in(bundle, row, parent_of(bundle, mover))
    position, rotation, scale = pose_of(bundle, mover)
    if walker:
        walk, way = rig.walk(bundle)[walker], level(way_out(frame_in(bundle, row, 0), shift))
        put(walk, along(get(walk), way, 1 / dt))
    else:
        position = add(position, way_out(frame, shift))
    if angle and frame[1] != ZERO:
        turn = about(unit(way_out(frame, UP)), angle * handedness(frame))
        rotation = normalized(product(turn, rotation))
    store(bundle, mover, (position, rotation, scale))


@kernel
def move_roots(
    bundle: int,
    keys: Keys,
    masks: Bools2,
    animators: Animators,
    rows: Ints,
    joints: Ints,
    dt: float,
) -> None:
    """After the animators in `rows` have played. `joints` has the row of each one's joint, or 0."""
    for number in range(len(rows)):
        row, joint = as_row(rows[number]), as_row(joints[number])
        shift, angle = ZERO, 0.0
        if is_below(bundle, joint, row) and rig.has_transform(bundle)[rig.table(bundle)[joint]]:
            place, moved, turned, weights = _mix_tracks(bundle, keys, masks, animators, row, joint)
            if is_finite(add(place[0], moved)):
                position, rotation, scale = pose_of(bundle, joint)
                position = place[0] if weights[0] else position
                store(bundle, joint, (position, place[1] if weights[1] else rotation, scale))
                shift, angle = moved, turned
        own = frame_in(bundle, row, parent_of(bundle, row))
        put(animators.root_delta[row], add(way_out(own, shift), ZERO))  # No -0.0.
        rig.root_yaw_delta(bundle)[row] = angle * handedness(own) + 0.0
        if dt > 0 and animators.apply_root_motion[row] and (angle or shift != ZERO):
            _move(bundle, row, shift, angle, dt)
