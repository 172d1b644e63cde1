import gc

import esper
import numpy as np
import pytest

import stepframe as sf
from support.kinds import Health, Note, Tag, Velocity, position, running
from support.scenes import flat
from support.work import lines_run

INTEGERS = "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", ">i8"


@pytest.fixture
def world(world):
    """Entities 1 to 6, in two tables, each with its id as its x and its points. 7 is dead."""
    for entity in range(1, 8):
        parts = sf.Transform((entity, 0, 0)), Health(points=entity), sf.PointLight()
        world.spawn(*parts, *[Tag()] * (entity % 2))
    world.despawn(7)
    return world


def points(world):
    return [health.points for _, health in world.query(Health)]


def test_gather_gives_a_row_for_each_entity_in_the_order_given(world):
    transform, health = world.gather([5, 2, 5, 1], sf.Transform, Health)

    assert (type(transform), type(transform.position)) == (sf.Transform, sf.Vec3)
    assert transform.position.x.tolist() == health.points.tolist() == [5, 2, 5, 1]
    assert health.entities.tolist() == [5, 2, 5, 1]
    assert transform.forward.tolist() == [[0, 0, -1]] * 4


def test_a_gathered_batch_is_a_copy_that_outlives_its_entities(world):
    (health,) = world.gather([1, 2], Health)
    world.get(1, Health).points = 9
    world.despawn(2)
    world.step()

    assert health.points.tolist() == [1, 2]


def test_a_gathered_batch_refuses_every_write(world):
    transform, health, light = world.gather([1, 2], sf.Transform, Health, sf.PointLight)
    before = world.checksum()

    for write in (
        lambda: setattr(transform, "position", transform.scale),
        lambda: setattr(health, "points", 1),
        lambda: setattr(light, "intensity", light.intensity),
        lambda: transform.rotate((0, 1, 0), 1),
        lambda: transform.look_at((0, 5, 0)),
    ):
        with pytest.raises(sf.Error, match=r"world\.scatter"):
            write()
    with pytest.raises(ValueError, match="read-only"):
        transform.position += 1

    assert (world.checksum(), transform.position.x.tolist()) == (before, [1, 2])


def test_only_scatter_marks_a_transform_as_written(world):
    world.step(2)
    rows = [world.storage.row(entity) for entity in (1, 2, 3)]

    world.gather([1, 2], sf.Transform)
    world.scatter([3], sf.Transform, scale=2)

    assert world.storage.poses.touched[rows].tolist() == [0, 0, 1]


def test_what_a_system_scatters_is_drawn_between_steps():
    def setup(world):
        world.spawn(sf.Transform(), flat("red"))

    def move(world):
        if world.time.tick == 3:
            world.scatter([1], sf.Transform, add=True, position=(4, 0, 0))

    world = sf.Game(setup, fixed=[move]).start()
    world.step(3)

    assert sf.deformed_vertices(world, 1, 0.25)[:, 0].mean() == pytest.approx(1)


def test_scatter_writes_one_value_or_one_each_and_the_last_wins(world):
    world.scatter([4, 1, 4], Health, points=[10, 20, 30], alive=False)

    assert points(world) == [20, 2, 3, 30, 5, 6]
    assert [entity for entity, each in world.query(Health) if not each.alive] == [1, 4]


def test_with_add_an_entity_named_twice_gets_both(world):
    world.scatter([4, 1, 4], Health, add=True, points=[10, 20, 30], armour=1)
    world.scatter([2, 2], sf.Transform, True, position=[(1, 2, 3), (1, 0, 0)])

    assert (points(world), world.get(4, Health).armour) == ([21, 2, 3, 44, 5, 6], 2.5)
    assert position(world, 2).tolist() == [4, 2, 3]


