"""The player's controls, and the camera that follows him."""

import stepframe as sf
from stepframe.demos import knight
from stepframe.demos.dungeon import art, cast, combat
from stepframe.demos.dungeon.parts import Foe


def orbit(world: sf.World) -> sf.Orbit:
    return sf.Orbit(
        world.find("hero"),
        4.6,
        offset=(0, 1.7, 0),
        pitch=-0.25,
        max_pitch=0.5,
        walls=art.STONE_LAYER,
        ease_time=0.3,
        action="look",
    )


def steer(world: sf.World) -> None:
    hero = world.find("hero")
    body, pose = world.get(hero, sf.Character), world.get(hero, sf.Transform)
    heading = world.get(world.find("camera"), sf.Orbit).heading(world.input.axis2("move"))
    is_busy = combat.is_swinging(world, hero) or combat.is_guarding(world, hero)
    body.move(heading * cast.RUN * (0.45 if is_busy else 1))
    if world.input.pressed("jump") and not world.input.taken("jump"):
        body.jump(1.15)
    if is_busy and (foe := cast.nearest(world, Foe, 3)):
        heading = (world.world_position(foe) - pose.position) * (1, 0, 1)
    if heading.length():
        pose.rotation = pose.rotation.rotate_toward(sf.Quat.facing(heading), 14 * world.time.dt)


def fight(world: sf.World) -> None:
    hero, keys = world.find("hero"), world.input
    animator, guards = world.get(hero, sf.Animator), keys.held("guard")
    was_guarding = combat.is_guarding(world, hero)
    if guards and not was_guarding:
        animator.play(art.GUARD, fade=0.1, layer=art.SHIELD_LAYER, mask="left_arm")
    elif was_guarding and not guards:
        animator.stop(fade=0.15, layer=art.SHIELD_LAYER)
    attacks = (keys.held("attack") or keys.pressed("attack")) and not keys.taken("attack")
    if attacks and not guards and not combat.is_swinging(world, hero):
        combat.swing(world, hero, knight.SLASH, speed=0.8)


def glance(world: sf.World) -> None:
    """He looks at the nearest face."""
    world.get(world.find("hero"), sf.LookAt).target = cast.nearest(world, sf.LookAt, 7)
