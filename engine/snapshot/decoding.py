"""From plain data back to objects. The reverse of `encoding`."""

import dataclasses
import enum
import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from stepframe.engine import checks
from stepframe.engine.assets.made_models import model_from_saved
from stepframe.engine.assets.model import Model
from stepframe.engine.errors import AssetError, warn
from stepframe.engine.snapshot import assets, shapes
from stepframe.engine.snapshot.assets import needs_feature
from stepframe.engine.snapshot.derived import Derived
from stepframe.engine.snapshot.encoding import digest_of_content
from stepframe.engine.snapshot.names import Registry
from stepframe.engine.snapshot.patches import Renames
from stepframe.engine.snapshot.shapes import TEXTS
from stepframe.engine.snapshot.twins import Twins
from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.storage.fields import REQUIRED
from stepframe.engine.value import Immutable, Value


class Decoder:
    """Objects come out of `value` empty, and are filled by `finish`."""

    def __init__(
        self, document: dict[str, Any], types: Registry, engine_objects: dict[str, object]
    ) -> None:
        self.handle: Callable[[int, type], Any]
        """Gives an entity's column component. It is set once the entities have their rows."""
        self.files: assets.Files | None = None
        """These five are for a document from a file, and not from another world."""
        self.renames = Renames()
        self.missing_features: set[str] = set()
        self.is_trial = False
        """Whether it is for a spare world, in which the game's own code must not run."""
        self.is_older = False
        """Whether its `save_version` is lower than the game's."""
        self._entries, self._types, self._parts = document["objects"], types, engine_objects
        self._made: dict[int, Any] = {}
        self._empty: list[tuple[Any, Any]] = []
        self._reused: set[int] = set()
        self._twins = Twins()
        self._kinds: dict[str | type, type] = {}
        self._warned_of: set[object] = set()

    def kind(self, name: str | type) -> Any:
        """Another world of this process gives the class itself."""
        if not isinstance(name, str) and self.files is None:
            return name
        if name not in self._kinds:
            self._kinds[name] = checks.instance(self._find(name), type, f"The class {name}")
        return self._kinds[name]

    def _find(self, name: Any) -> Any:
        present = self.renames.kind(checks.instance(name, str, "A class's name"))
        if not self._types.is_taken(present):
            self.refuse_missing_feature(present)
        return self._types.find(present)

    def refuse_missing_feature(self, name: str) -> None:
        """If that is why a class's or a native's name is unknown."""
        if (feature := name.partition(".")[0]) in self.missing_features:
            raise needs_feature(feature, f"its {name}")

    def reuse(self, data: Any, present: object) -> None:
        """Let an object that the game may hold stand for `data`, if it can."""
        if isinstance(data, dict) and "ref" in data and data["ref"] not in self._made:
            entry = self._entries[data["ref"]]
            kind: type = type(present)
            is_plain = shapes.shape_of(kind) is shapes.PLAIN and not shapes.is_frozen(kind)
            is_alike = entry.keys() <= {"type", "fields"} and self.kind(entry["type"]) is kind
            if is_plain and is_alike and id(present) not in self._reused:
                self._reused.add(id(present))
                self._made[data["ref"]] = present
                self._empty.append((present, entry))

    def take_as_made(self, objects: Mapping[int, object]) -> None:
        """Use these for the entries of the table at their numbers."""
        self._made.update(objects)

    def value(self, data: Any) -> Any:
        if isinstance(data, list):
            if shapes.ATOMS.issuperset(map(type, data)):
                return data.copy()
            return [self.value(each) for each in data]
        if not isinstance(data, dict):
            return data
        for key, read in _FORMS.items():
            if key in data:
                return read(self, data)
        raise AssetError(f"it holds a value of no known form, with the keys {sorted(data)}.")

    def finish(self) -> None:
        contents = []
        for target, entry in self._empty:  # The list grows meanwhile.
            kind = type(target)
            if kind not in _BARE or "fields" in entry:
                fill(target, self._fields(kind, entry))
            if "items" in entry or _shape(kind) is not shapes.PLAIN:
                contents.append((target, self.value(entry.get("items", []))))
        for target, items in reversed(contents):  # After attributes, on which hashes may depend.
            _shape(type(target)).put(target, items)
        for target, _ in self._empty:
            if isinstance(target, ColumnComponent) and hasattr(target, "_check_loaded"):
                target._check_loaded()  # It is loose now, but a game may give it to an entity.
        self._empty.clear()

    def _fields(self, kind: type, entry: Any) -> dict[str, Any]:
        saved = self.renames.fields(kind, entry.get("fields", {}))
        return {
            name: each if type(each) in shapes.ATOMS else self.value(each)
            for name, each in saved.items()
        }

    def _object(self, data: Any) -> Any:
        number = data["ref"]
        if number not in self._made:
            entry = self._entries[number]
            if "file" in entry and self.files is not None:
                self._made[number] = self.files.load(entry)
            elif "derived" in entry and self.files is not None:
                self._made[number] = self._derived(entry, self.files)
            elif "arguments" in entry:
                self._made[number] = self._asset(self.kind(entry["type"]), entry["arguments"])
            else:
                kind = self.kind(entry["type"])
                shape = _shape(kind)
                assert shape.make is not None
                first = self.value(entry["items"][0]) if shape.seeded else None
                self._made[number] = shape.make(kind, first)
                if shapes.is_frozen(kind):  # It may be hashed before `finish`.
                    fill(self._made[number], self._fields(kind, entry))
                else:
                    self._empty.append((self._made[number], entry))
        return self._made[number]

    def _derived(self, entry: dict[str, Any], files: assets.Files) -> Any:
        maker = self._find(entry["derived"])
        if not isinstance(maker, Derived):
            raise AssetError(f"it calls {entry['derived']}, which is not marked with @sf.derived.")
        saved = self.renames.fields(maker, entry["arguments"])
        arguments = {name: self.value(each) for name, each in saved.items()}
        made = maker._rebuild(arguments, entry["part"], files.rebuilt)
        is_compared = "digest" in entry and not self.is_older
        is_unlike = is_compared and digest_of_content(made) != entry["digest"]
        if is_unlike and maker not in self._warned_of:
            self._warned_of.add(maker)
            warn(
                f"{maker.__qualname__} gives another mesh than when this was saved, and the new "
                "one is used. If you have changed it, raise Game(save_version=...). If not, it "
                "reads something other than its arguments: pass that in."
            )
        return made

    def _function(self, data: Any) -> Any:
        function = self._find(data["function"])
        if not inspect.isfunction(function):
            raise AssetError(f"it takes {data['function']} for a function, which that is not.")
        return function

    def _asset(self, kind: type, data: dict[str, Any]) -> Any:
        if not issubclass(kind, (Immutable, Model)):
            raise AssetError(f"it gives arguments to {kind.__name__}, which is not an asset.")
        arguments = {
            name: self.value(each) for name, each in self.renames.fields(kind, data).items()
        }
        if issubclass(kind, Model):
            return self._twins.take(lambda: model_from_saved(arguments))
        if hasattr(kind, "_renamed"):  # It holds the names of another class's fields.
            arguments = kind._renamed(arguments, self.renames)
        if hasattr(kind, "_from_saved"):
            return kind._from_saved(arguments)
        if issubclass(kind, Value):
            return assets.remake(kind, arguments)
        return self._twins.take(lambda: assets.remake(kind, arguments))

    def _sequence(self, data: Any) -> Any:
        kind, items = self.kind(data["type"]), self.value(data["items"])
        if issubclass(kind, frozenset):
            return frozenset.__new__(kind, items)
        if hasattr(kind, "_fields"):
            items = self._by_name(kind, items, data.get("names"))
        return tuple.__new__(kind, items)

    def _by_name(self, kind: Any, items: list[Any], names: list[str] | None) -> list[Any]:
        """A named tuple's items, in the order of its present fields."""
        if names is None:
            if len(items) > len(kind._fields):
                raise AssetError(f"it has a {kind.__name__} with more fields than the class has.")
            names = kind._fields[: len(items)]
        saved = self.renames.fields(kind, dict(zip(names, items, strict=True)))
        values = kind._field_defaults | known_fields(kind, saved, kind._fields)
        return [_default(kind, name, values) for name in kind._fields]

    def _member(self, data: Any) -> Any:
        kind = self.kind(data["enum"])
        if not issubclass(kind, enum.Enum):
            raise AssetError(f"it takes {kind.__name__} for an enum, which that is not.")
        if "names" not in data:
            is_number = issubclass(kind, enum.Flag) and not isinstance(data["member"], str)
            return kind(data["member"]) if is_number else self._named_member(kind, data["member"])
        bits = data["unnamed"]
        for name in data["names"]:
            bits |= self._named_member(kind, name).value
        return kind(bits)

    def _named_member(self, kind: type[enum.Enum], saved: str) -> Any:
        name = self.renames.member(kind, saved)
        if name not in kind.__members__:
            raise AssetError(
                f"it holds {kind.__name__}.{name}. Put that member back, or give its new name in "
                "Game(renamed=...)."
            )
        return kind[name]