def test_limits_hold_for_the_sums_and_not_for_the_amounts(world):
    world.scatter([1, 1], sf.PointLight, add=True, intensity=[-3, 2.5])
    assert world.get(1, sf.PointLight).intensity == 0.5

    with pytest.raises(sf.Error, match=r"PointLight\.intensity .* at least 0"):
        world.scatter([2, 2], sf.PointLight, add=True, intensity=-0.75)


@pytest.mark.parametrize(
    ("kind", "default", "value"),
    [(sf.Bool, False, True), (sf.Bool, True, False), (sf.Int, 0, 1), (sf.Float, 0.0, [2.5])],
)
def test_scatter_refuses_a_value_for_a_field_named_add(world, kind, default, value):
    class Brush(sf.ColumnComponent):
        size: sf.Float = 1.0
        add: kind = default

    brush = world.spawn(Brush())

    with pytest.raises(sf.Error, match=r"cannot tell the field Brush\.add"):
        world.scatter([brush], Brush, add=value, size=5)

    assert (world.get(brush, Brush).size, world.get(brush, Brush).add) == (1, default)


def test_scatter_still_adds_to_other_fields_beside_a_number_named_add(world):
    class Brush(sf.ColumnComponent):
        size: sf.Float = 1.0
        add: sf.Float = 2.0

    brush = world.spawn(Brush())

    world.scatter([brush], Brush, add=True, size=5)

    assert (world.get(brush, Brush).size, world.get(brush, Brush).add) == (6, 2)


def test_scatter_can_swap_two_columns(world):
    (batch,) = next(world.columns(sf.Transform, having=Tag))
    entities = batch.entities.copy()

    world.scatter(entities, sf.Transform, position=batch.scale, scale=batch.position)

    assert batch.position.x.tolist() == [1, 1, 1]
    assert batch.scale.x.tolist() == entities.tolist()


def test_fields_take_and_give_what_they_do_on_a_batch(world):
    sprite = sf.Sprite(sf.Texture([[255]]))
    both = world.spawn_many(2, sf.Transform(), sf.RigidBody(), sf.PointLight(), sprite)

    world.scatter(both, sf.RigidBody, kind=["fixed", "kinematic"])
    world.scatter(both, sf.PointLight, color=["red", "blue"], layer_mask=np.array([2, 5]))
    world.scatter(both, sf.Sprite, facing="camera")
    body, light, sprite = world.gather(both[::-1], sf.RigidBody, sf.PointLight, sf.Sprite)

    assert (body.kind.tolist(), sprite.facing[0]) == (["kinematic", "fixed"], "camera")
    assert (light.color.tolist(), light.layer_mask.tolist()) == ([[0, 0, 1], [1, 0, 0]], [5, 2])
    with pytest.raises(sf.Error, match="not a column"):
        world.scatter(both, sf.Sprite, sheet=sf.Texture([[0]]))


@pytest.mark.parametrize(
    "form",
    [list, tuple, iter, *(lambda ids, t=t: np.repeat(ids, 2).astype(t)[::2] for t in INTEGERS)],
)
def test_entities_may_be_any_collection_of_integers(world, form):
    world.scatter(form([3, 1]), Health, points=[30, 10])
    assert world.gather(form([1, 3]), Health)[0].points.tolist() == [10, 30]
    world.despawn_many(form([0, 3, 3, 7, 99]))
    assert world.exists_many(form([0, 1, 3, 7, 99])).tolist() == [0, 1, 0, 0, 0]


def test_no_id_is_too_wild_to_ask_about(world):
    wild = [-1, 2**70, -(2**70), 2**32 + 1]
    world.despawn_many(wild)

    assert not world.exists_many(wild).any()
    assert not world.exists_many(np.array([2**64 - 1, 2**63 + 1], np.uint64)).any()
    assert world.count() == 6


