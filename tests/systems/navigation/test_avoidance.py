"""Agents keep out of each other's way."""

import numpy as np
import pytest

import stepframe as sf
from support.crowds import (
    RADIUS,
    Walk,
    field,
    rooms,
    scattered,
    send,
    through_the_door,
    world_of,
)
from support.nav_layouts import mesh_of

either_body = pytest.mark.parametrize("character", [False, True], ids=["transform", "character"])
APART = 2 * RADIUS - 0.02


def ring(count, radius):
    turns = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return radius * np.stack([np.cos(turns), 0 * turns, np.sin(turns)], axis=1)


def twitches(walk):
    """The share of moves in which a change of velocity of 0.5 m/s or so undoes the one before."""
    changes = np.diff(walk.velocities, axis=0)
    return ((changes[1:] * changes[:-1]).sum(axis=2) < -0.25).sum() / (walk.speeds > 0.01).sum()


@either_body
def test_two_that_meet_head_on_keep_right_and_hardly_slow_down(character):
    world = world_of(*field())
    east, west = (send(world, (-x, 0, 0), (x, 0, 0), character) for x in (5, -5))

    walk = Walk(world, [east, west], 5)

    assert walk.arrivals == {east: 1, west: 1}
    assert walk.closest() > 2 * RADIUS
    assert walk.seconds < 10 / 3 + 0.15
    assert walk.tracks[:, 0, 2].max() > 0.2 > -0.2 > walk.tracks[:, 1, 2].min()
    assert twitches(walk) == 0


@either_body
@pytest.mark.parametrize("count", [3, 4, 8, 40])
def test_a_circle_swaps_sides(character, count):
    world, starts = world_of(*field()), ring(count, 7)
    entities = [send(world, each, -each, character) for each in starts]

    walk = Walk(world, entities, 12)

    assert walk.arrivals == dict.fromkeys(entities, 1)
    assert walk.closest() > APART
    assert walk.speeds.max() < 3.001
    assert twitches(walk) < 0.03


@pytest.mark.parametrize("other", ["idle agent", "plain character", "agent that does not avoid"])
@either_body
def test_a_walker_goes_round_one_who_stands_and_does_not_move_it(character, other):
    world = world_of(*field())
    if other == "plain character":
        stander = world.spawn(sf.Transform(), sf.Character())
    else:
        stander = send(world, (0, 0, 0), None, avoids=other == "idle agent")
    walker = send(world, (-4, 0, 0), (4, 0, 0), character)

    walk = Walk(world, [walker, stander], 3)

    assert walk.arrivals == {walker: 1}
    assert walk.closest() > 2 * RADIUS
    assert walk.lengths[1] < 1e-6


def test_a_walker_dodges_a_hero_who_runs_at_it_and_an_idle_agent_is_not_pushed_by_one():
    def run(world):
        for _, character in world.query(sf.Character):
            character.move((-4, 0, 0))

    world = world_of(*field(), fixed=[run])
    hero = world.spawn(sf.Transform((5, 0, 0)), sf.Character())
    walker, idler = send(world, (-3, 0, 0), (6, 0, 0)), send(world, (-6, 0, 0), None)

    assert Walk(world, [walker, hero], 2).closest() > 2 * RADIUS
    assert not Walk(world, [idler], 1, until_done=False).speeds.any()


def test_one_who_does_not_avoid_goes_straight_and_the_others_make_way():
    world = world_of(*field())
    others = [send(world, (x, 0, 0.1), None) for x in (-1, 1)] + [
        send(world, (4, 0, 0), (-6, 0, 0))
    ]
    giant = send(world, (-4, 0, 0), (6, 0, 0), speed=1.5, radius=0.8, avoids=False)

    walk = Walk(world, [giant, *others], 8, until_done=False)

    assert not walk.tracks[:, 0, 2].any()
    assert np.linalg.norm(walk.tracks[:, 1:] - walk.tracks[:, :1], axis=2).min() > 1.08
    assert walk.end[1:3] == pytest.approx(walk.tracks[0, 1:3], abs=1e-3)


def test_agents_on_another_floor_do_not_count():
    square = [(-5, -5), (-5, 5), (5, 5), (5, -5)]
    corners = [(x, y, z) for y in (0, 2) for x, z in square]
    world = world_of(sf.NavMesh(corners, [(0, 1, 2, 3), (4, 5, 6, 7)]))
    entities = [send(world, (-2, 0, 0), (2, 0, 0)), send(world, (2, 2, 0), (-2, 2, 0))]

    walk = Walk(world, entities, 2)

    assert not walk.tracks[..., 2].any()
    assert walk.seconds == pytest.approx(4 / 3, abs=0.02)


