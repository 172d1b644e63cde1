"""`Rerun`: brings the running modules up to date with their files.

To run a whole module again would reset its variables, make its meshes anew and open a second
window. So functions get their new code in place, and of the other statements only these run: those
that were edited, those that read a name which has thereby changed, those that call a function
which would now give something else, and those that build up the same variable as any of them.
"""

import ast
import importlib.util
import inspect
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from types import FunctionType, ModuleType
from typing import Any

from stepframe.engine.assets.reading import stamp
from stepframe.watching import patching
from stepframe.watching.journal import Journal
from stepframe.watching.program import Module, Program
from stepframe.watching.sources import Def, Dotted, Source, Statement, Uses

_ABSENT: Any = object()
_CONSTRUCTORS = "__new__", "__init__", "__post_init__"


class Rerun:
    """One pass over a program."""

    def __init__(self, program: Program, journal: Journal) -> None:
        self._program, self._journal = program, journal
        self.edited: list[Module] = []
        self.replaced: list[tuple[Any, Any]] = []
        """The old and the new value of each name that has another now."""
        self.removed: list[Any] = []
        """The values of names that are bound no more."""
        self.added: list[Any] = []
        """The values of names that are new."""
        self._changed: set[tuple[int, str]] = set()
        """Globals, each as the id of its module's dict and its name."""
        self._edited_functions: set[tuple[int, str]] = set()
        self._old: dict[Module, Source] = {}

    def read(self) -> None:
        """Parse each module whose file has changed. One whose file has gone stays as it is."""
        for module in self._program.modules:
            present = stamp(module.path)
            if present is None or present == module.stamp:
                continue
            self._journal.keep(vars(module))
            module.stamp, text = present, module.read()
            if text != module.text:
                self._old[module] = module.source
                module.text, module.source = text, module.parse(text)
                self.edited.append(module)

    def run(self, is_outdated: Callable[[object], bool] | None) -> None:
        """A global for which `is_outdated` is true is made again, as if it had been edited."""
        for module in self.edited:
            self._swap_code(module)
        for module in self._program.modules:
            outdated = {k for k, v in module.names.items() if is_outdated and is_outdated(v)}
            if self.edited or self._changed or outdated:
                self._run_statements(module, outdated)
        for module in self.edited:
            self._add_attributes(module)

    def launch_again(self) -> None:
        """Run the statement that led to `game.run()`, if it would now make another game."""
        for module in self._program.modules:
            launcher = _launcher(module.source, module.running_line)
            if launcher is not None:
                old = self._old.get(module, module.source)
                is_new = all(launcher.key != each.key for each in old.statements)
                if is_new or self._is_affected(module, launcher.uses, set()):
                    exec(module.source.compiled(launcher), module.names)
                return

    def is_stale(self, called: object, seen: set[int] | None = None) -> bool:
        """Whether calling a function or a class may give something else than before the edit."""
        seen = set() if seen is None else seen
        if id(called) in seen:
            return False
        seen.add(id(called))
        if isinstance(called, type):
            made_by = (vars(base).get(name) for base in called.__mro__ for name in _CONSTRUCTORS)
            return any(self.is_stale(each, seen) for each in made_by)
        if not isinstance(called, FunctionType) or "__wrapped__" in vars(called):
            names = "__wrapped__", "__func__", "func"  # Of decorators, methods and partials.
            inner = (getattr(called, name, None) for name in names if callable(called))
            return any(self.is_stale(each, seen) for each in inner if each is not None)
        module = self._program.module_of(called.__globals__)
        if module is None:
            return False
        name = called.__code__.co_qualname.partition(".<locals>")[0]
        if name == "<lambda>":  # It is not listed, so any name in its code may be a call.
            paths: set[Dotted] = {(each,) for each in called.__code__.co_names}
            return self._is_affected(module, Uses(paths, paths), seen)
        if (id(module.names), name) in self._edited_functions:
            return True
        bodies = module.source.functions.get(name, ())
        return any(self._is_affected(module, each.uses, seen) for each in bodies)

    def _swap_code(self, module: Module) -> None:
        old, new = self._old[module], module.source
        patching.swap_code(module.names, old, new, self._journal)
        for name, functions in new.functions.items():
            texts = [each.text for each in old.functions.get(name, ())]
            if texts != [each.text for each in functions]:
                self._edited_functions.add((id(module.names), name))

    def _add_attributes(self, module: Module) -> None:
        for name, (new, *_) in module.source.functions.items():
            *path, method = name.split(".")
            old = self._old[module].functions.get(name)
            if method == "__init__" and old and old[0].text != new.text:
                kind = _follow(module.names, tuple(path))[1]
                if isinstance(kind, type) and "__init__" in vars(kind):
                    patching.add_attributes(kind, old[0], new, self._journal)

    def _run_statements(self, module: Module, outdated: set[str]) -> None:
        old, new = self._old.get(module, module.source), module.source
        before = _up_to(old, module.running_line)
        if module.running_line and old is not new:
            module.running_line = _line_in(new, old, len(before))
        statements = _up_to(new, module.running_line)
        removed, wanted = _beyond(before, statements), _beyond(statements, before)
        self._journal.keep(module.names)
        dropped = self._drop(module, removed)
        names = outdated.union(*(_writes(module, each) for each in (*removed, *wanted)))
        due = _writers(module, statements, names) | set(wanted)
        at = 0
        while at < len(statements):
            statement, at = statements[at], at + 1
            if statement not in due and self._must_run(module, statement):
                more = _writers(module, statements, _writes(module, statement)) - due
                due |= more | {statement}
                if not more.isdisjoint(statements[: at - 1]):
                    at = 0  # A variable is built up from its first statement, or not at all.
                    continue
            if statement in due:
                self._execute(module, statement)
        self._follow_renames(module, dropped, wanted)

    def _drop(self, module: Module, removed: list[Statement]) -> dict[Statement, Any]:
        """Unbind the names that no statement binds any more, as a fresh run would lack them."""
        bound = {name for each in module.source.statements for name in each.binds}
        dropped = {}
        for statement in removed:
            for name in (statement.binds - bound) & module.names.keys():
                dropped[statement] = module.names.pop(name)
                self._changed.add((id(module.names), name))
        return dropped

    def _follow_renames(
        self, module: Module, dropped: dict[Statement, Any], added: list[Statement]
    ) -> None:
        """A class that has gone has been renamed, if a new one has the same body."""
        classes = {_body_of(each): each for each in added if isinstance(each.node, ast.ClassDef)}
        for statement, value in dropped.items():
            if (renamed := classes.get(_body_of(statement))) is not None:
                self.replaced += [(value, module.names[name]) for name in renamed.binds]
            else:
                self.removed.append(value)

    def _must_run(self, module: Module, statement: Statement) -> bool:
        for node in statement.imports:
            home = _imported_by(node, module)
            changed = {name for owner, name in self._changed if owner == id(home)}
            if any(each.name in changed or (changed and each.name == "*") for each in node.names):
                return True
        if isinstance(statement.node, Def):
            # A cache, or a function that numba has compiled, has the old results built in.
            value = module.names.get(statement.node.name)
            if not isinstance(value, FunctionType) and self.is_stale(value):
                return True
        return self._is_affected(module, statement.uses, set())

    def _is_affected(self, module: Module, uses: Uses, seen: set[int]) -> bool:
        if any(not self._changed.isdisjoint(_follow(module.names, p)[0]) for p in uses.reads):
            return True
        return any(self.is_stale(_follow(module.names, path)[1], seen) for path in uses.calls)

    def _execute(self, module: Module, statement: Statement) -> None:
        names, before = module.names, dict(module.names)
        exec(module.source.compiled(statement), names)
        for name, new in list(names.items()):
            old = before.get(name, _ABSENT)
            if name in statement.alters & _writes(module, statement):
                self._changed.add((id(names), name))
            if old is new:
                continue
            stays, has_changed = self._reconcile(statement, old, new)
            if stays:
                names[name] = old
            elif old is _ABSENT:
                self.added.append(new)
            else:
                self.replaced.append((old, new))
            if has_changed:
                self._changed.add((id(names), name))
            if isinstance(statement.node, Def):  # Its default arguments may be others.
                self._edited_functions.add((id(names), name))

    def _reconcile(self, statement: Statement, old: Any, new: Any) -> tuple[bool, bool]:
        """Whether the old value stands for the new, and whether its readers must run again."""
        if patching.is_same(old, new):
            return True, False
        is_namesake = getattr(old, "__qualname__", 0) == getattr(new, "__qualname__", 1)
        if is_namesake and isinstance(statement.node, Def):
            is_patched = patching.patch_function(old, new, self._journal)
            return is_patched, not is_patched
        are_classes = isinstance(old, type) and isinstance(new, type)
        is_own = is_namesake and are_classes and old.__module__ == new.__module__
        is_own &= isinstance(statement.node, ast.ClassDef)
        if is_own and patching.has_same_layout(old, new):
            return True, patching.patch_class(old, new, self._journal)
        return False, True


