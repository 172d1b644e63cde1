"""The characters. All have the same joints, and so share their clips, heads and feet."""

import stepframe as sf
from stepframe.demos import figure, knight
from stepframe.demos.dungeon import art, style
from stepframe.demos.dungeon.parts import HAND, Bag, Fighter, Foe, Hermit

RUN = 5.0
"""The hero's speed, in metres a second."""
EYES = sf.Vec3(0, 1.6, 0)
DAMAGE = {"sword": 10, "runeblade": 16}


def bring_to_life(world: sf.World, who: int, height: float = 1.8) -> None:
    world.add(who, sf.Character(height=height, radius=0.2 * height, gravity_scale=2))
    world.add(who, sf.LookAt("head", offset=EYES))
    world.add(who, sf.Feet(["left_foot", "right_foot"]))
    world.add(who, sf.Tint())
    world.get(who, sf.Animator).blend({0: "idle", 1.8: "walk", RUN: "run"})


def spawn_dressed(world: sf.World, outfit: art.Outfit, *components: object, name: str) -> int:
    root = world.spawn(sf.Animator(figure.CLIPS), *components, name=name)
    for joint, entity in figure.spawn_joints(world, root).items():
        if joint in outfit:
            world.add(entity, outfit[joint])
    return root


def spawn_hero(world: sf.World, pose: sf.Transform) -> None:
    # The agent is for the cut-scene. With no goal, it leaves the walking to the player.
    agent = sf.NavAgent(2.5, turn_speed=8, avoids=False)
    hero = knight.spawn_knight(world, pose, agent, Fighter(health=100, full_health=100))
    bring_to_life(world, hero)
    world.spawn(sf.Transform((0, 2.4, 1)), art.glow(), parent=hero)


def arm_hero(world: sf.World) -> None:
    """With whatever the bag says is in his hand."""
    hero = world.find("hero")
    weapon = world.get(hero, Bag).items[HAND] or "sword"
    world.get(hero, Fighter).damage = DAMAGE[weapon]
    world.add(world.find("sword", under=hero), art.BLADES[weapon])


def spawn_hermit(world: sf.World, pose: sf.Transform) -> None:
    hermit = spawn_dressed(world, art.HERMIT, pose, Hermit(), name="hermit")
    bring_to_life(world, hermit)
    world.add(world.find("spine", under=hermit), sf.JointOffset(rotation=art.STOOP))


def spawn_foe(
    world: sf.World,
    pose: sf.Transform,
    name: str,
    outfit: art.Outfit,
    health: int,
    damage: int,
    speed: float,
) -> None:
    size = float(pose.scale.y)
    fighter = Fighter(health=health, full_health=health, damage=damage)
    agent = sf.NavAgent(speed, stop_distance=1.1 * size, turn_speed=9)
    foe = spawn_dressed(world, outfit, pose, fighter, agent, name=name)
    bring_to_life(world, foe, 1.8 * size)
    knight.spawn_sword(world, foe, art.RUSTY_SWORD)
    above = (
        sf.Pin(offset=(0, 2.05 * size, 0), walls=art.STONE_LAYER),
        sf.Hud(size=(54 * size * size, 7), opacity=0),
    )
    bar = world.spawn(*above, sf.Bar(1, style.RED, back_color=style.INK, radius=3), parent=foe)
    world.add(foe, Foe(bar=bar))


def spawn_skeleton(world: sf.World, pose: sf.Transform) -> None:
    pace = world.rng.uniform(2.4, 3.2)
    spawn_foe(world, pose, "skeleton", art.SKELETON, health=40, damage=8, speed=pace)


def spawn_king(world: sf.World, pose: sf.Transform) -> None:
    pose.scale = sf.Vec3(1.45, 1.45, 1.45)
    spawn_foe(world, pose, "king", art.KING, health=240, damage=22, speed=2.2)


SPAWNERS = {
    "hero": spawn_hero,
    "hermit": spawn_hermit,
    "skeleton": spawn_skeleton,
    "king": spawn_king,
}


def animate(world: sf.World) -> None:
    """Legs keep pace with the ground, whether a player, an agent or a script is steering."""
    for body, animator in world.columns(sf.Character, sf.Animator):
        pace = (body.velocity * (1, 0, 1)).length()
        animator.blend_value += (pace - animator.blend_value) * min(12 * world.time.dt, 1)


def nearest(world: sf.World, kind: type, within: float) -> int:
    """The entity with that component that is nearest to the hero, other than himself, or 0."""
    here, found = world.world_position(world.find("hero")), [(within, 0)]
    # For a handful of entities, a query is quicker than columns.
    for entity, pose, _ in world.query(sf.Transform, kind, without=Bag):
        found.append((here.distance_to(pose.position), entity))
    return min(found)[1]


def turn_to(world: sf.World, who: int, point: sf.Vec3) -> sf.Step:
    ahead = (point - world.world_position(who)) * (1, 0, 1)
    return sf.Tween(who, sf.Transform, "rotation", sf.Quat.facing(ahead), 0.25)
