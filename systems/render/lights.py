"""Stage: every light at its render pose, and then the ones that reach each view."""

from typing import Any, NamedTuple, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from stepframe.components.lights import AmbientLight, DirectionalLight, PointLight, SpotLight
from stepframe.engine import checks
from stepframe.engine.arrays import Floats, Ints, Masks
from stepframe.engine.kernels import lights as kernels
from stepframe.engine.kernels.blocks import LIGHT_UNIFORMS
from stepframe.engine.poses.composer import Composer
from stepframe.engine.render.frame import View
from stepframe.engine.render.lights import LightChoice, SceneLights
from stepframe.engine.render.uniforms import Staging
from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.world.pose_buffer import report_unusable_poses
from stepframe.engine.world.world import World
from stepframe.systems.render.cameras import Shot
from stepframe.systems.render.scene import Scene
from stepframe.systems.render.visibility import Visibility

_KINDS: dict[type[ColumnComponent], int] = {
    PointLight: kernels.POINT,
    SpotLight: kernels.SPOT,
    DirectionalLight: kernels.DIRECTIONAL,
    AmbientLight: kernels.AMBIENT,
}
_NO_FLAGS = np.zeros(0, np.bool_)
_BLOCK_BYTES = LIGHT_UNIFORMS.itemsize


class _Group(NamedTuple):
    """The lights of one kind."""

    rows: Ints
    places: Ints
    """Of each among the placed lights."""
    columns: tuple[Any, ...]
    """A `LightColumns`, as the kernel takes it."""


class PlacedLights:
    """A row for every light of one world, by ascending entity, and its mask."""

    def __init__(self) -> None:
        self.rows: Floats = np.zeros((0, kernels.WIDTH), np.float32)
        self.masks: Masks = np.zeros(0, np.uint32)
        self._groups: list[_Group] = []
        self._sources: Ints = np.zeros(0, np.int32)
        self._listed_at = -1

    def place(self, world: World, composer: Composer, visibility: Visibility) -> None:
        """`composer` has begun its pass."""
        if self._listed_at != world.storage.version:
            self._list(world)
        if self._groups:
            composer.compose(self._sources)
        matrices = composer.arrays.matrices
        unusable = 0
        for rows, places, columns in self._groups:
            unusable += kernels.place_lights(
                columns, rows, places, matrices, visibility.flags, self.rows, self.masks
            )
        if unusable:
            report_unusable_poses(world.poses)

    def _list(self, world: World) -> None:
        store = world.storage
        self._listed_at = store.version
        used = [(kind, store.rows(kind)) for kind in _KINDS if store.has(kind)]
        # `rows` gives the same array until one of those entities changes.
        if [id(rows) for _, rows in used] == [id(group.rows) for group in self._groups]:
            return
        self._sources = np.concatenate([self._sources[:0], *(rows for _, rows in used)])
        order = np.argsort(store.entities[self._sources], kind="stable")
        places = np.argsort(order).astype(np.int32)
        self.rows = np.zeros((len(places), kernels.WIDTH), np.float32)
        self.masks = np.zeros(len(places), np.uint32)
        self._groups = []
        for kind, rows in used:
            columns = tuple(_columns(world, kind))
            self._groups.append(_Group(rows, places[: len(rows)], columns))
            places = places[len(rows) :]


def _columns(world: World, kind: type[ColumnComponent]) -> kernels.LightColumns:
    named = world.storage.columns(kind)
    unread = named["intensity"]  # It stands in for the columns that this kind lacks.
    return kernels.LightColumns(
        kind=_KINDS[kind],
        color=named["color"],
        intensity=named["intensity"],
        reach=named.get("range", named.get("shadow_distance", unread)),
        inner=named.get("inner", unread),
        outer=named.get("outer", unread),
        shadows=named.get("shadows", _NO_FLAGS),
        masks=named["layer_mask"],
    )


class FrameLights:
    """A frame is one `place`, and a `choose` for each view."""

    def __init__(self, scene: Scene, staging: Staging) -> None:
        self._scene = scene
        self._staging = staging
        self.placed = PlacedLights()
        self.chosen = LightChoice()
        """Those of the latest view."""

    def place(self, world: World) -> None:
        self.placed.place(world, self._scene.composer, self._scene.visibility)

    def choose(self, view: View, shot: Shot, planes: Floats) -> LightChoice:
        """Choose a view's lights, and write their block. `planes` are its frustum's."""
        placed, chosen = self.placed, self.chosen
        view.lights_at = self._staging.reserve(_BLOCK_BYTES)
        block = self._staging.block_and_bits(view.lights_at, _BLOCK_BYTES)
        mask = int(shot.camera.layer_mask)
        chosen.choose(placed.rows, placed.masks, mask, shot.eye, planes, block)
        return chosen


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
    checks.instance(world, World, "world")
    out = SceneLights() if out is None else checks.instance(out, SceneLights, "out")
    blend = checks.alpha(alpha)
    mask = checks.layer_mask(layer_mask)
    point = checks.finite_floats(eye, "eye", 3)
    if out._source is None or out._source[1].store is not world.storage:
        out._source = world.storage.new_composer(), Visibility(world.storage), PlacedLights()
    composer, visibility, placed = out._source
    composer.begin(world.storage.history, blend)
    visibility.refresh()
    placed.place(world, composer, visibility)
    out._fill(placed.rows, placed.masks, mask, tuple(point.tolist()))
    return out
