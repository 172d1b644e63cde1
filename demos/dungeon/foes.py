"""What skeletons do: wake when they see the hero, walk up to him, and strike. All work on batches.

The engine finds their way, keeps them apart, and holds them at a gate until it opens.
"""

import stepframe as sf
from stepframe.demos.dungeon import art, cast, combat, sounds
from stepframe.demos.dungeon.parts import Foe

SIGHT, REACH = 10, 1.6
"""In metres, for a skeleton of a man's size."""


def wake(world: sf.World) -> None:
    hero = world.find("hero")
    goal = world.world_position(hero)
    for pose, foe in world.columns(sf.Transform, Foe):
        if foe.awake.all():
            continue
        eyes, ahead = pose.position + cast.EYES, goal - pose.position
        seen = sf.cast_rays(
            world, eyes, ahead, SIGHT, ignore_each=foe.entities, layer_mask=art.STONE_LAYER
        )
        for entity in foe.entities[(seen.entity == hero) & ~foe.awake]:
            rouse(world, int(entity))


def rouse(world: sf.World, entity: int) -> None:
    foe = world.get(entity, Foe)
    foe.awake = True
    world.get(foe.bar, sf.Hud).opacity = 1
    world.get(entity, sf.LookAt).target = world.find("hero")
    sf.play_sound(world, sounds.RATTLE, at=entity)


def hunt(world: sf.World) -> None:
    goal = world.world_position(world.find("hero"))
    for pose, foe, agent in world.columns(sf.Transform, Foe, sf.NavAgent):
        foe.rest -= world.time.dt
        is_ready = foe.awake & (foe.rest <= 0)
        if not is_ready.any():
            continue
        is_near = pose.position.distance_to(goal) < REACH * pose.scale.y
        agent.go_to(goal, where=is_ready & ~is_near)
        for entity in foe.entities[is_ready & is_near]:
            attack(world, int(entity), goal)


def attack(world: sf.World, entity: int, goal: sf.Vec3) -> None:
    """It turns to where the hero is now, so he can step out of the way."""
    size = float(world.get(entity, sf.Transform).scale.y)
    world.get(entity, Foe).rest = size * world.rng.uniform(1.1, 1.5)
    world.get(entity, sf.NavAgent).stop()
    combat.swing(world, entity, art.CHOP, speed=1 / size)
    world.spawn(sf.Script(cast.turn_to(world, entity, goal), despawn=True))
