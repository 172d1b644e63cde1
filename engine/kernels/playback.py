"""Moving playheads and fades on. An animator is a list of tracks, each a row of float64.

Tracks come in groups: one clip, or the clips of a blend, which keep in phase.
"""

import math
from typing import Any, NamedTuple

from stepframe.engine.arrays import Bools, Doubles, Doubles2, Floats, Floats2, Ints, Ints2, Longs
from stepframe.engine.kernels.jit import helper, kernel

# The columns of a track. Saves hold tracks, so these numbers are fixed.
CLIP = 0  # The clip's index in the animator's library.
TIME = 1  # The playhead, in seconds.
SPEED = 2
LOOP = 3
STATE = 4  # FRESH, PLAYING or ENDED.
WEIGHT = 5  # The weight of the track's group in its layer.
GOAL = 6  # The weight that the group is fading to.
RATE = 7  # How much that fade changes the weight in a second.
LAYER = 8
MASK = 9  # A row of the animator's mask table. Row 0 lets everything through.
ROOT = 10  # The channel that root motion comes from, or -1.
SIZE = 11  # The number of tracks in the group.
AT = 12  # The blend value at which this track plays alone.
SHARE = 13  # This track's present share of its group.
BEFORE = 14  # The playhead before the latest step.
LAPS = 15  # How often the latest step wrapped round. Negative in reverse.
WIDTH = 16

FRESH, PLAYING, ENDED = range(3)
"""A fresh track has not moved since it was started."""
SLACK = 1e-6
"""Seconds. Sums of steps, and float32 key times, miss round numbers by less."""

# The columns of a notice, which says that a track may have an event to emit.
NOTICE_ROW, NOTICE_TRACK, NOTICE_WAS_FRESH, NOTICE_ENDED = range(4)
NOTICE_WIDTH = 4

SPAN_START, SPAN_LENGTH = range(2)
"""The columns of a span, which is one entity's part of a pool. Both count single numbers."""

# The columns of a batch: animators that share a repertoire, as a run of a list of rows.
BATCH_REPERTOIRE, BATCH_START, BATCH_STOP = range(3)
BATCH_TRACKS = 3  # How many its animators have in all.
BATCH_RESTS = 4  # The length of each animator's rest pose, or -1 if they differ.
BATCH_WIDTH = 5


class Animators(NamedTuple):
    """The columns of `Animator`, by row, and the pools that their spans point into."""

    speed: Floats
    blend_value: Floats
    track_spans: Ints2
    tracks: Doubles2
    """(n, WIDTH)."""
    target_spans: Ints2
    targets: Longs
    """Two numbers for each target: its entity's slot, and then its entity."""
    rest_spans: Ints2
    rests: Floats
    """Rest poses, laid out as the pose vectors of `sampling`."""
    root_delta: Floats2
    apply_root_motion: Bools


class Timing(NamedTuple):
    """What playheads need to know of baked clips."""

    durations: Doubles
    event_starts: Ints
    """By clip, its first index in `event_times`, with one more for the end."""
    event_times: Doubles


@helper
def first_track(spans: Ints, row: Any) -> Any:
    return spans[row, SPAN_START] // WIDTH


@helper
def end_track(spans: Ints, row: Any) -> Any:
    return (spans[row, SPAN_START] + spans[row, SPAN_LENGTH]) // WIDTH


@helper
def _share_out(tracks: Doubles, first: Any, stop: Any, value: Any) -> Any:
    """Split the group between the two clips on either side of `value`. Returns the main track."""
    below = first
    for track in range(first, stop):
        tracks[track, SHARE] = 0.0
        if tracks[track, AT] <= value:
            below = track
    past = 0.0
    if below + 1 < stop and value > tracks[below, AT]:
        past = (value - tracks[below, AT]) / (tracks[below + 1, AT] - tracks[below, AT])
        tracks[below + 1, SHARE] = past
    tracks[below, SHARE] = 1.0 - past
    return below + (past > 0.5)


@helper
def _move(tracks: Doubles, track: Any, seconds: Any, duration: Any) -> Any:
    """Move a playhead. Returns whether a clip that does not loop has just reached its end."""
    before = tracks[track, BEFORE] = tracks[track, TIME]
    time = before + seconds
    laps = 0.0
    ended = False
    if not tracks[track, LOOP]:
        ended = (seconds > 0 and time >= duration - SLACK) or (seconds < 0 and time <= SLACK)
        if ended:
            time = duration if seconds > 0 else 0.0
    elif duration > SLACK:
        laps = float(math.floor((time + SLACK) / duration))
        time = max(time - laps * duration, 0.0)
    else:
        time = 0.0
    tracks[track, TIME] = time
    tracks[track, LAPS] = laps
    if seconds:
        was_ended = tracks[track, STATE] == ENDED
        tracks[track, STATE] = ENDED if ended else PLAYING
        return ended and not was_ended
    return False


