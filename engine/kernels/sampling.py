"""Sampling clips and mixing them into local poses, for every animator of one repertoire.

A pose vector has, for each property, a header and then the property's values. In a layer that is
being mixed, the header is the weight so far. In a finished pose it says whether a clip drives the
property, and in an animator's rest pose whether one did in the last step.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np

from stepframe.engine.arrays import Bools, Bools2, Bytes, Doubles, Floats, Floats2, Ints, Ints2
from stepframe.engine.kernels import affine, lanes, layout, playback
from stepframe.engine.kernels.affine import ONE, ZERO, Parts, index
from stepframe.engine.kernels.capture import live_matrix
from stepframe.engine.kernels.compose import is_alive, parent_row
from stepframe.engine.kernels.jit import helper, kernel
from stepframe.engine.kernels.keyframes import (
    FIRST_TIME,
    FIRST_VALUE,
    INTERPOLATION,
    LINEAR,
    PATH,
    PLACE,
    POSITION,
    PROPERTY,
    ROTATION,
    TARGET,
    WEIGHTS,
    WIDTH,
    Keys,
    find_key,
    read_quaternion,
    rotation_at,
    value_at,
    vector_at,
)
from stepframe.engine.kernels.layout import Poses, Tree
from stepframe.engine.kernels.playback import SPAN_LENGTH, SPAN_START, Animators, Timing

_INSIDE, _OUTSIDE = 1, 2
"""The marks of rows that are known to be in a mask's subtrees, and known not to be."""

# The columns of a queued slerp. The result replaces the first key.
_FROM_KEY, _TO_KEY = 0, 4
_SETTINGS = 8  # The fraction between the keys, the track's share, and a place in the layer.
SLERP_COLUMNS = 12


class Scratch(NamedTuple):
    """Working space, which the caller owns because kernels cannot allocate."""

    layer: Floats
    """A pose vector. Its headers are 0 before and after."""
    pose: Floats
    """A pose vector."""
    slerps: Floats
    """(the most channels in a clip, SLERP_COLUMNS)."""
    inside: Bools
    """One for each target. Empty if the masks already list all their descendants."""
    marks: Bytes
    """One for each row of the tree, unless `inside` is empty. All zeros before and after."""


class Output(NamedTuple):
    """The entities that animators write to."""

    tree: Tree
    poses: Poses
    has_transform: Bools
    """By table. A pose written to an entity with no Transform would be state that nothing saves."""
    morph_spans: Ints
    morph_weights: Floats


@helper
def _mix_rotation(pose: Floats, at: Any, rotation: Parts, share: Any) -> None:
    if share < ONE:
        rotation = affine.unit4(affine.slerp(read_quaternion(pose, at), rotation, share))
    pose[index(at)], pose[index(at + 1)], pose[index(at + 2)], pose[index(at + 3)] = rotation


@helper
def _mix(pose: Floats, at: Any, value: Any, share: Any) -> None:
    pose[at] = pose[at] + (value - pose[at]) * share if share < ONE else value


@helper
def _track_weight(tracks: Doubles, track: Any) -> Any:
    return affine.single(tracks[track, playback.WEIGHT] * tracks[track, playback.SHARE])


