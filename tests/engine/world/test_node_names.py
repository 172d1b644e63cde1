"""Finding the nodes of spawned models by name."""

import gc
import pickle
import weakref

import numpy as np
import pytest

import stepframe as sf


def figure():
    return sf.make_model([sf.Node("hero", (1, 2)), sf.Node("hat", extras={"size": 7}), sf.Node()])


def test_a_name_that_the_game_gave_comes_before_an_older_nodes():
    world = sf.Game().start()
    root = sf.spawn_model(world, figure())
    node = world.get(root, sf.ModelInstance).find("hero")
    assert world.find("hero") == node

    own = world.spawn(name="hero", parent=root)

    assert world.find("hero") == world.find("hero", under=root) == own


def test_a_node_has_its_name_and_extras_even_when_it_is_carried_off():
    world = sf.Game().start()
    root = sf.spawn_model(world, figure())
    hat, nameless = world.get(root, sf.ModelInstance).nodes[1:]
    checksum = world.checksum()

    assert [world.name(each) for each in (root, hat, nameless)] == [None, "hat", None]
    assert world.describe(hat) == f"entity {hat} ('hat')"
    assert world.checksum() == checksum
    world.set_parent(hat, None)
    assert (world.extras(hat), world.extras(root)) == ({"size": 7}, {})
    with pytest.raises(KeyError, match=f"No entity under entity {root} is named 'hat'"):
        world.find("hat", under=root)


def test_a_miss_suggests_a_node_and_can_be_pickled():
    world = sf.Game().start()
    sf.spawn_model(world, figure())

    with pytest.raises(KeyError, match="Did you mean 'hat'") as caught:
        world.find("hats")

    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_looking_up_a_name_keeps_no_model_alive():
    world, model = sf.Game().start(), figure()
    root, held = sf.spawn_model(world, model), weakref.ref(model)
    world.find("hat")

    world.despawn(root)
    world.step()
    del model
    gc.collect()

    assert held() is None


def test_a_clip_of_the_games_still_moves_the_entity_that_the_game_named():
    world = sf.Game().start()
    rise = sf.Clip("rise", [sf.Channel("hat", "position", [0, 1], [(0, 5, 0), (0, 5, 0)])])
    stage = world.spawn(sf.Transform(), sf.Animator([rise]))
    sf.spawn_model(world, figure(), parent=stage)
    for _ in range(50):  # So that the search from above ends first.
        world.spawn(name="hat")
    own = world.spawn(sf.Transform(), name="hat", parent=stage)

    world.get(stage, sf.Animator).play("rise")
    world.step()

    assert world.get(own, sf.Transform).position.y == 5


@pytest.mark.parametrize("seed", range(3))
def test_whatever_happens_names_are_those_that_a_search_of_every_instance_gives(seed):
    world, rng, snapshots = sf.Game().start(), np.random.default_rng(seed), []
    models = figure(), sf.make_model([sf.Node("hat"), sf.Node("hat"), sf.Node("boot")])
    for _ in range(250):
        living = [entity for entity, _ in world.query(sf.Transform)]
        roots = [entity for entity, _ in world.query(sf.ModelInstance)]
        choice = rng.integers(7)
        if choice == 0 or not roots:
            sf.spawn_models(world, models[rng.integers(2)], rng.integers(1, 9))
        elif choice == 1:
            world.despawn_many(rng.choice(living, 6))
        elif choice == 2:
            world.despawn_many(roots[:5])
        elif choice == 3:
            snapshots.append(world.snapshot())
        elif choice == 4 and snapshots:
            world.restore(snapshots[rng.integers(len(snapshots))])
        elif choice == 5:
            instance = world.remove(root := rng.choice(roots), sf.ModelInstance)
            assert all(world.name(e) is None for e in instance.nodes if world.exists(e))
            world.add(root, instance)
        names = {
            entity: node.name
            for _, instance in world.query(sf.ModelInstance)
            for node, entity in zip(instance.model.nodes, instance.nodes, strict=True)
            if node.name and world.exists(entity)
        }
        assert {e: n for e, _ in world.query(sf.Transform) if (n := world.name(e))} == names
        for name in set(names.values()):
            assert world.find(name) == min(e for e, own in names.items() if own == name)
