"""The clips that an animator can play, baked once for all animators that have the same ones."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from stepframe.engine import checks
from stepframe.engine.arrays import Bools, Doubles, Ints
from stepframe.engine.assets.clip import INTERPOLATIONS, PATHS, Channel, Clip, Clips
from stepframe.engine.assets.model import Node
from stepframe.engine.errors import BadValueError, NotFoundError, suggest
from stepframe.engine.kernels.sampling import Keys
from stepframe.engine.value import Value

Target = int | str | None
"""A node of the model, the name of an entity below the animator's, or the animator's own."""


class RestNode(NamedTuple):
    """What animation needs of a model's node."""

    name: str
    children: tuple[int, ...]
    position: tuple[float, ...]
    rotation: tuple[float, ...]
    scale: tuple[float, ...]
    weights: tuple[float, ...]


class Outline(Value):
    """A model's nodes, or none."""

    nodes: tuple[RestNode, ...]

    def __init__(self, nodes: Iterable[Node | RestNode] = ()) -> None:
        self._freeze(
            nodes=tuple(RestNode(*map(n.__getattribute__, RestNode._fields)) for n in nodes)
        )
        reached = self.subtrees(set(range(len(self.nodes))) - self.parents.keys())
        children = sum(len(node.children) for node in self.nodes)
        if reached != set(range(len(self.nodes))) or children != len(self.parents):
            raise BadValueError("An animator's nodes do not form a forest.")

    @cached_property
    def named(self) -> dict[str, int]:
        return {node.name: index for index, node in reversed(list(enumerate(self.nodes)))}

    @cached_property
    def parents(self) -> dict[int, int]:
        return {child: index for index, node in enumerate(self.nodes) for child in node.children}

    def target(self, given: Target) -> Target:
        return self.named.get(given, given) if isinstance(given, str) and given else given

    def depth(self, target: Target) -> int:
        depth = 0
        while isinstance(target, int) and target in self.parents:
            target, depth = self.parents[target], depth + 1
        return depth

    def subtrees(self, roots: Iterable[Target]) -> set[Target]:
        found, waiting = set(), list(roots)
        while waiting:
            target = waiting.pop()
            if isinstance(target, int) and target not in found:
                waiting += self.nodes[target].children
            found.add(target)
        return found


NO_MODEL = Outline()


class Baked(NamedTuple):
    keys: Keys
    targets: list[Target]
    pose_length: int
    event_starts: Ints
    event_times: Doubles