@helper
def _add_track(keys: Keys, mask: Bools, tracks: Doubles, track: Any, scratch: Scratch) -> None:
    """Mix a track's clip into the scratch layer, as a weighted mean, on the targets in `mask`."""
    layer, slerps = scratch.layer, scratch.slerps
    weight = _track_weight(tracks, track)
    clip = int(tracks[track, playback.CLIP])
    searched_times = -1
    key = 0, ZERO, ZERO
    queued = 0
    stop = keys.channel_starts[clip + 1] if weight else 0
    for channel in range(index(keys.channel_starts[clip]), index(stop)):
        prop = index(keys.channels[channel, PROPERTY])
        if not mask[index(keys.properties[prop, TARGET])]:
            continue
        if keys.channels[channel, FIRST_TIME] != searched_times:
            searched_times = keys.channels[channel, FIRST_TIME]
            key = find_key(keys, channel, tracks[track, playback.TIME])
        number, fraction, _ = key
        at = index(keys.properties[prop, PLACE])
        width = keys.properties[prop, WIDTH]
        share = weight / (layer[at] + weight) if layer[at] else ONE
        layer[at] += weight
        if keys.properties[prop, PATH] != ROTATION:
            for part in range(width):
                _mix(layer, at + 1 + part, value_at(keys, channel, width, key, part), share)
        elif keys.channels[channel, INTERPOLATION] == LINEAR and fraction:
            first = keys.channels[channel, FIRST_VALUE] + 4 * number
            both = read_quaternion(keys.values, first) + read_quaternion(keys.values, first + 4)
            place_as_bits = np.uint32(at + 1).view(np.float32)
            lanes.store(slerps, queued, _FROM_KEY, both)
            lanes.store(slerps, queued, _SETTINGS, (fraction, share, place_as_bits))
            queued += 1
        else:
            _mix_rotation(layer, at + 1, rotation_at(keys, channel, key), share)
    _add_slerps(slerps, queued, layer)


@helper
def _add_slerps(slerps: Floats, count: Any, layer: Floats) -> None:
    """Do the queued slerps, several at once in SIMD lanes, and mix the results into the layer."""
    for start in range(0, count, lanes.WIDTH):
        rows = lanes.rows_from(start, count)
        from_key = affine.load4(slerps, rows, _FROM_KEY)
        to_key = affine.load4(slerps, rows, _TO_KEY)
        fraction = affine.load4(slerps, rows, _SETTINGS)[0]
        lanes.store(slerps, rows, _FROM_KEY, affine.unit4(affine.slerp(from_key, to_key, fraction)))
    for row in range(count):
        _, share, place_as_bits = affine.load3(slerps, row, _SETTINGS)
        place = np.float32(place_as_bits).view(np.uint32)
        _mix_rotation(layer, place, affine.load4(slerps, row, _FROM_KEY), share)


@helper
def _apply_layer(keys: Keys, layer: Floats, pose: Floats) -> None:
    """Mix a layer over the pose that the lower layers made, and empty the layer."""
    for prop in range(len(keys.properties)):
        at = index(keys.properties[prop, PLACE])
        if layer[at]:
            share = ONE if layer[at] > np.float32(0.999999) else layer[at]
            layer[at] = ZERO
            pose[at] = ONE
            if keys.properties[prop, PATH] == ROTATION:
                _mix_rotation(pose, at + 1, read_quaternion(layer, at + 1), share)
            else:
                for part in range(at + 1, at + 1 + keys.properties[prop, WIDTH]):
                    _mix(pose, index(part), layer[index(part)], share)


@helper
def _target_row(tree: Tree, animators: Animators, row: Any, target: Any) -> Any:
    """The row of one target of the animator in `row`, or 0 if that entity is gone."""
    at = index(animators.target_spans[index(row), SPAN_START] + 2 * target)
    slot, entity = animators.targets[at], animators.targets[index(at + 1)]
    found = index(tree.row_of[index(slot)])
    return found if is_alive(tree, found, entity) else index(0)


@helper
def _mark_upwards(tree: Tree, start: Any, top: Any, marks: Bytes) -> Any:
    """Climb from `start` to the first marked row, or to `top`, and copy its mark to the rows below.

    Returns whether `start` is inside the mask.
    """
    end = start
    while end and end != top and not marks[end]:
        end = index(parent_row(tree, end))
    mark = _INSIDE if marks[end] == _INSIDE else _OUTSIDE
    row = start
    while row != end:
        marks[row] = mark
        row = index(parent_row(tree, row))
    return mark == _INSIDE


@helper
def _find_inside(
    tree: Tree, animators: Animators, row: Any, roots: Bools, marks: Bytes, out: Bools
) -> None:
    """Which targets are one of a mask's `roots`, or below one. Each entity is marked only once."""
    for target in range(len(out)):
        start = _target_row(tree, animators, row, target)
        if roots[target] and start:
            marks[start] = _INSIDE
    for target in range(len(out)):
        out[target] = _mark_upwards(tree, _target_row(tree, animators, row, target), row, marks)
    for target in range(len(out)):  # Clear the marks for the next call.
        above = _target_row(tree, animators, row, target)
        while marks[above]:
            marks[above] = 0
            above = index(parent_row(tree, above))