def test_two_abreast_whose_paths_cross_do_not_lead_each_other_astray():
    world = world_of(*field())
    entities = [send(world, (-10, 0, -0.35 * way), (10, 0, 2 * way)) for way in (1, -1)]

    walk = Walk(world, entities, 4)

    assert walk.end[0, 2] > 0.5 > -0.5 > walk.end[1, 2]
    assert twitches(walk) < 0.01


def test_a_fast_walker_overtakes_a_slow_one():
    world = world_of(*field())
    slow, fast = send(world, (-3, 0, 0), (9, 0, 0), speed=1), send(world, (-6, 0, 0), (6, 0, 0))

    walk = Walk(world, [slow, fast], 4.3)

    assert walk.arrivals == {fast: 1}
    assert walk.closest() > 2 * RADIUS


def test_agents_that_start_on_one_spot_part():
    world = world_of(*field())
    entities = [send(world, (0, 0, 0), (6, 0, i - 6)) for i in range(12)]

    Walk(world, entities, 1)

    walk = Walk(world, entities, 6)
    assert walk.closest() > APART
    assert walk.arrivals == dict.fromkeys(entities, 1)


@either_body
@pytest.mark.parametrize("count", [5, 60])
def test_many_sent_to_one_point_all_arrive_around_it_and_then_stand_quite_still(character, count):
    world, starts = (
        world_of(*field()),
        scattered(np.random.default_rng(0), count, (-14, -5), (-4, 5)),
    )
    entities = [send(world, each, (4, 0, 0), character) for each in starts]

    walk = Walk(world, entities, 12)
    Walk(world, entities, 0.2, until_done=False)
    after = Walk(world, entities, 0.5, until_done=False)

    assert walk.arrivals == dict.fromkeys(entities, 1)
    assert walk.closest() > APART
    assert np.linalg.norm(after.end - (4, 0, 0), axis=1).max() < 0.5 * np.sqrt(count) + 0.3
    assert not after.speeds.any()
    assert not after.arrivals


