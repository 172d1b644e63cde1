"""The steps that hand work to navigation and to animation."""

import io

import pytest

import stepframe as sf
from support.nav_layouts import mesh_of
from support.physical import block
from support.scripted import Notes, note, notes, noting, status, x_of

ROOMS = mesh_of(
    """
    ....#..
    .##.#..
    ....#..
    """
)
HOME, CORNER, BEYOND = (0.5, 0, 0.5), (3.5, 0, 2.5), (6, 0, 1)
SLIDE = sf.Clip("slide", [sf.Channel(None, "position", [0, 0.5], [(0, 0, 0), (3, 0, 0)])])
IDLE = sf.Clip("idle", [sf.Channel(None, "position", [0, 1], [(0, 0, 0)] * 2)])


def walker(world, *steps, **options):
    world.set_resource(ROOMS)
    return world.spawn(sf.Transform(HOME), sf.NavAgent(6, **options), sf.Script(*steps))


def actor(world, *steps):
    return world.spawn(sf.Transform(), sf.Animator([SLIDE, IDLE]), sf.Script(*steps))


def note_place(world, entity):
    note(world, world.world_position(entity).tolist())


@pytest.mark.parametrize("is_entity", [False, True])
def test_a_walk_ends_in_the_step_after_the_agent_arrives(world, is_entity):
    mark = world.spawn(sf.Transform((1, 0, 1)), parent=world.spawn(sf.Transform((2.5, 0, 1.5))))
    walk = sf.WalkTo(sf.SELF, mark if is_entity else CORNER)
    walker(world, walk, sf.Call(note_place, sf.SELF))

    while not world.events(sf.Arrived) and world.time.tick < 200:
        world.step()
    world.step()

    assert notes(world) == [(world.time.tick, pytest.approx(CORNER, abs=0.02))]
    assert world.time.tick > 35


def test_a_script_goes_on_from_a_walk_with_no_way_and_stops_the_agent(world):
    entity = walker(world, sf.WalkTo(sf.SELF, BEYOND), noting("on"))

    world.step(5)

    assert (world.events(sf.Unreachable), notes(world)) == ([sf.Unreachable(entity)], [(2, "on")])
    assert world.get(entity, sf.NavAgent).status == "idle"


@pytest.mark.parametrize("is_race", [False, True])
def test_a_walk_that_is_cancelled_stops_its_agent(world, is_race):
    walk = sf.WalkTo(sf.SELF, CORNER)
    entity = walker(world, sf.Together(walk, sf.Wait(steps=6), race=True) if is_race else walk)
    world.step(5)
    if not is_race:
        world.get(entity, sf.Script).cancel()

    world.step()

    assert world.get(entity, sf.NavAgent).status == "idle"


@pytest.mark.parametrize(
    ("goal", "stop_distance", "end"),
    [
        (CORNER, 0, CORNER),
        (BEYOND, 0, HOME),
        ((3.5, 0, 0.5), 1, (2.5, 0, 0.5)),
        (CORNER, 99, HOME),
    ],
)
def test_a_skipped_walk_puts_the_walker_where_it_would_have_stopped(
    world, goal, stop_distance, end
):
    entity = walker(world, sf.WalkTo(sf.SELF, goal), stop_distance=stop_distance)
    world.get(entity, sf.Script).skip()

    world.step(3)

    assert world.world_position(entity).tolist() == pytest.approx(end, abs=1e-4)
    assert (status(world, entity), world.get(entity, sf.NavAgent).status) == ("finished", "idle")


@pytest.mark.parametrize("model_front", [False, True])
def test_a_skipped_walker_arrives_and_faces_as_one_that_has_walked(model_front):
    ends = []
    for is_skipped in (False, True):
        world = sf.Game().start()
        walk = sf.WalkTo(sf.SELF, (3.5, 0, 0.5))
        entity = walker(world, walk, turn_speed=20, model_front=model_front)
        listener = world.spawn(sf.Script(sf.WaitFor(sf.Arrived, entity=entity)))
        if is_skipped:
            world.get(entity, sf.Script).skip()
        world.step(40)
        assert status(world, listener) == "finished"
        ends.append(world.get(entity, sf.Transform).forward.tolist())

    assert ends[1] == pytest.approx(ends[0], abs=1e-3)
    assert ends[1] == pytest.approx((-1 if model_front else 1, 0, 0), abs=1e-3)


