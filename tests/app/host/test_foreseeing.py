"""A launch compiles the kernels that the game will need, and no others."""

import subprocess
import sys

import pytest

LAUNCH = """
import stepframe
from stepframe.engine.jit import supply
from stepframe.host import first_start
from types import SimpleNamespace
import level

supply.needs_compiling = lambda pack: True
supply.prepare = lambda show, pack: print(pack)
first_start.prepare_kernels(SimpleNamespace(headless=True))
"""


@pytest.mark.parametrize(
    ("code", "packs"),
    [
        ("import stepframe as sf\ndef enter(world): sf.Transform().look_at((1, 0, 0))", ["core"]),
        (
            "import stepframe as sf\ndef enter(world): sf.NavMesh.bake(world)",
            ["core", "navigation"],
        ),
        ("from stepframe import Feet, NavAgent", ["core", "navigation", "posing"]),
    ],
    ids=["neither", "in a function", "imported by name"],
)
def test_the_packs_compiled_at_launch_are_those_that_the_games_code_names(code, packs, tmp_path):
    (tmp_path / "game.py").write_text(LAUNCH)
    (tmp_path / "level.py").write_text(code)

    done = subprocess.run([sys.executable, tmp_path / "game.py"], capture_output=True, text=True)

    assert done.stdout.split() == packs, done.stderr
