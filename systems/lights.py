"""Collecting a world's lights at their render poses."""

from typing import SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from stepframe.components.lights import AmbientLight, DirectionalLight, PointLight, SpotLight
from stepframe.engine import checks
from stepframe.engine.arrays import Floats, Masks
from stepframe.engine.kernels import lights as kernels
from stepframe.engine.poses.composer import Composer
from stepframe.engine.render.lights import SceneLights
from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.world.world import World
from stepframe.systems.scene import report_unusable_poses
from stepframe.systems.visibility import Visibility

_KINDS: dict[type[ColumnComponent], int] = {
    PointLight: kernels.POINT,
    SpotLight: kernels.SPOT,
    DirectionalLight: kernels.DIRECTIONAL,
    AmbientLight: kernels.AMBIENT,
}


def place_lights(world: World, composer: Composer, visibility: Visibility) -> tuple[Floats, Masks]:
    """A row for every light, by ascending entity, and its mask. `composer` has begun its pass."""
    store = world._store
    groups = [(kind, world._select((kind,)).rows()) for kind in _KINDS]
    every = np.concatenate([rows for _, rows in groups])
    placed, masks = (
        np.empty((len(every), kernels.WIDTH), np.float32),
        np.empty(len(every), np.uint32),
    )
    composer.compose(every)
    start = unusable = 0
    for kind, rows in groups:
        if len(rows):
            column = store.family(kind).named
            power = column["intensity"]
            unusable += kernels.place_lights(
                _KINDS[kind], rows, composer.arrays.matrices, visibility.flags, column["color"],
                power, column.get("range", power), column.get("inner", power),
                column.get("outer", power), column["layer_mask"], placed[start:], masks[start:],
            )  # fmt: skip
            start += len(rows)
    if unusable:
        report_unusable_poses(world)
    order = np.argsort(store.tree.entity[every], kind="stable")
    return placed[order], masks[order]


def collect_scene_lights(
    world: World,
    out: SceneLights | None = None,
    *,
    alpha: float = 1.0,
    layer_mask: SupportsIndex = checks.ALL_LAYERS,
    eye: ArrayLike = (0, 0, 0),
) -> SceneLights:
    """The lights that reach a view with this mask. `out` is refilled and returned.

    When there are too many, it keeps those that are brightest at `eye`.
    """
    checks.instance(world, World, "world")._sync()
    out = SceneLights() if out is None else checks.instance(out, SceneLights, "out")
    blend, mask = checks.alpha(alpha), checks.layer_mask(layer_mask)
    point = checks.finite_floats(eye, "eye", 3)
    if out._source is None or out._source[0].store is not world._store:
        out._source = Composer(world._store), Visibility(world._store)
    composer, visibility = out._source
    composer.begin(world._history.arrays, blend)
    visibility.refresh()
    out._fill(*place_lights(world, composer, visibility), mask, point, None)
    return out
