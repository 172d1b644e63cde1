"""`Drawing`: how a feature's `draw` adds things of its own to what a camera sees."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from stepframe.engine import checks
from stepframe.engine.arrays import Array, Bools, Floats, Ints, Longs
from stepframe.engine.assets.material import Material
from stepframe.engine.assets.mesh import Mesh
from stepframe.engine.errors import BadValueError, StateError
from stepframe.engine.features.feature import Feature
from stepframe.engine.kernels import layout
from stepframe.engine.maths.color import ColorLike, linear_rgba
from stepframe.engine.render.commands import Batch
from stepframe.engine.render.extras import Extra
from stepframe.engine.world.world import World
from stepframe.systems.render.batching import Instances
from stepframe.systems.render.cameras import Shot
from stepframe.systems.render.detail import within_draw_distance
from stepframe.systems.render.scene import Scene

_ORDERS = -(2**31), 2**31 - 1
_BRIGHTEST = float(np.finfo(np.float16).max)
_CHANGED = (
    "A feature's draw changed the world's entities or components, while a frame was being made of "
    "them. Spawn, despawn, add and remove in a system."
)

Hook = Callable[[World, "Drawing"], None]
Cutter = Callable[[Array], Iterable[Extra]]
"""Cuts rows that are sorted far to near into batches, given the depths that may lie between."""


def only_with(kind: type) -> Callable[[Hook], Hook]:
    """Marks a built-in feature's `draw` as one to leave out while the world has no `kind`."""

    def mark(draw: Hook) -> Hook:
        draw.only_with = kind  # type: ignore[attr-defined]
        return draw

    return mark


class Drawers:
    """The features whose `draw` has to be called."""

    def __init__(self, world: World) -> None:
        drawing = [each for each in world.features if each.draw is not None]
        self._every = [(each, getattr(each.draw, "only_with", None)) for each in drawing]

    def now(self, world: World) -> list[Feature]:
        holds = world.storage.holds
        return [each for each, kind in self._every if kind is None or holds(kind)]


class Additions:
    """What features add for one camera. The built-in ones write `instances` and `extras` here."""

    __slots__ = "_cutters", "extras", "instances", "scene", "shot", "version"

    def __init__(self, scene: Scene, instances: Instances, shot: Shot) -> None:
        self.scene = scene
        self.instances = instances
        self.shot = shot
        self.extras: list[Extra] = []
        self.version = scene.store.version
        """Of the storage that the scene was built from."""
        self._cutters: list[tuple[int, Cutter, Array]] = []

    def collect(self, world: World, features: Sequence[Feature]) -> list[Extra]:
        """Call the `draw` of each feature, which must have one."""
        storage = self.scene.store
        for feature in features:
            drawing = Drawing(self)
            try:
                feature.draw(world, drawing)  # type: ignore[misc]
                if storage.version != self.version:
                    raise StateError(_CHANGED)
            except Exception as error:
                error.add_note(f"Raised in the draw of the feature {feature.name!r}.")
                raise
            finally:
                drawing._additions = None
        if self._cutters:
            depths = self._blended_depths()
            for place, cut, _ in reversed(self._cutters):
                others = [own for _, other, own in self._cutters if other is not cut]
                between = np.sort(np.concatenate([depths, *others])) if others else depths
                self.extras[place:place] = cut(between)
            self._cutters.clear()
        return self.extras

    def living_ids(self) -> Longs:
        """Ascending, as `storage.rows()` is. The scene keeps them while that is the same array."""
        scene = self.scene
        rows = scene.store.rows()
        if scene.living[0] is not rows:
            scene.living = rows, scene.store.entities[rows]
        return scene.living[1]

    def interleave(self, cut: Cutter, depths: Array) -> None:
        """Add batches of render layer 0 that are cut once every feature has added its own.

        `depths` is the Z in view space of each thing in them, at which others' batches are cut.
        """
        self._cutters.append((len(self.extras), cut, depths))

    def _blended_depths(self) -> Array:
        """The Z in view space of each blended item and extra, ascending."""
        catalog, items = self.scene.catalog, self.scene.items
        between = [
            each.centre
            for each in self.extras
            if each.render_layer == 0 and each.batch.material._blended
        ]
        centres = np.reshape(between, (-1, 3))
        if catalog.any_blended:
            is_blended = catalog.blend_group[items.kinds] != 0
            centres = np.concatenate([centres, items.spheres[is_blended, :3]])
        with np.errstate(all="ignore"):  # An item whose pose is not finite is not drawn anyway.
            return np.sort(centres @ self.shot.view[2, :3])


