"""`preload` and `preload_status`.

How long a file takes to read differs from run to run, so the simulation never learns it. A load
ends at a tick that is fixed as it begins. If the files are late, the window holds the steps back
and goes on drawing. Whatever runs the steps regardless, such as a replay, blocks at that tick.
"""

import math
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path, PurePath, PureWindowsPath
from typing import TYPE_CHECKING, Any, NamedTuple

from stepframe.engine import checks
from stepframe.engine.assets import loading, paths
from stepframe.engine.assets.model import Model
from stepframe.engine.assets.paths import PathLike
from stepframe.engine.assets.sound import load_sound
from stepframe.engine.assets.texture import Texture
from stepframe.engine.errors import AssetError, BadValueError, StateError
from stepframe.engine.features.assembly import readers_of
from stepframe.engine.text.font import load_font
from stepframe.engine.value import Value
from stepframe.engine.world.world import World
from stepframe.systems.loading.warming import warm
from stepframe.systems.render.warming import Warming

if TYPE_CHECKING:
    from stepframe.engine.assets.background import Job, Loader

_LEAD = 8
"""The fewest steps that a load takes, and the most that a frame usually runs.

So a frame can tell as it begins whether one of its steps may be the one that needs the files.
"""
_READING_SHARE = 0.4
"""Of the progress. The rest is warming."""
_LOADERS: "dict[str, Loader]" = {
    **dict.fromkeys((".png", ".jpg", ".jpeg", ".webp", ".bmp", ".gif"), loading.load_texture),
    **dict.fromkeys((".tif", ".tiff", ".dds", ".tga"), loading.load_texture),
    **dict.fromkeys((".wav", ".ogg", ".mp3", ".flac"), load_sound),
    **dict.fromkeys((".ttf", ".otf", ".ttc"), load_font),
    ".hdr": loading.load_panorama,
    ".glsl": loading.load_shader,
}


class Preload(Value):
    """A resource: the latest load. This is all of it that is simulation state."""

    files: tuple[str, ...]
    due: int
    """The tick at which it is done."""

    def __init__(self, files: Iterable[str], due: int) -> None:
        names = tuple(checks.instance(each, str, "A preloaded file") for each in files)
        self._freeze(files=names, due=checks.integer(due, "A preload's tick", 0))

    def _for_checksum(self) -> dict[str, Any]:
        """The files' paths may depend on where the game is installed."""
        return {"due": self.due}

    def _saved_arguments(self) -> dict[str, Any]:
        """A load would not read the other files, and their paths are this machine's own."""
        return {"files": tuple(filter(_stays_inside, self.files)), "due": self.due}


class PreloadStatus(NamedTuple):
    """How the latest `preload` stands. What a step sees does not depend on the time it takes."""

    done: bool
    """True from one tick on, which is the same in every run."""
    errors: tuple[str, ...]
    """Once it is done: a line for each file that could not be read."""
    progress: float
    """From 0 to 1, for a frame system to show. In a step it is 0 until done."""
    waiting: bool
    """Whether time should stand still, since the files are late. In a step it is False."""


def preload(world: World, *files: PathLike, seconds: float = 0) -> None:
    """Read files in the background, and warm their models and textures. See `preload_status`.

    The load is done after `seconds` of game time, and at least 8 steps. If it takes longer, game
    time waits for it while frames go on. It takes over the files of a load that is not yet done.
    """
    checks.instance(world, World, "world")
    names = [PurePath(paths.checked(each, "a file to preload")).as_posix() for each in files]
    steps = math.ceil(checks.number(seconds, "preload's seconds", 0, 1e9) / world.time.dt - 1e-6)
    running = world.cached(_Running)
    running.named.update(names)
    if world.has_resource(Preload) and world.time.tick < world.resource(Preload).due:
        names[:0] = world.resource(Preload).files
    load = Preload(dict.fromkeys(names), world.time.tick + max(steps, _LEAD))
    running.follow(world, load)
    world.set_resource(load)


def preload_status(world: World) -> PreloadStatus:
    """How the latest `preload` stands. At the tick when that is done, it blocks if it has to."""
    checks.instance(world, World, "world")
    if not world.has_resource(Preload):
        raise StateError("Nothing has been preloaded. Call sf.preload(world, ...) first.")
    load, running = world.resource(Preload), world.cached(_Running)
    running.follow(world, load)
    if world.time.tick >= load.due:
        return PreloadStatus(True, running.finish(world), 1.0, False)
    if world.in_step:
        return PreloadStatus(False, (), 0.0, False)
    return PreloadStatus(False, (), running.progress(world), is_waiting(world))


