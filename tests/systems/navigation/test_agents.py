"""One agent by itself: its way, its speed, its events and its errors."""

import numpy as np
import pytest

import stepframe as sf
from stepframe.systems.navigation.routes import paths_of
from support.crowds import Walk, field, furnish, rooms, send, world_of
from support.nav_layouts import (
    Sightlines,
    length_of,
    mesh_of,
    random_cells,
    random_point,
    random_slivers,
)

either_body = pytest.mark.parametrize("character", [False, True], ids=["transform", "character"])

TWO_DOORS = """
    ...#...
    ...0...
    ...#...
    ...#...
    ...#...
    ...1...
"""


def agent_of(world, entity):
    return world.get(entity, sf.NavAgent)


def baked(boxes, *more):
    world = world_of(None, boxes)
    for components in more:
        world.spawn(*components)
    world.set_resource(sf.NavMesh.bake(world))
    return world


def two_doors():
    world = world_of(None)
    doors = [world.spawn(sf.NavDoor(open=True)) for _ in range(2)]
    world.set_resource(mesh_of(TWO_DOORS, doors=doors))
    return world, [world.get(door, sf.NavDoor) for door in doors]


@either_body
def test_an_agent_walks_the_shortest_way_at_its_speed_and_arrives_once(character):
    world = world_of(*rooms())
    entity = send(world, (-5, 0, 4), (5, 0, 3), character, speed=2)
    shortest = np.hypot(4.55, 3.8) + 0.9 + np.hypot(4.55, 2.8)

    walk = Walk(world, [entity], 10)
    after = Walk(world, [entity], 0.5, until_done=False)

    assert walk.end[0] == pytest.approx((5, 0, 3), abs=1e-3)
    assert walk.lengths[0] == pytest.approx(shortest, abs=0.03)
    assert walk.speeds[:-2] == pytest.approx(2, abs=1e-3)
    assert walk.arrivals == {entity: 1}
    assert agent_of(world, entity).status == "arrived"
    assert not after.arrivals
    assert not after.speeds.any()
    assert not agent_of(world, entity).velocity.any()


@pytest.mark.parametrize("seed", range(6))
def test_walks_over_random_meshes_cross_no_wall_and_are_as_short_as_a_visibility_graph_says(seed):
    rng = np.random.default_rng(seed)
    mesh = random_slivers(rng, 60, 0.2) if seed % 2 else mesh_of(random_cells(rng, 14, 0.25))
    world, lines = world_of(mesh), Sightlines(mesh)
    ends = [(random_point(rng, mesh), random_point(rng, mesh)) for _ in range(12)]
    entities = [send(world, *each, speed=12, avoids=False) for each in ends]

    walk = Walk(world, entities, 15)

    for index, (entity, (start, goal)) in enumerate(zip(entities, ends, strict=True)):
        shortest = lines.shortest(start, goal)
        if np.isinf(shortest):
            assert (walk.refusals[entity], walk.lengths[index]) == (1, 0)
            continue
        assert walk.end[index] == pytest.approx(goal, abs=1e-3)
        assert shortest - 0.05 < walk.lengths[index] < 1.02 * shortest + 0.1
        assert lines.deepest_crossing(walk.tracks[:, index]) < 0.02


def test_a_way_far_longer_than_the_kept_corridor_is_walked_without_a_pause():
    turns = ["." * 30, "#" * 29 + ".", "." * 30, "." + "#" * 29] * 3
    mesh = mesh_of(" ".join(turns))
    world = world_of(mesh)
    entity = send(world, (0.5, 0, 0.5), (0.5, 0, 10.5), speed=30)

    walk = Walk(world, [entity], 10)

    assert walk.arrivals == {entity: 1}
    assert walk.lengths[0] < 1.01 * length_of(mesh.path((0.5, 0, 0.5), (0.5, 0, 10.5)))
    assert walk.speeds.min() > 0


@either_body
@pytest.mark.parametrize("way", ["up", "down"])
def test_an_agent_takes_the_stairs_to_the_floor_above_its_own(character, way):
    boxes = [((0, -0.5, 0), (14, 1, 8)), ((-2, 2.3, 0), (4, 0.2, 8))]
    boxes += [((3.45 - 0.3 * i, 0.1 * (i + 1), 2), (0.3, 0.2 * (i + 1), 2)) for i in range(12)]
    world = baked(boxes)
    start, goal = [(-2, 0, -2), (-2, 2.4, -2)][:: 1 if way == "up" else -1]
    entity = send(world, start, goal, character)

    walk = Walk(world, [entity], 15)

    assert walk.end[0] == pytest.approx(goal, abs=0.02)
    assert walk.arrivals == {entity: 1}
    assert np.linalg.norm(walk.velocities[..., ::2], axis=2).max() < 3.001
    hits = sf.cast_rays(world, walk.tracks[:, 0] + (0, 1, 0), (0, -1, 0), 3, ignore=entity)
    assert abs(hits.distance - 1).max() < 0.35


