"""Baked clips, and the value of one of their channels at a time."""

from typing import Any, NamedTuple

import numpy as np

from stepframe.engine.arrays import Doubles, Floats, Ints, Ints2
from stepframe.engine.kernels import affine, playback
from stepframe.engine.kernels.affine import ONE, ZERO, Parts, index
from stepframe.engine.kernels.jit import helper

POSITION, ROTATION, SCALE, WEIGHTS = range(4)
"""Paths, in the order of `assets.clip.PATHS`."""
STEP, LINEAR, CUBIC = range(3)
"""Interpolations, in the order of `assets.clip.INTERPOLATIONS`."""

# The columns of `Keys.channels`.
PROPERTY = 0  # The row of `Keys.properties` that the channel drives.
INTERPOLATION = 1
FIRST_TIME = 2  # An index in `Keys.times`. Channels with equal times share it.
KEY_COUNT = 3
FIRST_VALUE = 4  # An index in `Keys.values`.
CHANNEL_COLUMNS = 5

# The columns of `Keys.properties`.
TARGET = 0  # An index in an animator's targets.
PATH = 1
PLACE = 2  # Where the property starts in a pose vector.
WIDTH = 3  # The numbers in one value.
PROPERTY_COLUMNS = 4

_THREE = np.float32(3)


class Keys(NamedTuple):
    """Baked clips."""

    durations: Doubles
    channel_starts: Ints
    """By clip, its first row of `channels`, with one more for the end."""
    channels: Ints2
    properties: Ints2
    """What the clips move: a row for each path of each target."""
    times: Floats
    values: Floats
    """A cubic channel has three values for each key: in-tangent, value and out-tangent."""


@helper
def find_key(keys: Keys, channel: Any, time: Any) -> Parts:
    """A channel's key at or before `time`, as the `key` that the other functions take.

    That is its number, the fraction of the way to the next key, and the seconds between the two.
    """
    times = keys.times
    first = keys.channels[channel, FIRST_TIME]
    count = keys.channels[channel, KEY_COUNT]
    low, high = 0, count
    while high - low > 1:
        middle = (low + high) >> 1
        is_passed = times[first + middle] <= time + playback.SLACK
        low, high = (middle, high) if is_passed else (low, middle)
    if low + 1 == count or time <= times[first + low]:
        return low, ZERO, ZERO
    span = times[first + low + 1] - times[first + low]
    return low, affine.single(time - times[first + low]) / span, span


@helper
def value_at(keys: Keys, channel: Any, width: Any, key: Parts, part: Any) -> Any:
    """Number `part` of the `width` numbers in a channel's value."""
    number, u, span = key
    values = keys.values
    mode = keys.channels[channel, INTERPOLATION]
    if mode != CUBIC:
        at = keys.channels[channel, FIRST_VALUE] + number * width + part
        if u and mode != STEP:
            return values[at] + (values[at + width] - values[at]) * u
        return values[at]
    at = keys.channels[channel, FIRST_VALUE] + (3 * number + 1) * width + part
    if not u:
        return values[at]
    # A cubic Hermite spline, as glTF defines it.
    v = ONE - u
    out_tangent = values[at + width]
    in_tangent = values[at + 2 * width]
    eased = u * u * (_THREE - u - u)
    tangents = span * u * v * (v * out_tangent - u * in_tangent)
    return values[at] + (values[at + 3 * width] - values[at]) * eased + tangents


@helper
def vector_at(keys: Keys, channel: Any, width: Any, key: Parts) -> Parts:
    """The first three numbers of a channel's value."""
    x = value_at(keys, channel, width, key, 0)
    y = value_at(keys, channel, width, key, 1)
    z = value_at(keys, channel, width, key, 2)
    return x, y, z


@helper
def read_quaternion(array: Floats, at: Any) -> Parts:
    return array[index(at)], array[index(at + 1)], array[index(at + 2)], array[index(at + 3)]


@helper
def rotation_at(keys: Keys, channel: Any, key: Parts) -> Parts:
    """For a channel that needs no slerp: it is cubic or stepped, or exactly on a key."""
    number, _, _ = key
    if keys.channels[channel, INTERPOLATION] == CUBIC:
        x, y, z = vector_at(keys, channel, 4, key)
        return affine.unit4((x, y, z, value_at(keys, channel, 4, key, 3)))
    return read_quaternion(keys.values, keys.channels[channel, FIRST_VALUE] + 4 * number)
