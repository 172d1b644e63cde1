"""The elements that take input. Their colours come from the `Theme`."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar, Literal

from stepframe.components.hud import fields
from stepframe.components.hud.edits import Part, restyling
from stepframe.components.hud.fields import Check, Pair, optional
from stepframe.components.players import LocalMenu
from stepframe.engine import checks
from stepframe.engine.errors import BadValueError
from stepframe.engine.maths.color import ColorLike

_FLAGS: dict[str, Check] = dict.fromkeys(("enabled", "focused"), checks.flag)
_TEXT = fields.instance_of(str)


class Widget(Part):
    _is_for_show: ClassVar[bool] = False
    _is_for_show_under: ClassVar[type] = LocalMenu
    """On an entity with this, or under one, frames work it, and checksums leave its fields out."""

    _value: ClassVar[str | None] = None
    """The field that `Changed` reports."""


@dataclass
class Button(Widget):
    """Emits `Clicked` when the left mouse button goes down on it and comes up on it.

    A `Text` on the same entity is its label. Its hover and press colours default to a lighter and
    a darker `color`. While one is `focused`, arrow keys and gamepads move the focus from button to
    button, and Enter or A clicks it.
    """

    color: ColorLike = "#35507a"
    _: KW_ONLY
    hover_color: ColorLike | None = None
    press_color: ColorLike | None = None
    radius: float = 6
    enabled: bool = True
    focused: bool = False
    _armed: bool = field(default=False, init=False, repr=False)
    """Whether a step saw the mouse go down on it, and none has seen it come up."""

    _checks: ClassVar[dict[str, Check]] = {
        "color": fields.color,
        "radius": fields.length,
        **dict.fromkeys(("hover_color", "press_color"), optional(fields.color)),
        **_FLAGS,
        "_armed": checks.flag,
    }
    _effects = restyling(*_checks)

    def __post_init__(self) -> None:
        self._armed = False


def _amount(value: Any, what: str) -> float:
    return checks.number(value, what, -1e15, 1e15)


@dataclass
class Slider(Widget):
    """A number from `low` to `high`, in multiples of `step` from `low`. It emits `Changed`.

    A click or a drag moves it to the pointer. Left and right move it by `step`, or else by a
    twentieth. A `Text` on the same entity is drawn over it.
    """

    value: float = 0
    low: float = 0
    high: float = 1
    step: float | None = None
    _: KW_ONLY
    enabled: bool = True
    focused: bool = False

    _value = "value"
    _checks: ClassVar[dict[str, Check]] = {
        **dict.fromkeys(("value", "low", "high"), _amount),
        "step": optional(lambda value, what: checks.number(value, what, 1e-9, 1e15)),
        **_FLAGS,
    }
    _effects = restyling(*_checks)

    def __post_init__(self) -> None:
        if self.low >= self.high:
            raise BadValueError(
                f"Slider.low is {self.low:g}, so its high must be greater, not {self.high:g}."
            )
        checks.number(self.value, "Slider.value, by its low and high,", self.low, self.high)

    def _share(self) -> float:
        """From 0 to 1. A game changes the value and the ends one by one, so any may stray."""
        span = self.high - self.low
        return min(max((self.value - self.low) / span, 0), 1) if span > 0 else 0.0

    def _nearest(self, value: float) -> float:
        """That it can take. `high` is one, even if no step leads to it."""
        if self.step is not None and value < self.high:
            value = self.low + round((value - self.low) / self.step) * self.step
        # Three steps of 0.1 make 0.3, and not 0.30000000000000004.
        return max(min(round(value, 12), self.high), self.low)


@dataclass
class Checkbox(Widget):
    """On or off. A click, Enter or A changes it, and emits `Changed`.

    A `Text` on the same entity is its label, to the right of the box.
    """

    checked: bool = False
    _: KW_ONLY
    enabled: bool = True
    focused: bool = False

    _value = "checked"
    _checks: ClassVar[dict[str, Check]] = {"checked": checks.flag, **_FLAGS}
    _effects = restyling(*_checks)


def _options(value: Any, what: str) -> Any:
    if not (options := fields.several(str)(value, what)):
        raise BadValueError(f"{what} is empty. Give it at least one.")
    return options


@dataclass
class Choice(Widget):
    """One of some options, between two arrows. It emits `Changed` with the new index.

    A click on the left arrow, or left, goes to the option before, and any other click, right, Enter
    or A to the next. A `Text` on the same entity gives the style, and words to put before it.
    """

    options: Sequence[str]
    index: int = 0
    _: KW_ONLY
    enabled: bool = True
    focused: bool = False

    _value = "index"
    _checks: ClassVar[dict[str, Check]] = {
        "options": _options,
        "index": fields.at_least(0),
        **_FLAGS,
    }
    _effects = restyling("index", *_FLAGS)

    def __post_init__(self) -> None:
        checks.integer(self.index, "Choice.index, by its options,", 0, len(self.options) - 1)

    @property
    def option(self) -> str:
        """The chosen one, or the last if the options have become too few for `index`."""
        return self.options[min(self.index, len(self.options) - 1)]


@dataclass
class TextField(Widget):
    """One line that the player edits. It emits `Changed` for each edit, and `Clicked` for Enter.

    A `Text` on the same entity gives the style, and a hint to show while it is empty. `caret`
    counts characters, with None for the end, and the selection runs from `selection_anchor` to
    there. No edit makes it longer than `max_length` characters.
    """

    text: str = ""
    _: KW_ONLY
    max_length: int = 1000
    caret: int | None = None
    selection_anchor: int | None = None
    enabled: bool = True
    focused: bool = False
    _shift: float = field(default=0, init=False, repr=False)
    """How many points of a long text are off its left edge."""

    _value = "text"
    _secrets: ClassVar[dict[str, Any]] = {
        "text": "",
        "caret": None,
        "selection_anchor": None,
        "_shift": 0.0,
    }
    _checks: ClassVar[dict[str, Check]] = {
        "text": _TEXT,
        "max_length": fields.at_least(1),
        **dict.fromkeys(("caret", "selection_anchor"), optional(fields.at_least(0))),
        **_FLAGS,
        "_shift": checks.number,
    }
    _effects = restyling(*_checks)

    def __post_init__(self) -> None:
        self._shift = 0


@dataclass
class ItemSlot(Widget):
    """A place in an inventory. Dragging its item to another emits `Dropped`, and a click `Clicked`.

    `holds` is the kind of item in it, or None while it is empty. It takes the kinds that `accepts`
    lists, or any for None. Its image, text and children show the item, and follow the pointer.
    """

    holds: str | None = None
    _: KW_ONLY
    accepts: Sequence[str] | None = None
    enabled: bool = True
    focused: bool = False

    _checks: ClassVar[dict[str, Check]] = {
        "holds": optional(_TEXT),
        "accepts": optional(fields.several(str)),
        **_FLAGS,
    }
    _effects = restyling(*_checks)

    def _takes(self, source: "ItemSlot") -> bool:
        is_wanted = self.accepts is None or source.holds in self.accepts
        return self.enabled and source.holds is not None and is_wanted


@dataclass
class Scroll(Widget):
    """Clips its children to its box, and scrolls them along `axes`. Give its `Hud` a size.

    `offset` is how far it has scrolled, and a value past the end is drawn as the end. It follows
    the wheel, its bar and the focus. With no axes it only clips.
    """

    axes: Literal["y", "x", "xy", ""] = "y"
    offset: Pair = (0, 0)
    _: KW_ONLY
    enabled: bool = True
    focused: bool = False

    _is_for_show: ClassVar[bool] = True  # Online, each machine scrolls for its own window.
    _checks: ClassVar[dict[str, Check]] = {
        "axes": fields.one_of("y", "x", "xy", ""),
        "offset": lambda value, what: fields.parts(value, what, "x, y", fields.length),
        **_FLAGS,
    }
    _effects = restyling(*_FLAGS)


def key_stride(step: float | None, low: float, high: float) -> float:
    """How far one press of a key moves a slider with these fields."""
    return step or (high - low) / 20
