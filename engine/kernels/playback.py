"""Moving playheads and fades on. An animator is a list of tracks, each a row of float64.

Tracks come in groups: one clip, or the clips of a blend, which keep in phase.
"""

import math
from typing import Any

from stepframe.engine.arrays import Doubles, Floats, Ints
from stepframe.engine.kernels.jit import helper, kernel

CLIP, TIME, SPEED, LOOP, STATE = range(5)
WEIGHT, GOAL, RATE = range(5, 8)
"""The group's weight moves towards its goal at this much a second."""
LAYER, MASK, ROOT = range(8, 11)
"""`ROOT` is the channel that root motion comes from, or -1."""
SIZE, AT, SHARE = range(11, 14)
"""The tracks in the group, the blend value at which this one plays alone, and its present share."""
BEFORE, LAPS = range(14, 16)
"""The time before the latest step, and how often that step wrapped: negative in reverse."""
WIDTH = 16

FRESH, PLAYING, ENDED = range(3)
SLACK = 1e-6
"""Seconds. Sums of steps, and float32 key times, miss round numbers by less."""


@helper
def first_track(spans: Ints, row: Any) -> Any:
    return spans[row, 0] // WIDTH


@helper
def end_track(spans: Ints, row: Any) -> Any:
    return (spans[row, 0] + spans[row, 1]) // WIDTH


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
    """Returns whether a clip that does not loop has just reached its end."""
    before = tracks[track, BEFORE] = tracks[track, TIME]
    time, laps, ended = before + seconds, 0.0, False
    if not tracks[track, LOOP]:
        ended = (seconds > 0 and time >= duration - SLACK) or (seconds < 0 and time <= SLACK)
        if ended:
            time = duration if seconds > 0 else 0.0
    elif duration > SLACK:
        laps = float(math.floor((time + SLACK) / duration))
        time = max(time - laps * duration, 0.0)
    else:
        time = 0.0
    tracks[track, TIME], tracks[track, LAPS] = time, laps
    if seconds:
        was_ended = tracks[track, STATE] == ENDED
        tracks[track, STATE] = ENDED if ended else PLAYING
        return ended and not was_ended
    return False


@helper
def _passes_event(tracks: Doubles, track: Any, times: Doubles, first: Any, stop: Any) -> Any:
    """Whether it may have. `animation.events.passed` has the last word."""
    low, high = tracks[track, BEFORE], tracks[track, TIME]
    low, high = min(low, high) - 2 * SLACK, max(low, high) + 2 * SLACK
    passes = False
    for event in range(first, stop):
        passes |= tracks[track, LAPS] != 0 or low <= times[event] <= high
    return passes


@kernel
def advance_tracks(
    rows: Ints,
    spans: Ints,
    speed: Floats,
    blend_value: Floats,
    durations: Doubles,
    event_starts: Ints,
    event_times: Doubles,
    dt: float,
    tracks: Doubles,
    notices: Ints,
) -> int:
    """Move the animators in `rows` on by `dt`. Returns how many `notices` it wrote.

    A notice is a row, a track that may have an event to emit, whether it was fresh, and whether it
    ended. Only the main track of a group that is not fading out has any.
    """
    count = 0
    for row in rows:
        first, end = first_track(spans, row), end_track(spans, row)
        while first < end:
            stop = first + int(tracks[first, SIZE])
            weight, goal = tracks[first, WEIGHT], tracks[first, GOAL]
            change = tracks[first, RATE] * dt
            weight = (
                goal
                if abs(goal - weight) <= change + 1e-9
                else weight + math.copysign(change, goal - weight)
            )
            main, period = _share_out(tracks, first, stop, blend_value[row]), 0.0
            for track in range(first, stop):
                period += tracks[track, SHARE] * durations[int(tracks[track, CLIP])]
            seconds = dt * tracks[first, SPEED] * speed[row]
            if not (weight or goal) or not abs(seconds) < 1e9:  # That is also false of NaN.
                seconds = 0.0
            for track in range(first, stop):
                clip, fresh = int(tracks[track, CLIP]), tracks[track, STATE] == FRESH
                pace = durations[clip] / period if stop - first > 1 and period > SLACK else 1.0
                tracks[track, WEIGHT] = weight
                ended = _move(tracks, track, seconds * pace, durations[clip])
                events = event_starts[clip], event_starts[clip + 1]
                heard = track == main and goal > 0 and seconds != 0
                if heard and (
                    ended or _passes_event(tracks, track, event_times, events[0], events[1])
                ):
                    notices[count, 0], notices[count, 1] = row, track
                    notices[count, 2], notices[count, 3] = fresh, ended
                    count += 1
            first = stop
    return count
