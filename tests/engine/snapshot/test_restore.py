import copy
import functools
import random
import threading
from collections import Counter, OrderedDict, defaultdict, deque
from dataclasses import dataclass
from types import SimpleNamespace

import esper
import numpy as np
import pytest

import stepframe as sf
from support import busy_game
from support.kinds import Health, Note, Tag, Velocity, position
from support.scenes import drawn, flat, front_camera


def trail(world, steps):
    return [(world.step(), world.checksum())[1] for _ in range(steps)]


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_snapshot_gives_the_same_future_however_often_it_is_restored(elsewhere):
    world = busy_game.game.start(3)
    world.step(70)
    world.input.press("space")
    before, snapshot = world.checksum(), world.snapshot()
    future = trail(world, 40)
    target = busy_game.game.start(9) if elsewhere else world

    for steps in (5, 40, 40):
        target.restore(snapshot)
        assert target.checksum() == before
        assert trail(target, steps) == future[:steps]

    assert world.checksum() == future[-1]
    assert len(set(future)) == 40


def test_looking_at_a_world_does_not_change_its_future():
    watched, alone = busy_game.game.start(), busy_game.game.start()
    for world in (watched, alone):
        for _ in range(20):
            world.step(3)
            for entity, _ in list(world.query(Velocity))[::4]:
                world.despawn(entity)
                if world is watched:
                    world.restore(world.snapshot())
                    world.checksum()

    assert watched.checksum() == alone.checksum()


def test_the_picture_after_a_restore_is_the_picture_before_it(renderer):
    world = busy_game.game.start()
    world.step(30)
    snapshot, before = world.snapshot(), drawn(renderer, world, alpha=0.5)
    world.despawn(world.find("body"))
    world.spawn(sf.Transform(), flat("lime"), sf.Layers(4))
    world.step(15)
    assert not np.array_equal(drawn(renderer, world), before)

    world.restore(snapshot)

    assert np.array_equal(drawn(renderer, world, alpha=0.5), before)


def test_held_components_stay_valid_if_their_entity_survives(world):
    health, note, lost = Health(points=1), Note([1]), Velocity(linear=(1, 0, 0))
    entity, doomed = world.spawn(health, note), world.spawn(lost)
    items, snapshot = note.value, world.snapshot()
    health.points = 2
    items.append(2)
    world.remove(entity, Health)
    world.add(entity, added := Velocity(linear=(5, 0, 0)))
    world.despawn(doomed)
    world.step()
    world.spawn(newer := Health())

    world.restore(snapshot)

    assert world.get(entity, Health) is health
    assert world.get(entity, Note).value is items
    assert (health.points, items, lost.linear.x, added.linear.x) == (1, [1], 1, 5)
    with pytest.raises(KeyError, match="despawned"):
        newer.points  # noqa: B018
    assert world.spawn() == 3


def test_changes_through_esper_are_undone_too(world):
    entity = world.spawn(Note(1))
    snapshot = world.snapshot()
    with world.activate():
        esper.add_component(entity, Tag())
        esper.remove_component(entity, Note)
        esper.create_entity(Note(2))

        world.restore(snapshot)

        assert (esper.get_component(Note), esper.get_component(Tag)) == ([(entity, Note(1))], [])


@dataclass(slots=True)
class Slotted:
    value: int


def closure():
    count = 0

    def bump():
        nonlocal count
        count += 1
        return count

    return bump


@pytest.mark.parametrize(
    ("make", "change"),
    [
        (lambda: {"a": [1]}, lambda it: it["a"].append(2) or len(it["a"])),
        (lambda: ({1},), lambda it: it[0].add(len(it[0]) + 1) or len(it[0])),
        (lambda: deque([1], 2), lambda it: it.append(it[-1] + 1) or list(it)),
        (lambda: defaultdict(list), lambda it: it[len(it)] or len(it)),
        (lambda: OrderedDict(a=1, b=2, c=3), lambda it: it.move_to_end(next(iter(it))) or list(it)),
        (lambda: Counter("aa"), lambda it: it.update("a") or it["a"]),
        (lambda: bytearray(1), lambda it: it.append(1) or len(it)),
        (lambda: np.zeros((2, 2)).T, lambda it: np.add(it, 1, out=it).sum()),
        (lambda: np.random.default_rng(1), lambda it: it.random() + it.spawn(1)[0].random()),
        (lambda: random.Random(1), lambda it: it.random()),
        (lambda: Slotted(1), lambda it: setattr(it, "value", it.value + 1) or it.value),
        (SimpleNamespace, lambda it: setattr(it, f"a{len(vars(it))}", 1) or len(vars(it))),
        (Health, lambda it: setattr(it, "points", it.points + 1) or it.points),
        (closure, lambda it: it()),
        (lambda: functools.partial([].append, 1), lambda it: it() or len(it.func.__self__)),
    ],
)
def test_every_kind_of_object_is_put_back_and_counts_in_the_checksum(world, make, change):
    world.set_resource(Note(held := make()))
    before, snapshot = world.checksum(), world.snapshot()
    results = [change(held), change(held)]
    assert world.checksum() != before

    world.restore(snapshot)

    assert world.checksum() == before
    assert [change(held), change(held)] == results


