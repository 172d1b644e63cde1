"""A crowd is the same after a rollback, a save or a trip over the network."""

import io

import numpy as np
import pytest

import stepframe as sf
from stepframe import learning, testing
from stepframe.engine.navigation.crowd_route import ROUTE
from stepframe.systems.navigation.routes import paths_of
from support.crowds import Walk, field, furnish, rooms, scattered, send, world_of
from support.nav_layouts import mesh_of, random_cells

YARD = """
    ....#....
    ....0....
    ....#....
    ....#....
"""


def setup(world):
    """Both kinds of body go both ways, by a door or a link, past one who stands."""
    ends = (3.5, 0, 3.5), (5.5, 0, 3.5)
    door = world.spawn(sf.NavDoor(open=True), name="door")
    link = world.spawn(sf.Transform(ends[0]), sf.NavLink(ends[1]))
    mesh = mesh_of(
        YARD, doors=[door], link_ends=[ends], link_both_ways=[True], link_entities=[link]
    )
    furnish(world, mesh, field()[1])
    for i, start in enumerate(scattered(np.random.default_rng(0), 8, (0.5, 0.5), (3.5, 3.5))):
        ends = start, np.add(start, (5, 0, 0))
        send(world, *ends[:: 1 if i % 3 else -1], character=bool(i % 2), turn_speed=8)
    send(world, (4.5, 0, 1.5), None)


def meddle(world):
    tick = world.time.tick
    world.get(world.find("door"), sf.NavDoor).open = tick % 24 < 17
    if tick == 8:
        world.despawn(min(entity for entity, _ in world.query(sf.NavAgent)))
        send(world, (0.5, 0, 0.5), (8, 0, 1))
    for _, agents in world.columns(sf.Character, sf.NavAgent) if tick > 20 else ():
        agents.go_to((2 + tick / 30, 0, 2))


def game():
    return sf.Game(setup, fixed=[meddle], hz=20, players=3)


def checksums(world, steps):
    return [world.step() or world.checksum() for _ in range(steps)]


def test_a_crowd_is_deterministic():
    testing.assert_deterministic(game(), steps=27)


@pytest.mark.parametrize("tick", [0, 7, 18])
def test_a_crowd_saved_in_mid_walk_goes_on_alike_in_a_fresh_game(tick):
    world, file = game().start(), io.BytesIO()
    checksums(world, tick)
    world.save(file)
    file.seek(0)

    loaded = game().load(file)

    assert checksums(loaded, 15) == checksums(world, 15)


def test_a_crowd_that_is_rolled_back_in_every_step_goes_on_as_an_unbroken_one():
    world, found = game().start(), []
    for _ in range(27):
        snapshot = world.snapshot()
        world.step(2)
        world.restore(snapshot)
        found += checksums(world, 1)

    assert found == checksums(game().start(), 27)


def test_each_episode_of_an_environment_has_the_same_crowd():
    def observe(world):
        return world.world_position(np.array([entity for entity, _ in world.query(sf.NavAgent)]))

    env = learning.Env(
        sf.Game(setup, actions={"jump": "space"}, hz=20), observe=observe, reward=lambda world: 0
    )
    episodes = []
    for _ in range(2):
        env.reset(seed=0)
        episodes.append([env.step(env.action_space.sample())[0] for _ in range(15)])

    assert np.array_equal(*episodes)
    assert abs(episodes[0][-1] - episodes[0][0]).max() > 1


def test_worlds_that_share_a_mesh_do_not_disturb_each_other():
    world, other, found = game().start(), game().start(), []
    other.set_resource(world.resource(sf.NavMesh))
    other.step(11)
    for _ in range(27):
        other.step()
        found += checksums(world, 1)

    assert found == checksums(game().start(), 27)


def test_a_route_keeps_the_size_and_the_first_byte_that_saves_have():
    assert ROUTE.itemsize == 448
    assert ROUTE.fields["version"] == (np.uint8, 0)


def test_a_route_of_another_version_is_planned_again_whatever_its_bytes_say():
    world = world_of(*rooms())
    walker = send(world, (-3, 0, 3), (3, 0, 3))
    world.step(20)
    route = world.get(walker, sf.NavAgent)._route.view(ROUTE)
    route["target"] = 9, 0, -3
    route["version"] += 1

    walk = Walk(world, [walker], 3)

    assert walk.arrivals == {walker: 1}
    assert walk.end[0] == pytest.approx((3, 0, 3), abs=1e-3)


def test_the_scene_of_those_tests_has_jumps_and_pushes_in_it():
    world, has_jumped, has_given_way = game().start(), False, False
    for _ in range(27):
        world.step()
        for (agents,) in world.columns(sf.NavAgent):
            has_jumped |= agents.link.any()
            has_given_way |= agents._route.view(ROUTE)["is_away"].any()

    assert has_jumped
    assert has_given_way


def test_a_crowd_stays_in_step_in_a_match_with_a_late_joiner():
    match = testing.Match(game(), 2, loss=0.1)
    match.advance(0.6)
    match.join()
    match.advance(0.5)
    match.settle()

    assert len({peer.world.checksum() for peer in match.peers}) == 1


@pytest.mark.parametrize("seed", range(3))
def test_whatever_a_damaged_save_holds_for_a_route_agents_obey_new_orders(seed):
    rng, world = np.random.default_rng(seed), sf.Game(setup).start()
    entities = [entity for entity, _ in world.query(sf.NavAgent)]
    odd_floats = [np.nan, np.inf, -np.inf, -1, 0, 1e30, 5e8, 3]
    odd_integers = [-(2**31), 2**31 - 1, -3, -2, -1, 0, 1, 2, 5, 20, 33, 64, 65]

    for _ in range(250):
        world.step()
        paths_of(world)
        agent = world.get(rng.choice(entities), sf.NavAgent)
        for name in rng.choice([name for name in ROUTE.names if name != "mesh"], 3):
            part = agent._route.view(ROUTE)[name].reshape(-1)
            value = rng.choice(odd_floats if part.dtype.kind == "f" else odd_integers)
            part[rng.integers(min(len(part), 5))] = value.astype(part.dtype)
        agent._status = rng.choice([1, 1, 1, 2, 3, 200])
        agent.link = rng.choice([0, 0, 0, 2, -7])

    for (characters,) in world.columns(sf.Character):
        characters.velocity = 0, 0, 0
    for i, entity in enumerate(entities):
        world.get(entity, sf.Transform).position = i % 3 + 0.5, 0, i // 3 + 0.5
        world.get(entity, sf.NavAgent).go_to((i % 3 + 6, 0, i // 3 + 0.5))
    walk = Walk(world, entities, 15)
    assert walk.arrivals == dict.fromkeys(entities, 1)


def test_a_thousand_orders_at_once_are_searched_over_several_steps_and_none_is_forgotten():
    rng = np.random.default_rng(0)
    cells = random_cells(rng, 60, 0.15)
    cells[[0, -1]] = cells[:, 0] = "."
    world = world_of(mesh_of(cells))
    starts = np.insert(rng.uniform((0, 0), (60, 1), (1000, 2)), 1, 0, axis=1)
    world.spawn_many(1000, sf.Transform.many(position=starts), sf.NavAgent(avoids=False))
    ((agents,),) = world.columns(sf.NavAgent)
    agents.go_to(np.add(starts[::-1], (0, 0, 59)))
    under_way = []

    while len(under_way) < 200 and 1000 not in under_way:
        world.step()
        under_way.append(agents.velocity.any(axis=1).sum())

    assert 0 < under_way[0] < 200
    assert under_way[-1] == 1000
