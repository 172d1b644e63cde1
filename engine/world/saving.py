"""One world's snapshots, checksums and saves: when each happens, and that each is whole."""

import gc
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

from stepframe.engine import checks
from stepframe.engine.errors import (
    AssetError,
    BadTypeError,
    BadValueError,
    Error,
    StateError,
    warn,
)
from stepframe.engine.poses.shown import ShownPoses
from stepframe.engine.snapshot import archive
from stepframe.engine.snapshot.assets import Files
from stepframe.engine.snapshot.capture import Objects
from stepframe.engine.snapshot.checksum import Summer, total
from stepframe.engine.snapshot.decoding import Decoder
from stepframe.engine.snapshot.encoding import Encoder, Sharer, Writer
from stepframe.engine.snapshot.events import Saved, SaveFailed
from stepframe.engine.snapshot.looks import LookDigester, PlayDigester
from stepframe.engine.snapshot.objects import FaultError, Transient
from stepframe.engine.snapshot.parts import LoadedModels
from stepframe.engine.snapshot.save_files import PathOrFile, SaveFile, save_file
from stepframe.engine.snapshot.snapshot import Capture, Document, Snapshot
from stepframe.engine.world.blueprint import Slot
from stepframe.engine.world.loop import Loop
from stepframe.engine.world.parts import Parts
from stepframe.engine.world.surroundings import FRAME_CLOCK

_DAMAGE = (
    *(Error, KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError),
    RecursionError,
)


def read_save(file: SaveFile) -> Document:
    try:
        return file.read()
    except BadTypeError:  # It is the wrong kind of file object, and not damaged.
        raise
    except _DAMAGE:
        with _naming(file):
            raise