def test_on_a_ramp_a_transform_is_on_the_ground_and_no_faster_than_its_speed():
    world = world_of(mesh_of("........", ground=lambda x, z: 0.7 * min(max(x - 2, 0), 4)))
    entity = send(world, (0.5, 0, 0.5), (7.5, 2.8, 0.5))

    walk = Walk(world, [entity], 5)

    x, y, _ = walk.tracks[:, 0].T
    assert y == pytest.approx(0.7 * np.clip(x - 2, 0, 4), abs=2e-3)
    assert walk.speeds.max() < 3.001
    assert walk.seconds == pytest.approx((3 + np.hypot(4, 2.8)) / 3, abs=0.05)


@either_body
def test_an_agent_that_starts_off_the_mesh_or_in_the_air_gets_there_without_a_leap(character):
    world = world_of(*rooms())
    entity = send(world, (-0.46, 5, 3) if character else (-0.2, 0.9, 3), (-3, 0, 0), character)

    walk = Walk(world, [entity], 5)

    assert walk.end[0] == pytest.approx((-3, 0, 0), abs=0.011)
    assert not walk.refusals
    assert np.linalg.norm(walk.velocities[..., :: 1 + character], axis=2).max() < 3.001


@either_body
def test_under_a_parent_an_agent_walks_and_faces_in_world_space(character):
    world = world_of(*rooms())
    turn = sf.Quat.from_axis_angle((0, 1, 0), 1.0)
    parent = world.spawn(sf.Transform((3, 1, 2), turn, 2))
    entity = send(world, (0, 0, 0), (5, 0, 0), character, turn_speed=10)
    world.set_parent(entity, parent)
    world.set_world_position(entity, (-5, 0, 2))

    walk = Walk(world, [entity], 5)

    assert walk.end[0] == pytest.approx((5, 0, 0), abs=0.011)
    assert walk.speeds.max() < 3.001
    assert (world.world_rotation(entity) @ (0, 0, -1))[0] > 0.99


@pytest.mark.parametrize(("model_front", "front"), [(False, (0, 0, -1)), (True, (0, 0, 1))])
@pytest.mark.parametrize("way", [(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)])
def test_an_agent_turns_its_front_to_where_it_goes_at_its_turn_speed(model_front, front, way):
    world = world_of(*field())
    entity = send(world, (0, 0, 0), np.multiply(way, 9), turn_speed=6, model_front=model_front)
    angles = [np.arccos(np.dot(front, way))]

    for _ in range(35):
        world.step()
        facing = world.get(entity, sf.Transform).rotation @ front
        angles.append(np.arctan2(np.linalg.norm(np.cross(facing, way)), np.dot(facing, way)))

    assert angles == pytest.approx(np.maximum(angles[0] - 0.1 * np.arange(36), 0), abs=1e-4)


def test_by_default_an_agent_is_not_turned():
    world = world_of(*field())
    entity = send(world, (0, 0, 0), (1, 0, 0))

    Walk(world, [entity], 1)

    assert world.get(entity, sf.Transform).rotation.tolist() == [0, 0, 0, 1]


@either_body
def test_stop_distance_is_measured_along_the_way_and_not_through_a_wall(character):
    world = world_of(*rooms())
    entity = send(world, (-0.6, 0, 4), (0.6, 0, 4), character, stop_distance=2)

    walk = Walk(world, [entity], 5)

    assert walk.end[0, 0] > 0
    assert np.linalg.norm(walk.end[0] - (0.6, 0, 4)) == pytest.approx(2, abs=0.011)
    assert walk.arrivals == {entity: 1}


@pytest.mark.parametrize("goal", [(2.5, 0, 0.5), (50, 0, 0), (0.5, 9, 0.5)])
def test_an_unreachable_goal_is_reported_once_and_the_agent_stands(goal):
    world = world_of(mesh_of(".#."))
    entity = send(world, (0.5, 0, 0.5), goal)

    walk = Walk(world, [entity], 0.2, until_done=False)

    assert (walk.refusals, walk.arrivals) == ({entity: 1}, {})
    assert agent_of(world, entity).status == "unreachable"
    assert not walk.speeds.any()


