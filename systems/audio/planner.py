"""`SoundPlanner`: from a world to the next frame's sound commands, with no device."""

import math
import weakref
from collections.abc import Iterator
from itertools import count

from stepframe.components.camera import Camera
from stepframe.components.sound import Listener, SoundSource
from stepframe.engine import checks
from stepframe.engine.audio.commands import MAX_GAIN, MAX_VOICES, Ears, SoundFrame, Voice
from stepframe.engine.input.state import link_of, setting_of
from stepframe.engine.poses.composer import Composer
from stepframe.engine.render import lens
from stepframe.engine.render.commands import Command, RenderOp
from stepframe.engine.world.takes import takes_of
from stepframe.engine.world.world import World
from stepframe.systems.audio.desk import MASTER, SoundDesk
from stepframe.systems.audio.tracks import OneShots, Sources, Track
from stepframe.systems.rigs.owners import Screen, owner_of, shown_cameras
from stepframe.systems.rigs.placing import camera_pose

_STOP = Command(RenderOp.STOP_RENDER)


class SoundPlanner:
    """Plans one frame's sound after another. It takes the world's one-shots, so use only one."""

    def __init__(self) -> None:
        self._world: weakref.ref[World] | None = None
        self._composer: Composer
        self._ids = count(1)
        self._sources: Sources
        self._shots: OneShots

    def plan(self, world: World, seconds: float | None = None) -> SoundFrame:
        """What is to be heard now, `seconds` after the last plan: by default `time.frame_dt`."""
        checks.instance(world, World, "world")
        passed = world.time.frame_dt if seconds is None else checks.number(seconds, "seconds", 0)
        if self._world is None or self._world() is not world:
            self._start_on(world)
        frame = SoundFrame()
        desk, sources, shots = world.cached(SoundDesk), self._sources, self._shots
        frame.ended = sources.advance(passed) | shots.advance(passed)
        sources.follow(world)
        shots.follow(desk, world.time.tick, _is_paused(world))
        if sources.tracks or shots.tracks:
            self._voice(world, desk.volumes, frame)
        return frame

    def _start_on(self, world: World) -> None:
        self._world = weakref.ref(world)
        self._composer = world.storage.new_composer()
        self._sources = Sources(takes_of(world), self._ids)
        self._shots = OneShots(takes_of(world), self._ids)

    def _voice(self, world: World, volumes: dict[str, float], frame: SoundFrame) -> None:
        """Give voices to the tracks that matter most: sources with no place, then the loudest."""
        sources = self._sources.tracks
        tracks = [*sources.values(), *self._shots.audible(world.time.tick)]
        if any(track.entity or track.position for track in tracks):
            frame.listener = self._place(world, tracks)
        paused = _is_paused(world)
        master = volumes.get(MASTER, 1.0) * float(setting_of(world.input, "volume"))
        ranked = []
        for index, track in enumerate(tracks):
            source, position = track.source, track.position
            held = source.paused or (paused and track.heeds_pause and position is not None)
            track.speed = 0.0 if held or track.offset == math.inf else source.pitch
            track.loop = source.loop
            gain = source.volume * master
            if source.group != MASTER:
                gain *= volumes.get(source.group, 1.0)
            if position is not None:
                gain *= _falloff(math.dist(position, frame.listener.position), source)
            if track.speed and gain > 0:
                is_music = position is None and index < len(sources)
                ranked.append((is_music, min(gain, MAX_GAIN), track.id, track))
        ranked.sort(reverse=True)  # Between equals, the newer wins.
        frame.dropped = max(len(ranked) - MAX_VOICES, 0)
        for _, gain, number, track in ranked[:MAX_VOICES]:
            playback = track.offset, gain, track.speed, track.loop
            voice = Voice(number, track.sound, *playback, track.position)
            frame.commands += Command(RenderOp.START_RENDER, voice), _STOP

    def _place(self, world: World, tracks: list[Track]) -> Ears:
        """Move tracks to their entities' render poses. One whose entity is gone stays put."""
        composer = self._composer
        composer.begin(world.storage.history, world.time.alpha)
        storage = world.storage
        moving = [track for track in tracks if track.entity in storage.slot_of]
        if moving:
            rows = storage.tree.row_of[[storage.slot_of[track.entity] for track in moving]]
            composer.compose(rows)
            positions = map(tuple, composer.arrays.matrices[rows, 3::4].tolist())
            for track, position in zip(moving, positions, strict=True):
                track.position = position
        for entity in _listeners(world):
            pose = camera_pose(world, composer, entity)[0]
            if (view := lens.view_parts(pose)) is not None:
                position = pose[3], pose[7], pose[11]
                forward = -view[8], -view[9], -view[10]
                return Ears(position, forward, (view[4], view[5], view[6]))
        return Ears()


def _is_paused(world: World) -> bool:
    return world.time.paused or world.frozen


def _listeners(world: World) -> Iterator[int]:
    """The entities that could hear for this machine, best first."""
    storage = world.storage
    shares = world.cached(Screen).shares(world)
    if storage.has(Listener):
        is_offline = link_of(world.input) is None
        for entity, _ in world.query(Listener):
            owner = owner_of(world, entity)
            if owner is None or is_offline or owner == world.local_player or owner in shares:
                yield entity
    if storage.has(Camera):
        # What draws into a texture is not where the player is.
        cameras = [entity for entity, camera in shown_cameras(world) if camera.target is None]
        yield from sorted(cameras, key=lambda entity: owner_of(world, entity) is None)


def _falloff(distance: float, source: SoundSource) -> float:
    """0 for a distance that is not finite, so that no such position reaches the device."""
    if not distance < (source.range or math.inf):
        return 0.0
    window = 1.0 if source.range is None else 1 - (distance / source.range) ** 4
    return window * source.radius / max(distance, source.radius)