_BARE = frozenset({list, dict, set, np.ndarray})
"""Classes whose instances have no attributes."""

_FORMS: dict[str, Callable[[Decoder, Any], Any]] = {
    "ref": Decoder._object,
    "items": Decoder._sequence,
    "enum": Decoder._member,
    "float": lambda _, data: float(data["float"]),
    "scalar": lambda _, data: data["scalar"][()],
    "text": lambda self, data: TEXTS[self.kind(data["type"])][1](data["text"]),
    "class": lambda self, data: self.kind(data["class"]),
    "function": Decoder._function,
    "component": lambda self, data: self.handle(data["entity"], self.kind(data["component"])),
    "engine": lambda self, data: self._parts[data["engine"]],
    "record": lambda self, data: {key: self.value(each) for key, each in data["record"].items()},
    "itself": lambda _, data: data["itself"],
}


@shapes.for_each_class
def _shape(kind: type) -> shapes.Shape:
    shape = shapes.shape_of(kind)
    if shape is None or shape.make is None or issubclass(kind, Immutable):
        raise AssetError(f"it holds a {kind.__name__} in a form that cannot be made again.")
    return shape


def fill(target: Any, fields: dict[str, Any]) -> None:
    """Give an empty object its saved fields, checked, and defaults for any that are new."""
    kind: type = type(target)
    if isinstance(target, ColumnComponent):
        _fill_loose(target, fields)
        return
    if not kind.__dictoffset__ or hasattr(kind, "_checks"):
        fields = known_fields(kind, fields, [*shapes.slots_of(kind), *getattr(kind, "_checks", ())])
    fields = _with_defaults(kind, fields)
    if hasattr(target, "_check_saved"):
        target._check_saved(fields)
    shapes.put_attributes(target, fields)


