"""How meshes, images, clips and the like are known outside memory: by content, or by their file."""

import inspect
import os
import sys
from collections.abc import Callable, Mapping
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from stepframe.engine import checks
from stepframe.engine.arrays import frozen
from stepframe.engine.assets import loading
from stepframe.engine.assets.clip import Channel
from stepframe.engine.assets.made_models import saved_form_of
from stepframe.engine.assets.model import Model
from stepframe.engine.assets.paths import joined
from stepframe.engine.assets.sound import Sound, load_sound
from stepframe.engine.assets.texture import Image
from stepframe.engine.errors import AssetError
from stepframe.engine.snapshot.parts import Parts
from stepframe.engine.text.font import load_font
from stepframe.engine.value import Immutable, Value

_WHOLE = {"part": ""}
_LOADERS: dict[str, Callable[[Path], Any]] = {
    "Image": lambda path: loading.load_texture(path).image,
    "Panorama": loading.load_panorama,
    "Shader": loading.load_shader,
    "Font": load_font,
    "Sound": load_sound,
    "streamed Sound": lambda path: load_sound(path, stream=True),
}


class Recipe(NamedTuple):
    """The call of a derived function that made an asset."""

    maker: Any
    arguments: dict[str, Any]
    part: str
    """Where the asset is in the result, as in "[1].source". Empty if it is the result."""


def recipe_of(asset: Any) -> Recipe | None:
    recipe: Recipe | None = asset.__dict__.get("_recipe")
    return recipe


def arguments_of(asset: Immutable) -> dict[str, Any]:
    """What its constructor would make it again from."""
    if isinstance(asset, Value):
        return asset._fields
    kind: type = type(asset)
    return {name: getattr(asset, name) for name in parameters_of(kind)}


def saved_arguments(asset: Any) -> dict[str, Any]:
    """What a save holds of an asset that is in no file."""
    if isinstance(asset, Model):
        return saved_form_of(asset)
    own_form = getattr(asset, "_saved_arguments", None)
    return own_form() if own_form else arguments_of(asset)


def content_of(asset: Any) -> dict[str, Any]:
    """What tells it from others: not where it came from, nor content that may be updated."""
    if isinstance(asset, Model):
        return {"name": asset.path.name, "nodes": len(asset.nodes)}
    if isinstance(asset, Sound) and asset.streamed:
        return {"encoded": np.frombuffer(asset._encoded, np.uint8)}
    if may_change(asset):
        return {}
    found = arguments_of(asset).items()
    return {
        name: value
        for name, value in found
        if name not in ("file", "line", "path") or isinstance(asset, Channel)
    }


def may_change(asset: Any) -> bool:
    return (
        asset.kind != "fixed"
        if isinstance(asset, Image)
        else getattr(asset, "dynamic", False) is True
    )


@cache
def parameters_of(kind: type) -> dict[str, Any]:
    """Its constructor's parameters, with their defaults."""
    return {name: each.default for name, each in inspect.signature(kind).parameters.items()}


def remake(kind: type[Immutable], arguments: dict[str, Any]) -> Immutable:
    """Through the constructor, which checks them, but exact: normalising twice can change a bit."""
    made = kind(**arguments)
    for name, given in arguments.items():
        held = made.__dict__.get(name)
        if isinstance(given, np.ndarray) and isinstance(held, np.ndarray):
            is_alike = (held.shape, held.dtype) == (given.shape, given.dtype)
            if is_alike and held.dtype.kind == "f" and np.allclose(held, given, atol=1e-6):
                made.__dict__[name] = frozen(np.array(given))
                if isinstance(made, Value):
                    made._fields[name] = made.__dict__[name]
    return made


def needs_feature(feature: str, what: str) -> AssetError:
    return AssetError(
        f"it needs the feature {feature!r} for {what}, and this game lacks that. Add it to "
        "Game(features=...)."
    )


