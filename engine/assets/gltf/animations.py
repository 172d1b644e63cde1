"""Animations as clips.

A character can have ten thousand channels of a few keys each, so the values of a clip's channels
are checked and normalised together, and not by `Channel` one at a time.
"""

from typing import NamedTuple

import numpy as np

from stepframe.engine.arrays import Floats, frozen
from stepframe.engine.assets import surface
from stepframe.engine.assets.clip import Channel, Clip, Clips
from stepframe.engine.assets.gltf.accessors import Accessors
from stepframe.engine.assets.gltf.document import Document
from stepframe.engine.assets.gltf.entry import LARGEST, Entry
from stepframe.engine.assets.model import Node

# Our name for each path, and the type of its accessor.
_PATHS = {
    "translation": ("position", "VEC3"),
    "rotation": ("rotation", "VEC4"),
    "scale": ("scale", "VEC3"),
    "weights": ("weights", "SCALAR"),
}
_INTERPOLATIONS = {"STEP": "step", "LINEAR": "linear", "CUBICSPLINE": "cubic"}
_CHANNEL_BYTES = 1024  # About what Python takes to hold one.


class _Track(NamedTuple):
    node: int
    path: str
    interpolation: str
    times: Floats
    values: Floats
    """In the shape that the channel's will have, but not yet checked."""
    output: Entry


class Animations:
    def __init__(self, document: Document, accessors: Accessors, nodes: tuple[Node, ...]) -> None:
        self._document = document
        self._accessors = accessors
        self._nodes = nodes
        self._times: dict[Entry, Floats] = {}

    def read(self) -> Clips:
        entries = self._document.table("animations")
        clips = []
        for index, entry in enumerate(entries):
            self._document.reading.progress.show("clip", index + 1, len(entries))
            clips.append(Clip(entry.text("name", "") or str(index), self._channels(entry)))
        return Clips(clips)

    def _channels(self, animation: Entry) -> list[Channel]:
        samplers = animation.children("samplers")
        found = (self._track(channel, samplers) for channel in animation.children("channels"))
        # Of two channels for one property, the later counts.
        tracks = list({(track.node, track.path): track for track in found if track}.values())
        tracks += [copy for track in tracks for copy in self._for_instances(track)]
        if not tracks:
            return []
        # Keys before frame 0 are exported with negative times. The clip then starts at the first.
        start = min(float(track.times[0]) for track in tracks)
        channels = []
        for track, values in zip(tracks, _checked_values(tracks), strict=True):
            times = frozen(track.times - np.float32(start)) if start < 0 else track.times
            channel = Channel.__new__(Channel)
            channel._fill(track.node, track.path, times, values, track.interpolation)
            channels.append(channel)
        return channels

    def _track(self, channel: Entry, samplers: list[Entry]) -> _Track | None:
        """None for a channel that has nothing to animate."""
        target = channel.child("target")
        if "node" not in target or (property_name := target.text("path")) not in _PATHS:
            return None
        node = target.index("node", self._document.table("nodes"), "nodes")
        path, kind = _PATHS[property_name]
        if path == "weights" and not self._nodes[node].weights:
            return None
        sampler = samplers[channel.index("sampler", samplers, "its animation's samplers")]
        interpolation = sampler.choice("interpolation", _INTERPOLATIONS, "LINEAR")
        times = self._times_of(sampler)
        if not len(times):
            return None
        output = self._accessors.find(sampler, "output")
        values = self._accessors.floats(output, kind)
        width = len(self._nodes[node].weights) if path == "weights" else values.shape[1]
        parts = 3 if interpolation == "cubic" else 1
        if values.size != (needed := len(times) * parts * width):
            raise sampler.fault(
                f"has {len(times)} keys, which need {needed} numbers for the {property_name} of "
                f"nodes[{node}], but {output} has {values.size}"
            )
        values = values.reshape((-1, 3, width) if parts == 3 else (-1, width))
        return _Track(node, path, interpolation, times, values, output)

    def _for_instances(self, track: _Track) -> list[_Track]:
        """A node's instances morph as it does. They are its children past the file's own nodes."""
        if track.path != "weights":
            return []
        first = len(self._document.table("nodes"))
        instances = [child for child in self._nodes[track.node].children if child >= first]
        self._document.reading.spend(
            (_CHANNEL_BYTES + track.values.nbytes) * len(instances), track.output
        )
        return [track._replace(node=instance) for instance in instances]

    def _times_of(self, sampler: Entry) -> Floats:
        accessor = self._accessors.find(sampler, "input")
        if accessor not in self._times:
            times = self._accessors.finite(accessor, "SCALAR").flatten()
            if (times[1:] < times[:-1]).any() or np.abs(times).max(initial=0) > LARGEST:
                raise accessor.fault(f"holds the key times of {sampler}, out of order or range")
            self._times[accessor] = frozen(times)
        return self._times[accessor]


def _checked_values(tracks: list[_Track]) -> list[Floats]:
    """Each track's values, finite and with unit rotations, as read-only views of one new array."""
    block = np.concatenate([track.values for track in tracks], axis=None)
    if not np.isfinite(block).all():
        culprit = next(track for track in tracks if not np.isfinite(track.values).all())
        raise culprit.output.fault("holds NaN or infinity")
    spans, end = [], 0
    in_rotation = np.zeros(len(block), bool)
    for track in tracks:
        span = slice(end, end := end + track.values.size)
        spans.append(span)
        if track.path == "rotation" and track.interpolation == "cubic":
            in_rotation[span].reshape(-1, 3, 4)[:, 1] = True  # Tangents keep their length.
        elif track.path == "rotation":
            in_rotation[span] = True
    block[in_rotation] = surface.unit_rows(block[in_rotation].reshape(-1, 4), (0, 0, 0, 1)).ravel()
    frozen(block)
    return [block[s].reshape(track.values.shape) for s, track in zip(spans, tracks, strict=True)]
