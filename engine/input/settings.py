"""`Settings`: what a player chooses, declared as the typed fields of a class.

The values are not in the instance. They are part of the world's input, which is recorded.
"""

import enum
import math
import typing
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Protocol, TypeVar

from stepframe.engine import checks
from stepframe.engine.errors import (
    BadTypeError,
    BadValueError,
    Error,
    StateError,
    describe,
    suggest,
)

T = TypeVar("T")
Plain = bool | int | float | str
"""A value as files have it. An enum's member is its name."""

_RESERVED = "keys", "reset"
_LARGEST_INTEGER = 2**63 - 1
"""TOML's."""


class NoSettingError(Error, AttributeError):
    """A setting that the game does not have."""


class _Declared(NamedTuple):
    default: Any
    low: float = -math.inf
    high: float = math.inf
    step: float | None = None
    label: str | None = None
    software: Any = None


def setting(
    default: T,
    low: float = -math.inf,
    high: float = math.inf,
    step: float | None = None,
    *,
    label: str | None = None,
    software: T | None = None,
) -> T:
    """A field of `Settings` that has a range, a `step` for its slider, or a `label` to show.

    `software` is the default in a window that is drawn without a GPU.
    """
    low, high = (
        end if end == open_end else checks.number(end, f"A setting's {name}")
        for end, open_end, name in ((low, -math.inf, "low"), (high, math.inf, "high"))
    )
    if low >= high:
        raise BadValueError(f"A setting's low, {low:g}, must be below its high, {high:g}.")
    if step is not None:
        step = checks.number(step, "A setting's step", 0, above=True)
    if label is not None:
        checks.instance(label, str, "A setting's label")
    return typing.cast(T, _Declared(default, low, high, step, label, software))


class Source(Protocol):
    """Where the values are: a world's input."""

    def _setting(self, name: str) -> Plain: ...
    def _prefer(self, event: tuple[Any, ...]) -> None: ...
    def _default(self, name: str) -> Plain: ...
    def _unbind(self) -> None: ...


class Field:
    """One setting. As an attribute of its class, it reads and writes the value."""

    def __init__(self, owner: str, name: str, kind: Any, declared: _Declared) -> None:
        self.name, self.kind, self.declared = name, kind, declared
        self.low, self.high, self.step = declared.low, declared.high, declared.step
        self.label = declared.label or name.replace("_", " ").capitalize()
        self.options = _options(kind)
        """For a choice among a few, each one's value by its plain form. Otherwise it is empty."""
        what = f"{owner}.{name}"
        if not self.options and kind not in (bool, int, float, str):
            raise BadTypeError(
                f"{what} is a {describe(kind)}. A setting is a bool, an int, a float, a str, an "
                "Enum, or a Literal of strings or integers."
            )
        if declared[1:4] != _Declared(None)[1:4] and kind not in (int, float):
            raise BadTypeError(f"{what} is not a number, so it takes no low, high or step.")
        self.default = self.checked(declared.default, f"The default of {what}")
        self.software_default = self.default
        if declared.software is not None:
            self.software_default = self.checked(declared.software, f"{what}'s software")

    def checked(self, value: Any, what: str | None = None) -> Plain:
        """The plain form of a value, which may be plain already."""
        what = what or f"The setting {self.name!r}"
        if self.options:
            for plain, option in self.options.items():
                if value is option or (type(value) is type(plain) and value == plain):
                    return plain
            raise BadValueError(f"{what} must be {self.allowed()}, not {describe(value)}.")
        if self.kind is bool:
            return checks.flag(value, what)
        if self.kind is float:
            return checks.number(value, what, self.low, self.high)
        if self.kind is int:
            low, high = max(self.low, -_LARGEST_INTEGER), min(self.high, _LARGEST_INTEGER)
            return checks.integer(checks.integer(value, what, self.low, self.high), what, low, high)
        # A lone surrogate, which no file can hold, becomes a question mark.
        return checks.instance(value, str, what).encode(errors="replace").decode()

    def allowed(self) -> str:
        """As in "a number from 0 to 1"."""
        if self.options:
            return f"one of {', '.join(map(repr, self.options))}"
        words = {bool: "true or false", int: "a whole number", float: "a number", str: "any text"}
        low = f" from {self.low:g}" if self.low > -math.inf else ""
        high = f" {'to' if low else 'up to'} {self.high:g}" if self.high < math.inf else ""
        return words[self.kind] + low + high

    def __get__(self, settings: "Settings | None", owner: object = None) -> Any:
        if settings is None:
            return self
        plain = settings._source._setting(self.name)
        return self.options[plain] if self.options else plain

    def __set__(self, settings: "Settings", value: Any) -> None:
        settings._source._prefer(("setting", self.name, self.checked(value)))