def test_an_agent_far_from_the_mesh_is_told_so_and_sets_off_once_it_is_put_there():
    world = world_of(*field())
    entity = send(world, (99, 0, 0), (1, 0, 0))
    assert Walk(world, [entity], 1).refusals == {entity: 1}

    world.get(entity, sf.Transform).position = 0, 0, 0

    assert Walk(world, [entity], 1).arrivals == {entity: 1}


def test_an_agent_goes_round_by_another_door_when_one_shuts():
    world, (near, _) = two_doors()
    entity = send(world, (0.5, 0, 1.5), (6.5, 0, 1.5))
    Walk(world, [entity], 0.5)

    near.open = False
    walk = Walk(world, [entity], 8)

    assert (walk.arrivals, walk.refusals) == ({entity: 1}, {})
    assert walk.lengths[0] == pytest.approx(np.hypot(1, 3.5) + 1 + np.hypot(2.5, 3.5), abs=0.1)


def test_an_agent_takes_a_shorter_way_when_a_door_opens():
    world, (near, _) = two_doors()
    near.open = False
    entity = send(world, (0.5, 0, 1.5), (6.5, 0, 1.5))
    Walk(world, [entity], 0.2)

    near.open = True

    assert Walk(world, [entity], 8).lengths[0] < 6


@pytest.mark.parametrize("is_stopped", [False, True])
def test_an_agent_that_was_shut_in_sets_off_when_a_door_opens_unless_it_was_stopped(is_stopped):
    world, doors = two_doors()
    entity = send(world, (0.5, 0, 1.5), (6.5, 0, 1.5))
    Walk(world, [entity], 0.2)
    doors[0].open = doors[1].open = False
    assert Walk(world, [entity], 1).refusals == {entity: 1}
    if is_stopped:
        agent_of(world, entity).stop()

    doors[1].open = True
    walk = Walk(world, [entity], 8)

    assert walk.arrivals[entity] == (not is_stopped)
    assert walk.speeds.any() != is_stopped


def test_a_door_that_shuts_on_an_agent_leaves_it_on_one_side():
    world, (near, _) = two_doors()
    entity = send(world, (3.2, 0, 1.5), (6.5, 0, 1.5))
    world.step()

    near.open = False
    walk = Walk(world, [entity], 8)

    assert walk.arrivals == {entity: 1}
    assert walk.tracks[..., 2].max() > 4.99
    assert walk.speeds.max() < 3.001


@either_body
@pytest.mark.parametrize("place", [(-0.5, 0, 5), (0.5, 0, 4), (9, 0, -5), (-1.2, 0, 3)])
def test_an_agent_that_is_moved_goes_on_from_there(character, place):
    world = world_of(*rooms())
    entity = send(world, (-0.6, 0, 4.5), (5, 0, 3), character)
    Walk(world, [entity], 0.1)

    world.get(entity, sf.Transform).position = place
    walk = Walk(world, [entity], 8)

    assert walk.arrivals == {entity: 1}
    shortest = length_of(world.resource(sf.NavMesh).path(place, (5, 0, 3)))
    assert walk.lengths[0] == pytest.approx(shortest, abs=0.1)


def test_agents_take_up_a_mesh_that_replaces_the_old_one():
    world = world_of(mesh_of(np.full((7, 7), ".")))
    entity = send(world, (0.5, 0, 1.5), (6.5, 0, 1.5))
    Walk(world, [entity], 0.3)

    world.set_resource(mesh_of("...#... ...#... ...#... ......."))
    walk = Walk(world, [entity], 8)

    assert walk.arrivals == {entity: 1}
    assert walk.tracks[..., 2].max() > 2.99


def chase(world, entity, where, steps):
    """Returns the agent's places, and how many events it had."""
    places, events = [], 0
    for step in range(steps):
        agent_of(world, entity).go_to(where(step / 60))
        world.step()
        places.append(world.world_position(entity))
        events += len(world.events(sf.Arrived)) + len(world.events(sf.Unreachable))
    return np.array(places), events


@either_body
@pytest.mark.parametrize("stop_distance", [0, 1])
def test_a_chaser_catches_up_arrives_once_and_then_keeps_pace(character, stop_distance):
    world = world_of(mesh_of(np.full((3, 12), ".")), field()[1])
    entity = send(world, (0.5, 0, 1.5), None, character, stop_distance=stop_distance)

    places, events = chase(world, entity, lambda seconds: (3.5 + seconds, 0, 1.5), 240)

    speeds = np.diff(places[:, 0]) * 60
    assert speeds[:55] == pytest.approx(3, abs=1e-3)
    assert speeds[95:] == pytest.approx(1, abs=1e-3)
    assert events == 1


