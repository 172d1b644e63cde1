"""Reading and setting where entities are in the world's space."""

from typing import Any

import numpy as np

from stepframe.engine import checks
from stepframe.engine.arrays import Floats, Ints
from stepframe.engine.errors import BadValueError, NotFoundError
from stepframe.engine.kernels.placing import count_ancestors, read_world_poses, write_world_poses
from stepframe.engine.maths.vectors import Quat, Vec3, as_rows
from stepframe.engine.world.entities import Entities
from stepframe.engine.world.picked import Picker


class Placer:
    """`World.world_position` and its three fellows say what these promise."""

    def __init__(self, entities: Entities, picker: Picker) -> None:
        self._entities, self._store, self._picker = entities, entities.store, picker

    def positions(self, entities: Any) -> Vec3:
        return self._read(entities, 3, "world_position").view(Vec3)

    def rotations(self, entities: Any) -> Quat:
        return self._read(entities, 4, "world_rotation").view(Quat)

    def place(self, entities: Any, given: Any, is_rotation: bool) -> None:
        store = self._store
        call = "set_world_rotation" if is_rotation else "set_world_position"
        rows = self._rows(entities, call)
        values = _values(given, is_rotation, len(rows), call)
        is_posed = store.posed.take(store.tree.table.take(rows))
        if not is_posed.all():
            label = self._label(rows[is_posed.argmin()])
            raise NotFoundError(f"{call} needs a Transform on {label}. Add one.")
        if len(rows) > 1:  # Ancestors go first, since they carry their descendants along.
            depths = np.empty_like(rows)
            count_ancestors(store.tree, rows, depths)
            order = np.argsort(depths, kind="stable")
            rows, values = rows.take(order), values.take(order, axis=0)
        column = store.poses.rotation if is_rotation else store.poses.position
        before = column.take(rows, axis=0)
        if (failed := write_world_poses(store.tree, store.poses, rows, values)) >= 0:
            column[rows] = before
            raise BadValueError(
                f"{call} cannot place {self._label(rows[failed])}: an ancestor has a scale of "
                "zero, or a pose that is not finite. Mend that ancestor's Transform."
            )

    def _read(self, entities: Any, width: int, call: str) -> Floats:
        rows = self._rows(entities, call)
        out = np.empty((len(rows), width), np.float32)
        read_world_poses(self._store.tree, self._store.poses, rows, out)
        return out[0] if _is_one(entities) else out

    def _rows(self, entities: Any, call: str) -> Ints:
        if _is_one(entities):
            return np.array([self._entities.row(entities)], np.int32)
        return self._picker.rows(entities, call)

    def _label(self, row: int) -> str:
        return self._entities.names.label(self._store.tree.entity.item(row))


def _is_one(entities: Any) -> bool:
    return isinstance(entities, (int, str)) or not checks.is_iterable(entities)


def _values(given: Any, is_rotation: bool, count: int, call: str) -> Floats:
    """A copy with a row for each entity, since `given` may be a view of what is written."""
    width, what = (4, f"{call}'s rotation") if is_rotation else (3, f"{call}'s position")
    values = np.empty((count, width), np.float32)
    if not count and not checks.numbers(given, what).size:
        return values
    rows = as_rows(given, width, what)
    if rows.ndim == 2 and len(rows) != count:
        raise BadValueError(
            f"{call} got {len(rows)} values for {count} entities. Give one, or one for each."
        )
    if not np.isfinite(rows).all():
        raise BadValueError(f"{what} holds NaN or infinity. Give finite numbers.")
    if is_rotation and not rows.any(axis=-1).all():
        raise BadValueError(f"{what} is (0, 0, 0, 0). No rotation is (0, 0, 0, 1).")
    values[...] = rows
    return values
