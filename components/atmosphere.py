"""The sky and fog. A camera takes the oldest of each that is on its mask and is not hidden."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, SupportsIndex

from stepframe.components.checked import Checked
from stepframe.engine import checks
from stepframe.engine.assets.panorama import Panorama
from stepframe.engine.maths.color import ColorLike, linear_rgba


def _amount(value: Any, what: str) -> float:
    return checks.number(value, what, 0, 1e30)


@dataclass
class Sky(Checked):
    """Lights the scene from every side, is reflected in it and, if `visible`, is its backdrop.

    With no `panorama` it is a clear day, with a disc where the sun's light comes from. `rotation`
    is about Y, in radians. `blur`, from 0 to 1, softens the backdrop alone.
    """

    panorama: Panorama | None = None
    _: KW_ONLY
    intensity: float = 1
    rotation: float = 0
    visible: bool = True
    blur: float = 0
    layer_mask: SupportsIndex = checks.ALL_LAYERS

    _checks: ClassVar[dict[str, Callable[[Any, str], Any]]] = {
        "panorama": lambda v, what: None if v is None else checks.instance(v, Panorama, what),
        "intensity": _amount,
        "rotation": checks.number,
        "visible": checks.flag,
        "blur": lambda value, what: checks.number(value, what, 0, 1),
        "layer_mask": checks.layer_mask,
    }


@dataclass
class Fog(Checked):
    """Fades what is beyond `start` metres to `color`, leaving exp(-density * metres) of it.

    The colour is shown exactly, so it matches a viewport that is cleared to the same one.
    """

    color: ColorLike = "#dbe5f0"
    density: float = 0.02
    _: KW_ONLY
    start: float = 0
    layer_mask: SupportsIndex = checks.ALL_LAYERS

    _checks: ClassVar[dict[str, Callable[[Any, str], Any]]] = {
        "color": lambda value, what: linear_rgba(value, what, 1)[:3],
        "density": _amount,
        "start": _amount,
        "layer_mask": checks.layer_mask,
    }
