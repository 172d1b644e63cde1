"""Stage: the joint matrices of the skins that the items use. Equal skins share a palette."""

from stepframe.engine.errors import warn
from stepframe.engine.kernels import layout
from stepframe.engine.world.pose_buffer import report_unusable_poses
from stepframe.engine.world.world import World
from stepframe.systems.render.scene import Scene


def follow_skins(scene: Scene) -> None:
    """Give each new skin a palette, and free the palettes of the skins that have gone."""
    for number, skin in scene.skin_watcher.changes():
        if skin is None:
            scene.palettes.drop(number)
        else:
            scene.palettes.put(number, skin.joints, skin.inverse_bind, skin.root or 0)


def prepare_palettes(world: World, scene: Scene) -> None:
    """At the poses of the composer's pass."""
    pool = scene.palettes
    pool.latest_frame += 1
    if not len(scene.wanted_palettes):
        return
    composer = scene.composer
    if pool.prepare(scene.wanted_palettes, composer.history, composer.alpha, pool.latest_frame):
        # A warning may be raised as an error, and what moved would then never get its bounds.
        scene.bounded_for = None
        report_unusable_poses(world.poses)
        _report_lost_joint(world, scene)


def _report_lost_joint(world: World, scene: Scene) -> None:
    items = scene.items
    failed = scene.palettes.arrays.records["status"][items.skins] == layout.FAILED
    for entity, number in zip(items.entities[failed].tolist(), items.skins[failed], strict=True):
        lost = [each for each in scene.skins[number].joints if each not in scene.store.slot_of]
        if lost:
            warn(
                f"The Skin of {world.describe(entity)} has lost its joint, entity {lost[0]}, so "
                "the mesh is not drawn. Despawn the mesh too, or give it another Skin."
            )
            return