class Library(Value):
    """Adding a clip only appends to the baked targets and properties."""

    outline: Outline
    clips: Clips

    def __init__(self, outline: Outline, clips: Iterable[Clip]) -> None:
        kept = Clips(checks.instance(clip, Clip, "Each of an Animator's clips") for clip in clips)
        self._freeze(outline=outline, clips=kept)

    def with_clip(self, clip: Clip) -> "Library":
        if clip in self._indices:
            return self
        if clip not in self._longer:
            longer = Library(self.outline, (*self.clips, clip))
            longer.baked  # noqa: B018 (a clip that does not fit is refused now, not in a step)
            self._longer.clear()  # One is enough for a crowd that all add the same clip.
            self._longer[clip] = longer
        return self._longer[clip]

    def index(self, clip: Clip | int | str) -> int:
        return self._indices[clip] if isinstance(clip, Clip) else self.clips.position(clip)

    @cached_property
    def _indices(self) -> dict[Clip, int]:
        return {clip: index for index, clip in enumerate(self.clips)}

    @cached_property
    def most_channels(self) -> int:
        return max((len(clip.channels) for clip in self.clips), default=0)

    @cached_property
    def _longer(self) -> dict[Clip, "Library"]:
        return {}

    def find_target(self, given: Any, what: str) -> Target:
        """The target that a game means by a node's name or index."""
        if not isinstance(given, str):
            return checks.integer(
                given, f"{what}, unless it is a name,", 0, len(self.outline.nodes) - 1
            )
        target = self.outline.target(given)
        if isinstance(target, str) and target not in self.baked.targets:
            names = [*self.outline.named, *(t for t in self.baked.targets if isinstance(t, str))]
            raise NotFoundError(f"{what} is {given!r}, which is no node. {suggest(given, names)}")
        return target

    def root_channels(self, clips: list[int], root: bool | int | str) -> list[int]:
        """Each clip's channel that moves `root`, or -1. True means the top node that travels."""
        moves = [
            {
                self.outline.target(channel.target): (
                    channel,
                    self.baked.keys.channel_starts[clip] + i,
                )
                for i, channel in enumerate(self.clips[clip].channels)
                if channel.path == "position" and channel.target is not None
            }
            for clip in (clips if root is not False else ())
        ]
        if isinstance(root, bool):
            travelling = (
                t for each in moves for t, (channel, _) in each.items() if _travels(channel)
            )
            target = min(travelling, key=self.outline.depth, default=None)
        else:
            target = self.find_target(root, "root_motion")
        return [each[target][1] if target in each else -1 for each in moves] or [-1] * len(clips)

    @cached_property
    def baked(self) -> Baked:
        targets: dict[Target, int] = {}
        properties: dict[tuple[Target, str], tuple[int, int, int, int, int]] = {}
        timelines: dict[bytes, int] = {}
        channels, values = [], [np.zeros(0, np.float32)]
        pose_length = times_length = values_length = 0
        for clip in self.clips:
            for channel in clip.channels:
                target, width = self.outline.target(channel.target), channel.values.shape[-1]
                if (target, channel.path) not in properties:
                    number, path = (
                        targets.setdefault(target, len(targets)),
                        PATHS.index(channel.path),
                    )
                    properties[target, channel.path] = (
                        len(properties),
                        number,
                        path,
                        pose_length,
                        width,
                    )
                    pose_length += 1 + width
                prop = properties[target, channel.path]
                self._check(clip, channel, target, prop[-1])
                times = timelines.setdefault(channel.times.tobytes(), times_length)
                times_length = max(times_length, times + len(channel.times))
                mode = INTERPOLATIONS.index(channel.interpolation)
                channels.append((prop[0], mode, times, len(channel.times), values_length))
                values.append(channel.values.ravel())
                values_length += channel.values.size
        keys = Keys(
            np.array([clip.duration for clip in self.clips], np.float64),
            _starts(len(clip.channels) for clip in self.clips),
            np.array(channels, np.int32).reshape(-1, 5),
            np.array([prop[1:] for prop in properties.values()], np.int32).reshape(-1, 4),
            np.frombuffer(b"".join(timelines), np.float32).copy(),
            np.concatenate(values),
        )
        events = np.array([time for clip in self.clips for time, _ in clip.events], np.float64)
        starts = _starts(len(clip.events) for clip in self.clips)
        return Baked(keys, list(targets), pose_length, starts, events)

    def _check(self, clip: Clip, channel: Channel, target: Target, width: int) -> None:
        nodes = self.outline.nodes
        if isinstance(target, int):
            if target >= len(nodes):
                raise BadValueError(
                    f"The clip {clip.name!r} moves node {target}, but this animator's model has "
                    f"{len(nodes)} nodes. Play it on its own model, or name the targets."
                )
            width = len(nodes[target].weights) if channel.path == "weights" else width
        if channel.values.shape[-1] != width:
            raise BadValueError(
                f"The clip {clip.name!r} has {channel.values.shape[-1]} morph weights for "
                f"{channel.target!r}, which takes {width}. Give one for each morph target."
            )


def _travels(channel: Channel) -> bool:
    """Whether it ends somewhere else, and not merely by an exporter's rounding."""
    points = channel.values[:, 1] if channel.interpolation == "cubic" else channel.values
    return bool(np.abs(points[-1] - points[0]).max() > 1e-4 * np.abs(points).max())


def _starts(lengths: Iterable[int]) -> Ints:
    return np.cumsum([0, *lengths]).astype(np.int32)


class Repertoire(Value):
    """A library with the masks that an animator has used. Mask 0 lets everything through."""

    library: Library
    masks: tuple[frozenset[Target], ...]

    def __init__(self, library: Library, masks: tuple[frozenset[Target], ...] = ()) -> None:
        self._freeze(library=library, masks=masks)

    @cached_property
    def masks_names(self) -> bool:
        """Whether it has masks, and targets that are named entities rather than a model's nodes."""
        return bool(self.masks) and any(
            isinstance(each, str) for each in self.library.baked.targets
        )

    @cached_property
    def mask_table(self) -> Bools:
        """(masks + 1, targets)."""
        targets, outline = self.library.baked.targets, self.library.outline
        inside = [set(targets), *(outline.subtrees(roots) for roots in self.masks)]
        table = np.array([[target in each for target in targets] for each in inside], np.bool_)
        return table.reshape(len(inside), len(targets))
