import dataclasses

import pytest
from pytest import approx  # noqa: PT013

import stepframe as sf
from support.physical import ball, block, floor, run, weightless


@pytest.mark.parametrize("wall_first", [True, False])
def test_a_contact_says_where_which_way_and_how_hard(world, wall_first):
    weightless(world)
    makers = [
        lambda: block(world, (3, 0, 0), (2, 9, 9)),
        lambda: ball(world, (0, 1, 2), mass=2, velocity=(3, 0, 0)),
    ]
    a, b = (make() for make in makers[:: 1 if wall_first else -1])
    (began,) = run(world, 40)
    assert (began.a, began.b) == (a, b)
    assert began.point == approx((2, 1, 2), abs=0.06)
    assert began.normal == approx((-1 if wall_first else 1, 0, 0), abs=1e-4)
    assert began.impulse == approx(6, rel=0.05)
    with pytest.raises(dataclasses.FrozenInstanceError):
        began.a = 0
    assert (sf.touching(world, a), sf.touching(world, b)) == ([b], [a])
    world.get(b if wall_first else a, sf.RigidBody).velocity.x = -3
    assert run(world, 10) == [sf.ContactEnded(a, b)]
    assert sf.touching(world, a) == []


def test_a_trigger_notices_a_body_and_does_not_stop_it(world):
    weightless(world)
    entity = ball(world, (0, 0, 0), velocity=(6, 0, 0))
    gate = block(world, (2.05, 0, 0), 1, trigger=True)
    ticks = {tick: each for tick in range(1, 60) for each in run(world, 1)}
    # It overlaps after steps 11 to 30, and each step begins by looking.
    assert ticks == {12: sf.TriggerEntered(gate, entity), 32: sf.TriggerExited(gate, entity)}
    assert world.get(entity, sf.RigidBody).velocity.x == 6


def test_triggers_notice_kinematic_bodies_and_sleepers_but_not_each_other(world):
    sleeper = ball(world, (9, 0, 0), sleeping=True)
    mover, gate = ball(world, (0, 0, 0), kind="kinematic"), block(world, (0, 0, 0), 1, trigger=True)
    other = block(world, (0, 0, 0), 1, sf.RigidBody("kinematic"), trigger=True)
    assert run(world, 3) == [sf.TriggerEntered(gate, mover), sf.TriggerEntered(other, mover)]
    world.get(gate, sf.Transform).position.x = 9
    assert run(world, 3) == [sf.TriggerExited(gate, mover), sf.TriggerEntered(gate, sleeper)]


def test_events_come_by_ascending_pair_with_ends_first(world, rng):
    balls = [ball(world, (2 * x, 0.5, 0)) for x in rng.permutation(20).tolist()]
    old = floor(world)
    assert [(each.a, each.b) for each in run(world, 1)] == [(each, old) for each in balls]
    world.despawn(old)
    new = floor(world)
    assert [(type(each), each.a, each.b) for each in run(world, 1)] == [
        *((sf.ContactEnded, each, old) for each in balls),
        *((sf.ContactBegan, each, new) for each in balls),
    ]


def test_despawning_ends_each_pair_once(world):
    ground, entity = floor(world), ball(world, (0, 0.5, 0))
    gate = block(world, (0, 1, 0), 1, trigger=True)
    run(world, 200)
    world.despawn(entity)
    assert sf.touching(world, gate) == []
    world.despawn(gate)
    world.despawn(ground)
    assert run(world, 5) == [sf.ContactEnded(ground, entity), sf.TriggerExited(gate, entity)]


def test_sleep_and_a_change_of_shape_or_scale_repeat_no_event(world):
    ground, entity = floor(world), ball(world, (0, 0.5, 0))
    gate = block(world, (0, 1, 0), 1, trigger=True)
    assert len(run(world, 200)) == 2

    def change():
        world.get(gate, sf.Transform).scale *= 1.01
        world.add(ground, world.get(ground, sf.Collider).replace(friction=world.time.tick))

    assert run(world, 20, change) == []
    world.add(gate, sf.Collider.box())
    assert [type(each) for each in run(world, 1)] == [sf.TriggerExited, sf.ContactBegan]
    assert sf.touching(world, entity) == [ground, gate]
