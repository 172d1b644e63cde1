"""Blows, for the hero and his foes alike. A clip's own events say when one lands."""

import stepframe as sf
from stepframe.demos import knight, shapes, synth
from stepframe.demos.dungeon import art, cast, sounds, style, things
from stepframe.demos.dungeon.parts import Fighter, Foe

SWEEP, CHEST = sf.Collider.sphere(1.05), sf.Vec3(0, 1.2, 0)
FLOAT_UP = sf.Together(
    sf.Tween(sf.SELF, sf.Hud, "offset", (0, -46), 0.7, ease="cubic_out"),
    sf.Tween(sf.SELF, sf.Hud, "opacity", 0, 0.7, ease="cubic_in"),
)
CRUMBLE = (
    sf.PlayClip(sf.SELF, knight.FALL, fade=0.1),
    sf.Wait(2),
    sf.Tween(sf.SELF, sf.Transform, "position.y", -0.4, 1, relative=True),
)


def swing(world: sf.World, who: int, clip: sf.Clip, speed: float) -> None:
    """The clip plays above the waist, while the legs walk on."""
    animator = world.get(who, sf.Animator)
    animator.play(
        clip, loop=False, fade=0.06, fade_out=0.15, speed=speed, layer=art.SWORD_LAYER, mask="spine"
    )


def is_swinging(world: sf.World, who: int) -> bool:
    return world.get(who, sf.Animator).playing(art.SWORD_LAYER) is not None


def is_guarding(world: sf.World, who: int) -> bool:
    return world.get(who, sf.Animator).playing(art.SHIELD_LAYER) is not None


def land_blows(world: sf.World) -> None:
    for event in world.events(sf.ClipEvent):
        if not world.has(event.entity, Fighter):
            continue  # It fell in this very step.
        if event.name == "swish":
            sf.play_sound(world, synth.SWISH, at=event.entity, pitch=world.rng.uniform(0.8, 1.2))
            if world.name(event.entity) == "hero":
                world.get(world.find("trail"), sf.Emitter).duration = 0.14
        elif event.name == "strike":
            for target in targets_of(world, event.entity):
                strike(world, event.entity, target)


def targets_of(world: sf.World, attacker: int) -> list[int]:
    """The other side's fighters within the sword's sweep."""
    pose = world.get(attacker, sf.Transform)
    return [
        other
        for other in sf.overlapping(world, SWEEP, pose.position + CHEST + pose.forward * pose.scale)
        if world.has(other, Fighter)
        and world.get(other, Fighter).health > 0
        and world.has(other, Foe) != world.has(attacker, Foe)
        and not is_walled_off(world, attacker, other)
    ]


def is_walled_off(world: sf.World, attacker: int, target: int) -> bool:
    here, there = world.world_position([attacker, target]) + cast.EYES
    hit = sf.cast_ray(world, here, there - here, ignore=attacker)
    return hit is not None and not world.has(hit.entity, Fighter)


def strike(world: sf.World, attacker: int, target: int) -> None:
    pose = world.get(target, sf.Transform)
    chest, towards = pose.position + CHEST, world.world_position(attacker) - pose.position
    if is_guarding(world, target) and pose.forward.dot(towards) > 0:
        sf.play_sound(world, sounds.CLANG, at=target)
        world.spawn(sf.Transform(chest + pose.forward * 0.5), art.sparks(shapes.STEEL))
        return
    is_foe, damage = world.has(target, Foe), world.get(attacker, Fighter).damage
    sf.play_sound(world, synth.HIT if is_foe else synth.HURT, at=target)
    world.spawn(sf.Transform(chest), art.sparks(shapes.GOLD if is_foe else shapes.RED))
    number = style.label(f"{damage:.0f}", 24, style.GOLD if is_foe else style.RED)
    world.spawn(sf.Transform(chest), sf.Pin(), sf.Hud(), number, sf.Script(FLOAT_UP, despawn=True))
    world.get(target, sf.Tint).color = 4, 0.6, 0.4
    world.spawn(sf.Script(sf.Tween(target, sf.Tint, "color", "white", 0.25), despawn=True))

    fighter = world.get(target, Fighter)
    fighter.health = max(fighter.health - damage, 0)
    if fighter.health == 0 and is_foe:
        fell(world, target)
    elif fighter.health == 0:
        world.push_state("lost")


def fell(world: sf.World, foe: int) -> None:
    world.despawn(world.get(foe, Foe).bar)
    for kind in (Foe, Fighter, sf.NavAgent, sf.LookAt, sf.Feet, sf.Character):
        world.remove(foe, kind)
    world.get(foe, sf.Animator).stop(fade=0.1)
    world.add(foe, sf.Script(CRUMBLE, despawn=True))
    sf.play_sound(world, sounds.RATTLE, at=foe, pitch=0.7)
    if world.name(foe) == "king":
        world.add(world.find("head", under=foe), art.SKELETON["head"])  # Without his crown.
        place = sf.Transform(world.world_position(foe) + 4 * CHEST)
        crown = world.spawn(place, *things.pickup("crown"))
        sink = sf.Tween(crown, sf.Transform, "position", -3 * CHEST, 3, relative=True)
        world.spawn(sf.Script(sink, despawn=True))
