"""A snapshot, a checksum and a restore cost what has changed."""

import hashlib
import tracemalloc

import numpy as np
import pytest

import stepframe as sf
from support.kinds import Health, Note, Tag, position
from support.scenes import drawn, flat, front_camera


def bytes_held(make):
    tracemalloc.start()
    try:
        kept = make()
        return tracemalloc.get_traced_memory()[0], kept
    finally:
        tracemalloc.stop()


@pytest.fixture
def chunks(world):
    for _ in range(100):
        mesh = sf.Mesh(world.rng.random((30, 3)))
        look = sf.Renderable(mesh, sf.Material())
        world.spawn(sf.Transform(), Note(np.zeros((16, 16, 16), np.uint8)), look)
    return world


def test_unchanged_chunks_are_shared_between_snapshots_and_a_changed_one_is_not(chunks):
    first, blocks = chunks.snapshot(), chunks.get(7, Note).value
    blocks[1, 2, 3] = 9

    held, second = bytes_held(chunks.snapshot)

    assert held < 50_000
    chunks.restore(first)
    assert not blocks.any()
    assert bytes_held(chunks.snapshot)[0] < 50_000
    chunks.restore(second)
    assert blocks[1, 2, 3] == blocks.sum() == 9


def test_a_checksum_hashes_only_the_chunk_that_changed(chunks, monkeypatch):
    before, hashed, sha256 = chunks.checksum(), [], hashlib.sha256
    monkeypatch.setattr(hashlib, "sha256", lambda data=b"": hashed.append(data) or sha256(data))
    chunks.get(7, Note).value[1, 2, 3] = 9

    assert chunks.checksum() != before
    assert 16**3 <= sum(map(len, hashed)) < 2 * 16**3


def test_one_change_to_a_huge_array_copies_one_page(world):
    world.set_resource(Note(blocks := np.zeros(4_000_000, np.uint8)))
    first, before = world.snapshot(), world.checksum()
    blocks[-1] = 1

    assert bytes_held(world.snapshot)[0] < 60_000
    assert world.checksum() != before
    world.restore(first)
    assert (blocks.any(), world.checksum()) == (False, before)


def test_still_entities_are_shared_while_others_move_come_and_go(world):
    world.spawn_many(30_000, sf.Transform(), Health())
    world.spawn_many(20, sf.Transform(), Tag())
    world.step()
    first, before = world.snapshot(), world.checksum()
    world.despawn(30_001)
    position(world, world.spawn(sf.Transform(), Tag())).x = 1
    world.get(20_000, Health).points += 1
    world.step()

    assert bytes_held(world.snapshot)[0] < 400_000  # All of them take 7 MB.
    assert world.checksum() != before
    world.restore(first)
    assert world.checksum() == before


def test_a_restore_keeps_the_caches_of_what_did_not_come_or_go(world):
    storage = world.storage
    child = world.spawn(sf.Transform(), Health(), parent=world.spawn(sf.Transform(), Health()))
    snapshot, rows = world.snapshot(), storage.rows(Health)
    versions = storage.version, storage.tree_version
    position(world, child).x = 1
    world.step()

    world.restore(snapshot)
    assert (storage.version, storage.tree_version) == versions

    world.spawn(Tag(), parent=child)
    tags = storage.rows(Tag)
    world.restore(snapshot)
    assert storage.rows(Health) is rows
    assert (len(tags), len(storage.rows(Tag)), storage.tree_version) == (1, 0, versions[1])

    world.set_parent(child, None)
    versions = storage.version, storage.tree_version
    world.restore(snapshot)
    assert storage.version > versions[0]
    assert storage.tree_version > versions[1]


def test_after_a_restore_a_name_finds_the_oldest_entity_that_had_it(world):
    first, second = world.spawn(name="door"), world.spawn(name="door")
    before = world.snapshot()
    world.despawn(first)
    world.spawn(name="key")
    later = world.snapshot()
    world.restore(before)
    world.spawn(name="coin")
    assert (world.find("door"), world.name(3)) == (first, "coin")

    world.restore(later)

    assert (world.find("door"), world.name(3)) == (second, "key")


def test_a_restore_marks_as_edited_only_the_poses_that_were(world):
    entities = world.spawn_many(5, sf.Transform())
    world.step()
    snapshot = world.snapshot()
    position(world, entities[3]).x = 1
    world.step()
    position(world, entities[1]).x = 1
    stamp, storage = world.storage.stamp(), world.storage

    world.restore(snapshot)

    is_marked = storage.poses.edited[storage.rows(sf.Transform)] > stamp
    assert is_marked.tolist() == [False, True, False, True, False]


@pytest.mark.parametrize("seed", range(3))
def test_a_frame_after_any_restore_is_planned_as_by_a_planner_that_remembers_nothing(seed):
    def matrices(world):
        listed = sf.build_interpolated_render_list(world, world.poses, 0.5)
        return dict(zip(listed.entities.tolist(), listed.world_matrices.tolist(), strict=True))

    world, rng = sf.Game().start(), np.random.default_rng(seed)
    looks = flat("red"), flat("lime")
    kept = [world.snapshot()]
    for _ in range(120):
        living = [entity for (entity,) in world.query()]
        one, other = rng.choice(living, 2).tolist() if living else (None, None)
        action = rng.integers(8) if living else 0
        if action < 2:
            world.spawn(sf.Transform(rng.random(3)), looks[action], parent=one if action else None)
        elif action == 2:
            position(world, one).x += 1
        elif action == 3:
            world.set_parent(max(one, other), min(one, other) if one != other else None)
        elif action == 4:
            world.despawn(one) if rng.random() < 0.5 else world.add(one, Tag())
        elif action == 5:
            world.step()
        elif action == 6:
            kept.append(world.snapshot())
        else:
            world.restore(kept[-1 - rng.integers(min(len(kept), 3))])
            (fresh := sf.Game().start()).restore(world.snapshot())
            assert matrices(world) == matrices(fresh)
        matrices(world)


def test_many_hud_elements_are_laid_out_again_by_a_restore_that_changes_them(world, renderer):
    front_camera(world)
    huds = [sf.Hud(offset=(6 * n, 0), size=(4, 4)) for n in range(8)]
    for hud in huds:
        world.spawn(hud, sf.Panel(color="red"))
    snapshot, before = world.snapshot(), drawn(renderer, world)
    huds[2].offset = 12, 20
    assert not np.array_equal(drawn(renderer, world), before)

    world.restore(snapshot)

    assert np.array_equal(drawn(renderer, world), before)


def test_a_few_changes_to_a_large_table_look_up_only_their_own_records(world, monkeypatch):
    entities = world.spawn_many(2000, sf.Transform(), Note(0)).tolist()
    first, before = world.snapshot(), world.checksum()
    world.despawn_many(entities[5::400])
    world.add(entities[7], replacement := Note(1))
    newcomer = world.spawn(sf.Transform(), Note(2))
    world.step()
    looked_up = []
    monkeypatch.setattr(
        type(world._entities.records),
        "__getitem__",
        lambda records, entity: looked_up.append(entity) or dict.__getitem__(records, entity),
    )

    second, after = world.snapshot(), world.checksum()
    world.restore(first)

    assert newcomer in looked_up
    assert len(looked_up) < 20
    assert (world.checksum(), world.get(entities[7], Note).value) == (before, 0)
    world.restore(second)
    assert world.get(entities[7], Note) is replacement
    assert world.checksum() == after
