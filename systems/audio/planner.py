"""`SoundPlanner`: from a world to the next frame's sound commands, with no device."""

import math
import weakref
from collections import Counter
from dataclasses import dataclass
from itertools import count
from operator import attrgetter, is_

from stepframe.components.camera import Camera
from stepframe.components.sound import Listener, SoundSource
from stepframe.components.transform import Transform
from stepframe.engine import checks
from stepframe.engine.assets.sound import Sound
from stepframe.engine.audio.commands import MAX_GAIN, MAX_VOICES, Ears, Point, SoundFrame, Voice
from stepframe.engine.poses.composer import Composer
from stepframe.engine.render import lens
from stepframe.engine.render.commands import Command, RenderOp
from stepframe.engine.world.world import World
from stepframe.systems.audio.desk import MASTER, MAX_ONE_SHOTS, OneShot, SoundDesk
from stepframe.systems.rigs.placing import camera_pose

_STOP = Command(RenderOp.STOP_RENDER)
_sound_played, _sound_asked = attrgetter("sound"), attrgetter("source.sound")
_ROLLBACK_STEPS = 240
"""How far back a step may run again without its one-shots being heard twice."""


@dataclass(slots=True)
class _Track:
    """One playing of a sound. It keeps time whether or not it has a voice."""

    id: int
    """Counts up within a planner, so a newer track has a greater id."""
    source: SoundSource
    sound: Sound
    entity: int = 0
    """The entity whose position it follows, or 0."""
    position: Point | None = None
    tick: int = 0
    heeds_pause: bool = True
    """False for a one-shot that was fired during a pause, as a menu's click is."""
    offset: float = 0.0
    speed: float = 0.0
    """Seconds of the sound in a real second. `speed` and `loop` are those of the latest plan."""
    loop: bool = False


