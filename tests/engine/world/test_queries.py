import numpy as np

import stepframe as sf
from support.kinds import Health, Note, Tag, Velocity, running


def test_two_orders_of_adding_and_removing_give_one_order(world):
    other = sf.Game().start()
    for each, order in ((world, [1, 2, 3, 4]), (other, [4, 2, 1, 3])):
        each.spawn_many(4, Health())
        for entity in order:
            each.add(entity, Tag())
            each.step()
        each.add(order[0], each.remove(order[0], Health))

    assert (
        [e for e, *_ in world.query(Health, Tag)]
        == [e for e, *_ in other.query(Health, Tag)]
        == [1, 2, 3, 4]
    )


def test_two_players_on_one_coin_score_one_point():
    score = []

    def collect(world):
        world.spawn_many(2, Health())
        world.spawn(Tag())
        for player, _ in world.query(Health):
            for coin, _ in world.query(Tag):
                world.despawn(coin)
                score.append(player)

    running(collect)

    assert score == [1]


def test_a_query_skips_what_goes_and_does_not_visit_what_comes(world):
    world.spawn_many(5, Note(0))
    seen = []

    for entity, note in world.query(Note, without=Tag):
        seen.append((entity, note.value))
        if entity == 1:
            world.despawn(2)
            world.add(3, Tag())
            world.add(4, Note("replaced"))
            world.spawn(Note(0))

    assert seen == [(1, 0), (4, "replaced"), (5, 0)]


def test_columns_are_views_and_filter_by_any_component(world):
    plain, tagged = world.spawn(Health()), world.spawn(Health(), Tag())

    for (health,) in world.columns(Health, having=[Tag]):
        health.points += 10
    for (health,) in world.columns(Health, without=[Tag]):
        health.points[:] = -health.entities

    assert (world.get(plain, Health).points, world.get(tagged, Health).points) == (-plain, 13)
    assert list(world.columns(Health, Velocity)) == []


def test_a_later_batch_leaves_out_what_was_despawned_meanwhile(world):
    world.spawn(Health())
    world.spawn_many(3, Health(), Tag())
    seen = []

    for (health,) in world.columns(Health):
        seen += health.entities.tolist()
        world.despawn(3)

    assert seen == [1, 2, 4]


def test_mixed_and_churned_entities_form_one_batch_for_each_set_of_types(world, rng):
    moving = []
    for _ in range(20):
        for _ in range(50):
            moving.append(world.spawn(sf.Transform(), Velocity()))
            world.spawn(sf.Transform())
        for _ in range(25):
            world.despawn(moving.pop(rng.integers(len(moving))))
        world.step()

    batches = [batch.entities for batch, _ in world.columns(sf.Transform, Velocity)]

    assert len(batches) == 1
    assert np.sort(batches[0]).tolist() == moving
