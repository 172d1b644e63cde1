"""Walk to the gold post, and touch no crate or wall: a game, and two environments to learn in.

python examples/learning/reach.py
"""

import math
from dataclasses import dataclass
from functools import partial

import gymnasium
import layouts
import numpy as np

import stepframe as sf
from stepframe import learning

REPEAT, TICKS = 4, 60 * layouts.SECONDS
EYES = learning.RayFan(layouts.RAYS, distance=layouts.SIGHT, offset=(0, layouts.EYE, 0))
ROOMS_IN_A_ROW, ROOM_PITCH = 32, 2 * layouts.HALF + 4

CUBE, SOLID = sf.Mesh.cube(), sf.Collider.box()
GRASS = sf.Renderable(CUBE, sf.Material("#8fa37a"))
STONE = sf.Renderable(CUBE, sf.Material("#8a8f9c"))
WOOD = sf.Renderable(CUBE, sf.Material("#b9824a"))
BODY = sf.Renderable(sf.Mesh.sphere(0.4), sf.Material("#2f6fe0"))
POST = sf.Renderable(CUBE, sf.Material("gold", emissive="#806000"))


@dataclass
class Rooms:
    """Each array has a row for each room, and so for each agent."""

    middles: np.ndarray
    heroes: np.ndarray
    posts: np.ndarray
    crates: np.ndarray
    goals: np.ndarray
    distances: np.ndarray
    """From the hero to the goal."""
    gains: np.ndarray
    """How much nearer the latest step brought it."""
    crashed: np.ndarray
    last_tick: int = TICKS
    """Of the present room, in the game that is played."""


def build(world, count):
    row, column = np.divmod(np.arange(count), ROOMS_IN_A_ROW)
    middles = np.stack([column, 0 * row, row], axis=1) * ROOM_PITCH

    def spawn_in_each_room(blocks, look):
        places, sizes = np.array(blocks).swapaxes(0, 1)
        places = (middles[:, None] + places).reshape(-1, 3)
        poses = sf.Transform.many(position=places, scale=np.tile(sizes, (count, 1)))
        return world.spawn_many(len(places), poses, SOLID, look).reshape(count, -1)

    spawn_in_each_room([layouts.FLOOR], GRASS)
    spawn_in_each_room(layouts.WALLS, STONE)
    crates = spawn_in_each_room([((0, 0, 0), layouts.CRATE)] * layouts.CRATES, WOOD)
    heroes = world.spawn_many(count, sf.Transform(), sf.Character())
    posts = world.spawn_many(count, sf.Transform(scale=(0.4, 4, 0.4)), POST)
    for hero in heroes:
        world.spawn(sf.Transform((0, 0.9, 0), scale=(1, 2.2, 1)), BODY, parent=hero)
    blank = np.zeros((count, 3), np.float32), np.zeros(count), np.zeros(count)
    world.set_resource(Rooms(middles, heroes, posts, crates, *blank, np.zeros(count, bool)))
    furnish(world, np.arange(count))

    sun = sf.Transform(rotation=sf.Quat.from_euler(-1.0, 0.5))
    world.spawn(
        sun, sf.DirectionalLight(intensity=2.2, shadows=True), sf.AmbientLight(intensity=0.4)
    )
    eye = sf.Transform((0, 19, 9.5))
    eye.look_at((0, 0, 0.8))
    world.spawn(eye, sf.Camera(0.9))


def furnish(world, agents):
    """Give these agents new rooms."""
    rooms = world.resource(Rooms)
    crates, starts, goals = layouts.draw_rooms(world.rng, len(agents))
    middles = rooms.middles[agents]
    places = (crates + middles[:, None]).reshape(-1, 3)
    world.scatter(rooms.crates[agents].ravel(), sf.Transform, position=places)
    world.scatter(rooms.heroes[agents], sf.Transform, position=middles + starts)
    world.scatter(rooms.posts[agents], sf.Transform, position=middles + goals)
    rooms.goals[agents] = middles + goals
    rooms.distances[agents] = np.linalg.norm(goals - starts, axis=1)
    rooms.crashed[agents] = False


def note_crashes(world):
    """Heroes are younger than all that they meet, so each is the `b` of its contacts."""
    for contact in world.events(sf.ContactBegan):
        if contact.normal[1] < 0.5:  # It is not the floor.
            rooms = world.resource(Rooms)
            rooms.crashed[rooms.heroes.searchsorted(contact.b)] = True


