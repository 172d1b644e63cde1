"""Objects are captured and summed in batches. These hold that to one object at a time."""

import enum
import os
import pickle
import random
import subprocess
import sys
from collections import OrderedDict, deque
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import pytest

import stepframe as sf
from stepframe.engine.snapshot.encoding import digest
from support.kinds import Health, Note, position


class Mood(enum.Enum):
    CALM = 1
    CROSS = 2


class Slotted:
    __slots__ = ("left", "right")

    def __init__(self, *values):
        self.left, self.right = values or (0, 0)


@dataclass(frozen=True)
class Frozen:
    value: object


class Pair(NamedTuple):
    first: object
    second: object


class Bag(list):
    label = ""


LEAVES = 0, 1, 1.0, True, -0.0, 0.0, 2**70, "", "1", b"1", None, *Mood, np.float32(1), Path("a")
MUTABLE = Note, Slotted, SimpleNamespace, list, Bag, dict, OrderedDict, set, deque, Health


class Tangle:
    """A world of objects that refer to each other at random, with many of each class."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.objects = [kind() for kind in MUTABLE for _ in range(self.random.choice([2, 9]))]
        self.objects += [sf.Vec3(n, 0, 0) for n in range(7)]
        self.objects += [np.zeros(shape) for shape in ((), (0, 3), (2, 2), 200, 200, 9000)]
        self.world = sf.Game(types=[Mood, Slotted, Frozen, Pair, Bag, Note, Health]).start()
        for each in self.objects:
            self.world.spawn(Note(each))
        for _ in range(150):
            self.change()

    def value(self):
        pick = self.random.choice
        inner = pick(LEAVES) if self.random.random() < 0.6 else pick(self.objects)
        return pick([inner, inner, inner, (inner,), Pair(inner, pick(LEAVES)), Frozen(inner)])

    def change(self):
        pick, removes = self.random.choice, self.random.random() < 0.25
        it = pick(self.objects)
        if isinstance(it, np.ndarray):
            it.reshape(-1)[-1:] = pick([0, 1])
        elif isinstance(it, Health):
            it.points = pick([0, 1])
        elif isinstance(it, set):
            (it.discard if removes else it.add)(pick([1, 9, "a", (1, 2), (0, 5), Mood.CALM]))
        elif isinstance(it, dict):
            key = pick(LEAVES)
            it.pop(key, None) if removes else it.__setitem__(key, self.value())
        elif isinstance(it, (list, deque)) and not (type(it) is Bag and removes):
            it.pop() if removes and it else it.append(self.value())
        elif removes and hasattr(it, "left"):
            del it.left
        else:
            setattr(it, pick(["left", "right"]), self.value())

    def shallow(self):
        """All that is in each object, by identity and in order."""
        return [self._shallow(each) for each in self.objects]

    def _shallow(self, it):
        if isinstance(it, np.ndarray):
            return it.tobytes()
        if isinstance(it, (Health, set)):
            return repr(it) if isinstance(it, Health) else sorted(map(repr, it))
        held = [x for pair in it.items() for x in pair] if isinstance(it, dict) else []
        held += it if isinstance(it, (list, deque)) else []
        held += [getattr(it, name, self) for name in ("left", "right")]
        return list(map(id, held)), list(getattr(it, "__dict__", ()))


@pytest.mark.parametrize("seed", range(4))
def test_a_restore_puts_back_the_very_same_values_in_the_same_order(seed):
    tangle, kept = Tangle(seed), []
    for _ in range(6):
        kept.append((tangle.world.snapshot(), tangle.shallow(), tangle.world.checksum()))
        for _ in range(20):
            tangle.change()

    for snapshot, state, checksum in tangle.random.sample(kept, len(kept)):
        tangle.world.restore(snapshot)

        assert tangle.shallow() == state
        assert tangle.world.checksum() == checksum


@pytest.mark.parametrize("seed", range(3))
def test_the_checksum_tells_apart_just_the_states_whose_difference_can_be_explained(seed):
    tangle, pairs = Tangle(seed), []
    for _ in range(40):
        tangle.change()
        pairs.append((tangle.world.checksum(), digest(tangle.world._saving().summary())))
    (other := sf.Game().start()).restore(tangle.world.snapshot())

    sums, summaries = zip(*pairs, strict=True)
    assert 20 < len(set(sums)) == len(set(summaries)) == len(set(pairs)) < 40
    assert other.checksum() == sums[-1]


def checksum_of(*values):
    world = sf.Game().start()
    for value in values:
        world.spawn(Note(value))
    return world.checksum()


class Box(Generic[TypeVar("T")]):
    pass


class Stat(enum.StrEnum):
    LUCK = "luck"


SHARED, VECTOR, FROZEN = [1], sf.Vec3(1, 2, 3), Frozen((1, 2))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (["ab", "ab"], [sys.intern("ab"), "".join("ab")]),
        ([10**20, 10**20], [10**20, int("1" + "0" * 20)]),
        ([float("nan"), 1], [-float("nan"), 1]),
        ([VECTOR, VECTOR, FROZEN, FROZEN], [VECTOR, VECTOR.copy(), FROZEN, Frozen((1, 2))]),
        ([np.arange(600.0).reshape(20, 30).T], [np.arange(600.0).reshape(20, 30).T.copy()]),
        ([np.longlong(1), np.int64(1)], [np.int64(1), np.int64(1)]),
        ([SimpleNamespace(a=1, b=2)], [SimpleNamespace(b=2, a=1)]),
        ([SimpleNamespace(**{Stat.LUCK: 1})], [SimpleNamespace(luck=1)]),
        ([Box[int](), Box()], [Box(), Box()]),
        ([{0, 8}, {(0, 8), (8, 0)}], [{8, 0}, {(8, 0), (0, 8)}]),
    ],
)
def test_what_a_load_or_another_process_may_change_does_not_count(one, other):
    assert checksum_of(*one) == checksum_of(*other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ([1], [1.0]),
        ([1], [True]),
        ([0.0], [-0.0]),
        ([float("nan")], [None]),
        ([SHARED, SHARED], [SHARED, [1]]),
        ([[1], []], [[], [1]]),
        ([1, Mood.CALM], [Mood.CALM, 1]),
        ([{"a": 1, "b": 2}], [{"b": 2, "a": 1}]),
        ([(1, 2)], [Pair(1, 2)]),
        ([np.zeros(2), np.zeros(3), np.zeros(2)], [np.zeros(2), np.zeros(2), np.zeros(3)]),
        ([np.zeros(2, "f4")], [np.zeros(2, "i4")]),
        (
            [SimpleNamespace(a=1), SimpleNamespace(b=1), SimpleNamespace(a=1)],
            [SimpleNamespace(a=1), SimpleNamespace(a=1), SimpleNamespace(b=1)],
        ),
    ],
)
def test_what_a_game_could_tell_apart_counts(one, other):
    assert checksum_of(*one) != checksum_of(*other)


def test_the_checksum_is_the_same_in_a_process_with_another_hash_seed():
    values = [{"a", "b", "c"}, frozenset({("x", 1), ("y", 2), None}), {"k": [1.5, b"z"]}]
    code = (
        "import pickle, sys, stepframe as sf; from support.kinds import Note\n"
        "world = sf.Game().start()\n"
        "for value in pickle.load(sys.stdin.buffer): world.spawn(Note(value))\n"
        "print(world.checksum())"
    )
    env = os.environ | {"PYTHONHASHSEED": "7", "PYTHONPATH": str(Path(__file__).parents[2])}

    done = subprocess.run(
        [sys.executable, "-c", code], env=env, input=pickle.dumps(values), capture_output=True
    )

    assert done.stdout.decode().strip() == checksum_of(*values), done.stderr


def test_the_checksum_is_the_same_on_any_python_and_platform():
    """Recordings hold checksums. If this must change after a release, raise CHECKSUM_SCHEME."""
    numbers = [2**31, -(2**70), 0.1, float("inf"), np.int64(3), np.arange(300), VECTOR]
    others = {"\u00e9\ud800": b"\0", Mood.CALM: Path("a", "b"), FROZEN: {1, "x", (2, None)}}

    assert (
        checksum_of(numbers, others, Slotted(SHARED, deque([SHARED], 2)))
        == "f3007ad1465c47f021df7fcc0473d9ec"
    )


def test_a_cycle_of_frozen_objects_is_restored_and_ends_a_checksum_with_an_error(world):
    nodes = [Frozen(()) for _ in range(5)]
    for count, node in enumerate(nodes, 2):
        object.__setattr__(node, "value", tuple(nodes[:count]))
    world.spawn(Note(nodes))
    world.restore(world.snapshot())

    with pytest.raises(sf.Error, match="nested hundreds deep"):
        world.checksum()


def test_a_fault_among_many_sound_objects_is_named_by_its_entity(world):
    notes = [Note({"at": sf.Vec3(n, 0, 0)}) for n in range(20)]
    for note in notes:
        world.spawn(sf.Transform(), note)
    notes[12].value["at"] = position(world, 1)

    for call in (world.snapshot, world.checksum):
        with pytest.raises(TypeError, match=r"Note\.value, on entity 13, holds a view of a column"):
            call()


class Guarded:
    def __init__(self):
        vars(self)["secret"] = [1]

    def __getattribute__(self, name):
        assert not Guarded.is_locked, name
        return object.__getattribute__(self, name)

    def __setattr__(self, name, value):
        raise AssertionError(name)


def test_no_hook_of_a_class_is_called(world):
    Guarded.is_locked = False
    world.spawn(note := Note())
    note.value = [Guarded() for _ in range(9)]
    secret = vars(note.value[3])["secret"]
    Guarded.is_locked = True
    before, snapshot = world.checksum(), world.snapshot()
    secret.clear()

    world.restore(snapshot)

    assert (world.checksum(), secret) == (before, [1])


class Point(NamedTuple):
    x: object

    def __radd__(self, other):
        raise AssertionError("A list was added to it.")


class Asleep:
    __slots__ = ("since",)


class Awake:
    __slots__ = ("since",)


@pytest.mark.parametrize("count", [1, 9])
def test_a_changed_class_is_put_back_and_no_operator_is_called(world, count):
    states = [Asleep() for _ in range(count)]
    for state in states:
        state.since = Point([1])
        world.spawn(Note(state))
    before, snapshot = world.checksum(), world.snapshot()
    states[-1].__class__ = Awake
    states[-1].since.x.clear()

    world.restore(snapshot)

    assert (type(states[-1]), states[-1].since.x, world.checksum()) == (Asleep, [1], before)


def python_calls(action):
    events = []
    sys.setprofile(lambda _, event, __: events.append(event))
    try:
        action()
    finally:
        sys.setprofile(None)
    return events.count("call")


def test_no_python_function_is_called_for_each_object():
    def calls_among(count):
        world = sf.Game().start()
        for n in range(count):
            held = {"at": sf.Vec3(n, 0, 0), "path": [(n, 1.5)], "kind": Frozen(Mood.CALM)}
            world.spawn(Note(held), Slotted([n], None if n % 2 else "idle"))
        snapshot = world.snapshot()
        world.checksum()
        for _, note in world.query(Note):
            note.value["at"].x += 1
            note.value["path"].clear()
        return python_calls(lambda: (world.restore(snapshot), world.snapshot(), world.checksum()))

    assert calls_among(400) < calls_among(20) + 50
