"""Loads models, textures, panoramas and shaders.

A relative path is looked for beside the game's script, then in the working directory. A file is
read once, and again only if it or a file that it uses has changed, or if nothing holds the result.
"""

import dataclasses
import weakref
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

from numpy.typing import ArrayLike

from stepframe.engine import checks
from stepframe.engine.arrays import Floats
from stepframe.engine.assets import pacing, paths
from stepframe.engine.assets.hdr import read_hdr
from stepframe.engine.assets.images import decode_image
from stepframe.engine.assets.model import Model
from stepframe.engine.assets.panorama import Panorama
from stepframe.engine.assets.paths import PathLike
from stepframe.engine.assets.reading import Reading, Stamp, stamp
from stepframe.engine.assets.shader import Shader
from stepframe.engine.assets.texture import Filter, Image, Texture, Wrap
from stepframe.engine.errors import AssetError, BadTypeError, Error, describe, warn
from stepframe.engine.value import living_assets, next_serial

T = TypeVar("T")


def _read_gltf(reading: Reading) -> Model:
    from stepframe.engine.assets.gltf.reader import read_gltf  # Only a game with models pays.

    return read_gltf(reading)


def _read_obj(reading: Reading) -> Model:
    from stepframe.engine.assets.obj.reader import read_obj

    return read_obj(reading)


_MODEL_READERS: dict[str, Callable[[Reading], Model]] = {
    ".gltf": _read_gltf,
    ".glb": _read_gltf,
    ".obj": _read_obj,
}
MODEL_SUFFIXES = tuple(_MODEL_READERS)
Key = tuple[object, Path, Path]
"""The reader, the file, and the folder in which it was named."""
_loaded: dict[Key, tuple[weakref.ref[Any], dict[Path, Stamp]]] = {}
"""The cache that gives one immutable asset for each file, for as long as a game holds the asset.

With each asset are the stamps of the files that it was read from, so an edited file is read again.
"""
listeners: list[Callable[[Key, Any, dict[Path, Stamp]], None]] = []
"""Each is told of every asset that has been read, perhaps from another thread."""


class Reader(NamedTuple):
    """A feature's reader of one format of model."""

    feature: str
    read: Callable[[Path], Model]

    def __call__(self, reading: Reading) -> Model:
        reading.note(reading.path)
        before = next_serial()
        try:
            model = self.read(reading.path)
        except (AssetError, MemoryError):
            raise
        except Exception as error:
            why = str(error) if isinstance(error, Error) else f"{error!r}."
            raise AssetError(f"the feature {self.feature!r} could not read it: {why}") from error
        if not isinstance(model, Model):
            raise BadTypeError(
                f"The feature {self.feature!r} read {reading.path} as {describe(model)}. A reader "
                "returns a Model, as sf.make_model makes one."
            )
        model = dataclasses.replace(model, path=reading.path)
        model.__dict__["_own_parts"] = _made_since(before, model)
        return model


def _made_since(serial: int, model: Model) -> set[int]:
    """The ids of the meshes, images and clips that belong to the model's file.

    A reader may also use constants, which belong to no file, and so are saved by content. So are
    its materials, which have no age to tell by.
    """
    made = [asset for key, asset in living_assets() if key > serial]
    channels = [channel for clip in model.clips for channel in clip.channels]
    return {id(each) for each in (*made, *model.clips, *channels) if "_is_stock" not in vars(each)}


class Loaded(NamedTuple):
    asset: Any
    path: Path
    feature: str | None
    """The one whose reader read it."""


def load_model(path: PathLike, readers: Mapping[str, Reader] | None = None) -> Model:
    """`readers` are for formats other than ours, by suffix."""
    found = paths.locate(path)
    suffix = found.suffix.lower()
    known: dict[str, Any] = {**_MODEL_READERS, **(readers or {})}
    if suffix not in known:
        *some, last = known
        raise AssetError(
            paths.one_line(
                f"{found}: the name does not end in {', '.join(some)} or {last}. Export the model "
                "as .glb, or give a feature that reads it."
            )
        )
    model: Model = _load(found, known[suffix])
    return model


def loaded_assets() -> list[Loaded]:
    """Those that were read from a file and are still held."""
    entries = [(key, held()) for key, (held, _) in list(_loaded.items())]
    return [
        Loaded(asset, path, read.feature if isinstance(read, Reader) else None)
        for (read, path, _), asset in entries
        if asset is not None
    ]


