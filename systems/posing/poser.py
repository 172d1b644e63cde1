"""`Poser`: hands a world's posing components to their kernels."""

from collections.abc import Callable

import numpy as np

from stepframe.components.character import Character
from stepframe.components.posing import Feet, JointOffset, LookAt, Reach
from stepframe.components.transform import Transform
from stepframe.engine.arrays import Array, Ints, Longs
from stepframe.engine.kernels.bundles import Bundle
from stepframe.engine.posing import looking, notes, offsets, reaching, rig
from stepframe.engine.posing.sizes import MOST_LEGS
from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.world.world import World
from stepframe.systems.physics.arguments import ANY_SOLID
from stepframe.systems.physics.queries import search
from stepframe.systems.posing.binding import bind_feet, bind_look, bind_reach
from stepframe.systems.posing.notes import Adjustments

_BINDERS: dict[type[ColumnComponent], Callable[[World, int], None]] = {
    Feet: bind_feet,
    LookAt: bind_look,
    Reach: bind_reach,
}


class Poser:
    """As `world.cached(Poser)`. It holds columns, which never move, and scratch."""

    def __init__(self, world: World) -> None:
        storage = world.storage
        self._arrays = arrays = Bundle(rig.RIG)
        arrays["entity"], arrays["table"], arrays["parent"], arrays["row_of"] = storage.tree
        arrays["position"], arrays["rotation"], arrays["scale"] = storage.poses[:3]
        arrays["touched"] = storage.poses.touched
        arrays["note_count"] = np.zeros(1, np.int64)
        arrays["legs"] = np.zeros(MOST_LEGS, rig.LEG)
        self._columns: dict[type, dict[str, Array]] = {}

    def take_back(self, world: World) -> None:
        noted = world.remove_resource(Adjustments)
        self._arrays["has_transform"] = world.storage.tables_with(Transform)
        notes.take_back(self._arrays.address, world.storage.rows_of(noted.entities), noted.poses)

    def adjust(self, world: World, dt: float) -> None:
        """Feet, then heads, then hands: each moves the joints that the next starts from."""
        storage, arrays = world.storage, self._arrays
        kinds = filter(storage.has, (JointOffset, *_BINDERS))
        rows: dict[type, Ints] = {kind: self._ready(world, kind) for kind in kinds}
        arrays["has_transform"] = storage.tables_with(Transform)
        arrays["note_count"][0] = 0
        if JointOffset in rows:
            spaces = self._found(world, JointOffset, rows, "space")
            offsets.add_offsets(self._with_room(len(spaces)), rows[JointOffset], spaces)
        if Feet in rows:
            self._plant_feet(world, rows, dt)
        if LookAt in rows:
            targets, chains = (self._found(world, LookAt, rows, n) for n in ("target", "_found"))
            looking.turn_heads(self._with_room(chains.size), rows[LookAt], targets, chains, dt)
        if Reach in rows:
            names = "target", "pole", "upper", "lower"
            others = np.column_stack([self._found(world, Reach, rows, name) for name in names])
            reaching.reach_goals(self._with_room(3 * len(others)), rows[Reach], others, dt)
        if count := arrays["note_count"][0]:
            entities, poses = arrays["noted_entities"][:count], arrays["noted_poses"][:count]
            world.set_resource(Adjustments(entities.copy(), poses.copy()))

    def _plant_feet(self, world: World, rows: dict[type, Ints], dt: float) -> None:
        from stepframe.engine.posing.feet import plant_feet  # This loads the kernels of casts.

        ground = search(world, ANY_SOLID)
        self._arrays["has_character"] = world.storage.tables_with(Character)
        joints, floors = (self._found(world, Feet, rows, name) for name in ("_found", "_floor"))
        scene = 0 if ground is None else ground.scene.address
        plant_feet(self._with_room(joints.size), scene, rows[Feet], joints, floors, dt)

    def _ready(self, world: World, kind: type[ColumnComponent]) -> Ints:
        """The rows that have a kind of component, with the joints of new ones found."""
        storage = world.storage
        if kind not in self._columns:
            columns = dict(storage.columns(kind))
            for name, column in columns.items():
                if (member := f"{kind.__name__}.{name}") in rig.RIG.members:
                    self._arrays[member] = column
            self._columns[kind] = columns
        rows = storage.rows(kind)
        if kind in _BINDERS:
            new = rows[self._columns[kind]["_found"][rows, 0] == 0]
            for entity in storage.entities[new].tolist():
                _BINDERS[kind](world, entity)
        return rows

    def _found(self, world: World, kind: type, rows: dict[type, Ints], field: str) -> Ints:
        """The rows of a field's entities: 0 for none, and -1 for one that is gone."""
        entities: Longs = self._columns[kind][field].take(rows[kind], axis=0)
        found = world.storage.rows_of(entities)
        found -= (found == 0) & (entities != 0)
        return found

    def _with_room(self, more_notes: int) -> int:
        """The bundle's address, once it has room for this many more notes."""
        needed = int(self._arrays["note_count"][0]) + more_notes
        self._arrays.make_room("noted_entities", needed)
        self._arrays.make_room("noted_poses", needed)
        return self._arrays.address