class SoundPlanner:
    """Plans one frame's sound after another. It takes the world's one-shots, so use only one."""

    def __init__(self) -> None:
        self._world: weakref.ref[World] | None = None
        self._composer: Composer
        self._ids = count(1)
        self._tick = 0
        self._sources: dict[int, _Track] = {}
        self._listed_at = -1
        """The storage's version that `_sources` was made for."""
        self._shots: list[_Track] = []
        self._heard: dict[int, dict[Sound, Counter[int]]] = {}
        """By recent tick, sound and `OneShot.era`: how often that sound was fired."""

    def plan(self, world: World, seconds: float | None = None) -> SoundFrame:
        """What is to be heard now, `seconds` after the last plan: by default `time.frame_dt`."""
        checks.instance(world, World, "world")
        passed = world.time.frame_dt if seconds is None else checks.number(seconds, "seconds", 0)
        if self._world is None or self._world() is not world:
            self._start_on(world)
        frame = SoundFrame()
        desk = world.cached(SoundDesk)
        if world.time.tick < self._tick:
            self._forget_after(world.time.tick)
        self._tick = world.time.tick
        if desk.fired or self._shots or self._sources or world.storage.has(SoundSource):
            self._follow_sources(world)
            tracks = [*self._sources.values(), *self._shots]
            frame.ended = {track.id for track in tracks if _advance_playhead(track, passed)}
            if frame.ended:
                self._shots = [track for track in self._shots if track.id not in frame.ended]
            self._take_shots(desk, _is_paused(world))
            self._voice(world, desk.volumes, frame)
        return frame

    def _start_on(self, world: World) -> None:
        self._world = weakref.ref(world)
        self._composer = world.storage.new_composer()
        self._sources = {}
        self._listed_at = -1
        self._shots = []
        self._heard = {}

    def _forget_after(self, tick: int) -> None:
        """The world was rewound, so what later steps fired has not happened."""
        self._shots = [track for track in self._shots if track.tick <= tick]
        self._heard = {at: fired for at, fired in self._heard.items() if at <= tick}

    def _follow_sources(self, world: World) -> None:
        """Look for sources only if entities or components have changed, or a source's `sound`."""
        tracks = self._sources.values()
        is_same = self._listed_at == world.storage.version
        if is_same and all(map(is_, map(_sound_played, tracks), map(_sound_asked, tracks))):
            return
        self._listed_at = world.storage.version
        before, self._sources = self._sources, {}
        for entity, source in world.query(SoundSource) if world.storage.has(SoundSource) else ():
            track = before.get(entity)
            if track is None or track.source is not source or track.sound is not source.sound:
                track = _Track(next(self._ids), source, source.sound)
            track.entity = entity if Transform in world.components(entity) else 0
            track.position = None
            self._sources[entity] = track

    def _take_shots(self, desk: SoundDesk, paused: bool) -> None:
        if not desk.fired:
            return
        for shot in desk.fired:
            if shot.tick <= self._tick and not self._is_echo(shot):
                track = _Track(
                    next(self._ids),
                    shot.source,
                    shot.source.sound,
                    shot.entity,
                    shot.position,
                    shot.tick,
                    heeds_pause=not paused,
                )
                self._shots.append(track)
        desk.fired.clear()
        del self._shots[:-MAX_ONE_SHOTS]
        oldest = self._tick - _ROLLBACK_STEPS
        self._heard = {at: fired for at, fired in self._heard.items() if at >= oldest}

    def _is_echo(self, shot: OneShot) -> bool:
        """Whether a rollback has run the shot's step again, and an earlier run fired it too."""
        if not shot.tick:
            return False
        fired = self._heard.setdefault(shot.tick, {}).setdefault(shot.source.sound, Counter())
        fired[shot.era] += 1
        earlier = (times for era, times in fired.items() if era != shot.era)
        return fired[shot.era] <= max(earlier, default=0)

    def _voice(self, world: World, volumes: dict[str, float], frame: SoundFrame) -> None:
        """Give voices to the tracks that matter most: sources with no place, then the loudest."""
        tracks = [*self._sources.values(), *self._shots]
        if any(track.entity or track.position for track in tracks):
            frame.listener = self._place(world, tracks)
        paused = _is_paused(world)
        master = volumes.get(MASTER, 1.0)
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
                is_music = position is None and index < len(self._sources)
                ranked.append((is_music, min(gain, MAX_GAIN), track.id, track))
        ranked.sort(reverse=True)  # Between equals, the newer wins.
        frame.dropped = max(len(ranked) - MAX_VOICES, 0)
        for _, gain, number, track in ranked[:MAX_VOICES]:
            playback = track.offset, gain, track.speed, track.loop
            voice = Voice(number, track.sound, *playback, track.position)
            frame.commands += Command(RenderOp.START_RENDER, voice), _STOP

    def _place(self, world: World, tracks: list[_Track]) -> Ears:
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
        for kind in (Listener, Camera):
            for entity, found in world.query(kind) if storage.has(kind) else ():
                if isinstance(found, Camera) and found.target is not None:
                    continue  # What draws into a texture is not where the player is.
                pose = camera_pose(world, composer, entity)[0]
                if (view := lens.view_parts(pose)) is not None:
                    position = pose[3], pose[7], pose[11]
                    forward = -view[8], -view[9], -view[10]
                    return Ears(position, forward, (view[4], view[5], view[6]))
        return Ears()


def _is_paused(world: World) -> bool:
    return world.time.paused or world.frozen


def _advance_playhead(track: _Track, seconds: float) -> bool:
    """Move a track's playhead, and say whether it has just ended. It then rests at infinity."""
    if track.speed:
        track.offset += track.speed * seconds
        if track.loop:
            track.offset %= track.sound.duration
        elif track.offset >= track.sound.duration - 1e-9:  # Frame times add up a little short.
            track.offset = math.inf
            return True
    return False


def _falloff(distance: float, source: SoundSource) -> float:
    """0 for a distance that is not finite, so that no such position reaches the device."""
    if not distance < (source.range or math.inf):
        return 0.0
    window = 1.0 if source.range is None else 1 - (distance / source.range) ** 4
    return window * source.radius / max(distance, source.radius)
