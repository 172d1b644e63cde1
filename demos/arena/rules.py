"""The fight. All of its state is in the world, so it can be saved, rewound and replayed."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

import stepframe as sf
from stepframe.demos import knight, shapes, synth
from stepframe.demos.arena import art, level, sounds

HEALTH, SPEED = 100, 6.0
WAVES = (0, 0, 0, 0, 0), (0, 0, 0, 0, 0, 1, 1), (0, 0, 0, 0, 1, 1, 2)
"""The rank of each slime. One above rank 0 bursts into three of the rank below."""
RADII, LIVES, BITES = (0.45, 0.75, 1.3), (2, 3, 9), (7, 10, 16)
"""By rank."""
REACH, UP = sf.Collider.sphere(1.45), sf.Vec3(0, 1, 0)


@dataclass
class Round:
    health: int = HEALTH
    score: int = 0
    wave: int = 0
    safe_for: float = 0
    """Seconds until the hero can be bitten again."""


@dataclass(frozen=True)
class WaveBegan:
    number: int


class Slime(sf.ColumnComponent):
    rank: sf.Int
    lives: sf.Int


class Pickup(sf.ColumnComponent):
    heals: sf.Bool


def spawn_hero(world: sf.World, pose: sf.Transform) -> int:
    body = sf.Character(radius=0.35, gravity_scale=2.2)
    hero = knight.spawn_knight(world, pose, body, sf.Tint())
    world.get(hero, sf.Animator).blend({0: "idle", 2: "walk", SPEED: "run"})
    return hero


def spawn_slime(world: sf.World, rank: int, at: ArrayLike, velocity: ArrayLike = (0, 0, 0)) -> None:
    body = sf.RigidBody(mass=6 * 3**rank, velocity=velocity, gravity_scale=1.6, lock_rotation=True)
    slime = world.spawn(
        sf.Transform(at, scale=RADII[rank]),
        Slime(rank=rank, lives=LIVES[rank]),
        body,
        sf.Collider.sphere(1, offset=(0, 1, 0), friction=1.2),
        sf.Animator(),
        sf.Tint(),
    )
    world.spawn(sf.Transform(), art.SLIMES[rank], parent=slime, name="jelly")
    pace = world.rng.uniform(1, 1.4) - 0.12 * rank
    world.get(slime, sf.Animator).play(art.HOP, speed=pace, time=world.rng.random())


def position_of(world: sf.World, entity: int) -> sf.Vec3:
    return world.get(entity, sf.Transform).position


def level_direction(start: sf.Vec3, end: sf.Vec3) -> sf.Vec3:
    return ((end - start) * (1, 0, 1)).normalized()


def facing(direction: sf.Vec3) -> sf.Quat:
    return sf.Quat.from_euler(y=sf.maths.atan2(-direction.x, -direction.z))


def steer(world: sf.World) -> None:
    hero, camera = world.find("hero"), world.get(world.find("camera"), sf.Orbit)
    body, animator = world.get(hero, sf.Character), world.get(hero, sf.Animator)
    keys, dt = world.input, world.time.dt
    right, up = keys.axis2("look")
    turn = world.settings.sensitivity * dt  # The engine itself applies both to the mouse.
    camera.yaw -= 2.6 * right * turn
    camera.pitch += (-1.4 if world.settings.invert_y else 1.4) * up * turn
    heading = camera.heading(keys.axis2("move"))
    body.move(heading * SPEED)
    animator.blend_value += (heading.length() * SPEED - animator.blend_value) * min(12 * dt, 1)
    if heading.any():
        pose = world.get(hero, sf.Transform)
        pose.rotation = pose.rotation.slerp(facing(heading), min(16 * dt, 1))
    if keys.pressed("jump"):
        body.jump(1.4)
    if animator.playing(layer=1) is None and (keys.held("attack") or keys.pressed("attack")):
        animator.play(knight.SLASH, loop=False, fade=0.05, layer=1, mask="spine")


def strike(world: sf.World) -> None:
    """The slash's own events say when it is heard, and when it lands."""
    hero = world.find("hero")
    for event in world.events(sf.ClipEvent):
        if event.name == "swish":
            world.get(world.find("trail"), sf.Emitter).duration = 0.12
            sf.play_sound(world, synth.SWISH, at=hero, radius=10, pitch=world.rng.uniform(0.9, 1.2))
        elif event.name == "strike":
            pose = world.get(hero, sf.Transform)
            for target in sf.overlapping(
                world, REACH, pose.position + pose.rotation @ (0, 0.8, -0.8)
            ):
                if world.has(target, sf.RigidBody):
                    hit(world, target, level_direction(pose.position, position_of(world, target)))
    if any(event.entity == hero for event in world.events(sf.ClipEnded)):
        world.get(hero, sf.Animator).stop(layer=1, fade=0.15)