@pytest.mark.parametrize("spacing", [0.3, 0.5, 0.65])
def test_a_group_whose_goals_are_too_tight_comes_to_rest(spacing):
    world = world_of(*field(), hz=30)
    starts = scattered(np.random.default_rng(0), 36, (-9, -4), (-3, 4))
    goals = [(spacing * (i % 6), 0, spacing * (i // 6)) for i in range(36)]
    entities = [send(world, *each) for each in zip(starts, goals, strict=True)]

    assert Walk(world, entities, 20).arrivals == dict.fromkeys(entities, 1)
    world.step(6 * 30)

    assert not Walk(world, entities, 0.3, until_done=False).speeds.any()


def test_those_sent_to_a_point_just_beyond_a_doorway_go_through_it():
    world = world_of(*rooms(), hz=30)
    starts = scattered(np.random.default_rng(0), 25, (-8, -4), (-2, 4))
    entities = [send(world, each, (2.5, 0, 0)) for each in starts]

    walk = Walk(world, entities, 20)

    assert walk.arrivals == dict.fromkeys(entities, 1)
    assert walk.end[:, 0].min() > -0.5


@either_body
def test_a_pack_that_chases_a_hero_surrounds_it_calmly_and_follows_when_it_leaves(character):
    hero_velocity = np.zeros(3)

    def play(world):
        world.get(hero, sf.Character).move(hero_velocity)
        for (agents,) in world.columns(sf.NavAgent):
            agents.go_to(world.world_position(hero))

    world = world_of(*field(), fixed=[play])
    hero = world.spawn(sf.Transform(), sf.Character())
    pack = [send(world, each, None, character) for each in ring(14, 6)]

    closing = Walk(world, [*pack, hero], 5, until_done=False)
    after = Walk(world, pack, 0.5, until_done=False)
    world.get(hero, sf.Transform).position = 6, 0, 0
    hero_velocity[2] = 1
    following = Walk(world, pack, 5, until_done=False)

    assert closing.arrivals == dict.fromkeys(pack, 1)
    assert closing.closest() > APART
    assert not after.speeds.any()
    assert not after.arrivals
    assert np.linalg.norm(following.end - world.world_position(hero), axis=1).max() < 3
    assert twitches(following) < 0.05
    assert sum(following.arrivals.values()) < 3 * len(pack)


@either_body
def test_an_idle_agent_in_a_doorway_gives_way_and_goes_back(character):
    world = world_of(*rooms())
    idler, walker = (
        send(world, (0, 0, 0), None, character),
        send(world, (-3, 0, 0), (4, 0, 0), character),
    )

    walk = Walk(world, [idler, walker], 6, until_done=False)

    assert walk.arrivals == {walker: 1}
    assert walk.closest() > APART
    assert walk.end == pytest.approx(np.array([(0, 0, 0), (4, 0, 0)]), abs=0.011)
    assert world.get(idler, sf.NavAgent).status == "idle"


def test_one_who_chases_a_slower_agent_arrives_behind_it_and_does_not_push_it():
    def chase(world):
        world.get(chaser, sf.NavAgent).go_to(world.world_position(quarry))

    world = world_of(*field(), fixed=[chase])
    chaser, quarry = send(world, (-3, 0, 0), None), send(world, (0, 0, 0), (9, 0, 0), speed=1)

    walk = Walk(world, [chaser, quarry], 4, until_done=False)

    assert walk.arrivals == {chaser: 1}
    assert walk.end[1] == pytest.approx((4, 0, 0), abs=0.3)
    assert np.linalg.norm(walk.end[1] - walk.end[0]) < 0.75


def test_a_walker_waits_for_a_hero_who_blocks_the_doorway():
    world = world_of(*rooms())
    hero, walker = world.spawn(sf.Transform(), sf.Character()), send(world, (-2, 0, 0), (2, 0, 0))

    waiting = Walk(world, [walker, hero], 4)
    world.despawn(hero)

    assert not waiting.arrivals
    assert waiting.closest() > 2 * RADIUS
    assert Walk(world, [walker], 2).arrivals == {walker: 1}


@either_body
@pytest.mark.parametrize(
    "places",
    [[(-0.5, 0, 1.4)], [(0.5, 0, 1.5)], [(0, 0, 1.6), (0, 0, 0.9)]],
    ids=["before", "behind", "two"],
)
def test_a_walker_goes_round_heroes_who_stand_by_the_corner_that_it_turns(character, places):
    world = world_of(*rooms(door=4), hz=30)
    heroes = [world.spawn(sf.Transform(place), sf.Character()) for place in places]
    walker = send(world, (-1, 0, 3), (1, 0, 3), character)

    walk = Walk(world, [walker, *heroes], 4)

    assert walk.arrivals == {walker: 1}
    assert walk.closest() > 2 * RADIUS


def test_a_walker_that_cannot_get_round_a_hero_does_not_pace_to_and_fro():
    world = world_of(*rooms(door=1.4), hz=30)
    world.spawn(sf.Transform((-0.3, 0, 0)), sf.Character())
    walker = send(world, (-2, 0, 1), (2, 0, 0))
    world.step(60)

    assert Walk(world, [walker], 2).lengths[0] < 0.01


@pytest.mark.parametrize(("width", "depth", "half"), [(0.27, 0.12, 0.12), (0.35, 0.12, 0.34)])
def test_one_who_stands_in_a_nook_of_a_passage_leads_the_way_out_and_goes_back(width, depth, half):
    sides = [(-3, 3, -3), (0, width, -half), (-depth, width, 0), (0, width, half), (-3, 3, 3)]
    corners = [(x, 0, z) for *xs, z in sides for x in xs]
    world = world_of(sf.NavMesh(corners, [(k, k + 2, k + 3, k + 1) for k in (0, 2, 4, 6)]))
    stander, walker = send(world, (-depth, 0, 0), None), send(world, (0.2, 0, -2), (0.1, 0, 2.5))

    walk = Walk(world, [stander, walker], 5, until_done=False)

    assert walk.arrivals == {walker: 1}
    assert walk.closest() > APART
    assert walk.end[0] == pytest.approx((-depth, 0, 0), abs=0.01)


def test_in_a_passage_too_narrow_for_two_one_side_backs_out():
    hall, passage = "." * 20 + "#" * 40 + "." * 20, "." * 80
    world = world_of(mesh_of(" ".join([hall] * 10 + [passage] + [hall] * 10), cell=0.2))
    ends = [((x, 0, z), (16 - x, 0, z + 0.5)) for x in (2, 14) for z in (1, 2, 3)]
    entities = [send(world, *each) for each in ends]

    walk = Walk(world, entities, 20)

    assert walk.arrivals == dict.fromkeys(entities, 1)
    assert walk.closest() > APART


@either_body
@pytest.mark.parametrize("both_ways", [False, True], ids=["one way", "both ways"])
@pytest.mark.parametrize(("count", "door", "seeds"), [(20, 1.0, 2), (40, 1.5, 1)])
def test_a_crowd_gets_through_a_doorway(character, both_ways, count, door, seeds):
    for seed in range(seeds):
        check_doorway(seed, count, door, both_ways, character)


def test_a_hundred_get_through_a_narrow_doorway_from_both_sides():
    check_doorway(0, 100, 1.0, both_ways=True, character=False)


@either_body
def test_those_who_are_driven_into_a_dead_end_get_the_right_of_way_out_of_it(character):
    hall, alley = "." * 20 + "#" * 25, "." * 45
    mesh = mesh_of(" ".join([hall] * 10 + [alley] + [hall] * 10), cell=0.2)
    world = world_of(mesh, field()[1], hz=30)
    ends = [((4, 0, 2.1), (8.9, 0, 2.1)), ((7, 0, 2.1), (1, 0, 1)), ((8, 0, 2.1), (1, 0, 3))]
    entities = [send(world, *each, character) for each in ends]

    walk = Walk(world, entities, 15)

    assert walk.arrivals == dict.fromkeys(entities, 1)
    assert walk.end == pytest.approx(np.array(ends)[:, 1], abs=0.01)


def test_one_who_has_pushed_others_into_a_dead_end_arrives_behind_them():
    world = world_of(mesh_of("." * 20, cell=0.2), hz=20)
    idlers = [send(world, (x, 0, 0.1), None) for x in (1, 2)]
    walker = send(world, (0, 0, 0.1), (4, 0, 0.1))

    assert Walk(world, [walker, *idlers], 10).arrivals == {walker: 1}


@pytest.mark.parametrize(("count", "spacing"), [(25, 0.85), (40, 0.85), (40, 1.0)])
def test_a_grid_of_goals_that_fills_from_the_doorway_ends_with_each_in_its_place(count, spacing):
    world = world_of(*rooms(1.2))
    grid = np.array([(i // 5, 0, i % 5 - 2) for i in range(count)])
    starts, goals = (-3, 0, 0) - 0.8 * grid, (3, 0, 0) + spacing * grid
    entities = [send(world, *each) for each in zip(starts, goals, strict=True)]

    walk = Walk(world, entities, 5 + 0.3 * count)

    assert walk.arrivals == dict.fromkeys(entities, 1)
    assert walk.closest() > APART
    assert abs(Walk(world, entities, 4, until_done=False).end - goals).max() < 0.02


def test_one_who_is_pushed_from_straight_behind_steps_aside_and_is_not_driven_along():
    world = world_of(*field())
    idler = send(world, (0, 0, 0), None)
    walker = send(world, (-2, 0, 0), (6, 0, 0), speed=1.5, avoids=False)

    walk = Walk(world, [idler, walker], 6)

    assert walk.closest() > APART
    assert walk.tracks[:, 0, 0].max() < 0.6
    assert walk.end[0] == pytest.approx((0, 0, 0), abs=1e-3)


def test_a_heap_of_agents_on_one_spot_spreads_out():
    world = world_of(*field())
    entities = world.spawn_many(80, sf.Transform(), sf.NavAgent())
    ((agents,),) = world.columns(sf.NavAgent)
    agents.go_to(ring(80, 13))

    world.step(240)

    walk = Walk(world, entities, 8)
    assert walk.closest() > APART
    assert walk.end == pytest.approx(ring(80, 13), abs=0.01)


def test_walkers_mind_one_who_is_far_larger_than_the_rest():
    world, starts = world_of(*field()), ring(12, 12)
    entities = [send(world, each, -each, speed=6) for each in starts]
    send(world, (0, 0, 0), None, radius=7, avoids=False)

    walk = Walk(world, entities, 12)

    assert walk.arrivals == dict.fromkeys(entities, 1)
    assert np.linalg.norm(walk.tracks, axis=2).min() > 7 + RADIUS - 0.02


def check_doorway(seed, count, door, both_ways, character):
    world, entities, goals = through_the_door(seed, count, door, both_ways, character)

    walk = Walk(world, entities, 12 + 0.3 * count)  # Over 24 seeds, 20 took up to 15.1 s.

    assert walk.arrivals == dict.fromkeys(entities, 1)
    assert walk.closest(every=4) > APART
    assert walk.speeds.max() < 3.001
    x, _, z = abs(walk.tracks.reshape(-1, 3)).T
    assert z[x < 0.44].max() < door / 2 - RADIUS + 0.02
    assert twitches(walk) < 0.04
    assert abs(Walk(world, entities, 2, until_done=False).end - goals).max() < 0.02


@pytest.mark.parametrize("rate", [20, 144])
def test_a_doorway_works_at_other_step_rates(rate):
    world, entities, _ = through_the_door(0, 20, 1.0, True, False, hz=rate)

    walk = Walk(world, entities, 18)

    assert walk.arrivals == dict.fromkeys(entities, 1)
    assert walk.closest() > APART
