"""Agents that jump and drop."""

import numpy as np
import pytest

import stepframe as sf
from stepframe.systems.navigation.routes import paths_of
from support.crowds import Walk, scattered, send, world_of

either_body = pytest.mark.parametrize("character", [False, True], ids=["transform", "character"])


def two_ledges(gap, rise, both_ways=True):
    """One ends at x = 0, and the other begins `gap` farther on and `rise` higher."""
    world = world_of(None, [((-4, -3, 0), (8, 6, 8)), ((gap + 4, rise - 3, 0), (8, 6, 8))])
    ends = (-0.5, 0, 0), (gap + 0.5, rise, 0)
    link = world.spawn(sf.Transform(ends[0]), sf.NavLink(ends[1], both_ways=both_ways))
    world.set_resource(sf.NavMesh.bake(world))
    return world, link


def until_in_the_air(world, entity):
    for _ in range(300):
        world.step()
        if world.world_position(entity)[0] > 0.5:
            return
    pytest.fail("It never took off.")


@either_body
@pytest.mark.parametrize(("gap", "rise"), [(1.5, 0), (3, 0), (0, 1.5), (0, -2.5), (2, 1), (2, -1)])
def test_an_agent_crosses_a_link_through_the_air_and_says_so_meanwhile(character, gap, rise):
    world, link = two_ledges(gap, rise)
    entity = send(world, (-2, 0, 1), (gap + 2, rise, -1), character)
    agent, places, links = world.get(entity, sf.NavAgent), [], []

    while agent.status == "walking" and len(places) < 400:
        world.step()
        places.append(world.world_position(entity))
        links.append(agent.link)

    places, links = np.array(places), np.array(links)
    assert places[-1] == pytest.approx((gap + 2, rise, -1), abs=0.02)
    assert links[np.flatnonzero(np.diff(links, prepend=-1))].tolist() == [0, link, 0]
    assert (links[(places[:, 0] > -0.2) & (places[:, 0] < gap + 0.2)] == link).all()
    assert np.linalg.norm(np.diff(places[:, :: 1 + character], axis=0), axis=1).max() < 3.001 / 60
    assert places[places[:, 0] < 0, 1].min() > -0.1
    assert places[places[:, 0] > gap, 1].min() > rise - 0.1


@pytest.mark.parametrize("speed", [3, 6])
def test_a_character_jumps_onto_a_high_balcony_without_hitting_its_underside(speed):
    world = world_of(None, [((0, -0.5, 0), (6, 1, 4)), ((1.5, 4.1, 0), (3, 0.2, 4))], hz=30)
    world.spawn(sf.Transform((-0.4, 0, 0)), sf.NavLink((0.8, 4.2, 0)))
    world.set_resource(sf.NavMesh.bake(world))
    entity = send(world, (-1, 0, 0), (2, 4.2, 0), character=True, speed=speed)

    assert Walk(world, [entity], 2.5).arrivals == {entity: 1}


@pytest.mark.parametrize("speed", [12, 25])
def test_a_fast_transform_keeps_to_a_steep_arc(speed):
    world = world_of(None, [((-2, -3, 0), (4, 6, 4)), ((2, -6, 0), (4, 6, 4))], hz=30)
    world.spawn(sf.Transform((-0.4, 0, 0)), sf.NavLink((0.6, -3, 0)))
    world.set_resource(sf.NavMesh.bake(world))
    entity = send(world, (-1, 0, 0), (1, -3, 0), speed=speed)

    walk = Walk(world, [entity], 1)

    assert walk.arrivals == {entity: 1}
    assert walk.speeds.max() < speed * 1.001


def test_a_character_drops_without_jumping_first():
    world, _ = two_ledges(0, -2.5)
    entity = send(world, (-2, 0, 0), (2, -2.5, 0), character=True)

    assert Walk(world, [entity], 5).tracks[..., 1].max() < 0.01


@pytest.mark.parametrize("speed", [0.5, 1.5])
def test_a_slow_character_floats_across_and_does_not_soar(speed):
    world, _ = two_ledges(2, 0)
    entity = send(world, (-0.6, 0, 0), (2.6, 0, 0), character=True, speed=speed)

    walk = Walk(world, [entity], 9)

    assert walk.arrivals == {entity: 1}
    assert walk.tracks[..., 1].max() == pytest.approx(1.5, abs=0.1)
    assert abs(walk.velocities[..., 0]).max() < speed + 1e-3


def test_a_character_without_gravity_flies_across():
    world, _ = two_ledges(2, 1)
    entity = send(world, (-2, 0, 0), (4, 1, 0), character=True)
    world.get(entity, sf.Character).gravity_scale = 0

    assert Walk(world, [entity], 5).arrivals == {entity: 1}


def test_a_link_one_way_is_no_way_back():
    world, _ = two_ledges(2, 0, both_ways=False)
    entity = send(world, (4, 0, 0), (-2, 0, 0))

    assert Walk(world, [entity], 1).refusals == {entity: 1}


def test_a_link_that_is_despawned_ahead_of_an_agent_is_not_taken():
    world, link = two_ledges(2, 0)
    entity = send(world, (-4, 0, 0), (4, 0, 0))
    Walk(world, [entity], 0.3)
    assert paths_of(world)[0][1:, 0] == pytest.approx((-0.5, 2.5, 4))

    world.despawn(link)
    walk = Walk(world, [entity], 3)

    assert walk.refusals == {entity: 1}
    assert walk.end[0, 0] < -3


@either_body
@pytest.mark.parametrize("change", ["stop", "go back", "despawn the link", "bake again"])
def test_an_agent_in_the_air_lands_whatever_happens(character, change):
    world, link = two_ledges(2, 0)
    entity = send(world, (-1, 0, 0), (4, 0, 0), character)
    agent = world.get(entity, sf.NavAgent)
    until_in_the_air(world, entity)

    if change == "stop":
        agent.stop()
    elif change == "go back":
        agent.go_to((-2, 0, 0))
    elif change == "despawn the link":
        world.despawn(link)
    else:
        world.set_resource(sf.NavMesh.bake(world, radius=0.35))
    walk = Walk(world, [entity], 3.5, until_done=False)

    x = {"stop": 2.5, "go back": -2}.get(change, 4)
    assert walk.end[0] == pytest.approx((x, 0, 0), abs=0.05)
    assert walk.tracks[..., 0].max() > 2.4
    assert (agent.link, walk.refusals) == (0, {})


@either_body
def test_an_agent_that_is_teleported_in_the_air_walks_on_from_there(character):
    world, _ = two_ledges(2, 0)
    entity = send(world, (-1, 0, 0), (4, 0, 3), character)
    until_in_the_air(world, entity)

    world.get(entity, sf.Transform).position = 7, 0, 3
    walk = Walk(world, [entity], 3)

    assert walk.arrivals == {entity: 1}
    assert walk.tracks[..., 0].min() > 3.9


@either_body
@pytest.mark.parametrize("rise", [0, 1])
def test_a_crowd_takes_turns_at_a_link_from_both_sides(character, rise):
    (world, _), rng = two_ledges(1.5, rise), np.random.default_rng(0)
    low = scattered(rng, 12, (-7, -3), (-2, 3))
    high = scattered(rng, 12, (3.5, -3), (8.5, 3))
    high[:, 1] = rise
    ends = [*zip(low[:6], high[6:], strict=True), *zip(high[:6], low[6:], strict=True)]
    entities = [send(world, *each, character) for each in ends]

    walk = Walk(world, entities, 30)

    assert walk.arrivals == dict.fromkeys(entities, 1)
    assert walk.tracks[..., 1].min() > -0.1