@pytest.mark.parametrize("none", [[], (), np.zeros(0), np.zeros(0, np.int32)])
def test_no_entities_is_no_error(world, none):
    before = world.checksum(), world.storage.version

    world.despawn_many(none)
    world.scatter(none, Velocity, linear=[])
    world.scatter(none, sf.PointLight, add=True, color=np.zeros((0, 3)), intensity=1)

    assert world.gather(none, Velocity)[0].linear.shape == (0, 3)
    assert (world.exists_many(none).dtype, len(world.exists_many(none))) == (bool, 0)
    assert (world.checksum(), world.storage.version) == before


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda w: w.gather([1, 0], Health), "Entity 0, at index 1.*miss.*exists_many"),
        (lambda w: w.scatter([1, 7], Health, points=0), "Entity 7.*was despawned"),
        (lambda w: w.scatter([1, 8], Health, points=0), "Entity 8.*never spawned"),
        (lambda w: w.gather([1], Health, Velocity), "no Velocity on entity 1"),
        (lambda w: w.gather([1]), "at least one"),
        (lambda w: w.gather([1], Tag), "Tag is not a ColumnComponent"),
        (lambda w: w.scatter([1], sf.Layers, mask=1), "Layers is not a ColumnComponent"),
        (lambda w: w.scatter([1], Health(), points=1), "the class itself"),
        (lambda w: w.scatter([1], Health, points=0, pints=0), "Did you mean 'points'"),
        (lambda w: w.scatter([1, 2], Health, points=0, armour=[1, 2, 3]), "must have shape"),
        (lambda w: w.scatter([1, 2], Health, add=True, points=[1, 2, 3]), "must have shape"),
        (lambda w: w.scatter([1], Health, add=True, points=0.5), "must hold integers"),
        (lambda w: w.scatter([1], Health, add=True, alive=True), "no quantity"),
        (lambda w: w.scatter([1], Health, add=1, points=1), "True or False"),
        (lambda w: w.scatter([1], Health, points=0, armour=np.nan), "armour would hold NaN"),
        (lambda w: w.scatter([1], Health, add=True, armour=[np.nan]), "armour would hold NaN"),
        (lambda w: w.scatter([1], sf.Transform, scale=2, position=(1e99, 0, 0)), "infinity"),
        (lambda w: w.scatter([1], sf.PointLight, layer_mask=np.array([-1])), "negative"),
        (lambda w: w.despawn_many([1, 2.0]), "is an integer"),
        (lambda w: w.despawn_many([2, True]), "is an integer"),
        (lambda w: w.despawn_many(np.array([True])), "must hold integers"),
        (lambda w: w.despawn_many(np.array([[1, 2]])), r"shape \(n,\)"),
        (lambda w: w.despawn_many(1), "a list or an array"),
        (lambda w: w.exists_many("12"), "a list or an array"),
    ],
)
def test_a_refused_call_says_why_and_changes_nothing(world, call, words):
    before = world.checksum()

    with pytest.raises(sf.Error, match=words):
        call(world)

    assert world.checksum() == before


def test_what_espers_functions_did_counts(world):
    with world.activate():
        made = esper.create_entity(Health(points=50))
        assert world.gather([made], Health)[0].points.tolist() == [50]
        esper.delete_entity(1)
        assert not world.exists_many([1])[0]
        world.despawn_many([esper.create_entity(Note()), *range(20)])
        assert esper.get_component(Health) == esper.get_component(Note) == []


def test_despawn_many_is_safe_inside_a_loop_over_batches():
    def cull(world):
        world.spawn_many(50, Health.many(points=np.arange(50)))
        for (health,) in world.columns(Health):
            world.despawn_many(health.entities[health.points % 2 == 0])
            health.points += 100

    assert points(running(cull)) == list(range(101, 150, 2))


def shake(world, rng, despawn_many):
    """Entities come and change, so that tables have holes and guests, and then many go."""
    looks = flat("red"), flat("blue")
    for _ in range(30):
        living = [entity for (entity,) in world.query()]
        kinds = sf.Transform(), Health(), Note(1), looks[rng.integers(2)], sf.Morph([1, 2])
        parent = rng.choice(living) if living and rng.random() < 0.4 else None
        parts = [each for each in kinds if rng.random() < 0.7]
        world.spawn(*parts, parent=parent, name=rng.choice(["a", "b", None]))
        if living:
            world.add(rng.choice(living), Velocity())
    despawn_many(world, rng.integers(-1, living[-1] + 5, rng.choice([3, 14, 40])))


