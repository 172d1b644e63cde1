"""`RootMover`: hands the animators that have a `RootMotion` to its kernel."""

from stepframe.components.animator import RootMotion
from stepframe.engine.animation.repertoire import Repertoire
from stepframe.engine.arrays import Ints
from stepframe.engine.errors import BadValueError
from stepframe.engine.kernels.playback import Animators
from stepframe.engine.posing.root_motion import move_roots
from stepframe.engine.world.world import World
from stepframe.systems.animation.joints import Skeleton
from stepframe.systems.animation.rig_arrays import RigArrays


class RootMover:
    """As `world.cached(RootMover)`."""

    def __init__(self, world: World) -> None:
        self._rig = world.cached(RigArrays)

    def bind(self, world: World) -> None:
        """Before any clip plays, so that an error leaves them all where they were."""
        self._rig.rows(world, RootMotion, _find_joint)

    def move(
        self, world: World, repertoire: Repertoire, animators: Animators, rows: Ints, dt: float
    ) -> None:
        storage = world.storage
        rows = rows[storage.tables_with(RootMotion)[storage.tree.table[rows]]]
        if len(rows):
            joints = storage.rows_of(storage.columns(RootMotion)["_found"][rows, 0])
            keys, masks = repertoire.library.baked.keys, repertoire.mask_table
            move_roots(self._rig.address(world), keys, masks, animators, rows, joints, dt)


def _find_joint(world: World, entity: int) -> None:
    motion, skeleton = world.get(entity, RootMotion), Skeleton.of(world, entity, RootMotion)
    (joint,) = skeleton.find([motion.joint])
    if joint == entity:
        raise BadValueError(f"{skeleton.what} names that entity itself. Name a joint below it.")
    motion._found[0] = joint
