"""Stage: for each `Outlined` in view, what to draw into its mask and where its line may fall."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np

from stepframe.components.outlined import Outlined
from stepframe.engine.arrays import Array, Floats, Ints
from stepframe.engine.render.commands import Area, Batch
from stepframe.engine.render.extras import Extra
from stepframe.engine.render.frame import PlannedOutline, View
from stepframe.systems.render.batching import Instances
from stepframe.systems.render.cameras import Shot
from stepframe.systems.render.culling import Culler
from stepframe.systems.render.inherited import Inherited, owners_of
from stepframe.systems.render.scene import Scene

_CORNERS = np.array(list(product((False, True), repeat=3)))
"""Of a box: for each axis, whether the corner is at its high end."""

_Group = list[tuple[list[Batch], Floats]]
"""What shares one `Outlined`: batches, with a sphere around each of their instances."""


class Outlines:
    def __init__(self, scene: Scene, instances: Instances, culler: Culler) -> None:
        self._scene = scene
        self._instances = instances
        self._culler = culler
        self._outlined = Inherited(Outlined)
        self._shared = scene.store.shared(Outlined)

    def plan(self, view: View, shot: Shot, extras: Sequence[Extra]) -> list[PlannedOutline]:
        """Once the view's items are listed. The oldest `Outlined` is drawn first."""
        groups: defaultdict[int, _Group] = defaultdict(list)
        self._add_items(groups, view, shot)
        for extra in extras:
            if extra.rows is not None and extra.layer_mask & int(shot.camera.layer_mask):
                self._add_quads(groups, extra.batch, extra.rows)
        planned = []
        for number in sorted(groups, key=self._shared.serials.item):
            line = self._shared[number]
            if line.width and line.color[3]:
                batches = [batch for some, _ in groups[number] for batch in some]
                spheres = np.concatenate([some for _, some in groups[number]])
                rect = _covered(spheres, self._scene.catalog.reach, line.width, shot, view.area)
                if rect[2] > 0 and rect[3] > 0:
                    planned.append(
                        PlannedOutline(line.color, line.width, line.through_walls, rect, batches)
                    )
        return planned

    def occluders(self, view: View, shot: Shot, extras: Sequence[Extra]) -> list[Batch]:
        """The solid things that may hide a part of an outline, for a camera with no passes."""
        rects = [line.rect for line in view.outlines if not line.through_walls]
        if not rects:
            return []
        catalog, items = self._scene.catalog, self._scene.items
        (visible,) = view._items
        spheres, planes = items.spheres[visible], _planes_around(np.array(rects), shot, view.area)
        inside = (spheres[:, :3] @ planes[:, :3].T + planes[:, 3]).min(axis=1)
        some, levels = self._culler.in_detail(
            shot, view.area, visible[inside >= -spheres[:, 3] - catalog.reach]
        )
        batches = self._instances.pack(some, levels, shot.view, ())
        batches += (each.batch for each in extras if each.layer_mask & int(shot.camera.layer_mask))
        return [batch for batch in batches if not batch.material._blended]

    def _add_items(self, groups: dict[int, _Group], view: View, shot: Shot) -> None:
        self._outlined.follow(self._scene)
        owners = self._outlined.owners
        # An item may be in several passes. One that shows only in a mirror is not where it stands.
        mirrors = {n for n, each in enumerate(shot.camera.passes) if each.mirror is not None}
        seen = [each[owners[each] != 0] for n, each in enumerate(view._items) if n not in mirrors]
        if not seen:
            return
        items = np.unique(np.concatenate(seen))
        numbers = self._shared.ids[owners[items]]
        for number in np.unique(numbers).tolist():
            some, levels = self._culler.in_detail(shot, view.area, items[numbers == number])
            batches = self._instances.pack(some, levels, shot.view, ())
            groups[number].append((batches, self._scene.items.spheres[some]))

    def _add_quads(self, groups: dict[int, _Group], batch: Batch, rows: Ints) -> None:
        """`rows` has the entity of each of the batch's instances, which are unit squares."""
        numbers = self._shared.ids[owners_of(self._scene.store, Outlined, rows)]
        edges = np.flatnonzero(np.diff(numbers, prepend=-1, append=-1)).tolist()
        for start, stop in pairwise(edges):
            if number := numbers.item(start):
                part = batch._replace(first=batch.first + start, length=stop - start)
                matrices = self._instances.matrices(part)
                radii = np.linalg.norm(matrices[:, :, :2], axis=1).sum(axis=1) / 2
                groups[number].append(([part], np.column_stack([matrices[:, :, 3], radii])))


def _planes_around(rects: Array, shot: Shot, area: Area) -> Array:
    """(4, 4): the unit planes, facing inwards, of the part of the view that holds all `rects`."""
    half = np.array([[area.width], [area.height]]) / 2
    low = rects[:, :2].min(axis=0)[:, None] / half - 1
    high = (rects[:, :2] + rects[:, 2:]).max(axis=0)[:, None] / half - 1
    to_clip = shot.projection @ shot.view
    planes = np.vstack([to_clip[:2] - low * to_clip[3], high * to_clip[3] - to_clip[:2]])
    return np.asarray(planes / np.linalg.norm(planes[:, :3], axis=1, keepdims=True))


def _covered(
    spheres: Array, reach: float, width: float, shot: Shot, area: Area
) -> tuple[int, int, int, int]:
    """The pixels within `width` of the spheres, from the bottom left of the viewport."""
    radii = spheres[:, 3:].astype(np.float64) + reach
    low, high = (spheres[:, :3] - radii).min(axis=0), (spheres[:, :3] + radii).max(axis=0)
    to_clip = shot.projection @ shot.view
    clip = np.where(_CORNERS, high, low) @ to_clip[:, :3].T + to_clip[:, 3]
    if not clip[:, 3].min() > 1e-6:  # Some of it is beside or behind the eye.
        return 0, 0, area.width, area.height
    size = area.width, area.height
    pixels = (clip[:, :2] / clip[:, 3:] + 1) / 2 * size
    margin = math.ceil(width) + 2
    left, bottom = np.clip(pixels.min(axis=0) - margin, 0, size).astype(int).tolist()
    right, top = np.clip(pixels.max(axis=0) + margin, 0, size).astype(int).tolist()
    return left, bottom, right - left, top - bottom
