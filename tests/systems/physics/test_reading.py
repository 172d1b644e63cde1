import numpy as np
import pytest
import rapier3d as rp

from stepframe.engine.collision.ledgers import BODY, SLEEPING
from stepframe.engine.collision.readings import MISREAD, read_set
from stepframe.engine.physics import reading
from stepframe.engine.physics.ledger import MOTION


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
    ledger = np.zeros(len(handles), BODY)
    ledger["handle"][:, 0] = [each.index for each in handles]
    ledger["state"][::2, SLEEPING] = 1
    return world, np.array([world.rigid_bodies[each] for each in handles], object), ledger


@pytest.mark.parametrize("way", ["the whole set", "in turn", "a format that is not understood"])
def test_each_way_of_reading_gives_what_each_body_says(pile, monkeypatch, way):
    world, bodies, ledger = pile
    expected = [i for i, body in enumerate(bodies) if i % 2 or not body.is_sleeping]
    if way == "the whole set":
        rows = reading.from_set(world.rigid_bodies, ledger, reading.probed_layout())
    elif way == "in turn":
        rows = reading.in_turn(world, bodies, ledger)
    else:
        wrong = reading.probed_layout()._replace(tail=9)
        monkeypatch.setattr(reading, "probed_layout", lambda: wrong)
        assert reading.from_set(world.rigid_bodies, ledger, wrong) is None
        rows = reading.read(world, bodies, ledger)

    assert rows.tolist() == expected != list(range(len(bodies)))
    poses = [[*b.translation, *b.rotation.to_tuple()] for b in bodies[rows]]
    assert np.allclose(ledger["solved"][rows], poses, atol=1e-6)
    assert ledger["state"][rows, MOTION].tolist() == [[*b.linvel, *b.angvel] for b in bodies[rows]]
    assert ledger["state"][:, SLEEPING].tolist() == [body.is_sleeping for body in bodies]


def test_data_that_ends_early_is_refused(pile):
    world, _, ledger = pile
    data, layout = np.frombuffer(world.rigid_bodies.to_bytes(), np.uint8), reading.probed_layout()
    places, awake = np.zeros((999, 2), np.int64), np.zeros(len(ledger), np.int64)

    assert read_set(data, tuple(layout), places, ledger, awake) > 0
    for length in (0, 15, 17, 300, places[:, 0].max() + layout.shortest - 1):
        assert read_set(data[:length], tuple(layout), places, ledger, awake) == MISREAD
