"""`Poser`: hands a world's posing components to their kernels."""

import numpy as np

from stepframe.components.posing import Feet, JointOffset, LookAt, Reach
from stepframe.engine.arrays import Ints, Longs
from stepframe.engine.posing import looking, notes, offsets, reaching, rig
from stepframe.engine.posing.sizes import MOST_LEGS
from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.world.world import World
from stepframe.systems.animation.rig_arrays import Binder, RigArrays
from stepframe.systems.physics.arguments import ANY_SOLID
from stepframe.systems.physics.queries import search
from stepframe.systems.posing.binding import bind_feet, bind_look, bind_reach
from stepframe.systems.posing.notes import Adjustments

Kind = type[ColumnComponent]

_BINDERS: dict[Kind, Binder | None] = {
    JointOffset: None,
    Feet: bind_feet,
    LookAt: bind_look,
    Reach: bind_reach,
}


class Poser:
    """As `world.cached(Poser)`. It holds only columns and scratch."""

    def __init__(self, world: World) -> None:
        self._rig = world.cached(RigArrays)
        self._arrays = self._rig.bundle
        self._arrays["note_count"] = np.zeros(1, np.int64)
        self._arrays["legs"] = np.zeros(MOST_LEGS, rig.LEG)

    def take_back(self, world: World) -> None:
        noted = world.remove_resource(Adjustments)
        rows = world.storage.rows_of(noted.entities)
        notes.take_back(self._rig.address(world), rows, noted.poses)

    def adjust(self, world: World, dt: float) -> None:
        """Feet, then heads, then hands: each moves the joints that the next starts from."""
        kinds = filter(world.storage.has, _BINDERS)
        rows = {kind: self._rig.rows(world, kind, _BINDERS[kind]) for kind in kinds}
        arrays, bundle = self._arrays, self._rig.address(world)
        arrays["note_count"][0] = 0
        arrays.make_room("queue", max(map(len, rows.values()), default=0))
        arrays.make_room("movers", world.storage.top)
        if JointOffset in rows:
            self._make_room(len(rows[JointOffset]))
            offsets.add_offsets(bundle, rows[JointOffset], _rows_in(world, JointOffset, "space"))
        if Feet in rows:
            self._plant_feet(world, bundle, rows[Feet], dt)
        if LookAt in rows:
            targets, chains = _rows_in(world, LookAt, "target"), _rows_in(world, LookAt, "_found")
            self._make_room(np.count_nonzero(chains))
            looking.turn_heads(bundle, rows[LookAt], targets, chains, dt)
        if Reach in rows:
            names = "target", "pole", "upper", "lower"
            others = np.column_stack([_rows_in(world, Reach, name) for name in names])
            self._make_room(4 * len(others))  # Three joints, and the last again to turn it.
            reaching.reach_goals(bundle, rows[Reach], others, dt)
        if count := arrays["note_count"][0]:
            entities, poses = arrays["noted_entities"][:count], arrays["noted_poses"][:count]
            world.set_resource(Adjustments(entities.copy(), poses.copy()))

    def _plant_feet(self, world: World, bundle: int, rows: Ints, dt: float) -> None:
        from stepframe.engine.posing.feet import plant_feet  # This loads the kernels of casts.

        ground = search(world, ANY_SOLID)
        scene = 0 if ground is None else ground.scene.address
        joints, floors = _rows_in(world, Feet, "_found"), _rows_in(world, Feet, "_floor")
        self._make_room(np.count_nonzero(joints))
        plant_feet(bundle, scene, rows, joints, floors, dt)

    def _make_room(self, more_notes: int | np.integer) -> None:
        """Each write of a joint takes a note."""
        needed = int(self._arrays["note_count"][0] + more_notes)
        self._arrays.make_room("noted_entities", needed)
        self._arrays.make_room("noted_poses", needed)


def _rows_in(world: World, kind: Kind, field: str) -> Ints:
    """The rows of the entities that a field holds: 0 for none, and -1 for one that is gone."""
    storage = world.storage
    entities: Longs = storage.columns(kind)[field].take(storage.rows(kind), axis=0)
    found = storage.rows_of(entities)
    if np.count_nonzero(found) < np.count_nonzero(entities):
        found -= (found == 0) & (entities != 0)
    return found
