"""The lights of one view, and the std140 block that carries them to the shaders."""

from typing import Any

import numpy as np

from stepframe.engine import checks
from stepframe.engine.arrays import Floats, Ints, Masks
from stepframe.engine.errors import BadTypeError, BadValueError
from stepframe.engine.kernels import lights as kernels
from stepframe.engine.kernels.blocks import LIGHT_UNIFORMS, MAX_PUNCTUAL_LIGHTS
from stepframe.engine.render.lens import Point

LIGHT_FLOATS = LIGHT_UNIFORMS.itemsize // 4
_SHAPES = {
    **dict.fromkeys(("ambient", "sun_direction", "sun_color"), (3,)),
    **{f"punctual_{name}": (MAX_PUNCTUAL_LIGHTS, 3) for name in ("position", "color", "direction")},
    "punctual_params": (MAX_PUNCTUAL_LIGHTS, 4),
    "punctual_mask": (MAX_PUNCTUAL_LIGHTS,),
}
"""The arrays of a `SceneLights`. Each is the start of the block's field of the same name."""


class LightChoice:
    """Which of the placed lights reach one view."""

    def __init__(self) -> None:
        self.places: Ints = np.zeros(MAX_PUNCTUAL_LIGHTS, np.int32)
        """The first `count` say which of the placed lights each punctual light is."""
        self.count = 0
        self.dropped = 0
        self.sun = -1
        """Which of them the sun is, or -1."""
        self.any_punctual_shadows = False

    def choose(
        self,
        placed: Floats,
        masks: Masks,
        layer_mask: int,
        eye: Point,
        planes: Floats | None,
        block: tuple[Floats, Masks],
    ) -> None:
        """Choose from rows as `place_lights` writes them, which come by ascending entity.

        It writes all of a `LIGHT_UNIFORMS` block, which is given both as floats and as bits.
        """
        total, self.sun, self.any_punctual_shadows = kernels.choose_lights(
            placed, masks, layer_mask, eye, self.places, *block
        )
        self.count = min(total, MAX_PUNCTUAL_LIGHTS)
        if total > self.count:
            # Too many: blank the masks of the least important, and choose again.
            rivals = masks & np.uint32(layer_mask) != 0
            rivals &= placed[:, kernels.KIND] != kernels.AMBIENT
            places = np.flatnonzero(rivals & (np.arange(len(masks)) != self.sun))
            ranked = np.argsort(-importance(placed[places], eye, planes), kind="stable")
            masks = masks.copy()
            masks[places[ranked[self.count :]]] = 0
            self.choose(placed, masks, layer_mask, eye, planes, block)
        self.dropped = total - self.count


class SceneLights:
    """The lights that reach one view. Its arrays are refilled in place, with unused tails zero.

    Colours are multiplied by intensity, and a direction is the way that the light travels.
    """

    __slots__ = (
        "_source",
        "ambient",
        "count",
        "dropped",
        "punctual_color",
        "punctual_direction",
        "punctual_mask",
        "punctual_params",
        "punctual_position",
        "sun_color",
        "sun_direction",
        "sun_mask",
    )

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

    def _fill(self, placed: Floats, masks: Masks, layer_mask: int, eye: Point) -> None:
        """With the very numbers that a view's block would get."""
        self._mend()
        block = np.zeros(LIGHT_FLOATS, np.float32)
        choice = LightChoice()
        choice.choose(placed, masks, layer_mask, eye, None, (block, block.view(np.uint32)))
        fields = block.view(LIGHT_UNIFORMS)[0]
        for name, shape in _SHAPES.items():
            getattr(self, name)[...] = fields[name][..., : shape[-1]]
        self.sun_mask = int(fields["sun_mask"][0])
        self.count = choice.count
        self.dropped = choice.dropped

    def _pack(self, block: Floats, eye: list[float]) -> None:
        block[:] = 0
        fields = block.view(LIGHT_UNIFORMS)[0]
        for name, shape in _SHAPES.items():
            fields[name][..., : shape[-1]] = getattr(self, name)
        fields["sun_mask"][0] = self.sun_mask
        fields["counts"][0] = self.count
        with np.errstate(over="ignore"):
            fields["eye"][:3] = eye

    def _mend(self) -> None:
        """A game may have put other arrays in the place of ours."""
        arrays = {name: _part(self, name, *shape) for name, shape in _SHAPES.items()}
        for name, array in arrays.items():
            setattr(self, name, array)


def importance(placed: Floats, eye: Any, planes: Floats | None) -> Any:
    """Brightness at the eye, but 0 for a light whose range ends outside the view."""
    position = placed[:, kernels.POSITION : kernels.COLOR].astype(np.float64)
    reach = placed[:, kernels.RANGE]
    brightness = placed[:, kernels.COLOR : kernels.DIRECTION].max(axis=1)
    score = brightness / (1 + np.sum((position - eye) ** 2, axis=1))
    if planes is not None:
        inside = (position @ planes[:, :3].T + planes[:, 3]).min(axis=1)
        score[(reach > 0) & (inside < -reach)] = 0
    return np.where(placed[:, kernels.KIND] == kernels.DIRECTIONAL, np.inf, score)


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
    checks.instance(lights, SceneLights, "lights")._mend()
    lights.sun_mask = checks.layer_mask(lights.sun_mask, "SceneLights.sun_mask")
    lights.count = checks.integer(lights.count, "SceneLights.count", 0, MAX_PUNCTUAL_LIGHTS)
    eye = [checks.number(*each) for each in ((eye_x, "eye_x"), (eye_y, "eye_y"), (eye_z, "eye_z"))]
    lights._pack(np.asarray(staging[start : start + LIGHT_FLOATS]), eye)


def _part(lights: SceneLights, name: str, *shape: int) -> Any:
    dtype = np.uint32 if name == "punctual_mask" else np.float32
    array = np.require(getattr(lights, name), dtype, ("C", "W", "E"))
    if array.shape != shape:
        raise BadValueError(f"SceneLights.{name} must have shape {shape}, not {array.shape}.")
    return array