def one_by_one(world, entities):
    """Leaves first, so that this shares nothing with the way that many are despawned."""
    for entity in filter(world.exists, entities):
        one_by_one(world, world.children(entity))
        world.despawn(entity)


def test_despawn_many_leaves_the_world_that_single_calls_do():
    def story(despawn_many):
        game = sf.Game(fixed=[lambda world: shake(world, world.rng, despawn_many)], types=[Note])
        world, told = game.start(), []
        for _ in range(3):
            shake(world, world.rng, despawn_many)
            kept = world.snapshot()
            world.step()
            world.restore(kept)
            world.step()
            ids = range(-1, 600)
            assert world.exists_many(ids).tolist() == list(map(world.exists, ids))
            told.append((world.checksum(), [world.children(e) for (e,) in world.query()]))
        world.despawn_many(range(600))
        world.advance(0)
        assert (world.count(), world.storage.pool(sf.Morph, "weights").top) == (0, 0)
        assert not world.storage.shared(sf.Renderable).numbers
        return told

    assert story(sf.World.despawn_many) == story(one_by_one)


def test_a_handle_of_one_of_many_that_were_despawned_says_so(world):
    entities = world.spawn_many(20, Health())
    health = world.get(entities[3], Health)
    world.despawn_many(entities)
    world.spawn_many(20, Health())
    world.step()

    with pytest.raises(sf.Error, match=f"entity {entities[3]}, which was despawned"):
        health.points = 1


def test_entities_whose_ids_share_their_low_bits_are_told_apart(world):
    made = [world.spawn(Health(points=n)) for n in range(300)]
    kept = made[::64]
    world.despawn_many(set(made) - set(kept))

    for _ in range(2):
        assert world.gather(kept, Health)[0].points.tolist() == [0, 64, 128, 192, 256]
        assert np.flatnonzero(world.exists_many(made)).tolist() == [0, 64, 128, 192, 256]


def test_the_python_in_these_calls_does_not_grow_with_the_entities():
    def lines(count):
        world = sf.World()
        entities = world.spawn_many(count, sf.Transform(), Health(), flat("red"))

        def calls():
            world.gather(entities, sf.Transform, Health)
            world.scatter(entities, Health, add=True, points=entities)
            world.despawn_many(entities[world.exists_many(entities)])

        return lines_run(calls)

    lines(20)
    assert lines(2000) == lines(20)


@pytest.mark.parametrize(
    "call",
    [sf.Animator, sf.validate_commands, lambda joints: sf.Skin(joints, [np.eye(4)])],
)
def test_an_array_of_no_dimensions_is_refused_as_a_list(call):
    with pytest.raises(sf.Error, match=r"not array\(1\)"):
        call(np.array(1))


def test_an_array_of_no_dimensions_is_one_node_of_a_mask():
    rise = sf.Clip("rise", [sf.Channel(0, "position", [0, 1], [(0, 0, 0), (0, 6, 0)])])
    world = sf.Game().start()
    root = sf.spawn_model(world, sf.make_model([sf.Node("only")], [rise]))

    world.get(root, sf.Animator).play("rise", mask=np.array(0))
    world.step(30)

    assert position(world, root + 1).y == pytest.approx(3)


def test_a_step_that_spawns_and_despawns_as_many_sets_off_no_collection():
    def churn(world):
        world.despawn_many(world.spawn_many(2000, sf.Transform()))

    world = sf.Game(fixed=[churn]).start()
    world.step()
    gc.collect()
    before = gc.get_stats()
    world.step(5)
    assert gc.get_stats() == before
    assert gc.isenabled()
