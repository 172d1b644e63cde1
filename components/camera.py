"""Cameras, the part of the target that they draw to, and rigs that place them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal, SupportsIndex

from numpy.typing import ArrayLike

from stepframe.components.checked import Checked
from stepframe.engine import checks
from stepframe.engine.assets.texture import Texture
from stepframe.engine.errors import BadTypeError, BadValueError, describe
from stepframe.engine.maths.color import ColorLike, Rgba, linear_rgba
from stepframe.engine.render.frame import TONEMAPS
from stepframe.engine.render.passes import Effect, Pass
from stepframe.engine.value import Value


class Viewport(Value):
    """Part of the target. `rect` is x, y, width and height as fractions, from the top left.

    Viewports are drawn by `order`. Each clears its own area, unless `clear_color` is None.
    """

    rect: tuple[float, float, float, float]
    order: int
    clear_color: Rgba | None

    def __init__(
        self,
        rect: ArrayLike = (0, 0, 1, 1),
        *,
        order: int = 0,
        clear_color: ColorLike | None = "black",
    ) -> None:
        x, y, width, height = checks.finite_floats(rect, "Viewport.rect", 4).tolist()
        if min(x, y) < 0 or min(width, height) <= 0 or max(x + width, y + height) > 1 + 1e-6:
            raise BadValueError(
                f"Viewport.rect is ({x:g}, {y:g}, {width:g}, {height:g}), which is not an area of "
                "the target. Give x, y, width and height as fractions from 0 to 1."
            )
        clear = None if clear_color is None else linear_rgba(clear_color, "Viewport.clear_color", 1)
        order = checks.integer(order, "Viewport.order")
        self._freeze(rect=(x, y, width, height), order=order, clear_color=clear)


def _positive(value: Any, what: str) -> float:
    return checks.number(value, what, 0, above=True)


def _field_of_view(value: Any, what: str) -> float:
    if _positive(value, what) >= math.pi:
        raise BadValueError(f"{what} is {value:g}, but it is in radians. Use math.radians.")
    return float(value)


def _list_of(kind: type[Any]) -> Callable[[Any, str], tuple[Any, ...]]:
    def check(value: Any, what: str) -> tuple[Any, ...]:
        if not isinstance(value, (list, tuple)):
            raise BadTypeError(f"{what} must be a list of {kind.__name__}, not {describe(value)}.")
        return tuple(checks.instance(each, kind, f"Each of {what}") for each in value)

    return check


def _target(value: Any, what: str) -> Texture | None:
    if value is not None and checks.instance(value, Texture, what).image.kind != "target":
        raise BadValueError(f"{what} cannot be drawn into. Make it with Texture.target(size).")
    return value  # type: ignore[no-any-return]


@dataclass
class Camera(Checked):
    """Looks along its entity's -Z. It is orthographic if `orthographic_height` is given.

    Cameras with equal viewports, or with none, are layers of one picture, drawn by `order`.
    With a `target` it draws into that texture, and with `passes` it draws once for each.

    `ambient_occlusion`, from 0 to 1, dims ambient and sky light within about a metre of other
    surfaces. Without `shadows` it draws no shadow maps, and sees no shadows.

    Then come `temporal_antialiasing`, which blends each frame with those before; `motion_blur`, the
    share of a frame for which the shutter is open; `bloom`, the share of the light above white that
    spreads as a glow; and each of `effects`.
    """

    fov_y: float = math.pi / 3
    _: KW_ONLY
    near: float = 0.1
    far: float = 1000
    exposure: float = 1
    orthographic_height: float | None = None
    layer_mask: SupportsIndex = checks.ALL_LAYERS
    viewport: Viewport | None = None
    order: int = 0
    tonemap: Literal["neutral", "aces", "agx", "none"] = "neutral"
    motion_blur: float = 0
    bloom: float = 0
    passes: Sequence[Pass] = ()
    effects: Sequence[Effect] = ()
    target: Texture | None = None
    ambient_occlusion: float = 0
    shadows: bool = True
    temporal_antialiasing: bool = False

    _not_in_scheme_1 = "ambient_occlusion", "shadows", "temporal_antialiasing"
    """The fields that 0.1.0 lacked. Its recordings are checked without them."""
    _checks: ClassVar[dict[str, Callable[[Any, str], Any]]] = {
        "fov_y": _field_of_view,
        "near": checks.number,
        "far": checks.number,
        "exposure": lambda value, what: checks.number(value, what, 0, 1e30),
        "orthographic_height": lambda value, what: (
            None if value is None else _positive(value, what)
        ),
        "layer_mask": checks.layer_mask,
        "viewport": lambda v, what: None if v is None else checks.instance(v, Viewport, what),
        "order": checks.integer,
        "tonemap": lambda value, what: checks.choice(value, what, TONEMAPS),
        "motion_blur": lambda value, what: checks.number(value, what, 0, 1),
        "bloom": lambda value, what: checks.number(value, what, 0, 1),
        "passes": _list_of(Pass),
        "effects": _list_of(Effect),
        "target": _target,
        "ambient_occlusion": lambda value, what: checks.number(value, what, 0, 1),
        "shadows": checks.flag,
        "temporal_antialiasing": checks.flag,
    }

    def __post_init__(self) -> None:
        self._check_depths()

    def _check_depths(self) -> None:
        """Checked again when it is used, since a game changes the two one after the other."""
        if self.near >= self.far or (self.near <= 0 and self.orthographic_height is None):
            raise BadValueError(
                f"Camera.near is {self.near:g} and Camera.far is {self.far:g}. Make near the "
                "smaller, and, unless the camera is orthographic, above 0."
            )
