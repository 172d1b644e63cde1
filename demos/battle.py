"""Two armies of 2,500 on a heightfield, which find targets, keep apart and shoot.

Each unit and each shot is an entity, and no rule loops over them. No rule calls a sine either,
whose last bits differ between machines. Drag with the mouse to look around.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import stepframe as sf
from stepframe.demos.common import pause_on_space, quit_on_escape, spawn_caption

WALK, SHOT_SPEED = 4, 84
SPACING, STAND_OFF, RANGE, REACH = 1.25, 12, 34, 0.7
"""Metres: between neighbours; from a target, to halt and to shoot; from a shot, to be hit."""
TURNS = 10
"""A unit thinks in one step of this many, and keeps its velocity in between."""
CHEST = np.array([0, 0.8, 0], np.float32)
"""From the ground to a unit's origin."""
Floats = NDArray[np.floating]


class Unit(sf.ColumnComponent):
    health: sf.Float = 100
    velocity: sf.Vec3 = sf.Vec3(0, 0, 0)


class Shot(sf.ColumnComponent):
    home: sf.Int
    velocity: sf.Vec3
    to_ground: sf.Float
    """Metres along its path, or infinity."""
    flown: sf.Float = 0


@dataclass
class Army:
    """It is on the entity whose Emitter shows its hits and its losses."""

    home: int
    """The end of X that it comes from: -1 or 1."""
    size: int
    volley: int
    """The most shots in a step."""
    unit_look: sf.Renderable
    shot_look: sf.Renderable
    units: NDArray[np.int64]


def setup(world: sf.World, size: int = 2500, volley: int = 150) -> None:
    spawn_land(world)
    body, tracer = sf.Mesh.capsule(0.36, 1.6, segments=6), sf.Mesh.cube((0.05, 0.05, 1))
    for home, color, glow in ((-1, "#d8321e", "#ffb347"), (1, "#1f62f0", "#8fe9ff")):
        unit = sf.Renderable(body, sf.Material(color, roughness=0.5))
        shot = sf.Renderable(tracer, sf.Material(glow, unlit=True), cast_shadows=False)
        army = Army(home, size, volley, unit, shot, np.zeros(0, np.int64))
        sparks = sf.Emitter(lifetime=(0.15, 0.45), speed=(2, 7), spread=1, gravity=(0, -12, 0))
        sparks.size, sparks.color, sparks.additive = (0.3, 0), ("white", glow, color), True
        world.spawn(army, sparks)
        enlist(world, army, 7, 44)
    pivot = world.spawn(sf.Transform((0, 0, 20)))
    rig = sf.Orbit(pivot, 52, yaw=0.35, pitch=-0.38, drag="mouse_left")
    world.spawn(sf.Camera(0.85), rig)
    shows = f"{2 * size:,} units find targets, keep apart and fire {2 * volley} shots a step."
    spawn_caption(world, shows, "Drag: look. Space: pause.")


def spawn_land(world: sf.World) -> None:
    heights = world.rng.uniform(-30, 30, (129, 129))
    for axis in (0, 1) * 12:  # Blurred until they are rolling hills.
        heights = (np.roll(heights, 1, axis) + heights + np.roll(heights, -1, axis)) / 3
    ground = sf.Collider.heightfield(heights, 384)
    assert isinstance(ground.source, sf.Mesh)
    dryness = np.clip(0.5 + heights / 8, 0, 1)[..., None]
    grass = (1 - dryness) * (62, 112, 58) + dryness * (176, 172, 108)
    material = sf.Material(texture=sf.Texture(grass.astype(np.uint8)), roughness=1)
    world.spawn(sf.Transform(), ground, sf.Renderable(ground.source, material))
    sun = sf.Transform()
    sun.look_at((3, -2, -1.5))
    world.spawn(sun, sf.DirectionalLight("#ffe2bd", shadows=True, shadow_distance=160))
    world.spawn(sf.Sky(intensity=0.6))
    world.spawn(sf.Fog("#c9d6e4", 0.004, start=70))


def on_ground(world: sf.World, points: Floats) -> Floats:
    above = points + np.array([0, 20, 0])
    return sf.cast_rays(world, above, (0, -1, 0), 40).point + CHEST


def enlist(world: sf.World, army: Army, near: float, far: float) -> None:
    """Fill the army's ranks, from `near` to `far` metres behind the middle of the field."""
    if count := army.size - len(army.units):
        points = world.rng.uniform((near, 0, -60), (far, 0, 60), (count, 3)) * (army.home, 1, 1)
        places = sf.Transform.many(position=on_ground(world, points))
        army.units = np.append(army.units, world.spawn_many(count, places, Unit(), army.unit_look))


