"""What is known about each distinct `Renderable` of a world: its place in the order, its bounds."""

import numpy as np

from stepframe.components.renderable import Renderable
from stepframe.engine.arrays import Ints, Longs, grown
from stepframe.engine.kernels.layout import Shapes
from stepframe.engine.storage.extents import Extents
from stepframe.engine.storage.interned import Watcher
from stepframe.engine.world.world import World


class Catalog:
    """Arrays are indexed by a renderable's number. Only those that come or go cost Python time."""

    def __init__(self, world: World) -> None:
        self.shared = world._store.shared_values(Renderable)
        self.rank_of: Ints = np.zeros(1, np.int32)
        self.ranks = 0
        self.blend_group: Ints = np.zeros(1, np.int32)
        """0 if opaque. Blended items with one number are sorted together, far to near."""
        self.any_blended = False
        spheres = np.zeros((1, 4), np.float32)
        self.shapes = Shapes(spheres, np.zeros((1, 3), np.int32), spheres.copy())
        self._keys: Longs = np.zeros((1, 5), np.int64)
        self._details = Extents()
        self._watcher: Watcher[Renderable] = Watcher(self.shared)

    def refresh(self) -> None:
        if changes := self._watcher.changes():
            count = len(self.shared.values)
            self._keys = grown(self._keys, count)
            spheres, spans, details = self.shapes
            self.shapes = Shapes(grown(spheres, count), grown(spans, count), details)
            for number, renderable in changes:
                start, joints, targets = self.shapes.spans[number].tolist()
                self._details.give_back(start, joints + targets)
                self.shapes.spans[number] = 0
                if renderable is not None:
                    self._describe(number, renderable)
            self._rank()

    def _describe(self, number: int, renderable: Renderable) -> None:
        mesh, material = renderable.mesh, renderable.material
        stage = renderable.render_layer, material.alpha_mode == "blend", renderable.render_order
        self._keys[number] = *stage, hash(material), id(mesh)
        self.shapes.spheres[number] = mesh._sphere
        joints, targets = len(mesh._joint_spheres), len(mesh._morph_reach)
        if joints + targets:
            start = self._details.take(joints + targets)
            details = grown(self.shapes.details, self._details.top)
            details[start : start + joints] = mesh._joint_spheres
            details[start + joints : start + joints + targets, 0] = mesh._morph_reach
            self.shapes.spans[number] = start, joints, targets
            self.shapes = self.shapes._replace(details=details)

    def _rank(self) -> None:
        serials = self.shared.serials
        numbers = np.flatnonzero(serials)
        numbers = numbers[np.argsort(serials[numbers])]
        layer, blended, order, material, mesh = self._keys[numbers].T
        # Hashes and addresses differ from run to run; the order of first use does not.
        ranked = numbers[
            np.lexsort((_first_use(mesh), _first_use(material), order, blended, layer))
        ]
        self.ranks, self.any_blended = len(ranked), bool(blended.any())
        self.rank_of, self.blend_group = np.zeros((2, len(serials)), np.int32)
        self.rank_of[ranked] = np.arange(len(ranked))
        stages = self._keys[ranked, :3]
        groups = np.cumsum(np.any(stages != np.roll(stages, 1, axis=0), axis=1)) + 1
        self.blend_group[ranked] = groups * stages[:, 1]


def _first_use(keys: Longs) -> Longs:
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first[inverse]