@helper
def _start_at_rest(keys: Keys, animators: Animators, row: Any, pose: Floats) -> None:
    """Fill `pose` with an animator's rest values, none of them driven yet."""
    rest = animators.rest_spans[row, SPAN_START]
    for at in range(len(pose)):
        pose[at] = animators.rests[np.uint64(rest + at)]
    for prop in range(len(keys.properties)):
        pose[index(keys.properties[prop, PLACE])] = ZERO


@helper
def _write_pose(keys: Keys, animators: Animators, row: Any, pose: Floats, output: Output) -> None:
    """Write the properties that are driven now. Those driven until now get their rest values."""
    tree, poses = output.tree, output.poses
    rest = animators.rest_spans[row, SPAN_START]
    for prop in range(len(keys.properties)):
        number, path, at, width = affine.load4(keys.properties, prop, TARGET)
        is_or_was_driven = pose[index(at)] + animators.rests[index(rest + at)]
        animators.rests[index(rest + at)] = pose[index(at)]
        target = _target_row(tree, animators, row, number) if is_or_was_driven else index(0)
        if not target:
            continue
        if path == WEIGHTS:
            if output.morph_spans[target, SPAN_LENGTH] == width:
                first = output.morph_spans[target, SPAN_START]
                for part in range(width):
                    output.morph_weights[first + part, layout.LIVE] = pose[at + 1 + part]
            continue
        if not output.has_transform[index(tree.table[target])]:
            continue
        poses.touched[target] = 1
        if path == ROTATION:
            affine.store4(poses.rotation, target, 0, read_quaternion(pose, at + 1))
        else:
            column = poses.position if path == POSITION else poses.scale
            affine.store3(column, target, 0, (pose[at + 1], pose[at + 2], pose[at + 3]))


@helper
def _sample_tracks(
    keys: Keys, masks: Bools, animators: Animators, rows: Ints, scratch: Scratch, output: Output
) -> None:
    """Pose the targets of the animators in `rows`. `masks` is (masks + 1, targets)."""
    tracks = animators.tracks
    for row in rows:
        _start_at_rest(keys, animators, row, scratch.pose)
        end = playback.end_track(animators.track_spans, row)
        for track in range(playback.first_track(animators.track_spans, row), end):
            mask_number = int(tracks[track, playback.MASK])
            mask = masks[mask_number]
            if len(scratch.inside) and mask_number and tracks[track, playback.WEIGHT]:
                _find_inside(output.tree, animators, row, mask, scratch.marks, scratch.inside)
                mask = scratch.inside
            _add_track(keys, mask, tracks, track, scratch)
            # Tracks are sorted by layer, so a layer is complete at its last track.
            layer = tracks[track, playback.LAYER]
            if track + 1 == end or tracks[track + 1, playback.LAYER] != layer:
                _apply_layer(keys, scratch.layer, scratch.pose)
        _write_pose(keys, animators, row, scratch.pose, output)


@helper
def _travel(keys: Keys, channel: Any, time: Any) -> Parts:
    """How far a position channel is at `time` from where it starts."""
    x, y, z = vector_at(keys, channel, 3, find_key(keys, channel, time))
    start = vector_at(keys, channel, 3, (0, ZERO, ZERO))
    return x - start[0], y - start[1], z - start[2]


@helper
def _travel_in_step(keys: Keys, channel: Any, tracks: Doubles, track: Any, now: Parts) -> Parts:
    """How far a position channel moved in the latest step, in which it reached the travel `now`."""
    before = _travel(keys, channel, tracks[track, playback.BEFORE])
    lap = _travel(keys, channel, keys.durations[int(tracks[track, playback.CLIP])])
    laps = affine.single(tracks[track, playback.LAPS])
    return (
        now[0] - before[0] + laps * lap[0],
        now[1] - before[1] + laps * lap[1],
        now[2] - before[2] + laps * lap[2],
    )