# Many agents, each in a room of its own. These functions work on all of them at once.


def walk_all(world, actions):
    x, y = actions.T
    speeds = layouts.SPEED / np.maximum(np.sqrt(x * x + y * y), 1)
    (heroes,) = next(world.columns(sf.Character))
    heroes.move(np.column_stack([speeds * x, 0 * x, -speeds * y]))


def ways_to_goals(world):
    poses, _ = next(world.columns(sf.Transform, sf.Character))
    return (world.resource(Rooms).goals - poses.position)[:, ::2]


def measure_all(world):
    rooms = world.resource(Rooms)
    x, z = ways_to_goals(world).T
    distances = np.sqrt(x * x + z * z)
    rooms.gains, rooms.distances = rooms.distances - distances, distances


def observe_all(world):
    rooms = world.resource(Rooms)
    distances = rooms.distances[:, None]
    headings = ways_to_goals(world) / (distances + 1e-6)
    return np.hstack([EYES.fractions(world, rooms.heroes), headings, distances / layouts.HALF])


def have_arrived(world):
    return world.resource(Rooms).distances < layouts.NEAR_ENOUGH


def are_done(world):
    return have_arrived(world) | world.resource(Rooms).crashed


def reward_all(world):
    rooms = world.resource(Rooms)
    return layouts.reward_for(rooms.gains, have_arrived(world), rooms.crashed)


def make_vector_env(agents, repeat=REPEAT, **options):
    return learning.VectorEnv(
        sf.Game(partial(build, count=agents), late=[note_crashes, measure_all], types=[Rooms]),
        agents,
        observe=observe_all,
        act=walk_all,
        reward=reward_all,
        done=are_done,
        reset=furnish,
        info=lambda world: {"is_success": have_arrived(world)},
        action_space=gymnasium.spaces.Box(-1, 1, (2,)),
        repeat=repeat,
        max_steps=TICKS // repeat,
        **options,
    )


# One player, who is a person or an agent. For one of anything, plain numbers are quicker.


def walk(world):
    x, y = world.input.axis2("move")
    speed = layouts.SPEED / max(math.sqrt(x * x + y * y), 1)
    world.get(world.resource(Rooms).heroes.item(), sf.Character).move((speed * x, 0, -speed * y))


def way_to_goal(world):
    rooms = world.resource(Rooms)
    x, _, z = world.get(rooms.heroes.item(), sf.Transform).position.tolist()
    return rooms.goals.item(0) - x, rooms.goals.item(2) - z


def measure(world):
    rooms, (x, z) = world.resource(Rooms), way_to_goal(world)
    distance = math.sqrt(x * x + z * z)
    rooms.gains[0], rooms.distances[0] = rooms.distances.item() - distance, distance


def observe(world):
    rooms, (x, z) = world.resource(Rooms), way_to_goal(world)
    distance = rooms.distances.item()
    goal = x / (distance + 1e-6), z / (distance + 1e-6), distance / layouts.HALF
    return np.concatenate([EYES.fractions(world, rooms.heroes.item()), goal], dtype=np.float32)


def has_arrived(world):
    return world.resource(Rooms).distances.item() < layouts.NEAR_ENOUGH


def is_done(world):
    return has_arrived(world) or world.resource(Rooms).crashed.item()


def reward(world):
    rooms = world.resource(Rooms)
    return layouts.reward_for(rooms.gains.item(), has_arrived(world), rooms.crashed.item())


def go_on(world):
    """When the game is played, and not an episode, each room leads to another."""
    rooms = world.resource(Rooms)
    if is_done(world) or world.time.tick > rooms.last_tick:
        rooms.last_tick = world.time.tick + TICKS
        furnish(world, np.arange(1))
        for entity in (*rooms.heroes, *rooms.posts, *rooms.crates[0]):
            world.poses.snap(entity)


def make_game(*features):
    return sf.Game(
        partial(build, count=1),
        fixed=[go_on, walk],
        late=[note_crashes, measure],
        actions={"move": [sf.WASD, sf.LEFT_STICK]},
        types=[Rooms],
        features=features,
        title="Reach the post",
    )


def make_env(repeat=REPEAT, **options):
    return learning.Env(
        make_game(),
        observe=observe,
        reward=reward,
        done=is_done,
        actions=["move"],
        repeat=repeat,
        max_steps=TICKS // repeat,
        **options,
    )


if __name__ == "__main__":
    make_game().run()
