"""The battle demo's rules, with small armies."""

from functools import partial

import numpy as np
import pytest

import stepframe as sf
from stepframe import testing
from stepframe.demos import battle

SIZE, VOLLEY = 200, 8
SMALL = sf.Game(partial(battle.setup, size=SIZE, volley=VOLLEY), fixed=battle.RULES)


def places(world, kind):
    return np.concatenate([pose.position for pose, _ in world.columns(sf.Transform, kind)])


def entities(world, kind):
    return {entity for entity, _ in world.query(kind)}


def heights_above_ground(world, points):
    return sf.cast_rays(world, points + np.float32([0, 50, 0]), (0, -1, 0)).distance - 50


@pytest.fixture(scope="module")
def fought():
    world = SMALL.start()
    world.step(90)
    return world


def test_units_stay_on_the_ground_and_apart_and_shots_end_in_it(fought):
    units = places(fought, battle.Unit)

    assert heights_above_ground(fought, units) == pytest.approx(battle.CHEST[1], abs=0.05)
    assert len(sf.pairs_within(units, 0.4)) == 0
    assert -0.5 < heights_above_ground(fought, places(fought, battle.Shot)).min() < 0.1


def test_each_army_fires_a_whole_volley_in_a_step(fought):
    before = entities(fought, battle.Shot)

    fought.step()

    fired = entities(fought, battle.Shot) - before
    assert sorted(fought.get(each, battle.Shot).home for each in fired) == sorted([-1, 1] * VOLLEY)


def test_shots_kill_on_both_sides_and_the_fallen_are_replaced():
    world = SMALL.start()
    armies = [army for _, army in world.query(battle.Army)]
    first = [army.units for army in armies]
    world.scatter(np.concatenate(first), battle.Unit, health=1)

    world.step(40)

    assert all(0 < world.exists_many(units).sum() < SIZE for units in first)
    assert [world.exists_many(army.units).sum() for army in armies] == [SIZE, SIZE]
    assert all(sparks.count > 0 for _, sparks in world.query(sf.Emitter))


def test_it_is_deterministic():
    testing.assert_deterministic(SMALL, steps=20)