class Saving:
    """It is made for one call, since it holds the world."""

    def __init__(self, world: Any, parts: Parts, loop: Loop) -> None:
        self._world, self._parts, self._loop = world, parts, loop
        self._store, self._blueprint = parts.entities.store, parts.blueprint

    def snapshot(self) -> Snapshot:
        snapshot = Snapshot(self._parts.clock.tick)
        if self._is_mid_step():
            self._loop.deferred.append(lambda: self._take(snapshot))
        else:
            self._take(snapshot)
        return snapshot

    def restore(self, snapshot: Snapshot, smooth: bool) -> None:
        self._refuse_online("restore")

        def put_back() -> None:
            if snapshot._origin is None:
                raise StateError("The step that this snapshot was asked for in never ended.")
            glides = smooth and not self._store.unfinished
            shown = ShownPoses(self._parts.entities.history) if glides else None
            if snapshot._origin is self._store:
                self._put_back(snapshot)
            elif callable(snapshot._origin):  # The game has been edited since: see revising.py.
                snapshot._origin(snapshot, self._world)
            else:
                self._restore_from_elsewhere(snapshot)
            if shown is not None:
                shown.lead_from()

        if self._parts.phase.system:
            self._loop.deferred.append(partial(self._keeping_the_frame, put_back))
        else:
            put_back()

    def restore_now(self, snapshot: Snapshot) -> None:
        """For a match's rollback, with a snapshot of this world."""
        self._put_back(snapshot)

    def checksum(self) -> str:
        parts = self._parts
        snapshot = self._take_parts(Snapshot(0), for_checksum=True, may_borrow=True)
        summer = Summer(snapshot._objects, self._blueprint.types, parts.array_pages)
        try:
            return total(self._describe(snapshot, summer), parts.column_pages)
        except FaultError:
            snapshot._objects.explain_fault()

    def summary(self, *, with_looks: bool = False) -> Document:
        """All that the checksum covers, for `first_difference`. Scheme 1 hashed it `with_looks`."""
        snapshot = self._take(Snapshot(0), for_checksum=True)
        digester = LookDigester if with_looks else PlayDigester
        return self._describe(snapshot, digester(snapshot._objects, self._blueprint.types))

    def save(self, given: PathOrFile | SaveFile) -> None:
        file = save_file(given)
        if not self._is_mid_step():
            self.write_now(file)
            return
        if self._parts.clock._is_shared:
            self._loop.deferred.append(partial(self._or_report, file, partial(self._hold, file)))
            return
        file.check_writable()
        write = partial(self._write_and_tell, file)
        self._loop.deferred.append(partial(self._or_report, file, write))

    def load(self, given: PathOrFile | SaveFile) -> None:
        self._refuse_online("load")
        file = save_file(given)
        document = read_save(file)
        if not self._parts.phase.system:
            self.load_now(file, document)
            return
        # The real load comes too late for the system's `try`. So a spare world raises and warns
        # now, and `files` keeps the assets loaded until then.
        files = self._files(file)
        with _naming(file), _without_collecting():
            self._spare()._decode_file(document, files, is_trial=True)
        load = partial(self._keeping_the_frame, partial(self.load_now, file, document, tried=files))
        self._loop.deferred.append(partial(self._or_report, file, load))

    def load_now(self, file: SaveFile, document: Document, *, tried: Files | None = None) -> None:
        """If the file or any of the game's hooks fails, the world is left as it was.

        `tried` has the assets of a trial, which has given its warnings already.
        """
        hushed = nullcontext() if tried is None else warnings.catch_warnings(action="ignore")
        with self._all_or_nothing():
            with _naming(file), hushed, _without_collecting():
                self._decode_file(document, self._files(file))
            if mending := self._mending(document):
                self._loop.run_outside_steps(self._world, mending)

    def _mending(self, document: Document) -> list[Slot]:
        """What follows a load: new features' `setup`, the game's `upgrade`, and `after_load`."""
        added, patches = self._blueprint.added, self._blueprint.patches
        # If the world has some of a feature's types, they were saved under an earlier name.
        held = {*self._parts.esper.index, *self._parts.resources.by_type}
        held = {kind for kind in held if not issubclass(kind, Transient)}
        slots = [
            feature.setup
            for name, feature in added.items()
            if name not in document["features"] and held.isdisjoint(feature.types)
        ]
        upgrade, version = patches.upgrade, document["save_version"]
        if upgrade is not None and version < patches.version:
            name = getattr(upgrade, "__qualname__", "upgrade")
            slots.append(Slot(lambda world: upgrade(world, version), name))
        slots += (feature.after_load for feature in added.values())
        return [slot for slot in slots if slot is not None]

    def _or_report(self, file: SaveFile, action: Callable[[], object]) -> None:
        """For the end of a step, when it is too late for a system to catch the error."""
        try:
            action()
        except AssetError as error:
            self._parts.events.add(SaveFailed(file.given, str(error)))
            warn(str(error))

    def _is_mid_step(self) -> bool:
        return self._parts.phase.in_step or self._parts.phase.is_midway

    def _keeping_the_frame(self, replace: Callable[[], None]) -> None:
        """For a restore or a load that a system asked for. Input and the frame's time stay."""
        keys, clock = self._parts.input, self._parts.clock
        held, time = keys._capture(), clock._capture()
        replace()
        keys._resume(held)
        clock._resume(clock._capture() | {key: time[key] for key in FRAME_CLOCK})
        self._parts.events.hide_from_frames()

    def _engine_objects(self) -> dict[str, object]:
        """What a game's objects may refer to without holding it."""
        world = self._world
        held = {"time": world.time, "input": world.input, "poses": world.poses}
        return {"world": world, "settings": world._settings} | held

    def _take(
        self, snapshot: Snapshot, *, for_checksum: bool = False, may_borrow: bool = False
    ) -> Snapshot:
        self._take_parts(snapshot, for_checksum=for_checksum, may_borrow=may_borrow)
        snapshot._objects.take(self._parts.array_pages)
        snapshot._origin, snapshot._systems = self._store, self._blueprint.step
        return snapshot

    def _take_parts(self, snapshot: Snapshot, *, for_checksum: bool, may_borrow: bool) -> Snapshot:
        """The game's objects are listed, but not yet captured."""
        self._store.check_whole()
        self._parts.entities.sync()
        objects = Objects({id(each): name for name, each in self._engine_objects().items()})
        snapshot._take(
            self._parts.stateful, Capture(self._world, objects, for_checksum, may_borrow)
        )
        return snapshot

    def _put_back(self, snapshot: Snapshot) -> None:
        if self._store.unfinished:
            self._parts.population.forget()
        self._parts.entities.sync()
        self._store.unfinished = 1
        snapshot._put_back(self._parts.stateful, self._world, self._parts.array_pages)
        self._store.unfinished = 0

    def _restore_from_elsewhere(self, snapshot: Snapshot) -> None:
        if [each.name for each in snapshot._systems] != [s.name for s in self._blueprint.step]:
            raise BadValueError("This snapshot is of a game with other systems. Start that game.")
        types = self._blueprint.types
        document = self._describe(snapshot, Sharer(snapshot._objects, types))
        with self._all_or_nothing():
            self._rebuild(document, Decoder(document, types, self._engine_objects()))

    def _describe(self, snapshot: Snapshot, encoder: Encoder) -> Document:
        try:
            return snapshot._describe(self._parts.stateful, encoder)
        except RecursionError:
            raise BadTypeError(
                "The world holds tuples or frozen dataclasses nested hundreds deep. Use a list."
            ) from None

    def write_now(self, file: SaveFile) -> None:
        with _without_collecting():
            members = self._packed(file)
        file.write(members)

    def _write_and_tell(self, file: SaveFile) -> None:
        self.write_now(file)
        self._parts.events.add(Saved(file.given))

    def _hold(self, file: SaveFile) -> None:
        """Online, a step's save is written once its tick is confirmed."""
        with _without_collecting():
            members = self._packed(file)
        tell = self._parts.events.add_for_frames
        self._loop.on_hold.append(partial(_write_in_match, file, members, tell))

    def _refuse_online(self, name: str) -> None:
        if self._parts.clock._is_shared:
            raise StateError(
                f"world.{name} is refused in an online game, since it would change only this "
                "machine's world. Call it before hosting, or after world.online.leave()."
            )

    def _packed(self, file: SaveFile) -> archive.Members:
        """It has been read back, so a save that was written loads."""
        snapshot = self._take(Snapshot(0), may_borrow=True)
        files = self._files(file)
        writer = Writer(snapshot._objects, self._blueprint.types, files)
        document = self._describe(snapshot, writer)
        header = {
            "seed": self._parts.chance.seed,
            "save_version": self._blueprint.patches.version,
            "features": list(self._blueprint.added),
        }
        try:
            members = archive.pack(header | document)
            with warnings.catch_warnings(action="ignore"):
                # An asset was checked as it was made, so to make it again would find nothing.
                read_back = archive.unpack(members)
                self._spare()._decode_file(read_back, files, is_trial=True, made=writer.bulky)
        except _DAMAGE as error:
            raise AssetError(
                f"{file.label} was not written, since it would not load: {_reason(error)} "
                "Any earlier save is whole."
            ) from error
        return members

    def _spare(self) -> "Saving":
        """Of an empty world of the same game."""
        spare: Saving = self._world._spare()._saving()
        return spare

    def _files(self, save: SaveFile) -> Files:
        game_folder = self._blueprint.folder
        return Files(game_folder, save.folder or game_folder, self._blueprint.readers)

    def _decode_file(
        self,
        document: Document,
        files: Files,
        *,
        is_trial: bool = False,
        made: Mapping[int, object] | None = None,
    ) -> None:
        patches = self._blueprint.patches
        version = checks.integer(document["save_version"], "Its save_version", 1)
        if version > patches.version:
            raise AssetError(
                f"a newer version of the game wrote it: its save_version is {version}, and this "
                f"game's is {patches.version}. Update the game."
            )
        decoder = Decoder(document, self._blueprint.types, self._engine_objects())
        decoder.files, decoder.renames, decoder.is_trial = files, patches.renames, is_trial
        decoder.missing_features = set(document["features"]) - self._blueprint.added.keys()
        decoder.is_older = version < patches.version
        decoder.take_as_made(made or {})
        self._rebuild(document, decoder)

    def _rebuild(self, document: Document, decoder: Decoder) -> None:
        """Leaves the world unfinished if it raises."""
        self._store.unfinished = 1
        for part in self._parts.stateful:
            part.rebuild(document, decoder)
        decoder.finish()
        if decoder.files is not None:
            self._run_after_load(decoder.files)
        self._parts.population.check_loaded()
        self._parts.natives.resume_saved(document, decoder, self._world)
        self._store.unfinished = 0

    def _run_after_load(self, files: Files) -> None:
        """The built-in hooks come before any check, since they fit components to new exports."""
        loaded = self._world.cached(LoadedModels)
        loaded.parts = files.parts
        self._loop.enter(self._world)
        try:
            for slot in self._blueprint.after_load:
                self._loop.run_once(self._world, slot)
        finally:
            self._loop.leave()
            loaded.parts = {}

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """A world that was interrupted has nothing to go back to, and stays unusable on failure."""
        before = None if self._store.unfinished else self._take(Snapshot(0))
        if before is None:
            self._parts.population.forget()
        try:
            yield
        except BaseException:
            self._store.unfinished = 1
            if before is not None:
                self._put_back(before)
            raise


def _write_in_match(
    file: SaveFile, members: archive.Members, tell_frames: Callable[[object], None]
) -> None:
    """No step may hear of one machine's disk, since the other machines' steps would not."""
    try:
        file.write(members)
    except AssetError as error:
        tell_frames(SaveFailed(file.given, str(error)))
        warn(str(error))
    else:
        tell_frames(Saved(file.given))


@contextmanager
def _without_collecting() -> Iterator[None]:
    """A document's many new lists and dicts would set off full collections, which find nothing."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@contextmanager
def _naming(file: SaveFile) -> Iterator[None]:
    """Whatever goes wrong within is the fault of `file`."""
    try:
        yield
    except AssetError as error:
        raise AssetError(f"{file.label}: {error}") from None
    except _DAMAGE as error:
        raise AssetError(
            f"{file.label}: it is damaged, or another game's. {_reason(error)}"
        ) from error


def _reason(error: BaseException) -> str:
    reason = str(error) if isinstance(error, Error) else f"{error!r}."
    return " ".join([reason, *getattr(error, "__notes__", ())])