def _options(kind: Any) -> dict[Plain, Any]:
    if typing.get_origin(kind) is Literal:
        given = typing.get_args(kind)
        return {each: each for each in given} if {*map(type, given)} <= {str, int} else {}
    if isinstance(kind, type) and issubclass(kind, enum.Enum):
        return {member.name: member for member in kind}
    return {}


class Settings:
    """What a player chooses. Extend it with annotated fields, and give the class to `Game`.

    `world.settings` is the instance. The engine itself acts on the fields that are here.
    """

    volume: float = setting(1.0, 0, 1, step=0.05)
    """It scales every sound."""
    fullscreen: bool = False
    """The window follows it, and F11 changes it."""
    sensitivity: float = setting(1.0, 0.1, 4, step=0.1)
    """It scales the mouse's movement, for rigs, `MouseLook` and `mouse_delta`."""
    invert_y: bool = setting(False, label="Invert Y")
    """It turns that movement upside down."""

    _fields: ClassVar[Mapping[str, Field]] = {}
    _source: Source

    def __init__(self) -> None:
        name = type(self).__name__
        raise StateError(
            f"{name} is not made by hand. Give the class to Game(settings={name}), and use "
            "world.settings."
        )

    def __init_subclass__(cls) -> None:
        _declare(cls)

    def reset(self) -> None:
        """Give every setting its default, and every action the game's own keys."""
        for name in self._fields:
            self._source._prefer(("setting", name, self._source._default(name)))
        self._source._unbind()

    def __repr__(self) -> str:
        values = (f"{name}={getattr(self, name)!r}" for name in self._fields)
        return f"{type(self).__name__}({', '.join(values)})"

    if not TYPE_CHECKING:  # A type checker that saw these would allow any name.

        def __getattr__(self, name):
            return field_named(self._fields, name)

        def __setattr__(self, name, value):
            if not isinstance(getattr(type(self), name, None), property):
                field_named(self._fields, name)
            object.__setattr__(self, name, value)


def _declare(cls: type[Settings]) -> None:
    """Put a `Field` in place of each default. A subclass may give an inherited one another."""
    fields: dict[str, Field] = {}
    for base in reversed(cls.__mro__[1:]):
        # Only its own. What it inherits must not hide another base's default for that.
        fields |= {name: each for name, each in vars(base).items() if isinstance(each, Field)}
    try:
        hints = typing.get_type_hints(cls)
    except NameError as error:
        raise BadTypeError(f"A field of {cls.__name__} has an unknown type ({error}).") from None
    for name in dict.fromkeys([*hints, *vars(cls)]):
        given = vars(cls).get(name, fields.get(name))
        if name.startswith("_") or typing.get_origin(hints.get(name)) is ClassVar:
            continue
        if name not in hints and not isinstance(given, (_Declared, Plain, enum.Enum)):
            continue  # A method or a property.
        if not isinstance(given, Field):
            fields[name] = _field(cls.__name__, name, hints.get(name), given, fields.get(name))
            setattr(cls, name, fields[name])
    cls._fields = fields


def _field(owner: str, name: str, kind: Any, given: Any, inherited: Field | None) -> Field:
    if name in _RESERVED:
        raise BadValueError(f"{owner}.{name} needs another name, since that is the engine's.")
    if kind is None or given is None:
        raise BadTypeError(f"{owner}.{name} needs a type and a default, as in `{name}: int = 1`.")
    if not isinstance(given, _Declared):
        given = inherited.declared._replace(default=given) if inherited else _Declared(given)
    own = Settings._fields.get(name)
    if own and not (kind is own.kind and (kind is bool or 0 <= given.low < given.high <= 16)):
        span = "" if own.kind is bool else ", with a low and a high from 0 to 16"
        raise BadTypeError(f"The engine uses {owner}.{name}. Keep it a {own.kind.__name__}{span}.")
    return Field(owner, name, kind, given)


def field_named(fields: Mapping[str, Field], name: str) -> Field:
    if name not in fields:
        raise NoSettingError(f"There is no setting named {name!r}. {suggest(name, fields)}")
    return fields[name]


def fields_of(settings: Settings | type[Settings]) -> Mapping[str, Field]:
    """By name, in the order declared."""
    return settings._fields


def settings_from(kind: type[Settings], source: Source) -> Settings:
    made = object.__new__(kind)
    vars(made)["_source"] = source
    return made


_declare(Settings)
