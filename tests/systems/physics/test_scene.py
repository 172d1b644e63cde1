"""The scene follows a world through any history, and what stands still costs nothing."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import stepframe as sf
from stepframe.components.colliders import Touches
from stepframe.engine.collision.vectors import sine_and_cosine
from stepframe.engine.kernels.jit import kernel
from stepframe.systems.physics.mirror import Mirror, scene_of
from stepframe.systems.physics.native import Physics
from support import physical
from support.physical import ball, block, fingerprint, floor, hills, run, where


def readings(world, rng):
    origins = rng.uniform((-3, 0, -3), (3, 4, 3), (40, 3))
    hits = sf.cast_rays(world, origins, rng.normal(size=(40, 3)), triggers=True)
    near = sf.overlapping(world, sf.Collider.sphere(1), origins[0], triggers=True)
    return near, [each.tolist() for each in vars(hits).values()]


def forget(world):
    world.cached(Mirror).__init__(world)


@pytest.mark.parametrize("seed", range(3))
def test_a_scene_that_has_followed_every_change_acts_as_one_made_afresh(seed):
    def look(world):
        seen.setdefault(world, []).append(readings(world, np.random.default_rng(world.time.tick)))

    def look_afresh(world):
        forget(world)
        look(world)

    seen = {}
    following = sf.Game(floor, fixed=[physical.meddle, look], late=[physical.meddle]).start(seed)
    fresh = sf.Game(floor, fixed=[physical.meddle, look_afresh], late=[physical.meddle]).start(seed)
    for lap in range(12):
        marks = [each.snapshot() for each in (following, fresh)]
        assert run(following, 8) == run(fresh, 8)
        assert fingerprint(following) == fingerprint(fresh)
        if lap % 3 == 1:
            for world, mark in zip((following, fresh), marks, strict=True):
                world.restore(mark)
                world.rng.random()
    assert seen[following] == seen[fresh]


def test_a_character_at_rest_wakes_for_every_change_as_one_that_never_rested():
    def setup(world):
        block(world, (0, -0.5, 0), (4, 1, 4))
        for x in (-1, 0, 1):
            world.spawn(sf.Transform((x, 0, 0)), sf.Character())

    changes = [
        lambda w: setattr(w.get(1, sf.Transform).position, "y", -0.55),
        lambda w: block(w, (1.3, 1, 0), 0.3),
        lambda w: setattr(w.get(2, sf.Character), "radius", 0.75),
        lambda w: setattr(w.get(3, sf.Character).velocity, "y", 2),
        lambda w: setattr(w.get(4, sf.Character), "layer_mask", 2),
        lambda w: w.get(1, sf.Transform).rotate((1, 0, 0), 0.2),
        lambda w: setattr(w.get(2, sf.Character), "max_slope", 0.1),
        lambda w: w.set_resource(sf.Gravity((0, 1, 0))),
        lambda w: w.set_resource(sf.Gravity()),
        lambda w: w.despawn(1),
    ]
    resting, restless = sf.Game(setup).start(), sf.Game(setup, fixed=[forget]).start()
    for change in changes:
        assert run(resting, 40) == run(restless, 40)
        before = fingerprint(resting)
        assert before == fingerprint(restless)
        for world in (resting, restless):
            change(world)


def test_nothing_is_worked_out_again_for_still_colliders_and_idle_characters(world, rng):
    world.spawn(hills())
    world.spawn_many(
        500, sf.Transform.many(position=rng.uniform(20, 90, (500, 3))), sf.Collider.box()
    )
    spots = [(x, 2, z) for x in range(-4, 5, 2) for z in range(-4, 5, 2)]
    world.spawn_many(25, sf.Transform.many(position=spots), sf.Character())
    world.step(60)
    scene = scene_of(world)
    before, pairs = scene.state["clock"].item(), world.resource(Touches).pairs

    list(world.columns(sf.Transform))
    world.step(5)
    world.spawn(sf.Transform((0, 50, 0)), sf.Collider.box())
    world.step()

    assert scene.state["clock"].item() == before + 1
    assert np.count_nonzero(scene.arrays["items"]["rest"]) == 25
    assert world.resource(Touches).pairs is pairs
    assert world.native(Physics).simulation is None


@pytest.mark.parametrize("spots", ["in a row", "in one place"])
def test_the_tree_stays_shallow(world, spots):
    positions = np.arange(2048)[:, None] * ((1, 0, 0) if spots == "in a row" else (0, 0, 0))
    world.spawn_many(2048, sf.Transform.many(position=positions), sf.Collider.box())
    assert scene_of(world).arrays["nodes"]["height"].max() <= 22


def test_rapier_holds_only_what_is_next_to_a_dynamic_body(world, rng):
    ground = world.spawn(hills(129, 100))
    world.spawn_many(
        300, sf.Transform.many(position=rng.uniform(20, 40, (300, 3))), sf.Collider.box()
    )
    entity = ball(world, (0, 2, 0), velocity=(6, 0, 0))
    events, physics = [], world.native(Physics)
    for _ in range(150):
        events += run(world, 1)
        assert len(physics.simulation.world.colliders) < 25
    assert where(world, entity)[0] > 5
    assert (events[0].a, events[0].b) == (ground, entity)
    assert len(physics.capture(world)) < 40_000


def test_bodies_and_characters_on_a_fine_mesh_have_room_for_all_its_triangles(world):
    world.spawn(sf.Collider.heightfield(np.zeros((60, 60)), 4))
    crate = block(world, (1, 2, 1), 1, sf.RigidBody(velocity=(0, -20, 0)))
    hero = world.spawn(sf.Transform((-1, 1, -1)), sf.Character())
    world.step(40)
    assert (*where(world, crate), *where(world, hero)) == approx((1, 0.5, 1, -1, 0, -1), abs=0.01)
    assert sf.touching(world, 1) == [crate, hero]


def test_the_touches_of_a_first_format_save_go_on_without_new_events(world):
    ground, entity = floor(world), ball(world, (0, 0.5, 0))
    hero, gate = (
        world.spawn(sf.Transform((3, 0, 0)), sf.Character()),
        block(world, (3, 1, 0), 1, trigger=True),
    )
    pairs = {ground: {entity: 0, hero: 0}, entity: {ground: 0}, hero: {ground: 0, gate: gate}}
    world.set_resource(Touches({**pairs, gate: {hero: gate}}))
    assert sf.touching(world, hero) == [ground, gate]
    assert run(world, 3) == []
    assert sf.touching(world, ground) == [entity, hero]


@kernel
def _sine_and_cosine(angle: float) -> tuple[float, float]:
    return sine_and_cosine(angle)


def test_our_sine_and_cosine_agree_with_the_systems(rng):
    for angle in [0.0, *rng.uniform(-7, 7, 200)]:
        assert _sine_and_cosine(angle) == approx((np.sin(angle), np.cos(angle)), abs=1e-13)


def test_sleepers_meet_what_comes_and_lose_what_goes_as_if_nothing_were_remembered():
    def setup(world):
        world.spawn(sf.Transform(), hills())
        for x in (-3, 0, 3):
            block(world, (x, 1, 0), 0.6, sf.RigidBody())

    changes = [
        lambda w: block(w, (-5, 0, 0), (1, 4, 4), sf.RigidBody("kinematic", velocity=(1, 0, 0))),
        lambda w: w.despawn(5),
        lambda w: block(w, where(w, 4) + np.array([0.4, 0, 0]), 0.4),
        lambda w: setattr(w.get(1, sf.Transform).position, "y", -1),
        lambda w: None,
    ]
    remembering, forgetful = sf.Game(setup).start(), sf.Game(setup, fixed=[forget]).start()
    for change in changes:
        assert run(remembering, 110) == run(forgetful, 110)
        assert fingerprint(remembering) == fingerprint(forgetful)
        assert remembering.get(3, sf.RigidBody).sleeping
        for world in (remembering, forgetful):
            change(world)


def test_casts_follow_single_changes_in_any_block_of_a_large_level(world, rng):
    """Each spot has one box or none, whose top a ray from above should find."""
    spots = np.column_stack([3 * np.arange(1200), np.zeros((1200, 2))])
    boxes = world.spawn_many(1200, sf.Transform.many(position=spots), sf.Collider.box(1))
    tops = np.full(1200, 0.5)
    for _ in range(150):
        spot, change = rng.integers(1200), rng.integers(6)
        if not world.exists(boxes[spot]):
            boxes[spot], tops[spot] = (
                world.spawn(sf.Transform(spots[spot]), sf.Collider.box(1)),
                0.5,
            )
        elif change == 0:
            world.despawn(boxes[spot])
            tops[spot] = -np.inf
        elif change == 1:
            world.despawn_many(boxes[spot : spot + 20])
            tops[spot : spot + 20] = -np.inf
        elif change == 2 and world.has(boxes[spot], sf.Collider):
            world.remove(boxes[spot], sf.Collider)
            tops[spot] = -np.inf
        else:  # Both sizes are soon in use, so that no collider's number goes to another.
            size = rng.choice([1, 2])
            world.add(boxes[spot], sf.Collider.box(size))
            tops[spot] = size / 2
        world.step(rng.integers(2))
        found = sf.cast_rays(world, np.add(spots, (0, 5, 0)), (0, -1, 0), 9)
        np.testing.assert_allclose(5 - found.distance, tops)


def test_a_resting_character_that_is_told_minus_zero_plays_on_as_a_restored_one(world):
    floor(world)
    hero = world.get(world.spawn(sf.Transform(), sf.Character()), sf.Character)
    world.step(10)
    resting, sums = world.snapshot(), []
    for _ in range(2):
        hero._walk, hero._jump = (-0.0, 0, -0.0), -0.0
        world.step()
        sums.append(world.checksum())
        assert not np.signbit([*hero._walk, hero._jump]).any()
        world.restore(resting)
    assert sums[0] == sums[1]


def test_a_collider_follows_a_parent_that_has_taken_the_row_of_a_despawned_entity(world):
    other, parent = world.spawn(sf.Transform()), world.spawn(sf.Transform())
    box = world.spawn(sf.Transform(), sf.Collider.box((1, 1, 1)), parent=parent)
    world.step()
    row = world.storage.row(other)

    world.despawn(other)
    world.step()
    world.get(parent, sf.Transform).position.x = 5

    assert world.storage.row(parent) == row
    assert sf.overlapping(world, sf.Collider.sphere(0.1), (5, 0, 0)) == [box]