def _follow(names: dict[str, Any], path: Dotted) -> tuple[list[tuple[int, str]], Any]:
    """The globals that a dotted name passes through, and what it stands for. No property runs."""
    passed, value = [(id(names), path[0])], names.get(path[0])
    for name in path[1:]:
        if isinstance(value, ModuleType):
            passed.append((id(vars(value)), name))
            value = vars(value).get(name)
        else:
            value = inspect.getattr_static(value, name, None)
            value = getattr(value, "__func__", value) if type(value) is classmethod else value
    return passed, value


def _imported_by(node: ast.ImportFrom, module: Module) -> dict[str, Any] | None:
    """The globals of the module that a `from ... import` names."""
    try:
        name = "." * node.level + (node.module or "")
        return vars(sys.modules[importlib.util.resolve_name(name, module.names.get("__package__"))])
    except (ImportError, KeyError):
        return None


def _writes(module: Module, statement: Statement) -> set[str]:
    """`random.seed(1)` is no reason to run every other statement that uses `random`."""
    altered = (n for n in statement.alters if not isinstance(module.names.get(n), ModuleType))
    return statement.binds.union(altered)


def _writers(module: Module, statements: list[Statement], names: set[str]) -> set[Statement]:
    """Those that write any of the names, those that write what those write, and so on."""
    writes = {each: _writes(module, each) for each in statements}
    found: set[Statement] = set()
    while more := {each for each in writes.keys() - found if writes[each] & names}:
        found |= more
        names = names.union(*(writes[each] for each in more))
    return found


