import numpy as np
import pytest

import stepframe as sf
from support.kinds import position
from support.scenes import flat


def test_a_system_reads_the_child_where_the_parent_has_just_put_it():
    seen = []

    def move(world):
        position(world, 1).x += 1
        seen.append(world.world_matrix(2)[0, 3])

    world = sf.Game(fixed=[move]).start()
    world.spawn(sf.Transform(position=(1, 0, 0)), parent=world.spawn(sf.Transform()))

    world.advance(3 / 60)

    assert seen == [2, 3, 4]


def test_a_chain_ten_thousand_deep_composes_draws_and_despawns(world):
    link, parent = flat("red"), None
    for _ in range(10_000):
        parent = world.spawn(sf.Transform(position=(1, 0, 0)), link, parent=parent)

    assert world.world_matrix(parent)[0, 3] == 10_000
    assert sf.build_render_list(world).world_matrices[:, 0, 3].sum() == pytest.approx(
        10_000 * 10_001 / 2
    )
    with pytest.raises(sf.Error, match="cycle"):
        world.set_parent(1, parent)
    world.despawn(1)
    assert world.count() == 0


def test_keep_world_keeps_the_world_matrix(world):
    old = world.spawn(sf.Transform((1, 2, 3), sf.Quat.from_euler(1, 2, 3), 2))
    new = world.spawn(sf.Transform((-4, 0, 1), sf.Quat.from_euler(0, 1, 0), 0.5))
    child = world.spawn(sf.Transform((1, 0, 0), sf.Quat.from_euler(0.5)), parent=old)
    before = world.world_matrix(child)

    for parent in (new, None):
        world.set_parent(child, parent, keep_world=True)
        np.testing.assert_allclose(world.world_matrix(child), before, atol=1e-5)
        assert world.parent(child) == parent
    assert world.children(old) == world.children(new) == []


def test_an_entity_with_no_transform_passes_its_parents_pose_on(world):
    group = world.spawn(parent=world.spawn(sf.Transform(position=(1, 0, 0))))
    leaf = world.spawn(sf.Transform(position=(2, 0, 0)), parent=group)
    world.add(group, sf.Transform(position=(50, 0, 0)))
    world.remove(group, sf.Transform)

    assert world.world_matrix(leaf)[0, 3] == 3