def fight(world: sf.World) -> None:
    """Both armies act on where all stood as the step began, so neither has the first move."""
    sides = list(world.query(Army, sf.Emitter))
    places = [world.gather(army.units, sf.Transform)[0].position for _, army, _ in sides]
    for us, (_, army, sparks) in enumerate(sides):
        ours, theirs, enemies = places[us], places[1 - us], sides[1 - us][1].units
        thinking = np.flatnonzero(army.units % TURNS == world.time.tick % TURNS)
        here = ours[thinking]
        target, distance = sf.nearest(here, theirs)
        aim = (theirs[target] - here) / np.maximum(distance, 0.01)[:, None]
        advance = aim * (distance > STAND_OFF)[:, None]
        steer(world, army.units[thinking], here, advance, ours)
        strike(world, army, sparks, enemies, theirs)
        front = np.argsort(distance, kind="stable")[: army.volley]
        firing = front[distance[front] < RANGE]
        shoot(world, army, here[firing], aim[firing])


def steer(
    world: sf.World, units: NDArray[np.int64], here: Floats, ways: Floats, friends: Floats
) -> None:
    """Head for a point on the ground that is along `ways`, and away from close friends."""
    unit, friend = sf.pairs_within(here, SPACING, friends).T
    away = here[unit] - friends[friend]
    gap = np.sqrt((away * away).sum(axis=1, keepdims=True))
    velocity = WALK * ways
    velocity[unit[(away * ways[unit]).sum(axis=1) < -0.5]] *= 0.1  # A friend is just ahead.
    np.add.at(velocity, unit, 3 * (SPACING - gap) * away / np.maximum(gap, 0.01))
    seconds = TURNS * world.time.dt
    goal = on_ground(world, here + velocity * seconds)
    world.scatter(units, Unit, velocity=(goal - here) / seconds)


def shoot(world: sf.World, army: Army, muzzles: Floats, aim: Floats) -> None:
    """Shots fly straight and the ground stands still, so one ray finds where each would land."""
    way = aim + world.rng.uniform((-0.1, -0.04, -0.1), (0.1, 0.06, 0.1), aim.shape)
    way /= np.sqrt((way * way).sum(axis=1, keepdims=True))
    x, y, z = way.T
    from_minus_z = np.column_stack([y, -x, 0 * z, 1 - z])  # The quaternion that turns it to `way`.
    poses = sf.Transform.many(position=muzzles, rotation=from_minus_z)
    ground = sf.cast_rays(world, muzzles, way, RANGE)
    shots = Shot.many(home=army.home, velocity=way * SHOT_SPEED, to_ground=ground.distance)
    world.spawn_many(len(way), poses, shots, army.shot_look)


def strike(
    world: sf.World, army: Army, sparks: sf.Emitter, enemies: NDArray[np.int64], places: Floats
) -> None:
    """Each of the army's shots ends in an enemy, in the ground, or at the end of its range."""
    for pose, shot in world.columns(sf.Transform, Shot):
        ours = np.flatnonzero(shot.home == army.home)
        points, flown = pose.position[ours], shot.flown[ours]
        victim, _ = sf.nearest(points, places, within=REACH)
        world.scatter(enemies[victim[victim >= 0]], Unit, add=True, health=-1.2)
        struck = (victim >= 0) | (flown >= shot.to_ground[ours])
        sparks.burst_at(points[struck], 2)
        shot.flown[ours[struck]] = RANGE  # `move` despawns them.


def move(world: sf.World) -> None:
    dt = world.time.dt
    for pose, unit in world.columns(sf.Transform, Unit):
        pose.position += unit.velocity * dt
    for pose, shot in world.columns(sf.Transform, Shot):
        pose.position += shot.velocity * dt
        shot.flown += SHOT_SPEED * dt
        world.despawn_many(shot.entities[shot.flown > RANGE])


def replace_the_fallen(world: sf.World) -> None:
    if world.time.tick % 4:  # Four steps' losses cost little more to replace than one's.
        return
    for _, army, sparks in world.query(Army, sf.Emitter):
        fallen = world.gather(army.units, Unit)[0].health <= 0
        sparks.burst_at(world.gather(army.units[fallen], sf.Transform)[0].position, 30)
        world.despawn_many(army.units[fallen])
        army.units = army.units[~fallen]
        enlist(world, army, 48, 52)


RULES = [fight, move, replace_the_fallen]
game = sf.Game(
    setup,
    fixed=RULES,
    frame=[pause_on_space, quit_on_escape],
    types=[Army, Unit, Shot],
    title="Stepframe: battle",
)

if __name__ == "__main__":
    game.run()