def _beyond(statements: list[Statement], others: list[Statement]) -> list[Statement]:
    """The statements that have no equal among the others."""
    left, found = Counter(each.key for each in others), []
    for statement in statements:
        left[statement.key] -= 1
        if left[statement.key] < 0:
            found.append(statement)
    return found


def _body_of(statement: Statement) -> str | None:
    node = statement.node
    is_class = isinstance(node, ast.ClassDef)
    return statement.key.replace(repr(getattr(node, "name", "")), "", 1) if is_class else None


def _up_to(source: Source, running_line: int | None) -> list[Statement]:
    """The statements that have run. Those after `game.run()` are for when the window has closed."""
    if running_line is None:
        return source.statements
    return [each for each in source.statements if (each.node.end_lineno or 0) < running_line]


def _launcher(source: Source, running_line: int | None) -> Statement | None:
    later = source.statements[len(_up_to(source, running_line)) :]
    return later[0] if later and later[0].node.lineno <= (running_line or 0) else None


def _line_in(new: Source, old: Source, index: int) -> int:
    """The line of the new text that stands for the running statement, which is `old`'s `index`."""
    for each in _stand_ins(new, old, index):
        return each.node.lineno
    return sys.maxsize


def _stand_ins(new: Source, old: Source, index: int) -> Iterator[Statement]:
    """The likeliest first: the same statement, one that makes the same call, the one after it."""
    for running in old.statements[index : index + 1]:
        yield from (each for each in new.statements if each.key == running.key)
        yield from (each for each in _changed_to(new, old, index)[0] if _calls_alike(each, running))
    yield from _changed_to(new, old, index)[1]


def _changed_to(new: Source, old: Source, index: int) -> tuple[list[Statement], list[Statement]]:
    """What took the place of a statement and its edited neighbours, last first, and the rest."""
    keys = ([each.key for each in source.statements] for source in (old, new))
    for _, start, stop, new_start, new_stop in SequenceMatcher(None, *keys, False).get_opcodes():
        if start <= index < stop:
            return new.statements[new_start:new_stop][::-1], new.statements[new_stop:]
    return [], []


def _calls_alike(one: Statement, other: Statement) -> bool:
    def called(statement: Statement) -> set[str]:
        calls = (each.func for each in ast.walk(statement.node) if isinstance(each, ast.Call))
        return {getattr(each, "attr", None) or getattr(each, "id", "") for each in calls}

    is_def = isinstance(one.node, (Def, ast.ClassDef))
    theirs = called(other)
    return not is_def and bool(called(one) & (theirs & {"run", "main"} or theirs))
