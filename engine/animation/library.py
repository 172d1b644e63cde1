"""The clips that an animator can play, baked once for all animators that have the same ones."""

from collections.abc import Iterable
from functools import cached_property
from itertools import takewhile
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np

from stepframe.engine import checks
from stepframe.engine.animation.outline import Outline, Target
from stepframe.engine.animation.saved_clips import ClipWriter
from stepframe.engine.animation.shelf import Baked, Property, Shelf
from stepframe.engine.arrays import Bools
from stepframe.engine.assets.clip import Channel, Clip, Clips
from stepframe.engine.assets.model import Model, origin_of
from stepframe.engine.errors import NotFoundError, suggest
from stepframe.engine.kernels.keyframes import PROPERTY
from stepframe.engine.value import Value


class Library(Value):
    """An outline with clips. Adding a clip only appends to the baked targets and properties.

    `inherited` are the properties that an animator was saved with, if its model has changed since.
    """

    outline: Outline
    inherited: tuple[Property, ...]
    saved: dict[str, Any] | None = None
    """Only in a placeholder, which a load makes: what the save held, for `Rebinding` to read."""
    _shelf: Shelf
    _count: int
    """How many of the shelf's clips are this library's."""

    def __init__(
        self, outline: Outline, clips: Iterable[Clip], inherited: tuple[Property, ...] = ()
    ) -> None:
        kept = [checks.instance(clip, Clip, "Each of an Animator's clips") for clip in clips]
        self._use_shelf(Shelf(outline, kept, inherited), len(kept))

    def _use_shelf(self, shelf: Shelf, count: int) -> Self:
        self.__dict__.update(outline=shelf.outline, inherited=shelf.inherited)
        self.__dict__.update(_shelf=shelf, _count=count, _hash=shelf.hashes[count])
        return self

    @cached_property
    def _fields(self) -> dict[str, Any]:  # type: ignore[override]
        fields = {"outline": self.outline, "clips": self.clips}
        return fields | {"inherited": self.inherited} if self.inherited else fields

    def __eq__(self, other: object) -> bool:
        if type(other) is not Library or self._hash != other._hash or self.saved is not other.saved:
            return False
        is_same = self._shelf is other._shelf and self._count == other._count
        return is_same or self._fields == other._fields

    __hash__ = Value.__hash__

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Its hash stays its shelf's, which is pickled with it."""
        self.__dict__.update(state)

    def _saved_arguments(self) -> dict[str, Any]:
        """All that `Rebinding` needs to tell what an animator's indices meant at this save."""
        writer = ClipWriter()
        baked = self.baked
        return {
            "outline": self.outline,
            "clips": [writer.entry(clip) for clip in self.clips],
            "models": list(writer.models),
            "outlines": [library_of(model).outline for model in writer.models],
            "own_clips": self._count_own_clips(),
            "durations": baked.keys.durations,
            "properties": [list(each) for each in baked.properties()],
            "inherited": len(self.inherited),
            "channel_properties": baked.keys.channels[:, PROPERTY].copy(),
        }

    def _count_own_clips(self) -> int:
        """How many clips at the start came with the outline's own model, and were not added."""
        origin = origin_of(self.clip(0)) if self._count else None
        if origin is None or library_of(origin[0]).outline != self.outline:
            return 0
        own = origin[0].clips
        return len(own) if self.clips[: len(own)] == own else 0

    @classmethod
    def _from_saved(cls, arguments: dict[str, Any]) -> Self:
        if "properties" not in arguments:  # Format 1 has the clips themselves.
            return cls(**arguments)
        return cls._placeholder(arguments)

    def refreshed(self, model: Model) -> "Library | None":
        """A library from save format 1 with `model`'s outline, or None if that has changed.

        Stepframe 0.1.0 worked out rotations with other rounding, so the outlines of one and the
        same file need not be equal.
        """
        if "_refreshed" not in self.__dict__:
            present, library = library_of(model), None
            if self.outline.is_nearly(present.outline):
                is_whole = self.clips == present.clips
                library = present if is_whole else Library(present.outline, self.clips)
            self.__dict__["_refreshed"] = library
        refreshed: Library | None = self.__dict__["_refreshed"]
        return refreshed

    def as_if_saved(self, model: Model) -> "Library":
        """A placeholder for a library from save format 1, if `model` has been exported again.

        Such a library has the old export's outline and the new export's clips. Format 1 does not
        say which properties there were, so animators are bound afresh.
        """
        if "_as_if_saved" not in self.__dict__:
            writer = ClipWriter()
            entries = [writer.entry(clip) for clip in self.clips]
            own = takewhile(lambda clip: (origin_of(clip) or [None])[0] is model, self.clips)
            saved = {
                "outline": self.outline,
                "clips": entries,
                "models": list(writer.models),
                "outlines": [
                    self.outline if each is model else library_of(each).outline
                    for each in writer.models
                ],
                "own_clips": len(list(own)),
                "durations": [clip.duration for clip in self.clips],
                "properties": [],
                "inherited": 0,
                "channel_properties": None,
            }
            self.__dict__["_as_if_saved"] = self._placeholder(saved)
        placeholder: Library = self.__dict__["_as_if_saved"]
        return placeholder

    @classmethod
    def _placeholder(cls, arguments: dict[str, Any]) -> Self:
        placeholder = cls(checks.instance(arguments["outline"], Outline, "An outline"), ())
        placeholder.__dict__.update(saved=arguments, _hash=id(arguments))
        return placeholder

    @cached_property
    def clips(self) -> Clips:
        return Clips(self._shelf.clips[: self._count])

    @cached_property
    def baked(self) -> Baked:
        return self._shelf.baked(self._count)

    def clip(self, index: int) -> Clip:
        return self._shelf.clips[index]

    def with_clip(self, clip: Clip) -> "Library":
        """This library with one more clip. One that does not fit raises now, not in a step."""
        count, shelf = self._count, self._shelf
        if shelf.indices.get(clip, count) < count:
            return self
        if not shelf.offer(clip, count):
            # Another library has put a different clip next on the shelf, so this needs a copy.
            # The copy is kept, so that a crowd whose members all add this clip bakes it once.
            shelf = self.__dict__.get("_spare", shelf)
            if not shelf.offer(clip, count):
                shelf = Shelf(self.outline, self.clips, self.inherited)
                shelf.offer(clip, count)
                self.__dict__["_spare"] = shelf
        return Library.__new__(Library)._use_shelf(shelf, count + 1)

    def index(self, clip: Clip | int | str) -> int:
        if isinstance(clip, Clip):
            return self._shelf.indices[clip]
        if isinstance(clip, str) and self._shelf.named.get(clip, self._count) < self._count:
            return self._shelf.named[clip]
        return self.clips.position(clip)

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
        if root is False:
            return [-1] * len(clips)
        moves = [self.position_channels(clip) for clip in clips]
        if root is True:
            travelling = (
                node for each in moves for node, (channel, _) in each.items() if _travels(channel)
            )
            target = min(travelling, key=self.outline.depth, default=None)
        else:
            target = self.find_target(root, "root_motion")
        return [each[target][1] if target in each else -1 for each in moves]

    def position_channels(self, clip: int) -> dict[Target, tuple[Channel, int]]:
        """By target: the clip's channel for its position, and that channel's baked index."""
        first = int(self.baked.keys.channel_starts[clip])
        return {
            self.outline.target(channel.target): (channel, index)
            for index, channel in enumerate(self.clip(clip).channels, first)
            if channel.path == "position" and channel.target is not None
        }

    def mask_row(self, roots: frozenset[Target]) -> Bools:
        """By target: whether it is one of `roots`, or a node below one."""
        row = np.zeros(len(self.baked.targets), np.bool_)
        numbers = self._shelf.target_numbers
        for target in self.outline.subtrees(roots):
            if numbers.get(target, len(row)) < len(row):
                row[numbers[target]] = True
        return row


_libraries: WeakKeyDictionary[Model, Library] = WeakKeyDictionary()
"""A cache, so that a model is baked once. Both are immutable, and an entry goes with its model."""


def library_of(model: Model) -> Library:
    """The model's nodes and clips, which all its instances share."""
    if model not in _libraries:
        _libraries[model] = Library(Outline(model.nodes), model.clips)
    return _libraries[model]


def _travels(channel: Channel) -> bool:
    """Whether a position channel ends away from its start, by more than an exporter's rounding."""
    points = channel.values[:, 1] if channel.interpolation == "cubic" else channel.values
    return bool(np.abs(points[-1] - points[0]).max() > 1e-4 * np.abs(points).max())