@pytest.mark.parametrize("body", [(), (sf.Character,)])
def test_a_walk_that_is_skipped_halfway_over_a_link_gets_to_its_goal(world, body):
    for x in (0, 5):
        block(world, (x, -0.5, 0), (3, 1, 3))
    world.spawn(sf.Transform((1, 0, 0)), sf.NavLink((4, 0, 0)))
    world.set_resource(sf.NavMesh.bake(world))
    parts = sf.Transform(), sf.NavAgent(), *(kind() for kind in body)
    entity = world.spawn(*parts, sf.Script(sf.WalkTo(sf.SELF, (6, 0, 0))))
    world.step(50)
    assert world.get(entity, sf.NavAgent).link

    world.get(entity, sf.Script).skip()
    world.step(3)

    assert world.world_position(entity).tolist() == pytest.approx((6, 0, 0), abs=0.01)


def test_cancelling_a_walk_leaves_alone_an_agent_that_has_been_sent_elsewhere(world):
    entity = walker(world, sf.WalkTo(sf.SELF, CORNER))
    world.step(5)

    world.get(entity, sf.Script).cancel()
    world.get(entity, sf.NavAgent).go_to((0.5, 0, 2.5))
    world.step(2)

    assert world.get(entity, sf.NavAgent).status == "walking"


def test_a_walk_goes_on_from_a_save():
    game = sf.Game(types=[Notes, note])
    world, file = game.start(), io.BytesIO()
    walker(world, sf.WalkTo(sf.SELF, CORNER), noting("there"), sf.WalkTo(sf.SELF, HOME))
    world.step(20)
    world.save(file)
    loaded = game.load(file)

    for each in (world, loaded):
        each.step(60)

    assert loaded.checksum() == world.checksum()
    assert len(notes(loaded)) == 1


@pytest.mark.parametrize("speed", [1, -2])
def test_a_script_goes_on_in_the_step_after_its_clip_ends(world, speed):
    entity = actor(world, sf.PlayClip(sf.SELF, "slide", speed=speed), noting("over"))

    world.step(40)

    assert notes(world) == [(30 // abs(speed) + 1, "over")]
    assert x_of(world, entity) == (3 if speed > 0 else 0)


def test_each_of_many_scripts_waits_for_its_own_clip_and_layer(world):
    for speed in (3, 1, 2):
        below = sf.PlayClip(sf.SELF, "idle", loop=True), sf.PlayClip(sf.SELF, "slide", fade=0.1)
        above = sf.PlayClip(sf.SELF, "slide", layer=1, speed=speed), noting(speed)
        actor(world, sf.Together([below] * (speed != 2), above))

    world.step(40)

    assert notes(world) == [(11, 3), (16, 2), (31, 1)]


@pytest.mark.parametrize("options", [{"loop": True}, {"wait": False}])
def test_a_clip_that_is_not_waited_for_takes_no_time(world, options):
    entity = actor(world, sf.PlayClip(sf.SELF, SLIDE, **options), noting("on"))

    world.step(10)

    assert (notes(world), x_of(world, entity)) == ([(1, "on")], pytest.approx(1))


@pytest.mark.parametrize(("clip", "loop"), [("idle", False), ("slide", True)])
def test_the_wait_for_a_clip_ends_when_another_takes_its_layer(world, clip, loop):
    entity = actor(world, sf.PlayClip(sf.SELF, "slide"), noting("over"))
    world.step(5)
    world.get(entity, sf.Animator).play(clip, loop=loop)

    world.step(3)

    assert notes(world) == [(6, "over")]


@pytest.mark.parametrize(("speed", "end"), [(1, 3), (-1, 0)])
def test_a_skipped_clip_is_left_at_its_last_pose(world, speed, end):
    entity = actor(world, sf.PlayClip(sf.SELF, "slide", speed=speed))
    world.step(5)
    world.get(entity, sf.Script).skip()

    world.step()

    assert (x_of(world, entity), status(world, entity)) == (end, "finished")


def test_walks_and_clips_end_when_their_entity_is_despawned(world):
    entity = walker(world)
    world.add(entity, sf.Animator([SLIDE]))
    steps = sf.WalkTo(entity, CORNER), sf.PlayClip(entity, "slide")
    world.spawn(sf.Script(sf.Together(*steps), noting("first"), steps, noting("again")))
    world.step(3)

    world.despawn(entity)
    world.step(5)

    assert notes(world) == [(4, "first"), (6, "again")]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (sf.PlayClip(1, "slid"), "Did you mean 'slide'"),
        (sf.PlayClip(sf.SELF, "slide"), "needs an sf.Animator on entity 2"),
        (sf.WalkTo(1, CORNER), "needs an sf.NavAgent on entity 1.*sf.Tween"),
    ],
)
def test_a_step_that_its_entity_cannot_do_says_why(world, step, message):
    actor(world)
    world.spawn(sf.Script(step))

    with pytest.raises(sf.Error, match=message):
        world.step()