def test_a_chaser_goes_round_the_near_side_of_a_wall_that_its_quarry_went_round():
    world = world_of(mesh_of("......... .#######. ........."))
    entity = send(world, (0.5, 0, 0.5), None, speed=0.2)

    def quarry(seconds):
        far = 8 * seconds
        return min(0.5 + far, 8.5, max(18.5 - far, 0.5)), 0, np.clip(far - 7.5, 0.5, 2.5)

    chase(world, entity, quarry, 150)

    assert length_of(paths_of(world)[0]) < 2.5


@pytest.mark.parametrize("goal", [(0.7, 0, 0.5), (2.5, 0, 0.5)], ids=["arrived", "unreachable"])
def test_an_order_given_in_every_step_has_one_event_and_one_given_anew_has_another(goal):
    world = world_of(mesh_of(".#."))
    entity = send(world, (0.5, 0, 0.5), None)

    assert chase(world, entity, lambda seconds: goal, 20)[1] == 1
    world.step()
    assert chase(world, entity, lambda seconds: goal, 20)[1] == 1


def test_a_patrol_that_is_ordered_in_every_step_arrives_at_each_post():
    world, posts = world_of(*field()), [(0.3 * i, 0, 0) for i in range(1, 6)]
    agent = agent_of(world, send(world, (0, 0, 0), None))

    for _ in range(40):
        agent.go_to(posts[0])
        world.step()
        posts = posts[len(world.events(sf.Arrived)) :] or [(9, 0, 0)]

    assert posts == [(9, 0, 0)]


def test_a_batch_takes_one_goal_or_one_each_and_where_picks_rows():
    world = world_of(*field())
    entities = [send(world, (0, 0, 2 * i), None) for i in range(3)]
    ((agents,),) = world.columns(sf.NavAgent)

    agents.go_to((9, 0, 0))
    agents.go_to([(1, 0, 0), (1, 0, 2), (1, 0, 4)], where=[True, False, True])
    agents.stop(where=[False, True, False])

    assert agents.status.tolist() == ["walking", "idle", "walking"]
    ends = Walk(world, entities, 1).end
    assert ends == pytest.approx(np.array([(1, 0, 0), (0, 0, 2), (1, 0, 4)]), abs=1e-5)


@either_body
def test_a_stopped_agent_stands_and_has_no_event(character):
    world = world_of(*field())
    entity = send(world, (0, 0, 0), (1, 0, 0), character)
    Walk(world, [entity], 0.1)

    agent_of(world, entity).stop()
    walk = Walk(world, [entity], 0.5, until_done=False)

    assert not walk.speeds.any()
    assert not walk.arrivals


@either_body
def test_a_change_of_speed_holds_from_the_next_step_and_at_0_an_agent_waits(character):
    world = world_of(*field())
    walker = send(world, (0, 0, 0), (6, 0, 0), character, speed=0)

    for speed in (0, 2, 0, 3):
        agent_of(world, walker).speed = speed
        walk = Walk(world, [walker], 1)
        assert walk.velocities[:, 0, 0] == pytest.approx(speed, abs=1e-3)
        assert agent_of(world, walker).status == "walking"

    assert Walk(world, [walker], 0.4).arrivals == {walker: 1}


@either_body
def test_a_goal_where_an_agent_stands_is_reached_at_once(character):
    world = world_of(*field())
    walker = send(world, (1, 0, 1), (1, 0, 1), character)

    assert Walk(world, [walker], 0.05, until_done=False).arrivals == {walker: 1}


@either_body
def test_agents_can_be_despawned_or_lose_their_component_in_mid_walk(character):
    world = world_of(*field())
    gone, plain, last = (send(world, (0, 0, z), (4, 0, z), character) for z in range(3))
    world.step(20)

    world.despawn(gone)
    world.remove(plain, sf.NavAgent)
    walk = Walk(world, [plain, last], 2)
    world.despawn(last)
    world.step()

    assert walk.arrivals == {last: 1}
    assert walk.end == pytest.approx(np.array([(1, 0, 1), (4, 0, 2)]), abs=0.06)


def test_many_takes_a_speed_for_each_and_a_template_gives_its_goal_to_all():
    world, template = world_of(*field()), sf.NavAgent(1)
    template.go_to((9, 0, 9))
    starts = np.array([(0, 0, 0), (0, 0, 5), (0, 0, 9), (9, 0, 0)])
    first = world.spawn_many(
        2, sf.Transform.many(position=starts[:2]), sf.NavAgent.many(speed=[2, 4])
    )
    ((agents,),) = world.columns(sf.NavAgent)
    agents.go_to([(9, 0, 0), (9, 0, 5)])
    second = world.spawn_many(2, sf.Transform.many(position=starts[2:]), template)

    walk = Walk(world, [*first, *second], 1)

    assert walk.end - starts == pytest.approx(
        np.array([(2, 0, 0), (4, 0, 0), (1, 0, 0), (0, 0, 1)]), abs=1e-3
    )


