"""A step of walking agents: on the level of 100 m, and in the open beside pyrvo (RVO2).

    python benchmarks/crowds.py [COUNT]

Times are CPU milliseconds of a whole `world.step()`. On the level, each agent is sent to another
room as soon as it arrives. pyrvo has no paths, so the two are compared on a field without walls,
where everyone walks to a random place.
"""

import importlib.util
import sys
import time

import nav_levels
import numpy as np

import stepframe as sf

STEPS, SPEED, RADIUS = 900, 3.0, 0.3


def places_in_rooms(rng, count):
    """Each is in the clear middle of a room, and no two are within 0.7 m."""
    spots = rng.permutation(200 * 9)[:count] if count <= 200 * 9 else np.arange(count) % 1800
    middles = [nav_levels.middle_of(at // 10 % 10, at % 10, at // 100) for at in spots // 9]
    return middles + 0.7 * np.stack([spots % 3 - 1, 0 * spots, spots % 9 // 3 - 1], axis=1)


def spawn_agents(world, starts, character=False):
    kinds = [sf.Character()] if character else []
    world.spawn_many(len(starts), sf.Transform.many(position=starts), sf.NavAgent(SPEED), *kinds)
    world.step()


def timed(step, before=lambda: None):
    times = []
    for _ in range(STEPS):
        before()
        began = time.thread_time()
        step()
        times.append(1000 * (time.thread_time() - began))
    return np.array(times)


def report(name, times, more=""):
    figures = np.median(times), np.percentile(times, 95), times.max()
    print("{:34} median {:6.2f}   95% {:6.2f}   worst {:6.2f}".format(name, *figures), more)


def on_the_level(name, mesh, count, character=False, chase=False):
    rng, world = np.random.default_rng(0), sf.Game(nav_levels.spawn_level).start()
    world.set_resource(mesh)
    places = places_in_rooms(rng, max(count, 1800))
    spawn_agents(world, places[:count], character)

    def give_orders():
        for (agents,) in world.columns(sf.NavAgent):
            if chase:  # A point that circles in the middle of one room.
                turn = world.time.tick / 30
                agents.go_to(np.add(nav_levels.middle_of(5, 5), (np.cos(turn), 0, np.sin(turn))))
            else:
                agents.go_to(rng.permutation(places)[:count], where=agents.status != "walking")

    report(name, timed(world.step, give_orders))


def field(count):
    """Starts on a grid of 2 m, and the same places in another order."""
    side = int(np.ceil(count**0.5))
    starts = 2.0 * np.stack([np.arange(count) % side, np.zeros(count), np.arange(count) // side], 1)
    return starts, np.random.default_rng(0).permutation(starts)


def outcome(places, goals):
    return f"{np.mean(np.linalg.norm(places - goals, axis=1)):.1f} m left on average"


def ours_in_the_open(count):
    starts, goals = field(count)
    world, far = sf.Game(lambda world: None).start(), starts.max() + 10
    corners = [(-10, 0, -10), (-10, 0, far), (far, 0, far), (far, 0, -10)]
    world.set_resource(sf.NavMesh(corners, [(0, 1, 2, 3)]))
    spawn_agents(world, starts)
    ((transforms, agents),) = world.columns(sf.Transform, sf.NavAgent)
    agents.go_to(goals)
    report("open field", timed(world.step), outcome(transforms.position, goals))


def pyrvo_in_the_open(count):
    import pyrvo

    starts, goals = (each[:, ::2] for each in field(count))
    simulator = pyrvo.RVOSimulator(1 / 60, 3.0, 10, 1.0, 1.0, RADIUS, SPEED)
    agents = [simulator.add_agent(tuple(each)) for each in starts]
    bare = []

    def places():
        return np.array([(at.x, at.y) for at in map(simulator.get_agent_position, agents)])

    def step():
        ways = goals - places()
        ways *= SPEED / np.maximum(np.linalg.norm(ways, axis=1, keepdims=True), SPEED / 60)
        for agent, way in zip(agents, ways.tolist(), strict=True):
            simulator.set_agent_pref_velocity(agent, tuple(way))
        began = time.thread_time()
        simulator.do_step()
        bare.append(1000 * (time.thread_time() - began))

    report("open field, pyrvo", timed(step), outcome(places(), goals))
    report("  of which its do_step", np.array(bare))


def main(count):
    mesh = sf.NavMesh.bake(sf.Game(nav_levels.spawn_level).start())
    print(f"{count} agents, {mesh}")
    on_the_level("level, Transforms", mesh, count)
    on_the_level("level, all chasing one point", mesh, count, chase=True)
    on_the_level("level, Characters, with physics", mesh, count, character=True)
    ours_in_the_open(count)
    if importlib.util.find_spec("pyrvo"):
        pyrvo_in_the_open(count)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
