import numpy as np
import pytest
import rapier3d as rp

from stepframe.engine.kernels.bodies import find_records
from stepframe.engine.physics import reading


@pytest.fixture
def pile(rng):
    """Bodies with records of many lengths, some asleep, in slots with gaps and second owners."""
    world, handles = rp.PhysicsWorld(gravity=(0, -9.81, 0)), []
    world.add_collider(rp.Collider.cuboid(99, 0.5, 99))
    for _ in range(6):
        for place in rng.uniform((-30, 1, -30), (30, 3, 30), (40, 3)).tolist():
            body = rp.RigidBody.dynamic().translation(tuple(place)).angvel(tuple(place))
            handles.append(world.add_body(body, [rp.Collider.ball(0.5)] * rng.integers(4)))
        for _ in range(12):
            world.remove_body(handles.pop(rng.integers(len(handles))))
        world.rigid_bodies[handles[-1]].set_additional_mass(2.0)
        world.rigid_bodies[handles[-2]].sleep()
        for _ in range(5):
            world.step()
    return world.rigid_bodies, handles


def test_reading_the_whole_set_gives_what_each_body_says(pile):
    everyone, handles = pile
    slots = np.array([each.index for each in handles])

    poses, motions = reading.from_set(everyone, slots, reading.probed_layout())

    bodies = [everyone[each] for each in handles]
    assert np.allclose(poses, [[*b.rotation.to_tuple(), *b.translation] for b in bodies], atol=1e-6)
    assert motions.tolist() == [[*b.linvel, *b.angvel] for b in bodies]


def test_a_format_that_is_not_understood_is_read_body_by_body(pile, monkeypatch):
    everyone, handles = pile
    bodies, slots = [everyone[each] for each in handles], np.array([h.index for h in handles])
    wrong = reading.probed_layout()._replace(tail=9)
    monkeypatch.setattr(reading, "probed_layout", lambda: wrong)

    assert reading.from_set(everyone, slots, wrong) is None
    assert reading.read(everyone, np.array(bodies), slots)[1].tolist() == [
        [*b.linvel, *b.angvel] for b in bodies
    ]


def test_data_that_ends_early_is_refused(pile):
    everyone, handles = pile
    data, layout = np.frombuffer(everyone.to_bytes(), np.uint8), reading.probed_layout()
    starts = np.zeros(max(each.index for each in handles) + 1, np.int64)

    assert find_records(data, layout.shortest, layout.tail, starts)
    for length in (0, 15, 17, 300, starts.max() + layout.shortest - 1):
        assert not find_records(data[:length], layout.shortest, layout.tail, starts)


def test_rapier_stops_the_bodies_that_it_puts_to_sleep():
    """So only those that stand still need be asked."""
    world = rp.PhysicsWorld(gravity=(0, 0, 0))
    creeping = rp.RigidBody.dynamic().linvel((0, 1e-3, 0))
    body = world.rigid_bodies[world.add_body(creeping, [rp.Collider.ball(1)])]

    for _ in range(300):
        world.step()

    assert body.is_sleeping
    assert body.translation.y > 0
    assert body.linvel.to_tuple() == (0, 0, 0)