def test_an_idle_agent_leaves_its_character_to_the_game():
    def move(world):
        for (characters,) in world.columns(sf.Character):
            characters.move((0, 0, 1))

    world = world_of(*field(), fixed=[move])
    entity = send(world, (0, 0, 0), None, character=True)

    assert Walk(world, [entity], 1, until_done=False).end[0] == pytest.approx((0, 0, 1), abs=1e-3)


@either_body
def test_agents_stand_still_in_a_frozen_state(character):
    world = world_of(*field(), states=[sf.State("play"), sf.State("pause", frozen=True)])
    entity = send(world, (0, 0, 0), (2, 0, 0), character)
    Walk(world, [entity], 0.1)

    world.push_state("pause")
    assert not Walk(world, [entity], 0.2).speeds.any()
    world.pop_state()
    assert Walk(world, [entity], 1).arrivals == {entity: 1}


def test_an_order_from_a_fixed_system_moves_the_agent_before_the_late_ones():
    seen = []

    def setup(world):
        furnish(world, *field())
        send(world, (0, 0, 0), None, character=True)

    def order(world):
        for (agents,) in world.columns(sf.NavAgent):
            agents.go_to((5, 0, 0))

    def look(world):
        seen.extend(each.position[0, 0] for each, _ in world.columns(sf.Transform, sf.NavAgent))

    sf.Game(setup, fixed=[order], late=[look]).start().step()

    assert seen == pytest.approx([0.05])


def test_without_a_mesh_an_agent_may_stand_but_not_walk():
    world = world_of(None)
    entity = world.spawn(sf.Transform(), sf.NavAgent(), name="guard")
    world.step()

    agent_of(world, entity).go_to((1, 0, 0))

    with pytest.raises(sf.Error, match=r"'guard'.*no NavMesh.*set_resource"):
        world.step()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda agent: agent.go_to((1, 2)), r"go_to's point must be \(x, y, z\)"),
        (lambda agent: agent.go_to((np.nan, 0, 0)), "finite"),
        (lambda agent: agent.go_to("door"), "must hold numbers"),
        (lambda agent: agent.go_to((1, 0, 0), where=[True, False]), "where must be True or False"),
        (lambda agent: agent.stop(where=1), "True or False"),
        (lambda agent: setattr(agent, "speed", -1), "NavAgent.speed"),
    ],
)
def test_a_bad_order_is_refused_and_changes_nothing(call, message):
    agent = sf.NavAgent()

    with pytest.raises(sf.Error, match=message):
        call(agent)

    assert repr(agent) == repr(sf.NavAgent())
    assert agent.status == "idle"


def test_an_agent_needs_a_transform():
    with pytest.raises(sf.Error, match="NavAgent moves its entity's Transform"):
        world_of(None).spawn(sf.NavAgent())


@pytest.mark.parametrize("value", [np.nan, np.inf, -2e9])
@pytest.mark.parametrize(
    "name", ["speed", "radius", "stop_distance", "turn_speed", "goal", "is at"]
)
def test_a_bad_number_written_through_a_view_is_named_before_anyone_moves(name, value):
    world = world_of(*field())
    first = send(world, (0, 0, 0), (5, 0, 0))
    world.spawn(sf.Transform((0, 0, 5)), sf.NavAgent(), name="guard")
    ((transforms, agents),) = world.columns(sf.Transform, sf.NavAgent)

    (transforms.position if name == "is at" else getattr(agents, name))[1] = value

    with pytest.raises(sf.Error, match=f"{name}.*'guard'|'guard'.*{name}"):
        world.step()
    assert not world.world_position(first).any()


def test_the_ways_that_the_overlay_draws_are_those_of_walking_agents():
    world = world_of(*rooms())
    assert paths_of(world) == []
    walker = send(world, (-5, 0, 4), (5, 0, 3))
    send(world, (5, 0, -4), None)
    world.step()
    before = world.checksum()

    (way,) = paths_of(world)

    corners = [world.world_position(walker), (-0.45, 0, 0.2), (0.45, 0, 0.2), (5, 0, 3)]
    assert way == pytest.approx(np.array(corners))
    assert world.checksum() == before
