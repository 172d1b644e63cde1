"""The square that sprites and particles are instances of, and its materials."""

from functools import cache
from weakref import WeakKeyDictionary

import numpy as np

from stepframe.engine.arrays import Array, Doubles
from stepframe.engine.assets.material import Material
from stepframe.engine.assets.mesh import Mesh
from stepframe.engine.assets.texture import Texture
from stepframe.engine.kernels.blocks import VIEW_SETTINGS
from stepframe.engine.kernels.quads import Quads, Sight
from stepframe.engine.kernels.views import write_view
from stepframe.engine.render.commands import Batch

_PLANES_BEFORE_FAR = 5


class QuadMaterials:
    """One world's, from `world.cached`. Each material lasts as long as its texture."""

    def __init__(self, _world: object) -> None:
        self._made: WeakKeyDictionary[Texture, dict[tuple[bool, bool], Material]] = (
            WeakKeyDictionary()
        )

    def get(self, texture: Texture, *, additive: bool = False, facing: bool = False) -> Material:
        """With `facing`, the GPU turns each square to the camera."""
        made = self._made.setdefault(texture, {})
        if (additive, facing) not in made:
            made[additive, facing] = _material(texture, additive, facing)
        return made[additive, facing]


class Sights:
    """One world's, from `world.cached`. Each sight lasts until the next is made."""

    def __init__(self, _world: object) -> None:
        self._planes = np.zeros((6, 4), np.float32)
        # `write_view` also fills these two, which squares do not need.
        self._to_clip = np.zeros((4, 4))
        self._block = np.zeros(VIEW_SETTINGS, np.float32)

    def of(self, view: Doubles, projection: Doubles, layer_mask: int, has_passes: bool) -> Sight:
        write_view(view, projection, 0.0, self._to_clip, self._planes, self._block)
        # A pass may look through a mirror, or from one side. The far plane is left to the GPU.
        planes = self._planes[: 0 if has_passes else _PLANES_BEFORE_FAR]
        return Sight(layer_mask, view.astype(np.float32), planes)


def quad_batch(material: Material, first: int, count: int) -> Batch:
    """`count` squares, from row `first` of the frame's instances and styles."""
    return Batch(_square(), material, False, first, count, True)


def as_quads(instances: Array, styles: Array) -> Quads:
    """Rows of `INSTANCE` and of `STYLE`, as the floats that kernels write. There must be some."""
    count = len(instances)
    return Quads(
        instances.view(np.float32).reshape(count, -1), styles.view(np.float32).reshape(count, -1)
    )


def _material(texture: Texture, additive: bool, facing: bool) -> Material:
    is_tiled = (texture.scale, texture.offset, texture.rotation) != ((1, 1), (0, 0), 0)
    # Wrapping would blend the far edge in, and anisotropy the sheet's next frame. The material
    # holds this copy, so it does not keep the original alive as a key.
    sampled = texture.replace(wrap=texture.wrap if is_tiled else "clamp", anisotropy=1)
    return Material(
        texture=sampled,
        alpha_mode="add" if additive else "blend",
        billboard="facing" if facing else None,
        unlit=True,
        double_sided=True,
        fog=True,
    )


@cache
def _square() -> Mesh:
    corners = (-0.5, -0.5, 0), (0.5, -0.5, 0), (0.5, 0.5, 0), (-0.5, 0.5, 0)
    return Mesh(corners, [0, 1, 2, 0, 2, 3], uvs=[(0, 1), (1, 1), (1, 0), (0, 0)])