def _fill_loose(component: ColumnComponent, saved: dict[str, Any]) -> None:
    kind = type(component)
    known_fields(kind, saved, [field.name for field in kind._fields])
    for field in kind._fields:
        if field.name not in saved and field.default is REQUIRED:
            raise no_default(kind, field.name)
    component._family, component._entity = None, 0
    component._at = [
        field.own_saved(saved[field.name]) if field.name in saved else field.default
        for field in kind._fields
    ]


def known_fields(kind: type, fields: dict[str, Any], names: list[str]) -> dict[str, Any]:
    for name in fields.keys() - set(names):
        warn(
            f"The save has {kind.__name__}.{name}, but the class no longer does, so it is left "
            "out. If it has a new name, give that in Game(renamed=...)."
        )
    return {name: value for name, value in fields.items() if name in names}


def _with_defaults(kind: type, fields: dict[str, Any]) -> dict[str, Any]:
    """For the fields that the class has gained since the file was written."""
    if dataclasses.is_dataclass(kind):
        for field in _dataclass_fields(kind):
            if field.name in fields or not (field.init or _has_default(field)):
                continue
            if field.default_factory is not dataclasses.MISSING:
                fields[field.name] = field.default_factory()
            else:
                defaults = {field.name: field.default} if _has_default(field) else {}
                fields[field.name] = _default(kind, field.name, defaults)
    elif inspect.isfunction(make := vars(kind).get("__init__")):
        for name, default in assets.parameters_of(kind).items():
            is_stored = name in make.__code__.co_names and not hasattr(kind, name)
            if is_stored and default is not inspect.Parameter.empty:
                fields.setdefault(
                    name, default.copy() if isinstance(default, np.ndarray) else default
                )
    return fields


_dataclass_fields = shapes.for_each_class(dataclasses.fields)


def _has_default(field: dataclasses.Field[Any]) -> bool:
    return not (field.default is field.default_factory is dataclasses.MISSING)


def _default(kind: type, name: str, defaults: dict[str, Any]) -> Any:
    if name not in defaults:
        raise no_default(kind, name)
    return defaults[name]


def no_default(kind: type, name: str) -> AssetError:
    return AssetError(
        f"it has no {kind.__name__}.{name}. Give that field a default, or its old name in "
        "Game(renamed=...)."
    )
