"""The built-in system that plays every `Animator`: one batch for each set of clips."""

from functools import cache
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from stepframe.components.animator import Animator, ClipEnded, ClipEvent, RootMotion
from stepframe.components.renderable import Morph
from stepframe.components.transform import Transform
from stepframe.engine.animation.repertoire import Repertoire
from stepframe.engine.animation.tracks import passed, release
from stepframe.engine.arrays import Array, Bytes, Doubles, Ints, grown
from stepframe.engine.kernels import playback
from stepframe.engine.kernels.playback import SPAN_LENGTH, Animators, batch_animators
from stepframe.engine.kernels.sampling import SLERP_COLUMNS, play_animators
from stepframe.engine.world.world import World
from stepframe.systems.animation.targets import bind_targets

if TYPE_CHECKING:
    from stepframe.systems.animation.root_motion import RootMover


class _Player:
    """A world's animators as the kernels take them, and the kernels' working space.

    Columns never move, and nothing else here is read in a later step, so nothing goes stale.
    """

    def __init__(self, world: World) -> None:
        storage = world.storage
        column = storage.columns(Animator)
        self._animators = Animators(
            speed=column["speed"],
            blend_value=column["blend_value"],
            track_spans=column["_tracks"],
            tracks=storage.pool(Animator, "_tracks").array.reshape(-1, playback.WIDTH),
            target_spans=column["_targets"],
            targets=storage.pool(Animator, "_targets").array.ravel(),
            rest_spans=column["_rests"],
            rests=storage.pool(Animator, "_rests").array.ravel(),
            root_delta=column["root_delta"],
            apply_root_motion=column["apply_root_motion"],
        )
        morphs = storage.columns(Morph)["weights"], storage.pool(Morph, "weights").array
        self._columns = (*self._animators, *storage.tree, *storage.poses, *morphs)
        self._repertoire_numbers = column["_repertoire"]
        self._repertoires = storage.pool(Animator, "_repertoire")
        self._rows: Ints = np.zeros(0, np.int32)
        self._batch_of: Ints = np.zeros(0, np.int32)
        self._batches: Ints = np.zeros((0, playback.BATCH_WIDTH), np.int32)
        self._notices: Ints = np.zeros((0, playback.NOTICE_WIDTH), np.int32)
        self._marks: Bytes = np.zeros(0, np.uint8)
        """`Scratch.marks`, which is as long as the tree."""

    def play(self, world: World, dt: float) -> None:
        """With a `dt` of 0, only those that have never been posed."""
        events: list[Any] = []
        roots = world.cached(_root_mover()) if world.storage.has(RootMotion) else None
        if roots is not None:
            roots.bind(world)
        for number, start, stop, track_count, rest_length in self._batch(world, not dt):
            repertoire = self._repertoires[number]
            rows = self._rows[start:stop]
            if rest_length != repertoire.library.baked.pose_length:
                self._bind(world, repertoire, rows)
            self._notices = grown(self._notices, track_count)
            events += self._play_batch(world, repertoire, rows, dt)
            if roots is not None:
                roots.move(world, repertoire, self._animators, rows, dt)
        for event in sorted(events, key=attrgetter("entity")):
            world.emit(event)

    def _batch(self, world: World, only_unposed: bool) -> list[list[int]]:
        """Fill `_rows`, and return the batches that it is cut into."""
        rows = world.storage.rows(Animator)
        repertoire_count = len(self._repertoires.values)
        if len(self._rows) < len(rows) or len(self._batch_of) < repertoire_count:
            self._rows = grown(self._rows, len(rows))
            self._batch_of = grown(self._batch_of, repertoire_count)
            self._batches = grown(self._batches, len(self._batch_of))
        count = batch_animators(
            rows,
            self._repertoire_numbers,
            self._animators.track_spans,
            self._animators.rest_spans,
            only_unposed,
            self._batch_of,
            self._batches,
            self._rows,
        )
        batches: list[list[int]] = self._batches[:count].tolist()
        return batches

    def _bind(self, world: World, repertoire: Repertoire, rows: Ints) -> None:
        """Find the targets that are new to any of these animators."""
        library = repertoire.library
        unbound = rows[self._animators.rest_spans[rows, SPAN_LENGTH] != library.baked.pose_length]
        for entity in world.storage.entities[unbound].tolist():
            bind_targets(world, entity, library)

    def _play_batch(self, world: World, repertoire: Repertoire, rows: Ints, dt: float) -> list[Any]:
        """Play the animators in `rows`, which share a repertoire. Returns their events."""
        storage = world.storage
        if repertoire.masks_named_entities:
            self._marks = grown(self._marks, storage.top)
        tables = storage.tables_with(Transform), storage.tables_with(RootMotion)
        clips, notices = _clip_arrays(repertoire), self._notices
        count = play_animators(clips, self._columns, *tables, self._marks, rows, dt, notices)
        events = []
        for row, track, fresh, ended in notices[:count].tolist() if count else ():
            entity = storage.entities.item(row)
            events += _events(entity, repertoire, self._animators.tracks[track], fresh, ended)
            if ended:
                release(self._animators.tracks[track])
        return events


@cache
def _root_mover() -> "type[RootMover]":
    """A game with no `RootMotion` does not load its kernel."""
    from stepframe.systems.animation.root_motion import RootMover

    return RootMover


def _clip_arrays(repertoire: Repertoire) -> tuple[Array, ...]:
    """The `clips` of `play_animators`. A repertoire is immutable, so it keeps them for life."""
    arrays: tuple[Array, ...] | None = vars(repertoire).get("_clip_arrays")
    if arrays is None:
        baked = repertoire.library.baked
        # A model says which of its nodes lie below a mask. For named entities, the kernel looks.
        searched_targets = len(baked.targets) if repertoire.masks_named_entities else 0
        layer, pose = np.zeros((2, baked.pose_length), np.float32)
        slerps = np.zeros((baked.most_channels, SLERP_COLUMNS), np.float32)
        scratch = layer, pose, slerps, np.zeros(searched_targets, np.bool_)
        arrays = (*baked.timing, *baked.keys, repertoire.mask_table, *scratch)
        vars(repertoire)["_clip_arrays"] = arrays
    return arrays


def animate(world: World) -> None:
    world.cached(_Player).play(world, world.time.dt)


def pose_animators(world: World) -> None:
    """Take the first pose of animators that have just been started, so that no frame misses it."""
    if world.storage.has(Animator):
        world.cached(_Player).play(world, 0.0)


def _events(
    entity: int, repertoire: Repertoire, track: Doubles, fresh: bool, ended: bool
) -> list[Any]:
    clip = repertoire.library.clip(int(track[playback.CLIP]))
    events: list[Any] = [ClipEvent(entity, clip.name, name) for name in passed(track, clip, fresh)]
    if ended:
        events.append(ClipEnded(entity, clip.name))
    return events
