"""From saving a file to seeing the change, under --watch. It needs a display.

    .venv/bin/python benchmarks/editing.py constant 1000 --frames 20

The game is edited_game.py with `n` more entities, in a process of its own. The time runs from the
start of the write to the end of the first frame whose pixels show it.
"""

import atexit
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import common
from PIL import Image

GAME = Path(__file__).with_name("edited_game.py").read_text("utf-8")
SHADER = "void fragment(inout Surface s) { s.color *= %.6f; }"
MODEL = "mtllib wall.mtl\nusemtl paint\nv -9 -9 0\nv 9 -9 0\nv 0 19 0\nf 1 2 3\n"


def write_constant(folder, level):
    (folder / "game.py").write_text(GAME.replace("LEVEL = 1.0", f"LEVEL = {level}"))


def write_setup(folder, level):
    (folder / "game.py").write_text(GAME.replace("shade = 1.0", f"shade = {level}"))


def write_field(folder, level):
    """A component gains a field and loses the one before, so the world is rebuilt."""
    name = f"level_{level * 1e6:.0f}"
    text = GAME.replace("strength: sf.Float = 1.0", f"strength: sf.Float = {level}")
    (folder / "game.py").write_text(text.replace("strength", name))


def write_shader(folder, level):
    (folder / "wall.glsl").write_text(SHADER % level)


def write_texture(folder, level):
    Image.new("L", (1024, 1024), round(255 * level)).save(folder / "wall.png", compress_level=1)


def write_model(folder, level):
    (folder / "wall.mtl").write_text(f"newmtl paint\nKd {level} {level} {level}\n")


def workload(write):
    def start(n):
        folder = Path(tempfile.mkdtemp())
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        (folder / "wall.obj").write_text(MODEL)
        for each in (write_constant, write_shader, write_texture, write_model):
            each(folder, 1.0)
        size = "x".join(map(str, common.SIZE))
        command = [sys.executable, folder / "game.py", "--watch", "--size", size]
        # A cached shader would hide the time that the driver takes over an edited one.
        settings = os.environ | {"ENTITIES": str(n), "MESA_SHADER_CACHE_DISABLE": "true"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        game = subprocess.Popen(command, env=settings, **pipes)
        atexit.register(game.terminate)
        game.stdout.readline()
        saves = itertools.count()

        def save():
            number = next(saves)
            time.sleep(0.2 + number % 7 / 140)  # So that saves fall anywhere between two looks.
            began = time.time()
            write(folder, round(0.3 + number % 2 * 0.4 + number * 1e-5, 6))
            return float(game.stdout.readline()) - began

        return save, lambda _: {}

    return start


WRITERS = write_constant, write_setup, write_field, write_shader, write_texture, write_model
WORKLOADS = {each.__name__.removeprefix("write_"): workload(each) for each in WRITERS}

if __name__ == "__main__":
    common.main(WORKLOADS)
