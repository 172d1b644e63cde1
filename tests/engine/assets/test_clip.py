import numpy as np
import pytest
from numpy.testing import assert_allclose

from stepframe.engine.assets.clip import Channel, Clip, Clips
from stepframe.engine.errors import BadTypeError, BadValueError, NotFoundError


def slide(*times):
    return Channel(None, "position", times, np.zeros((len(times), 3)))


def test_rotation_keys_are_normalised_but_not_their_tangents_nor_the_callers_array():
    keys = np.float32([[(2, 0, 0, 0), (0, 3, 0, 4), (0, 0, 0, 0)]])

    channel = Channel("hand", "rotation", [0], keys, interpolation="cubic")

    assert_allclose(channel.values, [[(2, 0, 0, 0), (0, 0.6, 0, 0.8), (0, 0, 0, 0)]], rtol=1e-6)
    assert keys[0, 1, 3] == 4


def test_a_clip_lasts_until_its_last_key_unless_told_otherwise():
    channels = [slide(0, 2), slide(1, 3)]

    assert Clip("a", channels).duration == 3
    assert Clip("a", channels, duration=5).duration == 5
    assert Clip("a", []).duration == 0


def test_events_are_sorted_and_one_at_the_very_end_survives_float32():
    clip = Clip("a", [slide(0, 0.7)], events=[(0.7, "end")]).with_events((0.25, "step"))

    assert clip.events == ((0.25, "step"), (clip.duration, "end"))


def test_clips_are_found_by_name_or_index_and_a_miss_says_what_there_is():
    idle, walk = clips = Clips([Clip("idle", []), Clip("walk", [])])

    assert clips["walk"] is clips[np.int64(1)] is clips[-1] is walk
    assert ("idle" in clips, idle in clips, "run" in clips) == (True, True, False)
    with pytest.raises(NotFoundError, match=r"Did you mean 'walk'\? There are: idle, walk"):
        clips["wolk"]
    with pytest.raises(IndexError, match="no clip 2"):
        clips[2]


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: slide(), "one or more times"),
        (lambda: slide(1, 0), "in order"),
        (lambda: slide(-1, 0), "from 0 up"),
        (lambda: Channel(-1, "scale", [0], [(1, 1, 1)]), "Channel.target"),
        (lambda: Channel(0, "colour", [0], [(1, 1, 1)]), "Channel.path"),
        (lambda: Channel(0, "scale", [0, 1], [(1, 1, 1)]), r"shape \(2, 3\)"),
        (lambda: Channel(0, "rotation", [0], [(0, 0, 0, 0)]), "unit quaternions"),
        (lambda: Channel(0, "weights", [0], [()]), "is empty"),
        (lambda: Clip("a", ["walk"]), "must be a Channel"),
        (lambda: Clip("a", [slide(0, 1)], events=[(2, "late")]), "event 'late'"),
        (lambda: Clip("a", [], events=["step"]), r"Give \(seconds, name\)"),
    ],
)
def test_a_wrong_argument_is_named(make, said):
    with pytest.raises((BadValueError, BadTypeError), match=said):
        make()
