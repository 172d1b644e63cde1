"""A game's own GLSL, and the values of its uniforms. Nothing here needs GL."""

import linecache
import re
import sys
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from stepframe.engine import checks
from stepframe.engine.assets.texture import Texture
from stepframe.engine.errors import BadTypeError, BadValueError, describe, suggest
from stepframe.engine.maths.color import linear_rgba
from stepframe.engine.value import Value

MAX_TEXTURES = 8
"""With a material's five maps, the sky's two and the shadows, OpenGL 3.3's sixteen."""

Uniforms = tuple[tuple[str, Any], ...]
UniformsLike = Mapping[str, Any] | Uniforms

_HOOKS = {
    "vertex": "void vertex(inout Vertex v)",
    "fragment": "void fragment(inout Surface s)",
    "effect": "vec4 effect(vec2 uv)",
}
_PARTS = {"float": 1, "int": 1, "bool": 1, "vec2": 2, "vec3": 3, "vec4": 4, "mat4": 16}
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_UNIFORM = re.compile(r"\buniform\s+(?:(?:low|medium|high)p\s+)?(\w+)\s*([^;]*);")
_NAME = re.compile(r"\s*(\w+)\s*(?:\[\s*(\d+)\s*\])?\s*")


class Shader(Value):
    """GLSL 3.30 with `vertex` or `fragment` for a `Material`, or `effect` for an `Effect`.

    `reach` is the furthest that `vertex` moves anything, in metres, which culling allows for.
    Errors count lines from `line` of `file`: by default, from where the code is in the caller's.
    """

    code: str
    reach: float
    file: str
    line: int

    def __init__(self, code: str, *, reach: float = 0, file: str = "", line: int = 1) -> None:
        checks.instance(code, str, "Shader.code")
        if not checks.instance(file, str, "Shader.file"):
            file, line = _origin(code)
        reach = checks.number(reach, "Shader.reach", 0)
        self._freeze(code=code, reach=reach, file=file, line=checks.integer(line, "Shader.line", 1))
        if re.search(r"#\s*version|\bmain\s*\(", self._bare) or not self._hooks:
            raise BadValueError(
                f"The shader in {file} must define {' or '.join(_HOOKS.values())}, and have no "
                "#version or main. To read a file, use load_shader(path)."
            )
        if sum(kind == "sampler2D" for kind, _ in self._declared.values()) > MAX_TEXTURES:
            raise BadValueError(f"The shader in {file} may have {MAX_TEXTURES} textures at most.")

    def _saved_arguments(self) -> dict[str, Any]:
        """Without the file's folder, which depends on where the game is installed."""
        return self._fields | {"file": self.file.replace("\\", "/").rpartition("/")[2]}

    def __eq__(self, other: object) -> bool:
        """A shader in another player's save equals the one that this copy of the game makes."""
        return self is other or (
            isinstance(other, Shader) and self._saved_arguments() == other._saved_arguments()
        )

    __hash__ = Value.__hash__

    def _freeze(self, **fields: Any) -> None:
        super()._freeze(**fields)
        self.__dict__["_hash"] = hash(tuple(self._saved_arguments().values()))

    @cached_property
    def _bare(self) -> str:
        """The code with its comments blanked out."""
        return _COMMENT.sub(lambda match: _blank(match[0]), self.code)

    @cached_property
    def _hooks(self) -> dict[str, tuple[int, int]]:
        """Where each of the functions that the engine calls starts and ends."""
        found = {}
        for match in re.finditer(rf"\b(?:void|vec4)\s+({'|'.join(_HOOKS)})\s*\(", self._bare):
            depth, end = 0, len(self._bare)
            for brace in re.compile("[{}]").finditer(self._bare, match.end()):
                depth += 1 if brace[0] == "{" else -1
                if depth <= 0:
                    end = brace.end()
                    break
            found[match[1]] = match.start(), end
        return found

    @cached_property
    def _declared(self) -> dict[str, tuple[str, int]]:
        """Each uniform's type and array length."""
        found = {}
        for kind, names in _UNIFORM.findall(self._bare):
            for match in map(_NAME.fullmatch, names.split(",")):
                if match is None or not (kind in _PARTS or (kind == "sampler2D" and not match[2])):
                    raise BadValueError(
                        f"The shader in {self.file} declares {describe(f'{kind} {names}')}. "
                        "A uniform is a sampler2D, or one or a numbered array of "
                        f"{', '.join(_PARTS)}, and takes its value from `uniforms`."
                    )
                found[match[1]] = kind, int(match[2] or 1)
        return found

    def _code_for(self, hook: str) -> str:
        """Without the other hooks, which may use what this stage lacks. Lines keep their place."""
        code = self._bare
        for name, (start, end) in self._hooks.items():
            if name != hook:
                code = code[:start] + _blank(code[start:end]) + code[end:]
        return code

    def __repr__(self) -> str:
        return f"<Shader in {self.file}>"


def _blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def _origin(code: str) -> tuple[str, int]:
    """The caller's file and the line at which the code stands in it, if it does."""
    caller = sys._getframe(2)
    file = caller.f_code.co_filename
    before, found, _ = "".join(linecache.getlines(file)).partition(code or "\0")
    if found:
        return file, before.count("\n") + 1
    return f"the string at {file}:{caller.f_lineno}", 1


def checked_uniforms(shader: Any, given: Any, owner: str, *hooks: str) -> Uniforms:
    """A value for each uniform that `shader` declares, by name: a texture or a tuple of numbers."""
    try:
        values = dict(given)
    except (TypeError, ValueError):
        raise BadTypeError(f"{owner}.uniforms must be a dict, not {describe(given)}.") from None
    if shader is None:
        if values:
            raise BadValueError(f"This {owner} has uniforms but no shader. Give it shader=...")
        return ()
    if checks.instance(shader, Shader, f"{owner}.shader")._hooks.keys().isdisjoint(hooks):
        wanted = " or ".join(_HOOKS[hook] for hook in hooks)
        raise BadValueError(f"For this {owner}, the shader in {shader.file} must define {wanted}.")
    declared = shader._declared
    for name in values:
        if name not in declared:
            raise BadValueError(
                f"The shader in {shader.file} has no uniform {name!r}. {suggest(name, declared)}"
            )
    if missing := [name for name in declared if name not in values]:
        raise BadValueError(
            f"The shader in {shader.file} needs a value for {', '.join(missing)}. "
            f"Give the {owner} uniforms={{{missing[0]!r}: ...}}."
        )
    return tuple((name, _value(values[name], name, *declared[name])) for name in declared)


def _value(value: Any, name: str, kind: str, length: int) -> Any:
    what = f"The uniform {name} ({kind})"
    if kind == "sampler2D":
        return checks.instance(value, Texture, what)
    if isinstance(value, str) and kind in ("vec3", "vec4"):
        value = linear_rgba(value, what)[: _PARTS[kind]]
    flat = checks.numbers(value, what, {"int": "iu", "bool": "b"}.get(kind, "fiu")).ravel()
    if flat.size != numbers_in(kind, length):
        raise BadValueError(f"{what} takes {numbers_in(kind, length)} numbers, not {flat.size}.")
    if kind == "int":
        return tuple(checks.integer(each, what, -(2**31), 2**31 - 1) for each in flat)
    return tuple((flat if kind == "bool" else checks.finite_floats(flat, what, None)).tolist())


def numbers_in(kind: str, length: int) -> int:
    """Of a uniform with this type and array length."""
    return _PARTS[kind] * length


def textures_of(uniforms: Uniforms) -> Iterable[Texture]:
    return (value for _, value in uniforms if isinstance(value, Texture))
