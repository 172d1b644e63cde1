"""`Program`: the game's own modules, each with the text that it is running."""

import importlib.util
import os
import sys
import traceback
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from stepframe.engine.assets.reading import Stamp, stamp
from stepframe.watching.sources import Source

_STANDARD_LIBRARY = os.path.join(os.path.dirname(os.__file__), "")


class Module:
    def __init__(self, module: ModuleType, file: str, running_line: int | None) -> None:
        self.names: dict[str, Any] = vars(module)
        self.file, self.path = file, Path(file).absolute()
        self.stamp = stamp(self.path)
        self.text = self.read()
        self.running_line = running_line
        """Where it stands, if it is waiting for `game.run()` to return."""

    @cached_property
    def source(self) -> Source:
        try:
            return self.parse(self.text)
        except SyntaxError:  # It was saved again between its import and our first look.
            return self.parse("")

    def read(self) -> str:
        """As Python reads it, whatever its encoding and its line ends."""
        data = self.path.read_bytes()
        try:
            return importlib.util.decode_source(data)
        except (SyntaxError, UnicodeError):
            compile(data, self.file, "exec", dont_inherit=True)  # Its error has the line.
            raise

    def parse(self, text: str) -> Source:
        return Source(text, self.file, self.names.get("__name__") == "__main__")


class Program:
    """Make it while `game.run()` is on the stack. Installed packages are no part of it."""

    def __init__(self) -> None:
        self._known: dict[ModuleType, Module | None] = {}
        self._imported = 0
        self._running = {
            id(frame.f_globals): line
            for frame, line in traceback.walk_stack(sys._getframe())
            if frame.f_code.co_name == "<module>"
        }
        self.modules: list[Module] = []
        """Each after those that it imports."""
        self.find_modules()

    def files(self) -> dict[Path, Stamp]:
        if len(sys.modules) != self._imported:
            self.find_modules()
        return {module.path: module.stamp for module in self.modules}

    def parse_one(self) -> None:
        """A little at a time, so that the first save does not wait for all of them."""
        for module in self.modules:
            if "source" not in vars(module):
                _ = module.source
                return

    def module_of(self, names: dict[str, Any]) -> Module | None:
        return next((each for each in self.modules if each.names is names), None)

    def names_of(self, value: object) -> Iterator[tuple[Module, str]]:
        for module in self.modules:
            yield from ((module, name) for name, each in module.names.items() if each is value)

    def find_modules(self) -> None:
        """Take in those that have been imported since the last call."""
        # Python moves a module to the end of sys.modules as its import ends.
        imported = [each for each in list(sys.modules.values()) if type(each) is ModuleType]
        self._imported = len(sys.modules)
        for module in imported:
            if module not in self._known:
                self._known[module] = self._watched(module)
        found = filter(None, map(self._known.get, dict.fromkeys(imported)))
        waiting = list(self._running)  # The innermost first.
        self.modules = sorted(
            found, key=lambda each: waiting.index(id(each.names)) if each.running_line else -1
        )

    def _watched(self, module: ModuleType) -> Module | None:
        file = vars(module).get("__file__")
        if not isinstance(file, str) or not is_the_games(vars(module), file):
            return None
        try:
            return Module(module, file, self._running.get(id(vars(module))))
        except (OSError, SyntaxError, UnicodeError):
            return None


def is_the_games(names: dict[str, Any], file: str) -> bool:
    """Whether a module, given its globals and its file, is one that its author may be editing."""
    package = str(names.get("__package__") or names.get("__name__")).partition(".")[0]
    is_installed = "site-packages" in file or "dist-packages" in file
    is_installed |= file.startswith(_STANDARD_LIBRARY)
    return file.endswith((".py", ".pyw")) and package != "stepframe" and not is_installed
