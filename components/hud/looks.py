"""Immutable values that say how a HUD looks. A changed one is a new one: see `replace`."""

from collections.abc import Sequence
from typing import Literal

from stepframe.components.hud import fields
from stepframe.components.hud.fields import Region, optional
from stepframe.engine import checks
from stepframe.engine.assets.texture import Texture
from stepframe.engine.errors import BadValueError
from stepframe.engine.maths.color import ColorLike, Rgba
from stepframe.engine.storage.interned import SharedComponent
from stepframe.engine.text.font import WEIGHTS, Font
from stepframe.engine.value import Value


class NineSlice(Value):
    """A frame of any size: its corners keep their shape, and its sides and middle stretch.

    `edges` is the width of the border in the texture's pixels: one number, or left, top, right and
    bottom. `region` is x, y, width and height there. A pixel of the border is `scale` points.
    """

    texture: Texture
    edges: tuple[float, float, float, float]
    region: Region | None
    scale: float

    def __init__(
        self,
        texture: Texture,
        edges: float | Sequence[float],
        *,
        region: Region | None = None,
        scale: float = 1,
    ) -> None:
        checks.instance(texture, Texture, "NineSlice.texture")
        region = fields.region(region, "NineSlice.region")
        width, height = fields.region_in(texture, region, "NineSlice.region")[2:]
        given = edges if hasattr(edges, "__len__") else (edges,) * 4
        sides = fields.parts(given, "NineSlice.edges", "left, top, right, bottom", fields.length)
        if sides[0] + sides[2] > width - 1 or sides[1] + sides[3] > height - 1:
            raise BadValueError(
                f"NineSlice.edges is {edges}, which leaves no middle in {width:g} x {height:g} "
                "pixels. Make the edges narrower."
            )
        scale = fields.positive(scale, "NineSlice.scale")
        self._freeze(texture=texture, edges=sides, region=region, scale=scale)


class Span(Value):
    """A stretch of a `Text` with a look of its own, or an `icon`, which is as tall as the letters.

    `weight` and `italic` choose among the faces of the default font. For a face of your own, give
    `font`. `color` tints an icon, and `region` is its x, y, width and height in the texture.
    """

    text: str
    color: Rgba | None
    weight: str
    italic: bool
    font: Font | None
    icon: Texture | None
    region: Region | None

    def __init__(
        self,
        text: str = "",
        color: ColorLike | None = None,
        *,
        weight: Literal["light", "regular", "semibold", "bold", "black"] = "regular",
        italic: bool = False,
        font: Font | None = None,
        icon: Texture | None = None,
        region: Region | None = None,
    ) -> None:
        self._freeze(
            text=checks.instance(text, str, "Span.text"),
            color=optional(fields.color)(color, "Span.color"),
            weight=checks.choice(weight, "Span.weight", WEIGHTS),
            italic=checks.flag(italic, "Span.italic"),
            font=optional(fields.instance_of(Font))(font, "Span.font"),
            icon=optional(fields.instance_of(Texture))(icon, "Span.icon"),
            region=fields.region(region, "Span.region"),
        )
        if icon is not None:
            fields.region_in(icon, self.region, "Span.region")
            if text:
                raise BadValueError(f"A Span has both an icon and the text {text!r}. Make two.")


class Theme(SharedComponent):
    """The look of widgets: a resource for the whole HUD, or a component for an entity's subtree.

    It also stands in for the defaults of a `Text`'s font, size and colour, a `Panel`'s colour and
    image, and a `Button`'s colour and radius. An image is tinted by its colour, unless that is left
    at the default.
    """

    font: Font | tuple[Font, ...] | None
    text_size: float
    text_color: Rgba
    panel_color: Rgba
    button_color: Rgba
    field_color: Rgba
    accent_color: Rgba
    focus_color: Rgba
    radius: float
    panel_image: NineSlice | None
    button_image: NineSlice | None
    field_image: NineSlice | None

    def __init__(
        self,
        *,
        font: Font | Sequence[Font] | None = None,
        text_size: float = 20,
        text_color: ColorLike = "white",
        panel_color: ColorLike = "#000000e0",
        button_color: ColorLike = "#35507a",
        field_color: ColorLike = "#2b3444",
        accent_color: ColorLike = "#4a90e2",
        focus_color: ColorLike = "white",
        radius: float = 6,
        panel_image: NineSlice | None = None,
        button_image: NineSlice | None = None,
        field_image: NineSlice | None = None,
    ) -> None:
        image = optional(fields.instance_of(NineSlice))
        self._freeze(
            font=optional(fields.fonts)(font, "Theme.font"),
            text_size=fields.positive(text_size, "Theme.text_size"),
            text_color=fields.color(text_color, "Theme.text_color"),
            panel_color=fields.color(panel_color, "Theme.panel_color"),
            button_color=fields.color(button_color, "Theme.button_color"),
            field_color=fields.color(field_color, "Theme.field_color"),
            accent_color=fields.color(accent_color, "Theme.accent_color"),
            focus_color=fields.color(focus_color, "Theme.focus_color"),
            radius=fields.length(radius, "Theme.radius"),
            panel_image=image(panel_image, "Theme.panel_image"),
            button_image=image(button_image, "Theme.button_image"),
            field_image=image(field_image, "Theme.field_image"),
        )


PLAIN = Theme()


class DesignSize(Value):
    """A resource. The HUD is scaled so that a window of this many points just fits in the real one.

    A window of another shape gives it more room on one axis, so anchors still meet the edges.
    """

    width: float
    height: float

    def __init__(self, width: float, height: float) -> None:
        self._freeze(
            width=checks.number(width, "DesignSize.width", 1, 1e6),
            height=checks.number(height, "DesignSize.height", 1, 1e6),
        )
