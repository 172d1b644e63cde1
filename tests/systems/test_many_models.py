import gc
import weakref

import numpy as np
import pytest

import stepframe as sf
from stepframe.engine.storage import pooled
from support.asset_samples import rich_gltf
from support.kinds import Note
from support.work import lines_run

EXTRAS = {"lights": True, "cameras": True}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return sf.load_model(rich_gltf().write(tmp_path_factory.mktemp("model") / "thing.glb"))


def tree(world, entity):
    """Each entity's types and place, nested."""
    kinds = sorted(kind.__name__ for kind in world.components(entity))
    below = [tree(world, child) for child in world.children(entity)]
    assert all(world.parent(child) == entity for child in world.children(entity))
    return kinds, world.world_matrix(entity).tolist(), below


def test_many_instances_are_each_what_a_single_one_is(world, model, rng):
    places, stage = rng.normal(size=(3, 3)), world.spawn(sf.Transform(scale=2))
    singles = [
        sf.spawn_model(world, model, sf.Transform(place), Note(), parent=stage, **EXTRAS)
        for place in places
    ]
    parts = sf.Transform.many(position=places), Note()
    roots = sf.spawn_models(world, model, 3, *parts, parent=stage, **EXTRAS)
    for phase, pair in enumerate(zip(singles, roots, strict=True)):
        for root in pair:
            world.get(root, sf.Animator).play("wave", time=phase / 4)
    world.step(5)

    for single, root in zip(singles, roots, strict=True):
        assert tree(world, root) == tree(world, single)
        assert np.array_equal(*(sf.deformed_vertices(world, each) for each in (root, single)))
    assert len({id(camera) for _, camera in world.query(sf.Camera)}) == 12


def test_many_instances_save_load_and_go_one_at_a_time(model, tmp_path):
    world = sf.Game().start()
    roots = sf.spawn_models(world, model, 4, **EXTRAS)
    each = world.count() // 4
    world.despawn(roots[1])
    world.save(tmp_path / "a")

    loaded = sf.Game().load(tmp_path / "a")

    assert (loaded.checksum(), loaded.count()) == (world.checksum(), 3 * each)
    assert sf.spawn_models(world, model, 0).tolist() == []


def test_instances_belong_to_the_state_that_spawned_them(model):
    level = sf.State("level", enter=lambda world: sf.spawn_models(world, model, 3))
    world = sf.Game(states=[level, sf.State("menu")]).start()
    for root, _ in list(world.query(sf.ModelInstance)):
        world.set_parent(world.children(root)[0], None)

    world.set_state("menu")

    assert world.count() == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((-1,), "number of models"),
        ((10**6,), "do not fit"),
        ((51,), r"values of Morph.*do not fit"),
        ((2, sf.Animator.many()), "makes the Animator itself"),
        ((2, sf.Transform.many(position=np.zeros((3, 3)))), "must have shape"),
    ],
)
def test_a_refusal_spawns_nothing(world, model, monkeypatch, arguments, words):
    monkeypatch.setattr(pooled, "MAX_ROWS", 100)
    before = world.checksum()

    with pytest.raises(sf.Error, match=words):
        sf.spawn_models(world, model, *arguments)

    assert world.checksum() == before


def test_a_node_costs_a_few_lines_of_python_and_not_a_spawn(world):
    def lines(count):
        chain = sf.make_model([sf.Node(children=(i + 1,) * (i + 1 < count)) for i in range(count)])
        sf.spawn_model(world, chain)
        return lines_run(lambda: sf.spawn_model(world, chain))

    assert lines(110) - lines(10) < 100 * 15


def test_spawning_a_model_does_not_keep_it_alive(tmp_path):
    model = sf.load_model(rich_gltf().write(tmp_path / "thing.glb"))
    sf.spawn_models(sf.Game().start(), model, 2)
    model = weakref.ref(model)
    gc.collect()

    assert model() is None
