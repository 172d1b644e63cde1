import multiprocessing
import os
import pickletools
import subprocess
import sys
from pathlib import Path

import pytest
from pytest import approx  # noqa: PT013

import stepframe as sf
from stepframe.components.colliders import Touches
from stepframe.engine.collision.ledgers import PART_BITS
from stepframe.systems.physics.native import Physics, sum_of
from stepframe.systems.physics.queries import collider_lines
from support import physical
from support.physical import DT, ball, fingerprint, floor, play, playground, run, twin, where

GAME = sf.Game(playground, fixed=[play])


def capture(world):
    return world.native(Physics).capture(world)


def python(code, seed="0"):
    tests = str(Path(physical.__file__).parents[1])
    environment = {**os.environ, "PYTHONHASHSEED": seed, "PYTHONPATH": tests}
    return subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).split()


@pytest.mark.parametrize("tick", [1, 51, 130])
def test_a_resumed_capture_runs_on_bit_for_bit_with_the_same_events(tick):
    world = GAME.start()
    world.step(tick)
    state, other = capture(world), twin(GAME, world)
    other.native(Physics).resume(other, state)
    assert fingerprint(other) == fingerprint(world)
    events = run(world, 120)
    assert len(events) > 20
    assert run(other, 120) == events
    assert fingerprint(other) == fingerprint(world)


def listed_pairs(world, of_rapier=False):
    table = world.resource(Touches).table().tolist()
    return {frozenset((a, b)) for a, b, _, contacts in table if contacts or not of_rapier}


def rapiers_pairs(world):
    if (simulation := world.native(Physics).simulation) is None:
        return set()
    ledger = simulation.colliders
    entities = dict(
        zip(ledger.handles[:, 0].tolist(), (ledger.ids >> PART_BITS).tolist(), strict=True)
    )
    pairs = (p for p in simulation.world.narrow_phase.contact_pairs() if p.has_any_active_contact)
    return {frozenset((entities[p.collider1.index], entities[p.collider2.index])) for p in pairs}


@pytest.mark.parametrize("seed", range(2))
def test_under_random_changes_resuming_at_every_step_changes_nothing_and_events_pair_up(seed):
    game = sf.Game(floor, fixed=[physical.meddle])
    plain, resumed, begun = game.start(seed), game.start(seed), set()
    for _ in range(200):
        events = run(plain, 1)
        assert run(resumed, 1) == events
        resumed.native(Physics).resume(resumed, capture(resumed))
        assert resumed.native(Physics).digest(resumed) == plain.native(Physics).digest(plain)
        for event in events:
            pair = tuple(vars(event).values())[:2]
            assert (pair in begun) == isinstance(event, (sf.ContactEnded, sf.TriggerExited))
            begun ^= {pair}
        assert set(map(frozenset, begun)) == listed_pairs(plain)
        assert rapiers_pairs(plain) == listed_pairs(plain, of_rapier=True)
    assert fingerprint(resumed) == fingerprint(plain)


@pytest.mark.parametrize("same_rapier", [True, False])
def test_a_save_game_holds_every_physics_component_and_rig(tmp_path, monkeypatch, same_rapier):
    world = GAME.start()
    hero = world.find("hero")
    world.spawn(sf.Camera(), sf.Orbit(hero, yaw=1, drag="mouse_right"))
    world.spawn(sf.Camera(), sf.FirstPerson(hero))
    world.spawn(sf.Transform((0, 9, 9)), sf.RigidBody(), sf.FixedJoint())
    world.set_resource(sf.Gravity((0, -12, 0)))
    world.step(45)
    world.save(tmp_path / "game.save")
    if not same_rapier:
        monkeypatch.setattr(Physics, "format", "another")
    loaded = GAME.load(tmp_path / "game.save")
    assert sf.touching(loaded, hero) == sf.touching(world, hero) != []
    for each in (world, loaded):
        each.step(10)
    assert where(loaded, hero) == approx(where(world, hero), abs=1e-4)
    assert (loaded.checksum() == world.checksum()) == same_rapier


def test_a_fresh_process_has_the_same_digest_and_resumes_our_capture(tmp_path):
    world = GAME.start()
    world.step(90)
    (tmp_path / "state").write_bytes(capture(world))
    middle = fingerprint(world)
    world.step(90)
    code = f"""
from support.physical import *
game = sf.Game(playground, fixed=[play])
first = game.start()
first.step(90)
world = twin(game, first)
world.native(Physics).resume(world, open({str(tmp_path / "state")!r}, "rb").read())
world.step(90)
print(fingerprint(first), fingerprint(world))
"""
    assert python(code, "4711") == [middle, fingerprint(world)]


def test_casts_and_lines_at_any_frame_rate_change_nothing():
    def look(world):
        for origin in ((0, 9, 0), (0.3, 9, 0.1), (0, 9, 6)):
            hits.append(sf.cast_ray(world, origin, (0, -1, 0)))
            sf.cast_shape(world, sf.Collider.sphere(), origin, (0, -1, 0), triggers=True)
        sf.overlapping(world, sf.Collider.box(9), (0, 0, 0))
        collider_lines(world)

    hits, plain = [], GAME.start()
    curious = sf.Game(playground, fixed=[play, look], frame=[look]).start()
    look(curious)
    assert curious.native(Physics).simulation is None
    while curious.time.tick < 70:
        curious.advance(0.7 * DT)
    plain.step(70)
    assert all(hits)
    assert fingerprint(curious) == fingerprint(plain)


