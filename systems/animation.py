"""The built-in system that plays every `Animator`: one batch for each set of clips."""

from typing import Any

import numpy as np

from stepframe.components.animator import Animator, ClipEnded, ClipEvent
from stepframe.components.model_instance import ModelInstance
from stepframe.components.renderable import Morph
from stepframe.components.transform import Transform
from stepframe.engine.animation.library import Library, Repertoire, Target
from stepframe.engine.animation.tracks import passed
from stepframe.engine.arrays import Doubles, Ints
from stepframe.engine.assets.clip import PATHS
from stepframe.engine.errors import BadValueError, NotFoundError
from stepframe.engine.kernels import playback
from stepframe.engine.kernels.sampling import Animators, extract_root_motion, sample_tracks
from stepframe.engine.world.world import World


def animate(world: World) -> None:
    _play(world, world.time.dt)


def pose_animators(world: World) -> None:
    """Take the first pose of animators that have just been started, so that no frame misses it."""
    _play(world, 0.0)


def _play(world: World, dt: float) -> None:
    if Animator not in world._store.families:
        return
    rows = world._select((Animator,)).rows()
    if not len(rows):
        return
    family = world._store.family(Animator)
    column = family.named
    pool = {field.name: family.pools[field.index] for field in family.pooled}
    arrays = Animators(
        column["_tracks"], pool["_tracks"].array.reshape(-1, playback.WIDTH),
        column["_targets"], pool["_targets"].array.ravel(),
        column["_rests"], pool["_rests"].array.ravel(),
        column["root_delta"], column["apply_root_motion"], world._store.posed,
    )  # fmt: skip
    # One that has never played has nothing to write, and nothing to put back.
    rows = rows[(arrays.track_spans[rows, 1] | arrays.rest_spans[rows, 1]) != 0]
    if not dt:
        rows = rows[arrays.rest_spans[rows, 1] == 0]
    numbers, events = column["_repertoire"][rows], []
    firsts = np.concatenate([numbers[:1], numbers[1:][numbers[1:] != numbers[:-1]]])
    for number in dict.fromkeys(firsts.tolist()):  # By first entity, as after a load too.
        events += _play_batch(
            world, pool["_repertoire"][number], rows[numbers == number], arrays, dt
        )
    for event in sorted(events, key=lambda event: event.entity):
        world.emit(event)


def _play_batch(
    world: World, repertoire: Repertoire, rows: Ints, arrays: Animators, dt: float
) -> list[Any]:
    store, baked = world._store, repertoire.library.baked
    for row in rows[arrays.rest_spans[rows, 1] != baked.pose_length].tolist():
        _bind(world, int(store.tree.entity[row]), repertoire.library)
    column = store.family(Animator).named
    notices = np.empty((arrays.track_spans[rows, 1].sum() // playback.WIDTH, 4), np.int32)
    count = playback.advance_tracks(
        rows, arrays.track_spans, column["speed"], column["blend_value"], baked.keys.durations,
        baked.event_starts, baked.event_times, dt, arrays.tracks, notices,
    )  # fmt: skip
    layer, pose = np.zeros((2, baked.pose_length), np.float32)
    # Only the world knows which of the targets that are named entities lie below which.
    inside = np.zeros(len(baked.targets) * repertoire.masks_names, np.bool_)
    sample_tracks(
        store.tree, store.poses, store.morphs.arrays[0], store.morphs.pools[0].array,
        baked.keys, repertoire.mask_table, rows, arrays, layer, pose, inside,
        np.empty((repertoire.library.most_channels, 12), np.float32),
    )  # fmt: skip
    extract_root_motion(store.tree, store.poses, baked.keys, rows, arrays)
    return [
        event
        for row, track, fresh, ended in notices[:count].tolist()
        for event in _events(
            int(store.tree.entity[row]), repertoire, arrays.tracks[track], fresh, ended
        )
    ]


def _events(
    entity: int, repertoire: Repertoire, track: Doubles, fresh: bool, ended: bool
) -> list[Any]:
    clip = repertoire.library.clips[int(track[playback.CLIP])]
    events: list[Any] = [ClipEvent(entity, clip.name, name) for name in passed(track, clip, fresh)]
    return events + [ClipEnded(entity, clip.name)] * ended


def _bind(world: World, entity: int, library: Library) -> None:
    """Find the entities of the targets that are new to an animator, and note their rest values."""
    animator, baked = world.get(entity, Animator), library.baked
    found = animator._targets[1::2].tolist()
    found += [_find_target(world, entity, target) for target in baked.targets[len(found) :]]
    rests = animator._rests.tolist()
    for number, path, at, width in baked.keys.properties.tolist():
        if at == len(rests):
            target = baked.targets[number]
            if isinstance(target, int):
                rests += 0, *getattr(library.outline.nodes[target], PATHS[path])
            else:
                rests += 0, *_present_value(world, found[number], PATHS[path], width)
    slots = world._store.slot_of
    animator._targets = [part for each in found for part in (slots.get(each, 0), each)]
    animator._rests = rests


def _find_target(world: World, entity: int, target: Target) -> int:
    if target is None:
        return entity
    if isinstance(target, int):
        nodes = world.get(entity, ModelInstance).nodes
        if target >= len(nodes):
            raise BadValueError(
                f"The Animator on {world._label(entity)} is another model's. Keep the one that "
                "spawn_model made."
            )
        return nodes[target]
    for candidate in world._named.get(target, ()):
        if world._is_within(candidate, entity):
            return candidate
    raise NotFoundError(
        f"A clip of the Animator on {world._label(entity)} moves {target!r}, but nothing below it "
        f"has that name. Spawn it with name={target!r} and that parent."
    )


def _present_value(world: World, entity: int, path: str, width: int) -> list[float]:
    value = getattr(world.get(entity, Morph if path == "weights" else Transform), path)
    if len(value) != width:
        raise BadValueError(
            f"A clip has {width} morph weights for {world._label(entity)}, whose Morph has "
            f"{len(value)}. Give one for each morph target."
        )
    return list(value.tolist())
