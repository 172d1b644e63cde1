"""What is known about each distinct `Renderable` of a world: its place in the order, its bounds."""

import numpy as np

from stepframe.components.renderable import Renderable
from stepframe.engine.arrays import Array, Bools, Floats, Ints, Longs, grown
from stepframe.engine.kernels.layout import Shapes
from stepframe.engine.storage.extents import Extents
from stepframe.engine.storage.interned import Watcher
from stepframe.engine.world.world import World

_KEYS = np.dtype(
    [
        ("layer", "i8"),
        ("blended", "i8"),
        ("order", "i8"),
        ("material", "i8"),  # Its hash.
        ("mesh", "i8"),  # Its address.
        ("casts", "?"),
        ("shaping", "i8"),  # The material's hash if that changes the shadow's shape, or else 0.
    ]
)
"""What renderables are sorted and grouped by."""


class Catalog:
    """Arrays are indexed by a renderable's number. Only those that come or go cost Python time."""

    def __init__(self, world: World) -> None:
        self.shared = world.storage.shared(Renderable)
        self.rank_of: Ints = np.zeros(1, np.int32)
        """Its place in the drawing order, from 0."""
        self.ranked: Ints = np.zeros(0, np.int32)
        """The numbers in drawing order. It is a new array whenever any come or go."""
        self.blend_group: Ints = np.zeros(1, np.int32)
        """0 if opaque. Blended items with one number are sorted together, far to near."""
        self.any_blended = False
        self.first_blended_rank = 0
        self.numbers: Ints = np.zeros(1, np.int32)
        """0, 1, 2 and so on. Unlike `caster_of`, it gives each renderable a batch of its own."""
        self.caster_of: Ints = np.zeros(1, np.int32)
        """The first renderable with the same shadow, whose batch it joins; 0 if it casts none."""
        self.casting: Ints = np.zeros(0, np.int32)
        """The renderables that cast shadows, with those that share a batch together."""
        self.shaped_casters: list[int] = []
        """Those of them whose material changes the shape of the shadow."""
        self.is_billboard: Bools = np.zeros(1, np.bool_)
        """Whether it turns to the camera and ignores its own rotation."""
        self.any_billboards = False
        self.is_empty: Bools = np.zeros(1, np.bool_)
        """Whether the mesh has nothing to draw. Scenes leave such items out."""
        self.empty_version = 0
        """Grows whenever `is_empty` changes."""
        self.bounds_version = 0
        """Grows whenever the bounds of a dynamic mesh are taken again."""
        self.reach = 0.0
        """The furthest that any shader moves a vertex."""
        self._reaches: Floats = np.zeros(1, np.float32)
        self.dynamic: dict[int, int] = {}
        """For each renderable with a dynamic mesh, the mesh's version when it was bounded."""
        spheres = np.zeros((1, 4), np.float32)
        self.shapes = Shapes(spheres, np.zeros((1, 3), np.int32), spheres.copy())
        self._keys: Array = np.zeros(1, _KEYS)
        self._details = Extents()
        self._watcher: Watcher[Renderable] = Watcher(self.shared)

    @property
    def any_deformable(self) -> bool:
        """Whether any mesh has joints or morph targets."""
        return self._details.top > 0

    def refresh(self) -> None:
        if changes := self._watcher.changes():
            count = len(self.shared.values)
            self._keys = grown(self._keys, count)
            self._reaches = grown(self._reaches, count)
            self.is_empty = grown(self.is_empty, count)
            self.is_billboard = grown(self.is_billboard, count)
            spheres, spans, details = self.shapes
            self.shapes = Shapes(grown(spheres, count), grown(spans, count), details)
            for number, renderable in changes:
                start, joints, targets = self.shapes.spans[number].tolist()
                self._details.give_back(start, joints + targets)
                self.shapes.spans[number] = 0
                self.dynamic.pop(number, None)
                if renderable is not None:
                    self._describe(number, renderable)
            self._rank()

    def follow_meshes(self) -> None:
        """Take the bounds of each dynamic mesh again, if it was updated."""
        if not self.dynamic:
            return
        self.refresh()
        for number, version in self.dynamic.items():
            if version != self.shared[number].mesh._version:
                self._bound(number, self.shared[number])

    def stage(self, number: int) -> tuple[int, ...]:
        """Its render layer, 1 if it is blended, and its render order."""
        stage: tuple[int, ...] = self._keys.item(number)[:3]
        return stage

    def _bound(self, number: int, renderable: Renderable) -> None:
        sphere = self.shapes.spheres[number]
        sphere[:] = renderable.mesh._sphere
        if renderable.material.billboard:  # It may be turned any way about its origin.
            sphere[:] = 0, 0, 0, np.linalg.norm(sphere[:3]) + sphere[3]
        is_empty = not len(renderable.mesh.indices)
        if is_empty != self.is_empty[number]:
            self.is_empty[number] = is_empty
            self.empty_version += 1
        if renderable.mesh.dynamic:
            self.dynamic[number] = renderable.mesh._version
            self.bounds_version += 1

    def _describe(self, number: int, renderable: Renderable) -> None:
        mesh, material = renderable.mesh, renderable.material
        stage = renderable.render_layer, material._blended, renderable.render_order
        casts = renderable.cast_shadows and mesh.mode == "triangles" and not material._blended
        shaping = hash(material) if material._shapes_shadow else 0
        self._keys[number] = *stage, hash(material), id(mesh), casts, shaping
        self._reaches[number] = material.shader.reach if material.shader else 0
        self.is_billboard[number] = material.billboard in ("facing", "upright")
        self._bound(number, renderable)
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
        keys = self._keys[numbers]
        # Hashes and addresses differ from run to run; the order of first use does not.
        meshes = _first_use(keys["mesh"])
        materials = _first_use(keys["material"])
        ranks = np.lexsort((meshes, materials, keys["order"], keys["blended"], keys["layer"]))
        ranked = numbers[ranks]
        self.numbers = np.arange(len(serials), dtype=np.int32)
        self.ranked = ranked.astype(np.int32)
        self.rank_of = np.zeros_like(self.numbers)
        self.rank_of[ranked] = np.arange(len(ranked))
        self.reach = float(self._reaches[numbers].max(initial=0))
        self.any_billboards = bool(self.is_billboard[numbers].any())
        self._group_blended(ranked, keys[ranks])
        self._group_casters(numbers, keys, meshes)

    def _group_blended(self, ranked: Longs, keys: Array) -> None:
        """A new group starts wherever the layer, the order or being blended changes."""
        stages = np.stack([keys["layer"], keys["blended"], keys["order"]], axis=1)
        starts = np.any(stages != np.roll(stages, 1, axis=0), axis=1)
        self.blend_group = np.zeros_like(self.numbers)
        self.blend_group[ranked] = (np.cumsum(starts) + 1) * keys["blended"]
        self.any_blended = bool(keys["blended"].any())
        self.first_blended_rank = int(keys["blended"].argmax()) if self.any_blended else 0

    def _group_casters(self, numbers: Longs, keys: Array, meshes: Longs) -> None:
        shadows = meshes * len(numbers) + _first_use(keys["shaping"])
        casters = numbers[keys["casts"]]
        self.caster_of = np.zeros_like(self.numbers)
        self.caster_of[casters] = casters[_first_use(shadows[keys["casts"]])]
        self.casting = casters[np.argsort(self.caster_of[casters], kind="stable")].astype(np.int32)
        self.shaped_casters = numbers[keys["casts"] & (keys["shaping"] != 0)].tolist()


def _first_use(keys: Longs) -> Longs:
    """For each key, the index at which it first occurs."""
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first[inverse]