@pytest.mark.parametrize(
    "change",
    [
        lambda world: setattr(world.get(2, sf.RigidBody), "mass", 1.001),
        lambda world: setattr(world.get(2, sf.RigidBody), "sleeping", True),
        lambda world: world.get(2, sf.RigidBody).apply_impulse((1e-4, 0, 0)),
        lambda world: world.add(1, world.get(1, sf.Collider).replace(friction=0.6)),
        lambda world: world.add(2, sf.BallJoint()),
        lambda world: world.set_resource(sf.Gravity((0, -9.8, 0))),
    ],
)
def test_the_digest_changes_with_any_state(change):
    def digest(change):
        world = sf.Game(lambda world: (floor(world), ball(world, (0, 0.5, 0)))).start()
        world.step(3)
        change(world)
        world.step()
        return world.native(Physics).digest(world)

    assert digest(lambda _: None) == digest(lambda _: None) != digest(change)


def test_the_components_alone_rebuild_all_that_a_game_can_see(world):
    floor(world)
    sleeper, flier = ball(world, (0, 0.5, 0)), ball(world, (5, 200, 0), velocity=(1, 0, 0))
    joint = sf.HingeJoint(anchor=(2, 0, 0), axis=(0, 0, 1), max_angle=1)
    door = ball(world, (-9, 5, 0), joint)
    physical.block(world, (0, 1, 0), 1, trigger=True)
    physical.block(world, (0, 3, 9), (4, 1, 4), sf.RigidBody("kinematic", velocity=(1, 0, 0)))
    hero = world.spawn(sf.Transform((0, 3.5, 9)), sf.Character())
    world.step(200)
    world.get(flier, sf.RigidBody).apply_force((600, 0, 0))
    other = twin(sf.Game(), world)
    other.native(Physics).resume(other, None)
    assert run(other, 20) == run(world, 20) == []
    assert other.get(sleeper, sf.RigidBody).sleeping
    assert other.get(flier, sf.RigidBody).velocity.x == approx(11)
    for entity in (sleeper, flier, door, hero):
        assert where(other, entity) == approx(where(world, entity), abs=2e-3)
        assert sf.touching(other, entity) == sf.touching(world, entity)


def test_a_rebuild_ends_the_pairs_of_what_was_despawned_before_the_save(world):
    ground, entity = floor(world), ball(world, (0, 0.5, 0))
    world.step(5)
    world.despawn(entity)
    world.native(Physics).resume(world, None)
    assert run(world, 2) == [sf.ContactEnded(ground, entity)]


def test_a_capture_is_no_pickle_and_a_damaged_one_is_refused_without_loss(rng):
    world = GAME.start()
    world.step(60)
    state, physics = capture(world), world.native(Physics)
    rapiers = physics.simulation.world.snapshot()
    assert state.endswith(rapiers)
    assert "rapier3d-0.36" in physics.format
    with pytest.raises(ValueError, match=r"stack|opcode"):
        pickletools.dis(rapiers)
    damaged = [state[:n] for n in (1, 4, 100, len(state) - 1)] + [state + b"0", bytes(4)]
    for at in rng.integers(len(state), size=50):
        damaged.append(state[:at] + bytes([state[at] ^ 1]) + state[at + 1 :])
    for body in (state[4:-9000], state[4 : -len(rapiers)], b"\xff" * 99):
        damaged.append(sum_of([body]) + body)
    for each in damaged:
        with pytest.raises(sf.AssetError, match="physics state is damaged"):
            physics.resume(world, each)
    assert capture(world) == state


def test_a_world_without_physics_never_loads_rapier():
    code = """
import sys, stepframe as sf
from stepframe.systems.physics.native import Physics, sum_of
from stepframe.systems.physics.queries import collider_lines
sf.Collider.convex(sf.Mesh.cube()), sf.RigidBody(), sf.Character()
world = sf.Game().start()
world.spawn(sf.Camera(), sf.Orbit(world.spawn(sf.Transform())))
world.step(2)
sf.FramePlanner().plan(world, (8, 8))
sf.cast_ray(world, (0, 0, 0), (1, 0, 0)), collider_lines(world)
print("rapier3d" in sys.modules, len(world.native(Physics).capture(world)))
"""
    assert python(code) == ["False", "0"]


def test_physics_leaves_nothing_behind_its_last_entity(world):
    entity = ball(world, (0, 0, 0))
    world.step()
    world.despawn(entity)
    world.step()
    assert (world.native(Physics).simulation, world._resources) == (None, {})


@pytest.mark.skipif(sys.platform != "linux", reason="fork is unsafe elsewhere")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_can_go_on_stepping():
    world = GAME.start()
    world.step(60)
    child = multiprocessing.get_context("fork").Process(target=world.step, args=(30,))
    child.start()
    child.join(20)
    child.kill()
    assert child.exitcode == 0
