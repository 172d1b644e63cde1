"""Random calls on a world, held against a plain dictionary."""

import copy

import esper
import numpy as np
import pytest

import stepframe as sf
from support.kinds import Health, Note, Tag

MAKE = {
    Health: lambda n: Health(points=n),
    sf.Transform: lambda n: sf.Transform((n, 0, 0)),
    sf.Morph: lambda n: sf.Morph([n] * (1 + n % 3)),
    sf.Layers: sf.Layers,
    Note: lambda n: Note([n]),
    Tag: lambda _: Tag(),
}
READ = {
    Health: lambda it: it.points,
    sf.Transform: lambda it: it.position.x,
    sf.Morph: lambda it: it.weights[-1],
    sf.Layers: lambda it: it.mask,
    Note: lambda it: it.value[0],
    Tag: lambda _: 0,
}


def age(world):
    for (health,) in world.columns(Health):
        health.points += 1
    for _, note in world.query(Note):
        note.value[0] += 2


GAME = sf.Game(fixed=[age], types=[Health, Note, Tag])


class Machine:
    def __init__(self, seed, folder):
        self.rng, self.world, self.file = np.random.default_rng(seed), GAME.start(), folder / "save"
        self.model, self.next, self.kept = {}, 1, []

    def pick(self, options=None):
        options = list(self.model if options is None else options)
        return options[self.rng.integers(len(options))]

    def number(self, kind):
        return 0 if kind is Tag else int(self.rng.integers(9))

    def line(self, entity):
        while entity is not None:
            yield entity
            entity = self.model[entity]["parent"]

    def spawn(self, count=1):
        parts = {kind: self.number(kind) for kind in MAKE if self.rng.random() < 0.3}
        parent = self.pick() if self.model and self.rng.random() < 0.3 else None
        made = [MAKE[kind](number) for kind, number in parts.items()]
        if count == 1:
            assert self.world.spawn(*made, parent=parent, name=f"e{self.next}") == self.next
        else:
            self.world.spawn_many(count, *made, parent=parent)
        for _ in range(count):
            self.model[self.next] = {"parent": parent, "named": count == 1, **parts}
            self.next += 1

    def spawn_many(self):
        self.spawn(int(self.rng.integers(2, 25)))

    def despawn(self):
        self.world.despawn(entity := self.pick())
        self.model = {e: parts for e, parts in self.model.items() if entity not in self.line(e)}

    def add(self):
        entity, kind = self.pick(), self.pick(MAKE)
        self.model[entity][kind] = number = self.number(kind)
        with self.world.activate():
            self.pick([self.world.add, esper.add_component])(entity, MAKE[kind](number))

    def remove(self):
        entity, kind = self.pick(), self.pick(MAKE)
        if self.model[entity].pop(kind, None) is not None:
            self.world.remove(entity, kind)

    def reparent(self):
        entity, parent = self.pick(), self.pick([None, *self.model])
        if entity not in self.line(parent):
            self.world.set_parent(entity, parent)
            self.model[entity]["parent"] = parent

    def step(self):
        foretold = GAME.start()
        foretold.restore(self.world.snapshot())
        for world in (foretold, self.world):
            world.step()
        assert foretold.checksum() == self.world.checksum()
        for parts in self.model.values():
            for kind in parts.keys() & {Health, Note}:
                parts[kind] += 1 if kind is Health else 2

    def snapshot(self):
        state = copy.deepcopy(self.model), self.next
        self.kept.append((self.world.snapshot(), self.world.checksum(), state))

    def restore(self):
        if self.kept:
            snapshot, checksum, state = self.pick(self.kept)
            self.world.restore(snapshot)
            self.model, self.next = copy.deepcopy(state)
            assert self.world.checksum() == checksum

    def save_and_load(self):
        before = self.world.checksum()
        self.world.save(self.file)
        self.world.load(self.file)
        assert self.world.checksum() == before

    def check(self):
        world, model = self.world, self.model
        assert [entity for (entity,) in world.query()] == sorted(model)
        for kind, read in READ.items():
            expected = {entity: parts[kind] for entity, parts in model.items() if kind in parts}
            assert {entity: read(each) for entity, each in world.query(kind)} == expected
            with world.activate():
                assert {entity for entity, _ in esper.get_component(kind)} == set(expected)
        batched = [
            pair
            for (b,) in world.columns(Health)
            for pair in zip(b.entities, b.points, strict=True)
        ]
        assert sorted(batched) == [(entity, each.points) for entity, each in world.query(Health)]
        for entity in [self.pick() for _ in range(5 if model else 0)]:
            assert world.parent(entity) == model[entity]["parent"]
            assert world.children(entity) == sorted(
                e for e in model if model[e]["parent"] == entity
            )
            x = sum(model[each].get(sf.Transform, 0) for each in self.line(entity))
            assert world.world_matrix(entity)[0, 3] == x
            assert not model[entity]["named"] or world.find(f"e{entity}") == entity


@pytest.mark.parametrize("seed", range(6))
def test_any_mix_of_calls_agrees_with_a_dictionary(seed, tmp_path):
    machine = Machine(seed, tmp_path)
    weights = {"spawn": 8, "spawn_many": 2, "despawn": 10, "add": 8, "remove": 8, "reparent": 3}
    weights |= {"step": 3, "snapshot": 2, "restore": 2, "save_and_load": 1}
    calls = [name for name, weight in weights.items() for _ in range(weight)]

    for _ in range(300):
        getattr(machine, machine.pick(calls) if machine.model else "spawn")()
        machine.check()

    assert machine.kept
