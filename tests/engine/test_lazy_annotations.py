"""From Python 3.14, annotations may name what is not defined, with no quotes."""

import sys

import pytest

import stepframe as sf
from stepframe.watching.journal import Journal
from stepframe.watching.patching import patch_function

# Earlier Pythons need the import for the same code, which must then work in the same way.
HEAD = "" if sys.version_info >= (3, 14) else "from __future__ import annotations\n"
GAME = """
import stepframe as sf

def count(world: Unknown) -> Unknown:
    world.spawn(sf.Transform())

@sf.derived
def tile(size: Unknown) -> Unknown:
    return sf.Mesh.plane(size)
"""


@pytest.fixture
def names():
    made = {"__name__": "game"}
    exec(HEAD + GAME, made)
    return made


def test_a_system_may_be_annotated_with_what_only_a_type_checker_imports(names):
    world = sf.Game(fixed=[names["count"]]).start()

    world.step(3)

    assert world.count(sf.Transform) == 3


def test_so_may_a_derived_function(names):
    assert names["tile"](4).positions.max() == 2


def test_such_a_function_can_be_edited_while_it_runs(names):
    old = names["count"]
    exec(HEAD + "def count(world: Other) -> Other:\n    return 7", names)

    assert patch_function(old, names["count"], Journal())
    assert old(None) == 7