def test_cycles_sharing_and_long_chains_survive_in_another_world(world):
    head = tail = Note()
    for _ in range(5000):
        head = Note(head)
    tail.value = (head, world, world.rng, world.get(world.spawn(Health()), Health))
    world.spawn(head, Slotted(tail))
    other = sf.Game().start()

    other.restore(world.snapshot())

    first, inner, rng, health = other.get(2, Slotted).value.value
    assert first is other.get(2, Note) is not head
    assert (inner, rng, health) == (other, other.rng, other.get(1, Health))
    assert other.checksum() == world.checksum()


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda _: [threading.Lock()], "holds a lock, which cannot be captured"),
        (lambda _: (x for x in ()), "holds a generator"),
        (lambda _: sf.Game().start(), "holds a World"),
        (lambda world: position(world, 1), "holds a view of a column"),
        (lambda world: next(world.columns(sf.Transform)), "holds a batch"),
        (lambda _: np.array([[], 1], object), "holds a numpy array of objects"),
    ],
)
def test_state_that_cannot_be_captured_is_named_and_never_skipped(world, make, words, tmp_path):
    world.spawn(sf.Transform(), note := Note())
    note.value = make(world)

    for call in (world.snapshot, world.checksum, lambda: world.save(tmp_path / "a")):
        with pytest.raises(TypeError, match=f"Note.value, on entity 1, {words}"):
            call()


class Past(sf.Transient):
    def __init__(self):
        self.snapshots, self.lock = [], threading.Lock()


def rewinding(smooth):
    def move(world):
        position(world, 1).x += 1

    def rewind(world):
        past = world.resource(Past).snapshots
        if world.input.held("r"):
            world.restore(past.pop(), smooth=smooth)
        else:
            past.append(world.snapshot())

    world = sf.Game(lambda world: world.set_resource(Past()), fixed=[rewind, move]).start()
    world.spawn(sf.Transform(), flat("red"))
    return world


@pytest.mark.parametrize(("smooth", "shown"), [(False, 7.25), (True, 8.75)])
def test_in_a_step_both_act_at_its_end_and_leave_the_players_input_alone(smooth, shown):
    world = rewinding(smooth)
    world.advance(0.25 / 60)
    for _ in range(10):
        world.advance(1 / 60)

    world.input.press("r")
    world.advance(3 / 60)

    assert (world.time.tick, position(world, 1).x, world.input.held("r")) == (8, 8, True)
    listed = sf.build_interpolated_render_list(world, world.poses, world.time.alpha)
    assert listed.world_matrices[0, 0, 3] == pytest.approx(shown)


def test_a_checkpoint_can_be_kept_in_the_world_that_it_is_of():
    def setup(world):
        world.set_resource(Note(world.snapshot()))
        world.spawn(Tag())

    def die(world):
        world.despawn(1)
        world.restore(world.resource(Note).value)

    world = sf.Game(setup, frame=[die]).start()

    for _ in range(3):
        world.advance(0.1)
        assert (world.time.tick, world.count(Tag)) == (0, 1)


def test_a_snapshot_of_another_game_is_refused(world):
    with pytest.raises(sf.Error, match="other systems"):
        world.restore(copy.deepcopy(busy_game.game.start().snapshot()))
    with pytest.raises(sf.Error, match="must be a Snapshot"):
        world.restore("save")


def test_the_hud_is_drawn_as_it_was(world, renderer):
    front_camera(world)
    world.spawn(sf.Hud(), text := sf.Text("one"))
    snapshot, before = world.snapshot(), drawn(renderer, world)
    text.text, text.color = "two", "red"
    assert not np.array_equal(drawn(renderer, world), before)

    world.restore(snapshot)

    assert np.array_equal(drawn(renderer, world), before)


def test_a_smooth_restore_glides_from_a_pose_that_no_step_has_seen(world):
    entity = world.spawn(sf.Transform(), flat("red"))
    bare = world.spawn(flat("red"))
    world.step()
    start = world.snapshot()
    position(world, entity).x = 8
    world.add(bare, sf.Transform(position=(0, 4, 0)))

    world.restore(start, smooth=True)

    listed = sf.build_interpolated_render_list(world, world.poses, 0.5)
    shown = dict(
        zip(listed.entities.tolist(), listed.world_matrices[:, :2, 3].tolist(), strict=True)
    )
    assert shown == {entity: [4, 0], bare: [0, 0]}