def hit(world: sf.World, target: int, away: sf.Vec3) -> None:
    body, centre = world.get(target, sf.RigidBody), position_of(world, target) + UP * 0.5
    body.velocity = (away * 8 + UP * 4) * min(sf.maths.pow(6 / body.mass, 0.3), 1.2)
    sf.play_sound(world, synth.HIT, at=centre, radius=10, pitch=world.rng.uniform(0.85, 1.15))
    world.spawn(sf.Transform(centre), shapes.sparks((1.5, 1.1, 0.3), 14, 7))
    if world.has(target, Slime):
        world.get(target, sf.Tint).color = 9, 5, 9
        world.get(target, Slime).lives -= 1
        if not world.get(target, Slime).lives:
            burst(world, target, centre)


def burst(world: sf.World, slime: int, centre: sf.Vec3) -> None:
    rank = world.get(slime, Slime).rank
    world.despawn(slime)
    world.resource(Round).score += 100 * (rank + 1)
    sf.play_sound(world, sounds.POP, at=centre, radius=10, pitch=1 / (1 + rank / 2))
    world.spawn(sf.Transform(centre), shapes.sparks(art.SLIME_COLORS[rank], 60 * (rank + 1), 9))
    for third in range(3 if rank else 0):
        outwards = level.around(third * math.tau / 3, 1, 1).position
        spawn_slime(world, rank - 1, centre + outwards * RADII[rank] * 0.6, outwards * 4)
    heals = world.rng.random() < 0.2
    trigger = sf.Collider.sphere(0.5, trigger=True)
    place = sf.Transform((centre.x, 0.7, centre.z))
    world.spawn(place, Pickup(heals=heals), art.HEART if heals else art.GEM, trigger)


def hop(world: sf.World) -> None:
    """A slime leaps at the hero as its clip springs up, unless it is in the air."""
    goal = position_of(world, world.find("hero"))
    for event in world.events(sf.ClipEvent):
        if event.name == "leap" and world.exists(event.entity) and sf.touching(world, event.entity):
            pose = world.get(event.entity, sf.Transform)
            ahead = level_direction(pose.position, goal + world.rng.normal(0, 0.6, 3))
            pose.rotation = facing(ahead)
            world.get(event.entity, sf.RigidBody).velocity = ahead * 5.6 + UP * 4.6
            sf.play_sound(world, sounds.BOING, at=event.entity, pitch=0.5 / pose.scale.x)


def bite(world: sf.World) -> None:
    hero, state = world.find("hero"), world.resource(Round)
    state.safe_for -= world.time.dt
    for other in sf.touching(world, hero):
        if state.safe_for <= 0 and world.exists(other) and world.has(other, Slime):
            state.health -= BITES[world.get(other, Slime).rank]
            state.safe_for = 0.8
            away = level_direction(position_of(world, hero), position_of(world, other))
            world.get(other, sf.RigidBody).velocity = away * 4 + UP * 3
            world.get(hero, sf.Tint).color = 5, 0.1, 0.1
            sf.play_sound(world, synth.HURT)


def fade_flashes(world: sf.World) -> None:
    for (tint,) in world.columns(sf.Tint):
        tint.color[:] += (1 - tint.color) * min(9 * world.time.dt, 1)


def attract_pickups(world: sf.World) -> None:
    """Those that are near fly to the hero, and so do all once the wave is beaten."""
    goal = position_of(world, world.find("hero")) + UP * 0.7
    near = 2.5 if world.count(Slime) else math.inf
    for (pose,) in world.columns(sf.Transform, having=[Pickup]):
        offset = goal - pose.position
        speed = np.where(offset.length() < near, 9, 0)
        pose.position += offset.normalized() * speed[:, None] * world.time.dt
        pose.rotate(UP, 3 * world.time.dt)


def collect(world: sf.World) -> None:
    hero, state = world.find("hero"), world.resource(Round)
    for event in world.events(sf.TriggerEntered):
        if event.other == hero:
            heals = world.get(event.trigger, Pickup).heals
            state.health = min(state.health + 20 * heals, HEALTH)
            state.score += 50
            sf.play_sound(world, synth.CHIME, pitch=0.75 if heals else 1)
            glitter = shapes.sparks(shapes.RED if heals else shapes.GOLD, 16, 4)
            world.spawn(sf.Transform(position_of(world, event.trigger)), glitter)
            world.despawn(event.trigger)


def judge(world: sf.World) -> None:
    state = world.resource(Round)
    if state.health <= 0:
        world.push_state("lost")  # Pushed, so that the field stays as it is behind the menu.
    elif world.input.pressed("pause"):
        world.push_state("paused")
    elif world.count(Slime) or world.count(Pickup):
        return
    elif state.wave == len(WAVES):
        state.score += 10 * state.health
        world.push_state("won")
    else:
        ranks = WAVES[state.wave]
        for index, rank in enumerate(ranks):
            angle = math.pi + (index / (len(ranks) - 1) - 0.5) * (2.2 + state.wave)
            spawn_slime(world, rank, level.around(angle, 11.2, 4 + 3 * index).position)
        state.wave += 1
        world.emit(WaveBegan(state.wave))