def load_texture(
    path: PathLike,
    *,
    filter: Filter = "linear",
    min_filter: Filter = "linear",
    mipmap_filter: Filter | None = "linear",
    wrap: Wrap | tuple[Wrap, Wrap] = "repeat",
    uv_set: int = 0,
    offset: ArrayLike = (0, 0),
    rotation: float = 0,
    scale: ArrayLike = (1, 1),
    anisotropy: int | None = None,
    dynamic: bool = False,
) -> Texture:
    """A texture from an image file, with `Texture`'s options. A file's textures share pixels."""
    return Texture(
        _load(path, _read_image),
        filter=filter,
        min_filter=min_filter,
        mipmap_filter=mipmap_filter,
        wrap=wrap,
        uv_set=uv_set,
        offset=offset,
        rotation=rotation,
        scale=scale,
        anisotropy=anisotropy,
        dynamic=dynamic,
    )


def load_hdr(path: PathLike) -> Floats:
    """A Radiance .hdr image as read-only linear RGB of shape (height, width, 3), top row first."""
    return _load(path, read_hdr)


def load_panorama(path: PathLike) -> Panorama:
    """An equirectangular Radiance .hdr image, for a `Sky`."""
    return _load(path, _read_panorama)


def load_shader(path: PathLike, *, reach: float = 0) -> Shader:
    """The GLSL in a file, for a `Material` or an `Effect`. `reach` is as for `Shader`."""
    shader = _load(path, _read_shader)
    if reach is None or not checks.number(reach, "Shader.reach", 0):
        return shader
    reaching = shader.replace(reach=reach)
    reaching.__dict__["_loaded_as"] = shader  # So that its file stays among those in use.
    return reaching


def _read_panorama(reading: Reading) -> Panorama:
    return Panorama(read_hdr(reading))


def _read_shader(reading: Reading) -> Shader:
    code = reading.read(reading.path).decode("utf-8-sig", "replace")
    return Shader("\n".join(code.splitlines()), file=str(reading.path))


def _read_image(reading: Reading) -> Image:
    return decode_image(reading, reading.read(reading.path), "the file")


def _load(given: PathLike, read: Callable[[Reading], T]) -> T:
    path = paths.locate(given)
    # A link to a model finds its textures beside the link, so the folder is part of the key.
    key = read, path.resolve(), path.parent.resolve()
    with pacing.only_reader_of(key):
        return _held_or_read(key, path, read)


def _held_or_read(key: tuple[object, Path, Path], path: Path, read: Callable[[Reading], T]) -> T:
    if entry := _loaded.get(key):
        reference, stamps = entry
        held: T | None = reference()
        if held is not None and all(stamp(file) == old for file, old in stamps.items()):
            return held
    reading = Reading(path.parent.resolve() / path.name)
    asset = _read(reading, read)
    remember(key, asset, reading.stamps)
    return asset


def remember(key: Key, asset: object, stamps: dict[Path, Stamp]) -> None:
    """Have loads of the file give this asset, for as long as it lives and the stamps hold."""
    _loaded[key] = weakref.ref(asset, lambda _: _loaded.pop(key, None)), stamps
    for tell in listeners:
        tell(key, asset, stamps)


def remembered() -> list[tuple[Key, Any, dict[Path, Stamp]]]:
    """What `listeners` would have been told of the assets that are still held."""
    entries = [(key, held(), stamps) for key, (held, stamps) in list(_loaded.items())]
    return [entry for entry in entries if entry[1] is not None]


def read_again(key: Key, path: Path) -> tuple[Any, dict[Path, Stamp]]:
    """A new asset and its stamps, which are not remembered."""
    reading, read = Reading(path), cast(Callable[[Reading], Any], key[0])
    return _read(reading, read), reading.stamps


def _read(reading: Reading, read: Callable[[Reading], T]) -> T:
    try:
        asset = read(reading)
    except AssetError as error:
        cause = error.__cause__ if isinstance(read, Reader) else None  # Its author will want that.
        raise AssetError(paths.one_line(f"{reading.path}: {error}")) from cause
    except MemoryError:
        message = f"{reading.path}: the file does not fit in memory. Reduce it, or split it up."
        raise AssetError(paths.one_line(message)) from None
    finally:
        reading.progress.erase()
    for message in reading.warnings:
        warn(paths.one_line(f"{reading.path}: {message}"))
    return asset
