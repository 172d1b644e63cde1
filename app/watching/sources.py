"""A module's text as a list of statements, with what each binds, reads and calls. Nothing runs."""

import __future__

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from types import CodeType
from typing import NamedTuple

Dotted = tuple[str, ...]
"""A name and the attributes after it, as `config.SPEED` is ("config", "SPEED")."""
Def = ast.FunctionDef | ast.AsyncFunctionDef

_COMPREHENSIONS = ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp


class Uses(NamedTuple):
    reads: set[Dotted]
    calls: set[Dotted]


class Function:
    """A `def` of the module or of one of its classes."""

    def __init__(self, node: Def, lines: list[str]) -> None:
        self.node = node
        self.text = lines[node.lineno - 1 : node.end_lineno]

    @cached_property
    def uses(self) -> Uses:
        """Of globals, when it is called."""
        nodes = [each for statement in self.node.body for each in ast.walk(statement)]
        local = {each.arg for each in ast.walk(self.node.args) if isinstance(each, ast.arg)}
        local |= {each.id for each in nodes if isinstance(each, ast.Name) and _is_stored(each)}
        local -= {name for each in nodes if isinstance(each, ast.Global) for name in each.names}
        reads, calls = ({path for path in paths if path[0] not in local} for paths in _uses(nodes))
        return Uses(reads, calls)


class Statement:
    """One of a module's own. What its functions do when they are called is no part of it."""

    def __init__(self, node: ast.stmt) -> None:
        self.node = node
        nodes = list(_run_at_once(node))
        self.key = _outline(node, nodes)
        """Equal for statements that differ only in layout, comments and functions' bodies."""
        self.uses = _uses(nodes)
        self.imports = [each for each in nodes if isinstance(each, ast.ImportFrom)]
        self.binds = set(_bound_by(node))
        self.alters = set() if isinstance(node, ast.ClassDef) else set(_altered_in(nodes))
        """The names whose objects it seems to change, as in `LEVELS.append(cave)`."""


class Source:
    """Making one raises a SyntaxError if the text has one."""

    def __init__(self, text: str, file: str, is_main: bool) -> None:
        self._file, self._lines = file, text.split("\n")
        tree = ast.parse(text, file)
        self._code = compile(tree, file, "exec", dont_inherit=True)
        self.statements = [Statement(node) for node in _own_statements(tree.body, is_main)]
        self.functions: dict[str, list[Function]] = defaultdict(list)
        """By qualified name. A property has several."""
        self._list_functions(tree, "")

    def compiled(self, statement: Statement) -> CodeType:
        flags = self._code.co_flags & __future__.annotations.compiler_flag
        alone = ast.Module([statement.node], [])
        return compile(alone, self._file, "exec", flags, dont_inherit=True)

    @cached_property
    def codes(self) -> dict[str, list[CodeType]]:
        """The code of every function, however deep, by qualified name and in the text's order."""
        found: dict[str, list[CodeType]] = defaultdict(list)
        waiting = [self._code]
        for code in waiting:
            found[code.co_qualname].append(code)
            waiting += (each for each in code.co_consts if isinstance(each, CodeType))
        return found

    def _list_functions(self, parent: ast.AST, prefix: str) -> None:
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, Def):
                self.functions[prefix + node.name].append(Function(node, self._lines))
            elif isinstance(node, ast.ClassDef):
                self._list_functions(node, f"{prefix}{node.name}.")
            elif not isinstance(node, ast.expr):
                self._list_functions(node, prefix)


def _own_statements(body: list[ast.stmt], is_main: bool) -> Iterator[ast.stmt]:
    """Those under `if __name__ == "__main__"` count singly, so that `game.run()` is one alone."""
    for node in body:
        if isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'":
            yield from node.body if is_main else node.orelse
        else:
            yield node


def _run_at_once(node: ast.AST) -> Iterator[ast.AST]:
    """The node and all below it, but for the bodies of functions."""
    yield node
    body = set(map(id, node.body)) if isinstance(node, Def) else ()
    for child in ast.iter_child_nodes(node):
        if id(child) not in body:
            yield from _run_at_once(child)


def _outline(node: ast.stmt, nodes: list[ast.AST]) -> str:
    bodies = [(each, each.body) for each in nodes if isinstance(each, Def)]
    for function, body in bodies:
        # A method that begins to use `super()` needs a cell that only its class statement gives.
        inside = (each for statement in body for each in ast.walk(statement))
        is_method = function is not node
        needs_cell = is_method and any(getattr(each, "id", "") == "super" for each in inside)
        function.body = [ast.Pass()] if needs_cell else []
    outline = ast.dump(node)
    for function, body in bodies:
        function.body = body
    return outline


def _uses(nodes: Iterable[ast.AST]) -> Uses:
    uses = Uses(set(), set())
    for node in nodes:
        if isinstance(node, ast.Call) and (path := _dotted(node.func)):
            uses.calls.add(path)
        elif isinstance(node, (ast.Name, ast.Attribute)) and not _is_stored(node):
            uses.reads.update(filter(None, [_dotted(node)]))
    return uses


def _is_stored(node: ast.Name | ast.Attribute | ast.Subscript) -> bool:
    return not isinstance(node.ctx, ast.Load)


def _dotted(node: ast.expr) -> Dotted:
    """Empty if it does not begin with a name."""
    if isinstance(node, ast.Attribute):
        return (*before, node.attr) if (before := _dotted(node.value)) else ()
    return (node.id,) if isinstance(node, ast.Name) else ()


def _bound_by(node: ast.AST) -> Iterator[str]:
    if isinstance(node, (Def, ast.ClassDef)):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(node, ast.Name) and _is_stored(node):
        yield node.id
    elif not isinstance(node, (ast.Lambda, *_COMPREHENSIONS)):
        for child in ast.iter_child_nodes(node):
            yield from _bound_by(child)


def _altered_in(nodes: Iterable[ast.AST]) -> Iterator[str]:
    for node in nodes:
        target: ast.AST | None = None
        if isinstance(node, (ast.Attribute, ast.Subscript)) and _is_stored(node):
            target = node
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            target = node.value.func if isinstance(node.value.func, ast.Attribute) else None
        while isinstance(target, (ast.Attribute, ast.Subscript)):
            target = target.value
        if isinstance(target, ast.Name):
            yield target.id
