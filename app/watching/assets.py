"""`Assets`: what the game has read from files, and reading it again.

An image or a shader is changed in place, which reaches all that holds it and costs the world
nothing. Anything else is replaced by a new asset, in the world and in the game's constants.
"""

import weakref
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from stepframe.engine.assets import loading
from stepframe.engine.assets.material import Material
from stepframe.engine.assets.model import Model
from stepframe.engine.assets.reading import Stamp, stamp
from stepframe.engine.assets.shader import Shader, checked_uniforms, numbers_in
from stepframe.engine.assets.texture import Image, Texture
from stepframe.engine.errors import warn
from stepframe.engine.render.passes import Effect
from stepframe.engine.world.revising import Revision
from stepframe.watching.journal import Journal
from stepframe.watching.patching import living

_CACHED = "_digest", "_content_digest", "_bare", "_hooks", "_declared", "_images"
"""What an asset has worked out from its content."""


@dataclass(eq=False)
class _Entry:
    key: loading.Key
    asset: "weakref.ref[Any]"
    stamps: dict[Path, Stamp]
    """Its own file comes first."""


class Assets:
    def __init__(self) -> None:
        self._entries: dict[int, _Entry] = {}
        """By the asset's id. The loader's cache forgets an asset once its file is read again."""
        self._models: dict[loading.Key, Model] = {}
        """A game may keep only a mesh of a model, which is found again through the model."""
        self._shader_edits: dict[str, Journal] = {}
        self.has_new_shaders = False
        """Whether a renderer must forget what it has made of materials."""
        for each in loading.remembered():
            self._note(*each)
        loading.listeners.append(self._note)

    def close(self) -> None:
        if self._note in loading.listeners:
            loading.listeners.remove(self._note)

    def files(self) -> dict[Path, Stamp]:
        return {path: was for entry in self._living() for path, was in entry.stamps.items()}

    def reload(self, revision: Revision, journal: Journal) -> list[Path]:
        """Read those whose files have changed, and return the files. A missing one is let be."""
        edited = []
        for entry in self._living():
            changed = [path for path, was in entry.stamps.items() if stamp(path) not in (was, None)]
            path, old = next(iter(entry.stamps)), entry.asset()
            if changed and old is not None and path.exists():
                self._replace(entry, old, path, revision, journal)
                edited += changed
        return edited

    def take_back_shader(self, error: Exception) -> None:
        """Only a draw compiles a shader. If it has failed, go back to the code before the save."""
        for file in [file for file in self._shader_edits if file in str(error)]:
            self._shader_edits.pop(file).undo()

    def _note(self, key: loading.Key, asset: Any, stamps: dict[Path, Stamp]) -> None:
        if not isinstance(asset, np.ndarray):  # Nothing knows what was made of `load_hdr`'s.
            self._entries[id(asset)] = _Entry(key, weakref.ref(asset), stamps)
        if isinstance(asset, Model):
            self._models[key] = asset

    def _living(self) -> list[_Entry]:
        for number, entry in list(self._entries.items()):
            if entry.asset() is None and self._entries.get(number) is entry:
                del self._entries[number]
        return list(self._entries.values())

    def _replace(
        self, entry: _Entry, old: Any, path: Path, revision: Revision, journal: Journal
    ) -> None:
        new, stamps = loading.read_again(entry.key, path)
        if isinstance(old, Shader):
            journal, outer = Journal(), journal
            outer.on_undo(journal.undo)
            self._shader_edits[old.file] = journal
        journal.on_undo(lambda: loading.remember(entry.key, old, entry.stamps))
        if isinstance(old, (Image, Shader)):
            loading.remember(entry.key, old, stamps)
        else:
            del self._entries[id(old)]
            loading.remember(entry.key, new, stamps)
        if isinstance(old, Image):
            journal.on_undo(lambda pixels=old.pixels: _repaint(old, pixels))  # type: ignore[misc]
            _repaint(old, new.pixels)
        elif isinstance(old, Shader):
            journal.on_undo(lambda: setattr(self, "has_new_shaders", True))
            self.has_new_shaders = True
            _rewrite(new, journal)
        elif isinstance(old, Model):
            feature = getattr(entry.key[0], "feature", None)
            revision.models.append(loading.Loaded(old, path, feature))
        else:
            revision.assets[id(old)] = old, new


def _repaint(image: Image, pixels: Any) -> None:
    _forget(image)
    vars(image).update(pixels=pixels, version=image.version + 1)


def _forget(asset: object) -> None:
    for name in _CACHED:
        vars(asset).pop(name, None)


def _change(value: Any, journal: Journal, **fields: Any) -> None:
    """Its hash stays, since it may be a key. So at worst an equal value is not batched with it."""
    journal.keep(vars(value))
    _forget(value)
    vars(value).update(fields, _fields=value._fields | fields)


def _rewrite(new: Shader, journal: Journal) -> None:
    """Give its code to every shader from its file, and fit their users' uniforms to it."""
    for each in sorted(living(Shader, Material, Effect), key=lambda it: type(it) is not Shader):
        if isinstance(each, Shader):
            if each.file == new.file and each is not new:
                _change(each, journal, code=new.code)
        elif each.shader is not None and each.shader.file == new.file:
            hooks = ("effect",) if isinstance(each, Effect) else ("vertex", "fragment")
            values = _fitted(dict(each.uniforms), new)
            uniforms = checked_uniforms(new, values, type(each).__name__, *hooks)
            _change(each, journal, uniforms=uniforms)


def _fitted(given: dict[str, Any], shader: Shader) -> dict[str, Any]:
    """The shader and the Python that gives its uniforms cannot both be saved at one moment."""
    values: dict[str, Any] = {}
    for name, (kind, length) in shader._declared.items():
        value = given.get(name)
        if kind == "sampler2D" and isinstance(value, Texture):
            values[name] = value
        elif kind == "sampler2D":
            values[name] = Texture([[255]])
        else:
            is_alike = isinstance(value, tuple) and len(value) == numbers_in(kind, length)
            numbers = np.array(value) if is_alike else np.zeros(numbers_in(kind, length))
            values[name] = numbers.astype({"int": int, "bool": bool}.get(kind, float))
        if name not in given:
            blank = "white" if kind == "sampler2D" else "0"
            warn(f"The uniform {name} in {Path(shader.file).name} is {blank} until it is given.")
    return values
