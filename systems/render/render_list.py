"""Stage: which entities are drawn, and in what order. Games get the result as a `RenderList`."""

from typing import SupportsIndex

import numpy as np

from stepframe.components.renderable import Morph
from stepframe.engine import checks
from stepframe.engine.arrays import Floats, Ints, Longs, grown
from stepframe.engine.kernels import layout
from stepframe.engine.kernels.items import export_items
from stepframe.engine.kernels.listing import RowFacts, describe_deformed, list_anchors
from stepframe.engine.world.pose_buffer import PoseBuffer, history_of
from stepframe.engine.world.world import World
from stepframe.systems.render.bounds import bound_items
from stepframe.systems.render.palettes import follow_skins, prepare_palettes
from stepframe.systems.render.poses import compose_poses
from stepframe.systems.render.scene import Scene

EVERYTHING = -1
"""In place of a layer mask: list hidden entities too, and those on no layer."""


def list_items(scene: Scene, layer_mask: int, root_row: int = 0) -> None:
    """Mend the scene's items, if entities or components have changed. Poses play no part."""
    store, catalog = scene.store, scene.catalog
    catalog.follow_meshes()
    if scene.listed_for == (store.version, catalog.empty_version, root_row, layer_mask):
        return
    catalog.refresh()
    scene.visibility.refresh(root_row)
    follow_skins(scene)
    scene.palettes.place()
    _update_items(scene, layer_mask)
    _describe_deformed(scene)
    scene.listed_for = store.version, catalog.empty_version, root_row, layer_mask


def _update_items(scene: Scene, layer_mask: int) -> None:
    listing, seen = scene.listing, scene.visibility
    if len(scene.unbounded):  # An error cut the frame before short.
        scene.bounded_for = None
    listing.item_of[scene.items.rows[scene.deformed]] = scene.deformed
    facts = RowFacts(scene.catalog.shared.ids, seen.flags, seen.masks, scene.store.tree.entity)
    scene.unbounded = listing.update(facts, layer_mask)
    scene.items = listing.items
    scene.ends = listing.ends
    scene.item_of = listing.item_of[: len(seen.flags)]


def _describe_deformed(scene: Scene) -> None:
    """Give items their skins and weights, and note the rows and palettes that they need posed."""
    store, items, item_of = scene.store, scene.items, scene.item_of
    scene.scratch = grown(scene.scratch, 2 * len(item_of))  # A row may be both moved and new.
    count = 0
    if scene.catalog.any_deformable:
        columns = (*store.tree, scene.skins.ids, store.columns(Morph)["weights"])
        shapes = scene.catalog.shapes.spans
        records = scene.palettes.arrays.records
        count = describe_deformed(
            columns, shapes, records, tuple(items), scene.ends, item_of, scene.scratch
        )
    scene.deformed = scene.scratch[:count].copy()
    anchors = np.empty(len(items.rows) + 1, np.int32)
    list_anchors(item_of, items.anchors, scene.deformed, anchors)
    scene.anchors = anchors[:-1]
    skins = set(items.skins[scene.deformed].tolist()) - {0}
    scene.wanted_palettes = np.array(sorted(skins), np.int32)


def build_scene(
    world: World, scene: Scene, history: layout.History, alpha: float, mask: int, root_row: int = 0
) -> None:
    """The stages that need no camera, for those who want a scene without a frame."""
    list_items(scene, mask, root_row)
    compose_poses(scene, history, alpha)
    prepare_palettes(world, scene)
    bound_items(world, scene)


class RenderList:
    """What would be drawn, in order. Its content lasts until its next build.

    Items that cannot be drawn, for a pose that is not finite or a failed palette, are left out.
    """

    def __init__(self) -> None:
        self._scene: Scene | None = None
        self._count = 0
        self._picked: Ints = np.zeros(0, np.int32)
        self._entities: Longs = np.zeros(0, np.int64)
        self._matrices: Floats = np.zeros((0, 16), np.float32)

    def __len__(self) -> int:
        return self._count

    @property
    def entities(self) -> Longs:
        """(n,)."""
        return self._entities[: self._count]

    @property
    def world_matrices(self) -> Floats:
        """(n, 4, 4). A skinned item's takes skeleton space to the world."""
        return self._matrices[: self._count].reshape(-1, 4, 4)

    def palette(self, i: SupportsIndex) -> Floats | None:
        """Item `i`'s (joints, 4, 4) matrices from mesh to skeleton space. None with no skin."""
        index = checks.integer(i, "The index of an item", -self._count, self._count - 1)
        assert self._scene is not None
        skin = self._scene.items.skins[self._picked[index % self._count]]
        return self._scene.palettes.matrices(skin) if skin else None

    def _build(
        self, world: World, poses: PoseBuffer, alpha: float, root: SupportsIndex | None, mask: int
    ) -> Scene:
        root_row = 0 if root is None else world.storage.row(root)
        if self._scene is None or self._scene.store is not world.storage:
            self._scene = Scene(world)
        scene = self._scene
        self._count = 0
        build_scene(world, scene, history_of(poses, world.storage), alpha, mask, root_row)
        most = len(scene.items.rows)
        self._picked = grown(self._picked, most)
        self._entities = grown(self._entities, most)
        self._matrices = grown(self._matrices, most)
        self._count = export_items(
            scene.composer.arrays, scene.items, self._picked, self._entities, self._matrices
        )
        return scene


def build_render_list(
    world: World,
    out: RenderList | None = None,
    *,
    root: SupportsIndex | None = None,
    layer_mask: SupportsIndex = checks.ALL_LAYERS,
) -> RenderList:
    """List what would be drawn from the live Transforms. `out` is refilled and returned.

    `root` limits the list to a subtree, which its ancestors still place.
    """
    poses = checks.instance(world, World, "world").poses
    return build_interpolated_render_list(world, poses, 1.0, out, root=root, layer_mask=layer_mask)


def build_interpolated_render_list(
    world: World,
    poses: PoseBuffer,
    alpha: float,
    out: RenderList | None = None,
    *,
    root: SupportsIndex | None = None,
    layer_mask: SupportsIndex = checks.ALL_LAYERS,
) -> RenderList:
    """As `build_render_list`, from poses `alpha` of the way from previous to current."""
    checks.instance(world, World, "world")
    history_of(checks.instance(poses, PoseBuffer, "poses"), world.storage)
    out = RenderList() if out is None else checks.instance(out, RenderList, "out")
    out._build(world, poses, checks.alpha(alpha), root, checks.layer_mask(layer_mask))
    return out