@helper
def _keep_only_rise(poses: Poses, node: Any, m: Parts, travel: Parts, weight: Any) -> None:
    """Take `travel` out of a node's position, except for the part along its animator's Y.

    `m` is the 3 x 4 matrix, row by row, from the space of the node's parent to the animator's.
    """
    # The cofactors of m's middle row, over its determinant, are the animator's Y in that space.
    up = m[9] * m[2] - m[10] * m[1], m[10] * m[0] - m[8] * m[2], m[8] * m[1] - m[9] * m[0]
    rise = affine.apply_to_vector(m, travel)[1] / affine.determinant(m)
    for axis in range(3):
        poses.position[node, axis] += weight * (rise * up[axis] - travel[axis])


@helper
def _extract_root_motion(
    keys: Keys, animators: Animators, rows: Ints, output: Output, is_exempt: Bools
) -> None:
    """After sampling, move the horizontal travel of root nodes to their animators' entities."""
    tree, poses, tracks = output.tree, output.poses, animators.tracks
    for row in rows:
        if is_exempt[tree.table[row]]:
            continue
        dx = dz = ZERO
        first = playback.first_track(animators.track_spans, row)
        for track in range(first, playback.end_track(animators.track_spans, row)):
            channel = int(tracks[track, playback.ROOT])
            weight = _track_weight(tracks, track)
            if channel < 0 or not weight:
                continue
            target = keys.properties[keys.channels[channel, PROPERTY], TARGET]
            node = _target_row(tree, animators, row, target)
            to_animator = affine.IDENTITY
            above = parent_row(tree, node)
            while above and above != row:
                to_animator = affine.product(live_matrix(poses, above), to_animator)
                above = parent_row(tree, above)
            if not above or not affine.determinant(to_animator):
                continue  # The node is no longer below its animator, or a scale of 0 lies between.
            if not output.has_transform[tree.table[node]]:
                continue
            travel = _travel(keys, channel, tracks[track, playback.TIME])
            step = _travel_in_step(keys, channel, tracks, track, travel)
            x, _, z = affine.apply_to_vector(to_animator, step)
            dx += weight * x
            dz += weight * z
            _keep_only_rise(poses, node, to_animator, travel, weight)
        delta = (ZERO, ZERO, ZERO)
        if dx or dz:
            delta = affine.apply_to_vector(live_matrix(poses, row), (dx, ZERO, dz))
            if animators.apply_root_motion[row] and output.has_transform[tree.table[row]]:
                poses.touched[row] = 1
                for axis in range(3):
                    poses.position[row, axis] += delta[axis]
        affine.store3(animators.root_delta, row, 0, delta)


@kernel
def play_animators(
    clips: Annotated[Parts, Timing, Keys, Bools2, Floats, Floats, Floats2, Bools],
    columns: Annotated[Parts, Animators, Tree, Poses, Ints2, Floats2],
    has_transform: Bools,
    has_root_motion: Bools,
    marks: Bytes,
    rows: Ints,
    dt: float,
    notices: Ints2,
) -> int:
    """Move the animators in `rows` on by `dt`, and pose their targets. Returns the `notices`.

    `clips` has the arrays of a `Timing` and a `Keys`, the masks, and a `Scratch` but for `marks`.
    `columns` has those of an `Animators`, a `Tree` and a `Poses`, and the morph spans and weights.
    `has_root_motion` says, by table, whose root motion is left to `posing.root_motion`.
    """
    timing, keys, masks = Timing(*clips[:3]), Keys(*clips[3:9]), clips[9]
    scratch = Scratch(clips[10], clips[11], clips[12], clips[13], marks)
    animators, tree, poses = Animators(*columns[:10]), Tree(*columns[10:14]), Poses(*columns[14:19])
    output = Output(tree, poses, has_transform, columns[19], columns[20])
    count: int = playback.advance_tracks(timing, animators, rows, dt, notices)
    _sample_tracks(keys, masks, animators, rows, scratch, output)
    _extract_root_motion(keys, animators, rows, output, has_root_motion)
    return count