def is_waiting(world: World) -> bool:
    """Whether the next frame may reach the tick of a load that is not ready."""
    if not world.has_resource(Preload):
        return False
    load, running = world.resource(Preload), world.cached(_Running)
    if running.load != load:  # As after a save is loaded. Only the game's call can find its files.
        return False
    is_ready = running.is_ready(world)
    # Online, a machine that stood still would be dropped from the match.
    return not is_ready and 0 < load.due - world.time.tick <= _LEAD and world.online is None


class _Running:
    """The work behind one world's `Preload`. It keeps the assets until the next load has ended."""

    def __init__(self, _: World) -> None:
        self.load: Preload | None = None
        self.named: set[str] = set()
        """The files that the game itself has asked for in this process."""
        self._job: Job
        self._kept: list[object] = []
        """The assets of the load before, which this one may share."""
        self._unwarmed: list[str] = []
        self._was_ready = False
        self._progress = 0.0
        self._warmed_before = 0

    def follow(self, world: World, load: Preload) -> None:
        """Start on `load`, unless that is under way: a rollback asks for the same one again."""
        if load == self.load:
            return
        from stepframe.engine.assets.background import Job

        readers = readers_of(world.features)
        names = [name for name in load.files if name in self.named or _stays_inside(name)]
        job = Job({name: _loader_of(name, readers) for name in names})
        if self.load is not None:
            self._kept = [each.asset for each in self._job.files.values()]
        self.load = load
        self._job = job
        self._unwarmed = names
        self._was_ready = False
        self._progress = 0.0
        self._warmed_before = world.cached(Warming).finished

    def is_ready(self, world: World) -> bool:
        """Whether all has been read, and warmed too if anything draws the world."""
        warming = world.cached(Warming)
        if not warming.is_drawn:
            return self._job.has_ended
        if not self._was_ready:  # It stays so, whatever the game goes on to warm.
            self._warm_what_has_come(world)
            self._was_ready = not (self._unwarmed or warming.requests)
        return self._was_ready

    def progress(self, world: World) -> float:
        """It does not fall."""
        warming = world.cached(Warming)
        if self.is_ready(world) and warming.is_drawn:
            return 1.0
        finished = warming.finished - self._warmed_before
        warmed = finished / (finished + len(warming.requests) + 1)
        if self._unwarmed:  # How much warming those files will bring is not known yet.
            warmed *= 1 - len(self._unwarmed) / len(self._job.files)
        share = _READING_SHARE * self._job.progress + (1 - _READING_SHARE) * warmed
        self._progress = max(self._progress, share)
        return self._progress

    def finish(self, world: World) -> tuple[str, ...]:
        """Wait for the files, and return what went wrong with them."""
        self._job.finish()
        self._kept = []
        self._warm_what_has_come(world)
        failures = [each.failure for each in self._job.files.values() if each.failure is not None]
        for failure in failures:
            if not isinstance(failure, AssetError):  # The fault is not the file's.
                raise failure
        return tuple(map(str, failures))

    def _warm_what_has_come(self, world: World) -> None:
        if not world.cached(Warming).is_drawn:  # The requests would keep the assets for good.
            return
        for name in [name for name in self._unwarmed if self._job.files[name].has_ended]:
            self._unwarmed.remove(name)
            if isinstance(asset := self._job.files[name].asset, (Model, Texture)):
                warm(world, asset)


def _stays_inside(name: str) -> bool:
    """A save may come from another player, so it may name no file outside the game's folders."""
    path = PureWindowsPath(name)  # It knows both systems' separators and roots.
    return not (path.anchor or name.startswith("~") or ".." in path.parts)


def _loader_of(name: str, readers: Mapping[str, loading.Reader]) -> "Loader":
    suffix = Path(name).suffix.lower()
    if suffix in loading.MODEL_SUFFIXES or suffix in readers:
        return partial(loading.load_model, readers=readers)
    if suffix not in _LOADERS:
        known = ", ".join((*loading.MODEL_SUFFIXES, *readers, *_LOADERS))
        said = (
            f"preload cannot tell what kind of file {name} is. Its name must end in one of {known}."
        )
        raise BadValueError(paths.one_line(said))
    return _LOADERS[suffix]
