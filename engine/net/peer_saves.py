"""Saves and summaries as they pass between peers. One that comes in is trusted in nothing."""

import io
import os
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stepframe.engine.assets import loading
from stepframe.engine.errors import AssetError, describe
from stepframe.engine.snapshot import archive
from stepframe.engine.snapshot.assets import Files, folders_of
from stepframe.engine.snapshot.differences import first_difference
from stepframe.engine.snapshot.save_files import SaveFile, save_file
from stepframe.engine.world.blueprint import Blueprint
from stepframe.engine.world.own_fields import own_fields_kept, own_fields_withheld
from stepframe.engine.world.saving import Saving, read_save
from stepframe.engine.world.world import World

_MOST_UNPACKED = {"state.json": 64 << 20, "arrays.bin": 512 << 20}
"""Bytes. A ZIP archive can unpack to a thousand times its size."""


class _ConfinedFiles(Files):
    """Finds only files in the game's folder or in a feature's package, or loaded already.

    Any other is refused by its name alone, so the refusal says nothing of what is on the disk.
    """

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint.folder, blueprint.folder, blueprint.readers)
        self._game = blueprint.folder.resolve()
        self._packages = {"stepframe", *_packages_of(blueprint)}
        self._loaded = {each.path for each in loading.loaded_assets()}

    def _locate(self, entry: dict[str, Any]) -> Path:
        package, _, inside = entry.get("from_package", "").partition("/")
        places = [(Path(home).resolve(), inside, package) for home in folders_of(package)]
        places.append((self._game, entry["from_game"], "stepframe"))
        is_confined = False
        for folder, name, owner in places:
            path = Path(os.path.normpath(folder / name.replace("\\", "/")))
            if path in self._loaded or (owner in self._packages and path.is_relative_to(folder)):
                is_confined = True
                if os.path.isfile(path):
                    return path
        fault = "is missing here" if is_confined else "is outside the game's folder"
        raise AssetError(
            f"it names the file {describe(entry['from_game'])}, which {fault}. "
            "Every peer needs the game's files, in the game's folder."
        )


def _packages_of(blueprint: Blueprint) -> Iterator[str]:
    """Those that the game's own features come from."""
    for feature in blueprint.features:
        if feature.name in blueprint.added:
            systems = [each.system for each in (*feature.fixed, *feature.late)]
            for part in (feature.setup, *systems, *feature.types):
                yield str(getattr(part, "__module__", "")).partition(".")[0]


class _ConfinedSaving(Saving):
    def _files(self, save: SaveFile) -> Files:
        return _ConfinedFiles(self._blueprint)


def save_of(world: World) -> bytes:
    file = io.BytesIO()
    with own_fields_withheld(world):
        world._saving().write_now(_named(file, "The save"))
    return file.getvalue()


def load_from_peer(world: World, save: bytes) -> None:
    file = _named(io.BytesIO(save), "Its save")
    _check_size(save)
    document, blueprint = read_save(file), world._parts.blueprint
    # Otherwise a peer could choose to have the game's `upgrade` or a feature's `setup` run.
    made_by = document.get("save_version"), document.get("features")
    if made_by != (blueprint.patches.version, list(blueprint.added)):
        raise AssetError("Its save is of another version of the game.")
    with own_fields_kept(world):
        _ConfinedSaving(world, world._parts, world._loop).load_now(file, document)


def summary_of(world: World) -> bytes:
    file = io.BytesIO()
    archive.write(file, archive.pack(world._saving().summary()))
    return file.getvalue()


def difference_from(world: World, summary: bytes) -> str:
    """Ours is packed and read again too, since that turns tuples into lists."""
    ours = archive.read(io.BytesIO(summary_of(world)))
    try:
        _check_size(summary)
        theirs = archive.read(io.BytesIO(summary))
        found = first_difference(theirs, ours, ("on the host", "on the guest"))
    except Exception:  # The document may have any shape at all.
        return "the host's account of its state is damaged"
    return found or "objects are shared in another way, or the cause has not left a trace"


def _named(file: io.BytesIO, label: str) -> SaveFile:
    named = save_file(file)
    named.label = label
    return named


def _check_size(packed: bytes) -> None:
    try:
        with zipfile.ZipFile(io.BytesIO(packed)) as opened:
            members = opened.infolist()
    except Exception:  # zipfile raises many kinds.
        raise AssetError("Its save is damaged.") from None
    for member in members:
        if member.file_size > _MOST_UNPACKED.get(member.filename, 0):
            raise AssetError(f"Its save is too large: it unpacks to {member.file_size:,} bytes.")
