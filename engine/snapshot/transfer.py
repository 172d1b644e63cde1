"""From a world to a summary or a file, and from a file or a snapshot into a world."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stepframe.engine.errors import AssetError, BadTypeError, BadValueError, Error
from stepframe.engine.snapshot import archive
from stepframe.engine.snapshot.assets import Files
from stepframe.engine.snapshot.decoding import Decoder
from stepframe.engine.snapshot.document import describe
from stepframe.engine.snapshot.encoding import Digester, Encoder, Sharer, Writer
from stepframe.engine.snapshot.names import Registry
from stepframe.engine.snapshot.rebuild import rebuild
from stepframe.engine.snapshot.snapshot import Snapshot, engine_parts

if TYPE_CHECKING:
    from stepframe.engine.world.world import World

_DAMAGE = Error, KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError


def summary(world: "World") -> dict[str, Any]:
    """The document that the checksum is a hash of."""
    snapshot = Snapshot(0)._take(world, for_checksum=True)
    return _describe(snapshot, Digester(snapshot._objects, snapshot._parts))


def save(world: "World", path: Path) -> None:
    snapshot, files = Snapshot(0)._take(world), Files(world._folder, path.parent)
    writer = Writer(snapshot._objects, snapshot._parts, _registry(world), files)
    archive.write(path, {"seed": world._seed} | _describe(snapshot, writer))


def read(path: Path) -> dict[str, Any]:
    try:
        return archive.read(path)
    except AssetError as error:
        raise AssetError(f"{path}: {error}") from None


def load(world: "World", path: Path, document: dict[str, Any]) -> None:
    try:
        files = Files(world._folder, path.parent)
        _rebuild(world, document, _registry(world).find, files)
    except AssetError as error:
        raise AssetError(f"{path}: {error}") from None
    except (*_DAMAGE, RecursionError) as error:
        reason = str(error) if isinstance(error, Error) else repr(error)
        raise AssetError(f"{path}: it is damaged, or another game's. {reason}") from error


def restore_elsewhere(snapshot: Snapshot, world: "World") -> None:
    """Into a world other than the one that the snapshot was taken of."""
    if [name for name, _ in snapshot._fixed] != [turn.name for turn in world._schedule.fixed]:
        raise BadValueError("This snapshot is of a game with other systems. Start that game.")
    document = _describe(snapshot, Sharer(snapshot._objects, snapshot._parts))
    find = _registry(world).find
    _rebuild(world, document, lambda kind: find(kind) if isinstance(kind, str) else kind, None)


def _describe(snapshot: Snapshot, encoder: Encoder) -> dict[str, Any]:
    try:
        return describe(snapshot, encoder)
    except RecursionError:
        raise BadTypeError(
            "The world holds tuples or frozen dataclasses nested hundreds deep. Use a list."
        ) from None


def _registry(world: "World") -> Registry:
    return Registry([*world._types, *map(type, world._schedule.processors.values())])


def _rebuild(
    world: "World", document: dict[str, Any], find: Callable[[Any], Any], files: Files | None
) -> None:
    before = Snapshot(0)._take(world)
    try:
        rebuild(world, document, Decoder(document["objects"], find, engine_parts(world), files))
    except BaseException:
        before._put_back(world, after_failure=True)
        raise
