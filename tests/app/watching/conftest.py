import gc
import itertools
import os
import sys
from pathlib import Path
from textwrap import dedent
from types import ModuleType

import pytest

import stepframe as sf
from stepframe.watching import Project, Watch, polling, program, watch
from support import memory

PRELUDE = (
    "import enum, functools, esper, stepframe as sf; from dataclasses import dataclass, field\n"
)
SECONDS = itertools.count(10**9)


class WindowOpened(BaseException):
    pass


class Edited:
    """A script that has reached `game.run()`, with the test in place of the window."""

    def __init__(self, folder):
        self.folder, self.launches = folder, 0

    def write(self, name, text):
        """A Python file gets a first line of imports, and `text` begins at line 2."""
        path = self.folder / name
        if isinstance(text, str):
            text = (PRELUDE * name.endswith(".py") + dedent(text).lstrip("\n")).encode()
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text)
        os.utime(path, (next(SECONDS),) * 2)  # Two writes may fall in one tick of the clock.

    def start(self, script, **modules):
        for name, text in {"game": script, **modules}.items():
            self.write(f"{name}.py", text)
        self.main = sys.modules["__main__"]
        self.main.__file__ = str(self.folder / "game.py")
        code = compile(Path(self.main.__file__).read_bytes(), self.main.__file__, "exec")
        with pytest.raises(WindowOpened):
            exec(code, vars(self.main))
        return self.world

    def save(self, name, text):
        self.write(name, text)
        self.watch.take_edits()

    def edit(self, old, new, name="game.py"):
        text = (self.folder / name).read_text()
        assert old in text
        self.save(name, text.replace(old, new).encode())

    def play(self, frames=1, seconds=1 / 60):
        for _ in range(frames):
            self.watch.take_edits()
            self.watch.run_frame(lambda: self.world.advance(seconds))

    def press(self, key):
        self.world.input.press(key)
        self.world.input.release(key)
        self.play(2)

    def picture(self, renderer):
        self.watch.draw(renderer, lambda renderer: renderer.draw(self.world))
        return renderer.read()[..., :3]

    @property
    def said(self):
        return str(self.watch.mistake or "")


@pytest.fixture
def edited(tmp_path, monkeypatch):
    edited, imported = Edited(tmp_path), set(sys.modules)

    def run(game, *_):
        edited.launches += 1
        project = Project()
        edited.world = game.start()
        edited.watch = Watch(game, edited.world, project)
        raise WindowOpened

    monkeypatch.setattr(sf.Game, "run", run)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setitem(sys.modules, "__main__", ModuleType("__main__"))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(program, "is_the_games", lambda _, file: file.startswith(str(tmp_path)))
    monkeypatch.setattr(watch, "_BETWEEN_LOOKS", 0)
    monkeypatch.setattr(watch, "_SHARE_OF_LOOKS", float("inf"))
    monkeypatch.setattr(polling, "_QUIET_IF_EMPTY", 0)
    gc.freeze()  # Or each search for living functions would go through the whole test run.
    monkeypatch.setattr(gc, "get_freeze_count", lambda: 0)
    yield edited
    gc.unfreeze()
    if edited.launches:
        edited.watch.close()
    for name in set(sys.modules) - imported:
        if str(getattr(sys.modules[name], "__file__", "")).startswith(str(tmp_path)):
            del sys.modules[name]
    assert edited.launches <= 1, "It opened a second window"


@pytest.fixture(scope="module", autouse=True)
def _frozen_again():
    """Each test here ends by thawing every object."""
    yield
    memory.freeze_what_is_loaded()
