"""The sounds that are playing, from one plan to the next, and through rollbacks.

A step that runs again makes new one-shots and new `SoundSource`s. Each takes over the track of the
one that it repeats, so nothing starts twice. A track that nothing takes over falls silent.
"""

import math
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter, is_

from stepframe.components.sound import SoundSource
from stepframe.components.transform import Transform
from stepframe.engine.assets.sound import Sound
from stepframe.engine.audio.commands import Point
from stepframe.engine.world.ledger import DRIFT, HORIZON, Entry, Ledger
from stepframe.engine.world.takes import Takes
from stepframe.engine.world.world import World
from stepframe.systems.audio.desk import MAX_ONE_SHOTS, OneShot, SoundDesk

_sound_played, _sound_asked = attrgetter("sound"), attrgetter("source.sound")


@dataclass(slots=True, eq=False)
class Track:
    """One playing of a sound. It keeps time whether or not it has a voice."""

    id: int
    """Counts up within a planner, so a newer track has a greater id."""
    source: SoundSource
    sound: Sound
    entity: int = 0
    """The entity whose position it follows, or 0."""
    position: Point | None = None
    tick: int = 0
    """Of a source: that at which it was first found."""
    entry: Entry | None = None
    """Of a one-shot that a step fired."""
    heeds_pause: bool = True
    """False for a one-shot that was fired during a pause, as a menu's click is."""
    offset: float = 0.0
    speed: float = 0.0
    """Seconds of the sound in a real second. `speed` and `loop` are those of the latest plan."""
    loop: bool = False


def _advance(tracks: Iterable[Track], seconds: float) -> set[int]:
    """Move playheads. Returns the ids of those that have just ended, and rest at infinity."""
    ended = set()
    for track in tracks:
        if track.speed:
            track.offset += track.speed * seconds
            if track.loop:
                track.offset %= track.sound.duration
            elif track.offset >= track.sound.duration - 1e-9:  # Frame times add up a little short.
                track.offset, track.speed = math.inf, 0.0
                ended.add(track.id)
    return ended


def _sound_and_place(shot: OneShot) -> Hashable:
    return shot.source.sound, shot.entity or shot.position


_LIKENESSES = (
    (_sound_and_place, 0),
    (_sound_and_place, DRIFT),
    (_sound_asked, 0),
    (_sound_asked, DRIFT),
)


class OneShots:
    def __init__(self, takes: Takes, ids: Iterator[int]) -> None:
        self.tracks: list[Track] = []
        self._ids, self._ledger = ids, Ledger(takes)

    def advance(self, seconds: float) -> set[int]:
        if ended := _advance(self.tracks, seconds):
            self.tracks = [track for track in self.tracks if track.id not in ended]
        return ended

    def follow(self, desk: SoundDesk, now: int, paused: bool) -> None:
        """Take what has been fired."""
        if not (desk.fired or self.tracks) and self._ledger.is_empty:
            return
        entries = [Entry(shot, shot.tick, shot.take) for shot in desk.fired]
        desk.fired.clear()
        new = set(self._ledger.settle((each for each in entries if each.tick), _LIKENESSES))
        for entry in entries:
            shot = entry.thing
            if entry in new or not entry.tick:
                entry.shown = Track(next(self._ids), shot.source, shot.source.sound)
                entry.shown.heeds_pause = not paused
                self.tracks.append(entry.shown)
            if (track := entry.shown) is not None:
                track.source, track.entity, track.position = shot.source, shot.entity, shot.position
                track.entry = entry if entry.tick else None
        self.tracks = [each for each in self.tracks[-MAX_ONE_SHOTS:] if _lasts(each, now, DRIFT)]

    def audible(self, now: int) -> list[Track]:
        """One that was undone in the very latest step goes on, since the next may well fire it."""
        return [track for track in self.tracks if _lasts(track, now, 0)]


def _lasts(track: Track, now: int, ticks: int) -> bool:
    """Whether it stands, or else was fired no more than some ticks ago."""
    entry = track.entry
    return entry is None or entry.stands or 0 <= now - entry.tick <= ticks


class Sources:
    def __init__(self, takes: Takes, ids: Iterator[int]) -> None:
        self.tracks: dict[int, Track] = {}
        """By the source's entity."""
        self._takes, self._ids = takes, ids
        self._take = takes.number
        self._listed_at = -1
        """The storage's version that `tracks` was made for."""
        self._gone: dict[Track, int] = {}
        """Those whose sources went lately, with the tick. A rollback may bring one back."""
        self._undone: dict[Track, int] = {}
        """Those of them that a rollback took, with their entities. A new source may take one."""

    def advance(self, seconds: float) -> set[int]:
        _advance(self._gone, seconds)
        return _advance(self.tracks.values(), seconds)

    def follow(self, world: World) -> None:
        """Look for sources only if entities or components have changed, or a source's `sound`."""
        if not (self.tracks or self._gone or world.storage.has(SoundSource)):
            return
        retakes, self._take = self._takes.after(self._take), self._takes.number
        now, tracks = world.time.tick, self.tracks.values()
        if self._gone:
            self._gone = {each: at for each, at in self._gone.items() if 0 <= now - at <= HORIZON}
            self._undone = {
                t: e for t, e in self._undone.items() if now - self._gone.get(t, -HORIZON) <= DRIFT
            }
        is_same = self._listed_at == world.storage.version
        if is_same and all(map(is_, map(_sound_played, tracks), map(_sound_asked, tracks))):
            return
        self._listed_at = world.storage.version
        sources = dict(world.query(SoundSource)) if world.storage.has(SoundSource) else {}
        first_rerun = min((take.ticks.start for take in retakes), default=math.inf)
        kept = {}
        for entity, track in self.tracks.items():
            if sources.get(entity) is track.source and track.sound is track.source.sound:
                kept[entity] = track
                continue
            self._gone[track] = now
            if track.tick >= first_rerun:
                self._undone[track] = entity
        if len(kept) < len(sources):
            self._take_over(sources, kept, first_rerun)
        self.tracks = {}
        for entity, source in sources.items():
            track = kept.get(entity) or Track(next(self._ids), source, source.sound, tick=now)
            track.source, track.position = source, None
            track.entity = entity if Transform in world.components(entity) else 0
            self.tracks[entity] = track

    def _take_over(
        self, sources: dict[int, SoundSource], kept: dict[int, Track], first_rerun: float
    ) -> None:
        """Give new sources the tracks that they had before a rollback: the likeliest first."""
        back = {(id(t.source), t.sound): t for t, at in self._gone.items() if at >= first_rerun}
        in_place = {(entity, track.sound): track for track, entity in self._undone.items()}
        if not back and not in_place:
            return
        for is_last in (False, True):
            for entity, source in sources.items():
                if entity in kept:
                    continue
                alike = [back.get((id(source), source.sound)), in_place.get((entity, source.sound))]
                if is_last:  # The rollback may have given its entity another id.
                    alike = [each for each in self._undone if each.sound is source.sound]
                if track := next((each for each in alike if each in self._gone), None):
                    kept[entity] = track
                    del self._gone[track]
                    self._undone.pop(track, None)
