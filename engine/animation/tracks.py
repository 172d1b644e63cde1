"""Editing an animator's tracks, and reading the events that one has passed."""

import math
from collections.abc import Iterator

import numpy as np

from stepframe.engine.arrays import Doubles
from stepframe.engine.assets.clip import Clip
from stepframe.engine.kernels import playback as t
from stepframe.engine.kernels.keyframes import PATH, POSITION, PROPERTY, Keys

# A fade that is interrupted again and again never ends, so a track this faint is dropped.
_FAINT = 1e-3
_MOST_LAPS = 1000
_SHORTEST_FADE = 1e-12  # Seconds. Dividing by less could give a rate of infinity.
# A clip that plays once is in no blend, so its `AT` is free. It holds 1 over the seconds in which
# the clip fades out when it ends, or 0 if the clip holds its last pose.
_RELEASE = t.AT


def cross_fade(tracks: Doubles, layer: int | None, fade: float, group: Doubles) -> Doubles:
    """New tracks, in which `group` fades in on a layer while the rest of that layer fades out.

    Both take `fade` seconds from the present weights, so weights that sum to one go on doing so.
    """
    tracks, group = tracks.copy(), group.copy()
    leaving = np.ones(len(tracks), np.bool_) if layer is None else tracks[:, t.LAYER] == layer
    tracks[leaving, t.GOAL] = 0
    gone = (tracks[:, t.GOAL] == 0) & (tracks[:, t.WEIGHT] < _FAINT)
    if fade:
        fade = max(fade, _SHORTEST_FADE)
        # The new group takes over the weight of the dropped tracks, so the sum stays the same.
        faint = tracks[gone & leaving]
        group[:, t.WEIGHT] = np.sum(faint[:, t.WEIGHT] / faint[:, t.SIZE])
        group[:, t.RATE] = np.abs(group[:, t.GOAL] - group[:, t.WEIGHT]) / fade
        tracks[leaving, t.RATE] = tracks[leaving, t.WEIGHT] / fade
    else:
        group[:, t.WEIGHT] = group[:, t.GOAL]
        gone |= leaving
    joined = np.concatenate([tracks[~gone], group])
    return joined[np.argsort(joined[:, t.LAYER], kind="stable")]


def fade_out_at_end(track: Doubles, seconds: float) -> None:
    """Mark a track that does not loop, for `release`."""
    track[_RELEASE] = 1 / max(seconds, _SHORTEST_FADE)


def release(track: Doubles) -> None:
    """For a track that has just ended: begin its fade, if it was given one."""
    if track[_RELEASE] > 0:
        track[t.GOAL] = 0
        track[t.RATE] = track[t.WEIGHT] * track[_RELEASE]


def are_valid(tracks: Doubles, keys: Keys, masks: int) -> bool:
    """Whether kernels may follow the indices in tracks that came from a file."""
    if not np.isfinite(tracks).all():
        return False
    first = 0
    while first < len(tracks) and tracks[first, t.SIZE] >= 1:
        first += int(tracks[first, t.SIZE])
    clips, roots = tracks[:, t.CLIP], tracks[:, t.ROOT]
    paths = keys.properties[keys.channels[:, PROPERTY], PATH]
    position_channels = np.flatnonzero(paths == POSITION)
    return bool(
        first == len(tracks)
        and np.isin(clips, range(len(keys.durations))).all()
        and np.isin(tracks[:, t.MASK], range(masks + 1)).all()
        and np.isin(roots, [-1, *position_channels]).all()
    )


def main_track(tracks: Doubles, layer: int) -> Doubles | None:
    """The track with the greatest share of the clip or blend that the layer last started."""
    main, greatest = None, -math.inf
    for index, track in enumerate(tracks.tolist()):  # There are too few for numpy to pay.
        if track[t.LAYER] == layer and track[t.GOAL] > 0 and track[t.SHARE] > greatest:
            main, greatest = index, track[t.SHARE]
    return None if main is None else tracks[main]


def passed(track: Doubles, clip: Clip, fresh: bool) -> Iterator[str]:
    """The events that the latest step went past, in order.

    An event exactly where the step ends counts. One exactly where it starts counts only if the
    track was `fresh`, since otherwise the step before has emitted it.
    """
    before, time = track[t.BEFORE], track[t.TIME]
    laps = int(track[t.LAPS])
    direction = 1 if (laps, time) >= (0, before) else -1
    # A reversed loop that starts at 0 starts at its end, and has not just finished a lap.
    if fresh and laps < 0 and before == 0:
        before = clip.duration
        laps += 1
    # Times are multiplied by the direction, so that the same comparisons serve in reverse.
    start = before * direction + (-t.SLACK if fresh else t.SLACK)
    end = time * direction + t.SLACK
    last_lap = min(abs(laps), _MOST_LAPS)
    for lap in range(last_lap + 1):
        for seconds, name in clip.events[::direction]:
            is_after_start = lap > 0 or seconds * direction > start
            is_before_end = lap < last_lap or seconds * direction <= end
            if is_after_start and is_before_end:
                yield name