class Files:
    """Assets that were loaded, by paths relative to a package, the game's folder and the save's."""

    def __init__(self, game: Path, save: Path, readers: Mapping[str, loading.Reader]) -> None:
        self._readers = readers
        self._folders = {"from_game": game, "from_save": save}
        self._assets: dict[tuple[str, Path], Any] = {}
        self._described: dict[tuple[str, str], Any] = {}
        """So that a save is tried out with the assets that it was made from, not read again."""
        self._spellings: dict[Path, dict[str, str]] = {}
        self._places: dict[tuple[str | None, ...], Path] = {}
        """By the paths in an entry."""
        self.parts: dict[Model, Parts] = {}
        """Of each model that `load` was asked for a part of."""
        self.rebuilt: list[object] = []
        """What derived functions gave. While it lives, they are not called for it again."""

    def describe(self, part: object) -> dict[str, Any] | None:
        """None for something that is in no file, or whose file or model has gone."""
        own_path: Any = None if isinstance(part, Model) else getattr(part, "path", None)
        asset, path, entry = self._origins.get(id(part), (part, own_path, _WHOLE))
        if not isinstance(path, Path) or not (paths := self._spellings_of(path)):
            return None
        kind = "streamed " * getattr(asset, "streamed", False) + type(asset).__name__
        self._described[kind, paths["from_game"]] = asset
        return {"file": kind, **paths, **entry}

    def _spellings_of(self, path: Path) -> dict[str, str]:
        """Empty if the file has gone. Each part of a model asks, and the disk is asked once."""
        if path not in self._spellings:
            paths = self._spellings[path] = {}
            if os.path.exists(path):
                paths |= {key: _relative(path, folder) for key, folder in self._folders.items()}
                if (in_package := _name_in_package(path)) is not None:
                    paths["from_package"] = in_package
        return self._spellings[path]

    def load(self, entry: dict[str, Any]) -> Any:
        spelt = tuple(map(entry.get, (*self._folders, "from_package")))
        if spelt not in self._places:
            self._places[spelt] = self._locate(entry)
        key = kind, path = entry["file"], self._places[spelt]
        if "feature" in entry and path.suffix.lower() not in self._readers:
            raise needs_feature(entry["feature"], f"the model {path.name}")
        if (kind, entry["from_game"]) in self._described:
            self._assets[key] = self._described[kind, entry["from_game"]]
        elif key not in self._assets:
            is_model = kind == "Model"
            load = (
                partial(loading.load_model, readers=self._readers) if is_model else _LOADERS[kind]
            )
            self._assets[key] = load(path)
        asset = self._assets[key]
        if not entry["part"]:
            return asset
        if asset not in self.parts:
            self.parts[asset] = Parts(checks.instance(asset, Model, "What has parts"))
        return self.parts[asset].find(entry)

    @cached_property
    def _origins(self) -> dict[int, tuple[Any, Path, dict[str, Any]]]:
        origins: dict[int, tuple[Any, Path, dict[str, Any]]] = {}
        for asset, path, feature in loading.loaded_assets():
            is_model = isinstance(asset, Model)
            if is_model or type(asset).__name__ in _LOADERS:
                needs = {} if feature is None else {"feature": feature}
                for each, entry in ((asset, _WHOLE), *(Parts(asset).entries() if is_model else ())):
                    if feature is None or each is asset or id(each) in asset._own_parts:
                        origins.setdefault(id(each), (asset, path, entry | needs))
        return origins

    def _locate(self, entry: dict[str, Any]) -> Path:
        package, _, inside = entry.get("from_package", "").partition("/")
        for home in folders_of(package):
            if (path := joined(Path(home), inside)) is not None and os.path.exists(path):
                return path
        for key, folder in self._folders.items():
            for path in reachable(folder, entry[key], self._trusted):
                if os.path.exists(path):
                    return Path(os.path.normpath(path))
        missing = self._folders["from_game"] / entry["from_game"]
        raise AssetError(f"it needs the file {missing}, which is missing. Put that back.")

    @cached_property
    def _trusted(self) -> list[Path]:
        """A folder on each drive or share that the game itself has named."""
        folders = [*self._folders.values(), *(each.path.parent for each in loading.loaded_assets())]
        return list({folder.drive: folder for folder in folders}.values())


def reachable(folder: Path, reference: str, trusted: list[Path]) -> list[Path]:
    """Where a path in a save leads from `folder`, unless that is to a share not `trusted`."""
    if (path := joined(folder, reference)) is not None:
        return [path]
    return [path for each in trusted if (path := joined(each, reference)) is not None]


def folders_of(package: str) -> list[str]:
    """Only of a package that is imported already: a name in a save never runs code."""
    return list(getattr(sys.modules.get(package), "__dict__", {}).get("__path__", ()))


def _name_in_package(path: Path) -> str | None:
    """As in "trees/art/oak.glb". A feature's own files go wherever it is installed."""
    for parent in path.parents:
        if any(Path(folder).resolve() == parent for folder in folders_of(parent.name)):
            return path.relative_to(parent.parent).as_posix()
    return None


def _relative(path: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path, folder.resolve())).as_posix()
    except ValueError:  # On another drive.
        return path.as_posix()