class Drawing:
    """What a feature's `draw(world, drawing)` is given, once for each camera in each frame.

    Do not keep it after that call. The call may read the world, but must not change it.
    """

    __slots__ = ("_additions",)

    def __init__(self, additions: Additions) -> None:
        self._additions: Additions | None = additions

    @property
    def camera(self) -> int:
        """The camera's entity."""
        return self.additions.shot.entity

    @property
    def layer_mask(self) -> int:
        """The layers that the camera sees."""
        return int(self.additions.shot.camera.layer_mask)

    @property
    def alpha(self) -> float:
        """How far the frame lies from the step before the latest to the latest, from 0 to 1."""
        return self.additions.scene.composer.alpha

    @property
    def view_matrix(self) -> Floats:
        """(4, 4), from the world to the camera's space. Points are columns: `matrix @ point`."""
        return self.additions.shot.view.astype(np.float32)

    @property
    def projection_matrix(self) -> Floats:
        """(4, 4), from the camera's space to GL's clip space."""
        return self.additions.shot.projection.astype(np.float32)

    @property
    def eye(self) -> Floats:
        """(3,): where the camera is in the world."""
        return np.array(self.additions.shot.eye, np.float32)

    def matrices(self, entities: ArrayLike) -> Floats:
        """(n, 4, 4): the world matrices of n entities, interpolated as this frame draws them."""
        rows = self._rows(entities)
        composer = self.additions.scene.composer
        composer.compose(rows)
        matrices = np.zeros((len(rows), 4, 4), np.float32)
        matrices[:, :3] = composer.arrays.matrices[rows].reshape(-1, 3, 4)
        matrices[:, 3, 3] = 1
        return matrices

    def shows(self, entities: ArrayLike) -> Bools:
        """(n,): whether each entity is on one of the camera's layers, and is not hidden.

        Both are inherited, as for a `Renderable`. It does not say whether the entity is in view.
        An entity is not shown beyond its `DrawDistance`, or if its pose is not finite.
        """
        rows = self._rows(entities)
        additions = self.additions
        visibility = additions.scene.visibility
        is_on_layers = visibility.masks[rows] & np.uint32(int(additions.shot.camera.layer_mask))
        shown: Bools = (is_on_layers != 0) & (visibility.flags[rows] & layout.HIDDEN == 0)
        composer = additions.scene.composer
        composer.compose(rows)
        shown &= np.isfinite(composer.arrays.matrices.take(rows, axis=0)).all(axis=1)
        return shown & within_draw_distance(additions.scene, additions.shot.eye, rows)

    def add(
        self,
        mesh: Mesh,
        material: Material,
        matrices: ArrayLike,
        colors: ColorLike | ArrayLike | None = None,
        *,
        layer_mask: SupportsIndex = 1,
        render_layer: int = 0,
        render_order: int = 0,
    ) -> None:
        """Draw a mesh at each of (n, 4, 4) world matrices, in one instanced call.

        `colors` act as a `Tint` does: one colour, or (n, 3) or (n, 4) linear ones. The instances
        are lit, shadowed and ordered as a `Renderable` is, and mirrored ones take a further call.
        Blended ones go far to near, and are sorted among other blended things as one, at their
        middle. They are not culled, cast no shadow and cannot be picked. They take no skin or
        morph weights, and their motion vectors show the camera's motion alone.
        """
        additions = self.additions
        checks.instance(mesh, Mesh, "Drawing.add's mesh")
        checks.instance(material, Material, "Drawing.add's material")
        placed = _checked_matrices(matrices)
        tints = None if colors is None else _checked_colors(colors, len(placed))
        mask = checks.layer_mask(layer_mask)
        layer = checks.integer(render_layer, "render_layer", *_ORDERS)
        order = checks.integer(render_order, "render_order", *_ORDERS)
        if not (len(placed) and len(mesh.indices) and mask & int(additions.shot.camera.layer_mask)):
            return
        is_mirrored = _determinants(placed) < 0
        if material._blended:
            centres = _centres(placed, mesh, material)
            ranks = np.argsort(centres @ additions.shot.view[2, :3], kind="stable")
            centre = centres.mean(axis=0)
        else:
            ranks = np.argsort(is_mirrored, kind="stable")
            centre = np.zeros(3)
        is_styled = tints is not None
        first = additions.instances.add(
            placed[ranks], mask, None if tints is None else tints[ranks]
        )
        for mirrored, start, stop in _runs(is_mirrored[ranks]):
            batch = Batch(mesh, material, mirrored, first + start, stop - start, is_styled)
            additions.extras.append(Extra(batch, mask, centre, layer, order))

    def _rows(self, entities: ArrayLike) -> Ints:
        additions = self.additions
        storage = additions.scene.store
        if storage.version != additions.version:  # The frame's arrays may lack the new rows.
            raise StateError(_CHANGED)
        given = checks.numbers(entities, "entities", "iu")
        if given.ndim != 1:
            raise BadValueError(f"entities must be a list, of shape (n,), not {given.shape}.")
        living = storage.rows()
        ids = additions.living_ids()
        places = np.minimum(ids.searchsorted(given), len(ids) - 1)  # The camera is among them.
        for entity in given[ids[places] != given][:1].tolist():
            storage.row(entity)  # It raises, and says what became of the entity.
        rows: Ints = living[places]
        return rows

    # What follows is for the engine's own features, and is not promised to others.

    @property
    def additions(self) -> Additions:
        if self._additions is None:
            raise StateError(
                "This Drawing's call of draw has returned. Do not keep it: each call gets its own."
            )
        return self._additions


