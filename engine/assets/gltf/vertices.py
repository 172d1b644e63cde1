"""The vertex data of one primitive. Vertices keep the file's count and order."""

import numpy as np

from stepframe.engine.arrays import Array, Floats
from stepframe.engine.assets import limits
from stepframe.engine.assets.gltf.accessors import Accessors
from stepframe.engine.assets.gltf.entry import Entry
from stepframe.engine.assets.mesh import MAX_JOINTS
from stepframe.engine.assets.reading import Reading

_INFLUENCES = 8


class Vertices:
    def __init__(
        self, reading: Reading, accessors: Accessors, primitive: Entry, decoded: dict[str, Array]
    ) -> None:
        """`decoded` holds the attributes that came from Draco."""
        self._reading = reading
        self._accessors = accessors
        self._primitive = primitive
        self._decoded = decoded
        self._attributes = primitive.child("attributes")
        accessor = accessors.find(self._attributes, "POSITION")
        limits.check(str(accessor), accessor.integer("count"), limits.VERTICES, "vertices")
        self.positions = accessors.finite(accessor, "VEC3", decoded=decoded.get("POSITION"))

    def shading(self, name: str, *types: str) -> Floats | None:
        """An attribute that only affects shading, and so is worth having with a few holes."""
        if name not in self._attributes:
            return None
        return self._mended(self._attributes, name, types, self._decoded.get(name))

    def influences(self) -> tuple[Array, Array] | tuple[None, None]:
        """The joints and weights of the strongest influences on each vertex."""
        sets: list[tuple[Array, Array]] = []
        while f"JOINTS_{len(sets)}" in self._attributes:
            sets.append(self._influence_set(len(sets)))
        if not sets:
            return None, None
        joints, weights = (np.hstack(arrays) for arrays in zip(*sets, strict=True))
        weights = np.maximum(weights, 0)
        if joints.shape[1] > _INFLUENCES:
            strongest = np.argsort(-weights, axis=1, kind="stable")[:, :_INFLUENCES]
            joints = np.take_along_axis(joints, strongest, axis=1)
            weights = np.take_along_axis(weights, strongest, axis=1)
        if (worst := int(joints[weights > 0].max(initial=0))) >= MAX_JOINTS:
            raise self._attributes.fault(f"uses joint {worst}, but the last is {MAX_JOINTS - 1}")
        return joints, weights

    def offsets(self, name: str, count: int) -> Floats | None:
        """(count, vertices, 3) morph offsets. A target without attribute `name` has zeros."""
        targets = self._primitive.children("targets")
        # Positions stand for the targets even if none moves them, so that weights keep a width.
        if not targets or (name != "POSITION" and not any(name in each for each in targets)):
            return None
        self._reading.spend(count * self.positions.size * 4, self._primitive.at("targets"))
        offsets = np.zeros((count, *self.positions.shape), np.float32)
        for row, target in zip(offsets, targets, strict=False):
            if name in target:
                row[:] = self._mended(target, name, ("VEC3", "VEC4"), None)[:, :3]
        return offsets

    def _influence_set(self, number: int) -> tuple[Array, Array]:
        owner, name = self._attributes, f"JOINTS_{number}"
        accessor = self._accessors.find(owner, name)
        joints = self._accessors.integers(accessor, "VEC4", decoded=self._decoded.get(name))
        self._check_count(owner, name, joints)
        name = f"WEIGHTS_{number}"
        return joints, self._mended(owner, name, ("VEC4",), self._decoded.get(name))

    def _mended(
        self, owner: Entry, name: str, types: tuple[str, ...], decoded: Array | None
    ) -> Floats:
        accessor = self._accessors.find(owner, name)
        values = self._accessors.floats(accessor, *types, decoded=decoded)
        self._check_count(owner, name, values)
        finite = np.isfinite(values)
        if finite.all():
            return values
        self._reading.warn(f"{name} data holds NaN or infinity, which is read as 0.")
        return np.where(finite, values, np.float32(0))

    def _check_count(self, owner: Entry, name: str, values: Array) -> None:
        if len(values) != len(self.positions):
            raise owner.fault(
                f"has {len(values):,} of {name}, but the primitive has "
                f"{len(self.positions):,} vertices"
            )
