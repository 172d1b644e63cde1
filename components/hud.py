"""What a HUD is made of. Lengths are window points, with x right and y down.

An entity with any of these components is an element. It draws its panel, button, bar, image and
text, in that order, in one box, which its `Hud` places.
"""

import re
import weakref
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from stepframe.components.checked import Checked
from stepframe.engine import checks
from stepframe.engine.assets.texture import Texture
from stepframe.engine.errors import BadTypeError, BadValueError, describe
from stepframe.engine.maths.color import ColorLike, linear_rgba
from stepframe.engine.text.font import Font

Check = Callable[[Any, str], Any]
Pair = tuple[float, float]
Length = float | str | None
Anchor = (
    Literal["top_left", "top", "top_right", "left", "center", "right"]
    | Literal["bottom_left", "bottom", "bottom_right"]
    | Pair
)

ANCHORS: dict[Any, Pair] = {
    f"{row}_{column}".strip("_") or "center": (x / 2, y / 2)
    for y, row in enumerate(("top", "", "bottom"))
    for x, column in enumerate(("left", "", "right"))
}
_FAR = 1e6  # Points. Beyond this, float32 no longer holds whole pixels for long.


class Edits:
    """Counts of changes to one world's HUD fields. What was derived holds while they stand."""

    def __init__(self) -> None:
        self.to_layout = 0
        self.to_look = 0


class EditLink(weakref.ref[Any]):
    """While it is kept, changes to one HUD component count in `edits`.

    A component finds its links among its weak references. So it holds nothing that a copy, a
    snapshot or a save would take along, and it may be in several worlds.
    """

    __slots__ = ("edits",)
    edits: Edits


def count_edits(component: object, edits: Edits) -> EditLink:
    link = EditLink(component)
    link.edits = edits
    return link


def _optional(check: Check) -> Check:
    return lambda value, what: None if value is None else check(value, what)


def _one_of(*options: str) -> Check:
    return lambda value, what: checks.choice(value, what, options)


def _length(value: Any, what: str) -> float:
    return checks.number(value, what, 0, _FAR)


def _positive(value: Any, what: str) -> float:
    return checks.number(value, what, 0.01, _FAR)


def _parts(value: Any, what: str, names: str, check: Check) -> tuple[Any, ...]:
    sized = hasattr(value, "__len__") and not isinstance(value, str)
    if not sized or len(value) != names.count(",") + 1:
        raise BadTypeError(f"{what} must be ({names}), not {describe(value)}.")
    return tuple(check(each, f"Each part of {what}") for each in value)


def _pair(value: Any, what: str) -> tuple[float, ...]:
    return _parts(value, what, "x, y", lambda part, name: checks.number(part, name, -_FAR, _FAR))


def _anchor(value: Any, what: str) -> Any:
    return checks.choice(value, what, ANCHORS) if isinstance(value, str) else _pair(value, what)


def _extent(value: Any, what: str) -> Length:
    if not isinstance(value, str):
        return None if value is None else _length(value, what)
    if not re.fullmatch(r"\d{1,4}(\.\d+)?%", value):
        raise BadValueError(f"{what} must be points, None or a share such as '50%', not {value!r}.")
    return value


def _padding(value: Any, what: str) -> tuple[float, ...]:
    return _parts(value if hasattr(value, "__len__") else (value, value), what, "x, y", _length)


def _color(value: Any, what: str) -> Any:
    return linear_rgba(value, what, 1)


def _fonts(value: Any, what: str) -> Any:
    if isinstance(value, str):
        raise BadTypeError(f"{what} must be a Font, not a name. Pass sf.load_font({value!r}).")
    if isinstance(value, (tuple, list)):
        return tuple(checks.instance(each, Font, f"Each of {what}") for each in value)
    return checks.instance(value, Font, what)


class _Element(Checked):
    _is_for_show: ClassVar[bool] = True
    """Checksums leave its fields out, so that a frame system may change them."""

    _look: ClassVar[frozenset[str]] = frozenset()
    """Fields that move nothing, besides the colours."""

    def _note(self, name: str, value: Any) -> None:
        before = self.__dict__.get(name, self)
        self._assign(name, value)
        if before is self or before == self.__dict__[name]:
            return
        moves = not (name in self._look or name.endswith("color"))
        for link in weakref.getweakrefs(self):
            if isinstance(link, EditLink):
                link.edits.to_look += 1
                link.edits.to_layout += moves

    if not TYPE_CHECKING:
        __setattr__ = _note