def _checked_matrices(given: ArrayLike) -> Floats:
    """The top three rows of each matrix."""
    what = "Drawing.add's matrices"
    array = checks.numbers(given, what)
    if array.shape == (0,):
        array = array.reshape(0, 4, 4)
    matrices = checks.finite_floats(array, what, None, 4, 4)
    if np.abs(matrices[:, 3] - (0, 0, 0, 1)).max(initial=0) > 1e-3:
        raise BadValueError(
            f"Each of {what} must end in the row (0, 0, 0, 1). "
            "If its translation is in that row, transpose it."
        )
    return matrices[:, :3]


def _checked_colors(given: Any, count: int) -> Floats:
    """(count, 4), within what an instance's half floats can hold."""
    what = "Drawing.add's colors"
    colors = np.ones((count, 4), np.float32)
    array = None if isinstance(given, str) else checks.numbers(given, what)
    if array is None or (array.ndim == 1 and array.size):
        colors[:] = linear_rgba(given, what)
    elif array.shape in ((count, 3), (count, 4)):
        colors[:, : array.shape[1]] = checks.finite_floats(array, what, count, None)
    elif count or array.size:
        raise BadValueError(
            f"{what} must be one colour, or have shape ({count}, 3) or ({count}, 4) to match the "
            f"matrices, not {array.shape}."
        )
    if (colors < 0).any() or (colors[:, 3] > 1).any():
        raise BadValueError(f"{what} must not be negative, and an alpha must be at most 1.")
    return np.minimum(colors, _BRIGHTEST, out=colors)


def _determinants(matrices: Floats) -> Array:
    """Of the linear parts. In doubles, where no product of finite floats overflows."""
    (a, b, c), (d, e, f), (g, h, i) = matrices[:, :, :3].astype(np.float64).transpose(1, 2, 0)
    determinants: Array = a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
    return determinants


def _centres(matrices: Floats, mesh: Mesh, material: Material) -> Array:
    """The points that blended instances are sorted by: as for items, their bounds' centres."""
    local = (0, 0, 0) if material.billboard else mesh._sphere[:3]
    centres: Array = matrices @ np.array([*local, 1], np.float64)
    return centres


def _runs(flags: Bools) -> list[tuple[bool, int, int]]:
    """The value, start and stop of each run of equal flags."""
    changes = np.flatnonzero(flags[1:] != flags[:-1]) + 1
    edges = [0, *changes.tolist(), len(flags)]
    return [(bool(flags[start]), start, stop) for start, stop in pairwise(edges)]
