"""The elements that place and show things, and take no input."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Literal

from stepframe.components.hud import fields
from stepframe.components.hud.edits import MOVES, Part, restyling
from stepframe.components.hud.fields import Check, Pair, Region, instance_of, one_of, optional
from stepframe.components.hud.looks import NineSlice, Span
from stepframe.engine import checks
from stepframe.engine.assets.texture import Texture
from stepframe.engine.maths.color import ColorLike
from stepframe.engine.text.font import Font

Length = float | str | None
Anchor = (
    Literal["top_left", "top", "top_right", "left", "center", "right"]
    | Literal["bottom_left", "bottom", "bottom_right"]
    | Pair
)


@dataclass
class Hud(Part):
    """Places an element in the window, or in its parent if that is an element too.

    Its `pivot`, by default the same as `anchor`, goes to the parent's `anchor`, plus `offset`. Each
    part of `size` is points, a share of the parent such as "50%", or None to fit the content.
    With `stack`, children follow each other, `gap` apart. Siblings are drawn by `order`.
    With `columns`, they fill a grid of that many, row by row. `opacity` fades it and its children.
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
    columns: int | None = None
    opacity: float = 1

    _effects: ClassVar[dict[str, int]] = {"offset": MOVES, "opacity": MOVES}
    _checks: ClassVar[dict[str, Check]] = {
        "anchor": fields.anchor,
        "offset": fields.pair,
        "size": lambda value, what: fields.parts(value, what, "width, height", fields.extent),
        "pivot": optional(fields.anchor),
        "padding": optional(fields.padding),
        "stack": optional(one_of("row", "column")),
        "gap": fields.length,
        "order": checks.integer,
        "columns": optional(fields.at_least(1)),
        "opacity": lambda value, what: checks.number(value, what, 0, 1),
    }


@dataclass
class Text(Part):
    """Unicode text, `size` points to the em. It wraps if its box is given a width.

    `font` is a font or several; the default font supplies what they lack. `outline` is a width
    and `shadow` an offset. Text is centred on a button or a bar, and otherwise starts at the top.
    `spans` follow `text`, each in a look of its own. No string is ever read as markup.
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
    spans: Sequence[Span] = ()

    _effects = restyling(
        "align", "valign", "outline", "shadow", "color", "outline_color", "shadow_color"
    )
    _checks: ClassVar[dict[str, Check]] = {
        "text": instance_of(str),
        "spans": fields.several(Span),
        "size": fields.positive,
        "font": optional(fields.fonts),
        "align": optional(one_of("left", "center", "right")),
        "valign": optional(one_of("top", "center", "bottom")),
        "wrap": checks.flag,
        "line_spacing": fields.positive,
        "outline": fields.length,
        "shadow": optional(fields.pair),
        **dict.fromkeys(("color", "outline_color", "shadow_color"), fields.color),
    }


@dataclass
class Panel(Part):
    """Fills its box. Unless it is wholly clear, it keeps clicks from the widgets beneath it.

    With an `image` it draws that, with no border, and tinted by `color` unless that is the default.
    """

    color: ColorLike = "#000000e0"
    _: KW_ONLY
    radius: float = 0
    border: float = 0
    border_color: ColorLike = "white"
    image: NineSlice | None = None

    _checks: ClassVar[dict[str, Check]] = {
        **dict.fromkeys(("color", "border_color"), fields.color),
        **dict.fromkeys(("radius", "border"), fields.length),
        "image": optional(instance_of(NineSlice)),
    }
    _effects = restyling(*_checks)


@dataclass
class Bar(Part):
    """A gauge, filled towards `direction`. `value` is shown as from 0 to 1, and may stray past."""

    value: float = 1
    color: ColorLike = "limegreen"
    _: KW_ONLY
    back_color: ColorLike = "#000000e0"
    direction: Literal["right", "left", "up", "down"] = "right"
    radius: float = 0

    _effects = restyling("value", "radius", "color", "back_color")
    _checks: ClassVar[dict[str, Check]] = {
        "value": checks.number,
        "direction": one_of("right", "left", "up", "down"),
        "radius": fields.length,
        **dict.fromkeys(("color", "back_color"), fields.color),
    }


@dataclass
class HudImage(Part):
    """A texture times `color`. `region` is x, y, width and height in the texture's pixels."""

    texture: Texture
    color: ColorLike = "white"
    _: KW_ONLY
    region: Region | None = None

    _effects = restyling("color")
    _checks: ClassVar[dict[str, Check]] = {
        "texture": instance_of(Texture),
        "color": fields.color,
        "region": fields.region,
    }

    def __post_init__(self) -> None:
        self._region()

    def _region(self) -> Region:
        """Checked again when it is used, since a game changes the two one after the other."""
        return fields.region_in(self.texture, self.region, "HudImage.region")


@dataclass
class Pin(Part):
    """Puts an element's pivot where a camera shows a point of the world.

    That is the position of `target`, or else of its own entity, plus `offset` in the world's axes.
    The pivot defaults to the middle of its bottom edge. It is not drawn while the point is behind
    the camera or the target is gone. `camera` defaults to its player's, or else to the oldest.
    Fixed and kinematic colliders on the layers `walls` hide it, but for the target's own.
    """

    target: int | None = None
    offset: tuple[float, float, float] = (0, 0, 0)
    _: KW_ONLY
    camera: int | None = None
    walls: int = 0

    _checks: ClassVar[dict[str, Check]] = {
        "walls": checks.layer_mask,
        **dict.fromkeys(("target", "camera"), optional(fields.entity)),
        "offset": lambda value, what: fields.parts(value, what, "x, y, z", fields.coordinate),
    }


@dataclass
class Tooltip(Part):
    """Shown once the pointer, or the keys' focus, has been on its element for `delay` seconds."""

    text: str
    delay: float = 0.5

    _checks: ClassVar[dict[str, Check]] = {"text": instance_of(str), "delay": fields.length}
    _effects = restyling(*_checks)