@helper
def _may_pass_event(tracks: Doubles, track: Any, timing: Timing, clip: Any) -> Any:
    """Whether the latest step came near an event. `animation.tracks.passed` decides exactly."""
    before, now = tracks[track, BEFORE], tracks[track, TIME]
    low = min(before, now) - 2 * SLACK
    high = max(before, now) + 2 * SLACK
    passes = False
    for event in range(timing.event_starts[clip], timing.event_starts[clip + 1]):
        passes |= tracks[track, LAPS] != 0 or low <= timing.event_times[event] <= high
    return passes


@helper
def _faded_weight(tracks: Doubles, track: Any, dt: float) -> Any:
    """The weight of the track's group after `dt` more of its fade."""
    weight, goal = tracks[track, WEIGHT], tracks[track, GOAL]
    change = tracks[track, RATE] * dt
    if abs(goal - weight) <= change + 1e-9:
        return goal
    return weight + math.copysign(change, goal - weight)


@helper
def _blended_duration(tracks: Doubles, first: Any, stop: Any, durations: Doubles) -> Any:
    """The seconds that one lap of a group takes at normal speed."""
    period = 0.0
    for track in range(first, stop):
        period += tracks[track, SHARE] * durations[int(tracks[track, CLIP])]
    return period


@helper
def advance_tracks(
    timing: Timing, animators: Animators, rows: Ints, dt: float, notices: Ints
) -> int:
    """Move the animators in `rows` on by `dt`. Returns how many `notices` it wrote.

    Only the main track of a group gets a notice, and not while the group is fading out.
    """
    tracks, durations = animators.tracks, timing.durations
    count = 0
    for row in rows:
        first = first_track(animators.track_spans, row)
        end = end_track(animators.track_spans, row)
        while first < end:
            stop = first + int(tracks[first, SIZE])
            weight = _faded_weight(tracks, first, dt)
            goal = tracks[first, GOAL]
            main = _share_out(tracks, first, stop, animators.blend_value[row])
            period = _blended_duration(tracks, first, stop, durations)
            seconds = dt * tracks[first, SPEED] * animators.speed[row]
            if not (weight or goal) or not abs(seconds) < 1e9:  # Written so as to catch NaN too.
                seconds = 0.0
            for track in range(first, stop):
                clip = int(tracks[track, CLIP])
                was_fresh = tracks[track, STATE] == FRESH
                # The clips of a blend each take one period for a lap, which keeps them in phase.
                pace = durations[clip] / period if stop - first > 1 and period > SLACK else 1.0
                tracks[track, WEIGHT] = weight
                ended = _move(tracks, track, seconds * pace, durations[clip])
                emits = track == main and goal > 0 and seconds != 0
                if emits and (ended or _may_pass_event(tracks, track, timing, clip)):
                    notices[count, NOTICE_ROW] = row
                    notices[count, NOTICE_TRACK] = track
                    notices[count, NOTICE_WAS_FRESH] = was_fresh
                    notices[count, NOTICE_ENDED] = ended
                    count += 1
            first = stop
    return count


@helper
def _has_work(track_spans: Ints, rest_spans: Ints, row: Any, only_unposed: bool) -> Any:
    """An animator that has never played has nothing to write, and nothing to put back at rest."""
    if rest_spans[row, SPAN_LENGTH]:
        return not only_unposed
    return track_spans[row, SPAN_LENGTH] != 0


@kernel
def batch_animators(
    rows: Ints,
    repertoires: Ints,
    track_spans: Ints2,
    rest_spans: Ints2,
    only_unposed: bool,
    batch_of: Ints,
    batches: Ints2,
    out: Ints,
) -> int:
    """Sort those of `rows` that have work to do into `out`, by repertoire. Returns the batches.

    Batches come in order of first use, which a load does not change as it may the repertoires'
    numbers. `batch_of` is scratch, by repertoire.
    """
    for number in range(len(batch_of)):
        batch_of[number] = -1
    count = 0
    for row in rows:
        if not _has_work(track_spans, rest_spans, row, only_unposed):
            continue
        number = repertoires[row]
        if batch_of[number] < 0:
            batch_of[number] = count
            batches[count, BATCH_REPERTOIRE] = number
            batches[count, BATCH_STOP] = batches[count, BATCH_TRACKS] = 0
            batches[count, BATCH_RESTS] = rest_spans[row, SPAN_LENGTH]
            count += 1
        batch = batch_of[number]
        batches[batch, BATCH_STOP] += 1  # For now it is the length.
        batches[batch, BATCH_TRACKS] += track_spans[row, SPAN_LENGTH] // WIDTH
        if batches[batch, BATCH_RESTS] != rest_spans[row, SPAN_LENGTH]:
            batches[batch, BATCH_RESTS] = -1
    start = 0
    for batch in range(count):
        length = batches[batch, BATCH_STOP]
        batches[batch, BATCH_START] = batches[batch, BATCH_STOP] = start
        start += length
    for row in rows:
        if _has_work(track_spans, rest_spans, row, only_unposed):
            batch = batch_of[repertoires[row]]
            out[batches[batch, BATCH_STOP]] = row
            batches[batch, BATCH_STOP] += 1
    return count