@dataclass
class Hud(_Element):
    """Places an element in the window, or in its parent if that is an element too.

    Its `pivot`, by default the same as `anchor`, goes to the parent's `anchor`, plus `offset`. Each
    part of `size` is points, a share of the parent such as "50%", or None to fit the content.
    With `stack`, children follow each other, `gap` apart. Siblings are drawn by `order`.
    """

    anchor: Anchor = "top_left"
    offset: Pair = (0, 0)
    _: KW_ONLY
    size: tuple[Length, Length] = (None, None)
    pivot: Anchor | None = None
    padding: float | Pair | None = None
    stack: Literal["row", "column"] | None = None
    gap: float = 8
    order: int = 0

    _checks: ClassVar[dict[str, Check]] = {
        "anchor": _anchor,
        "offset": _pair,
        "size": lambda value, what: _parts(value, what, "width, height", _extent),
        "pivot": _optional(_anchor),
        "padding": _optional(_padding),
        "stack": _optional(_one_of("row", "column")),
        "gap": _length,
        "order": checks.integer,
    }


@dataclass
class Text(_Element):
    """Unicode text, `size` points to the em. It wraps if its box is given a width.

    `font` is a font or several; the default font supplies what they lack. `outline` is a width
    and `shadow` an offset. Text is centred on a button or a bar, and otherwise starts at the top.
    """

    text: str = ""
    size: float = 20
    color: ColorLike = "white"
    _: KW_ONLY
    font: Font | Sequence[Font] | None = None
    align: Literal["left", "center", "right"] | None = None
    valign: Literal["top", "center", "bottom"] | None = None
    wrap: bool = True
    line_spacing: float = 1
    outline: float = 0
    outline_color: ColorLike = "black"
    shadow: Pair | None = None
    shadow_color: ColorLike = "black"

    _look = frozenset({"align", "valign", "outline", "shadow"})
    _checks: ClassVar[dict[str, Check]] = {
        "text": lambda value, what: checks.instance(value, str, what),
        "size": _positive,
        "font": _optional(_fonts),
        "align": _optional(_one_of("left", "center", "right")),
        "valign": _optional(_one_of("top", "center", "bottom")),
        "wrap": checks.flag,
        "line_spacing": _positive,
        "outline": _length,
        "shadow": _optional(_pair),
        **dict.fromkeys(("color", "outline_color", "shadow_color"), _color),
    }


@dataclass
class Panel(_Element):
    """Fills its box. Unless it is wholly clear, it keeps clicks from the buttons beneath it."""

    color: ColorLike = "#000000e0"
    _: KW_ONLY
    radius: float = 0
    border: float = 0
    border_color: ColorLike = "white"

    _look = frozenset({"radius", "border"})
    _checks: ClassVar[dict[str, Check]] = {
        **dict.fromkeys(("color", "border_color"), _color),
        **dict.fromkeys(("radius", "border"), _length),
    }


@dataclass
class Bar(_Element):
    """A gauge, filled towards `direction`. `value` is shown as from 0 to 1, and may stray past."""

    value: float = 1
    color: ColorLike = "limegreen"
    _: KW_ONLY
    back_color: ColorLike = "#000000e0"
    direction: Literal["right", "left", "up", "down"] = "right"
    radius: float = 0

    _look = frozenset({"value", "radius"})
    _checks: ClassVar[dict[str, Check]] = {
        "value": checks.number,
        "direction": _one_of("right", "left", "up", "down"),
        "radius": _length,
        **dict.fromkeys(("color", "back_color"), _color),
    }


@dataclass
class HudImage(_Element):
    """A texture times `color`. `region` is x, y, width and height in the texture's pixels."""

    texture: Texture
    color: ColorLike = "white"
    _: KW_ONLY
    region: tuple[float, float, float, float] | None = None

    _checks: ClassVar[dict[str, Check]] = {
        "texture": lambda value, what: checks.instance(value, Texture, what),
        "color": _color,
        "region": _optional(lambda value, what: _parts(value, what, "x, y, w, h", _length)),
    }

    def __post_init__(self) -> None:
        self._region()

    def _region(self) -> tuple[float, float, float, float]:
        """Checked again when it is used, since a game changes the two one after the other."""
        width, height = self.texture.image.size
        x, y, across, down = self.region or (0, 0, width, height)
        if min(across, down) < 1 or x + across > width or y + down > height:
            raise BadValueError(
                f"HudImage.region is ({x:g}, {y:g}, {across:g}, {down:g}), which is not an area "
                f"of its {width} x {height} texture. Give x, y, width and height in pixels."
            )
        return x, y, across, down


@dataclass
class Button(_Element):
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

    _look = frozenset({"radius", "enabled", "focused", "_armed"})
    _is_for_show: ClassVar[bool] = False
    _checks: ClassVar[dict[str, Check]] = {
        "color": _color,
        "radius": _length,
        **dict.fromkeys(("hover_color", "press_color"), _optional(_color)),
        **dict.fromkeys(("enabled", "focused", "_armed"), checks.flag),
    }

    def __post_init__(self) -> None:
        self._armed = False


@dataclass(frozen=True)
class Clicked:
    """The event of a click on a `Button`. `name` is the one that its entity was spawned with."""

    entity: int
    name: str | None
    player = 0
    """Who clicked. It is no field, so that a game without players saves and sums the same bytes."""


def clicked_by(player: int, entity: int, name: str | None) -> Clicked:
    event = Clicked(entity, name)
    if player:
        vars(event)["player"] = player
    return event
