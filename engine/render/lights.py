"""The lights of one view, and the std140 block that carries them to the shaders."""

from typing import Any

import numpy as np

from stepframe.engine import checks
from stepframe.engine.arrays import Floats, Masks
from stepframe.engine.errors import BadTypeError, BadValueError
from stepframe.engine.kernels import lights as kernels

MAX_PUNCTUAL_LIGHTS = 128

LIGHT_UNIFORMS = np.dtype(
    [(name, "f4", 4) for name in ("ambient", "sun_direction", "sun_color", "eye", "counts")]
    + [
        (f"punctual_{name}", "f4", (MAX_PUNCTUAL_LIGHTS, 4))
        for name in ("position", "color", "direction", "params")
    ]
    + [("sun_mask", "u4", 4), ("punctual_mask", "u4", MAX_PUNCTUAL_LIGHTS)]
)
"""One view's light block. Later releases may append fields."""
LIGHT_FLOATS = LIGHT_UNIFORMS.itemsize // 4


class SceneLights:
    """The lights that reach one view. Its arrays are refilled in place, with unused tails zero.

    Colours are multiplied by intensity, and a direction is the way that the light travels.
    """

    __slots__ = (
        "_source", "ambient", "count", "dropped", "punctual_color", "punctual_direction",
        "punctual_mask", "punctual_params", "punctual_position", "sun_color", "sun_direction",
        "sun_mask",
    )  # fmt: skip

    def __init__(self) -> None:
        self.ambient: Floats = np.zeros(3, np.float32)
        self.sun_direction: Floats = np.zeros(3, np.float32)
        self.sun_color: Floats = np.zeros(3, np.float32)
        self.sun_mask = 0
        self.count = 0
        """How many punctual lights there are: point, spot, and directional after the sun."""
        self.dropped = 0
        """How many more did not fit."""
        self.punctual_position: Floats = np.zeros((MAX_PUNCTUAL_LIGHTS, 3), np.float32)
        self.punctual_color: Floats = np.zeros((MAX_PUNCTUAL_LIGHTS, 3), np.float32)
        self.punctual_direction: Floats = np.zeros((MAX_PUNCTUAL_LIGHTS, 3), np.float32)
        self.punctual_params: Floats = np.zeros((MAX_PUNCTUAL_LIGHTS, 4), np.float32)
        """Range, cos(outer), 1 / (cos(inner) - cos(outer)), and 0 point, 1 spot, 2 directional."""
        self.punctual_mask: Masks = np.zeros(MAX_PUNCTUAL_LIGHTS, np.uint32)
        self._source: Any = None
        """What the collector keeps between calls."""

    def _fill(
        self, placed: Floats, masks: Masks, layer_mask: int, eye: Floats, planes: Floats | None
    ) -> None:
        """Choose from rows as `place_lights` writes them, which come by ascending entity."""
        kinds = np.where(masks & np.uint32(layer_mask), placed[:, -1], -1)
        colors = placed[:, kernels.COLOR : kernels.DIRECTION]
        directions = placed[:, kernels.DIRECTION : kernels.PARAMS]
        self.ambient[:] = colors[kinds == kernels.AMBIENT].sum(axis=0)
        self.sun_color[:] = self.sun_direction[:] = self.sun_mask = 0
        for sun in np.flatnonzero(kinds == kernels.DIRECTIONAL)[:1]:
            self.sun_color[:], self.sun_direction[:] = colors[sun], directions[sun]
            self.sun_mask, kinds[sun] = int(masks[sun]), -1
        chosen = np.flatnonzero((kinds >= 0) & (kinds != kernels.AMBIENT))
        self.dropped = max(len(chosen) - MAX_PUNCTUAL_LIGHTS, 0)
        if self.dropped:
            best = np.argsort(-_importance(placed[chosen], eye, planes), kind="stable")
            chosen = chosen[np.sort(best[:MAX_PUNCTUAL_LIGHTS])]
        self.count = len(chosen)
        for out, values in (
            (self.punctual_position, placed[:, : kernels.COLOR]),
            (self.punctual_color, colors),
            (self.punctual_direction, directions),
            (self.punctual_params, placed[:, kernels.PARAMS :]),
            (self.punctual_mask, masks),
        ):
            out[: self.count], out[self.count :] = values[chosen], 0


def _importance(placed: Floats, eye: Floats, planes: Floats | None) -> Any:
    """Brightness at the eye, but 0 for a light whose range ends outside the view."""
    position, reach = placed[:, : kernels.COLOR].astype(np.float64), placed[:, kernels.PARAMS]
    brightness = placed[:, kernels.COLOR : kernels.DIRECTION].max(axis=1)
    score = brightness / (1 + np.sum((position - eye) ** 2, axis=1))
    if planes is not None:
        inside = (position @ planes[:, :3].T + planes[:, 3]).min(axis=1)
        score[(reach > 0) & (inside < -reach)] = 0
    return np.where(placed[:, -1] == kernels.DIRECTIONAL, np.inf, score)


def write_light_uniforms(
    staging: Floats, float_base: int, lights: SceneLights, eye_x: float, eye_y: float, eye_z: float
) -> None:
    """Write every float of one `LIGHT_UNIFORMS` block at `staging[float_base]`, and no other."""
    is_floats = isinstance(staging, np.ndarray) and staging.dtype == np.float32
    if not (is_floats and staging.ndim == 1 and staging.flags.carray):
        raise BadTypeError("staging must be a flat, contiguous, writable numpy array of float32.")
    start = checks.integer(float_base, "float_base", 0)
    if start + LIGHT_FLOATS > len(staging):
        raise BadValueError(
            f"staging has {len(staging)} floats, but a light block at {start} needs "
            f"{start + LIGHT_FLOATS}. Make it longer."
        )
    checks.instance(lights, SceneLights, "lights")
    most = MAX_PUNCTUAL_LIGHTS
    block = np.asarray(staging[start : start + LIGHT_FLOATS])
    kernels.pack_lights(
        _part(lights, "ambient", 3),
        _part(lights, "sun_direction", 3),
        _part(lights, "sun_color", 3),
        checks.layer_mask(lights.sun_mask, "SceneLights.sun_mask"),
        checks.integer(lights.count, "SceneLights.count", 0, most),
        _part(lights, "punctual_position", most, 3),
        _part(lights, "punctual_color", most, 3),
        _part(lights, "punctual_direction", most, 3),
        _part(lights, "punctual_params", most, 4),
        _part(lights, "punctual_mask", most, dtype=np.uint32),
        checks.number(eye_x, "eye_x"),
        checks.number(eye_y, "eye_y"),
        checks.number(eye_z, "eye_z"),
        block,
        block.view(np.uint32),
    )


def _part(lights: SceneLights, name: str, *shape: int, dtype: Any = np.float32) -> Any:
    """A game may have put another array in its place, and the kernel checks no index."""
    array = np.ascontiguousarray(getattr(lights, name), dtype)
    if array.shape != shape:
        raise BadValueError(f"SceneLights.{name} must have shape {shape}, not {array.shape}.")
    return array
