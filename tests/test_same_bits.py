"""No maths whose last bits depend on the machine may be on the way to simulation state.

That cannot be seen on one machine, so this reads the source. benchmarks/same_bits.py compares two.
Use `engine.maths.portable`, or in a kernel `engine.kernels.elementary`. What only draws or sounds
may be listed below.
"""

import ast
from fnmatch import fnmatch
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

FOR_SHOW = [
    *("engine/audio/*", "engine/gl/*", "engine/render/*", "engine/text/*", "engine/compiler/*"),
    *("engine/jit/*", "systems/audio/*", "systems/render/*", "systems/lines/*", "*/drawing.py"),
    *("engine/assets/panorama.py", "engine/assets/texture.py", "engine/assets/image_alpha.py"),
    *("engine/kernels/lights.py", "engine/kernels/clouds.py", "engine/physics/outlines.py"),
    "engine/poses/glides.py",
]
HARMLESS = {
    ("engine/assets/obj/geometry.py", "**"): "Vertex colours.",
    ("engine/maths/vectors.py", "@"): "Quat's own operator.",
    ("components/transform.py", "@"): "Quat's own operator.",
    ("systems/scripts/tweening.py", "@"): "Quat's own operator.",
    ("systems/scripts/waiting.py", "@"): "Quat's own operator.",
    ("systems/models/node_colliders.py", "@"): "Quat's own operator.",
    ("engine/physics/shapes.py", "@"): "Quat's own operator.",
    ("engine/physics/shapes.py", "np.linalg.svd"): "Whether to refuse a flat hull.",
    ("systems/physics/searching.py", "@"): "Lines that show casts.",
    ("engine/poses/composer.py", "@"): "The glide of a correction, which only frames show.",
    ("components/joints.py", "math.hypot"): "Whether to refuse a damaged save.",
    ("components/bodies.py", "**"): "Likewise.",
    ("engine/storage/table.py", "argsort"): "Entities are distinct.",
    ("engine/world/groups_out.py", "argsort"): "The places that are kept are distinct.",
    ("systems/physics/joints.py", "argsort"): "Ids are distinct.",
    ("engine/maths/vectors.py", ".dot"): "numpy's own, for a game that gives it a plain array.",
    ("engine/assets/extras.py", "hash"): "For looking up only.",
    ("systems/scripts/waiting.py", "hash"): "For looking up only.",
    ("engine/value.py", "hash"): "For looking up only.",
    ("engine/assets/shader.py", "hash"): "For looking up only.",
    ("engine/animation/shelf.py", "hash"): "For looking up only.",
}
"""Each stands for as many uses as `USES` says, or for one."""
USES = {
    ("engine/maths/vectors.py", "@"): 3,
    ("components/transform.py", "@"): 3,
    ("systems/physics/searching.py", "@"): 2,
    ("systems/scripts/waiting.py", "@"): 2,
    ("engine/animation/shelf.py", "hash"): 2,
}

SYSTEM_MATHS = {
    *("sin", "cos", "tan", "sinh", "cosh", "tanh", "sinc", "hypot", "dist", "erf", "erfc"),
    *("asin", "acos", "atan", "atan2", "asinh", "acosh", "atanh", "gamma", "lgamma", "angle"),
    *("arcsin", "arccos", "arctan", "arctan2", "arcsinh", "arccosh", "arctanh", "cbrt"),
    *("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "logaddexp", "logspace"),
    *("pow", "power", "float_power", "geomspace", "sumprod", "fma", "interp", "argpartition"),
    *("dot", "vdot", "vecdot", "inner", "matmul", "tensordot", "einsum", "convolve", "cov"),
}
LIBRARIES = "math", "np", "numpy"


def faults(source):
    """(what, line) for each."""
    nodes = list(ast.walk(ast.parse(source)))
    # With an axis, numpy squares and adds. Without one, it calls BLAS.
    along_axis = [each.func for each in nodes if "axis" in keywords(each)]
    for node in nodes:
        if (what := fault_of(node)) and not (what == "np.linalg.norm" and node in along_axis):
            yield what, node.lineno


def keywords(node):
    return {each.arg for each in node.keywords} if isinstance(node, ast.Call) else set()


def fault_of(node):
    if isinstance(node, (ast.BinOp, ast.AugAssign)):
        base = getattr(node, "left", None)
        is_whole = isinstance(base, ast.Constant) and type(base.value) is int
        exponent = getattr(getattr(node, "right", None), "value", 0)
        if isinstance(node.op, ast.Pow) and (not is_whole or type(exponent) is float):
            return "**"
        return "@" if isinstance(node.op, ast.MatMult) else None
    if isinstance(node, ast.ImportFrom) and node.module in LIBRARIES:
        return next((each.name for each in node.names if each.name in SYSTEM_MATHS), None)
    if isinstance(node, ast.Attribute):
        owner = ast.unparse(node.value) if isinstance(node.value, (ast.Name, ast.Attribute)) else ""
        is_system = owner in LIBRARIES and node.attr in SYSTEM_MATHS
        return f"{owner}.{node.attr}" if is_system or owner in ("np.linalg", "np.fft") else None
    if isinstance(node, ast.Call):
        if isinstance(node.func, ast.Name):
            return node.func.id if node.func.id in ("pow", "hash") else None
        name = getattr(node.func, "attr", "")
        if name == "argsort" and not keywords(node) & {"kind", "stable"}:
            return name  # The order of equals depends on the processor's vector instructions.
        return ".dot" if name == "dot" else None
    return None


def test_nothing_that_differs_between_machines_leads_to_state():
    found = {}
    for folder in ("engine", "systems", "components"):
        for path in sorted((ROOT / folder).rglob("*.py")):
            name = path.relative_to(ROOT).as_posix()
            if not any(fnmatch(name, pattern) for pattern in FOR_SHOW):
                for what, line in faults(path.read_text("utf-8")):
                    found.setdefault((name, what), []).append(line)

    allowed = {key: USES.get(key, 1) for key in HARMLESS}
    assert {key: lines for key, lines in found.items() if len(lines) > allowed.get(key, 0)} == {}


@pytest.mark.parametrize(
    "line",
    [
        *("map(math.sin, x)", "from math import exp", "x ** 2", "2 ** 0.5", "x **= y", "a @ b"),
        *("np.linalg.norm(x)", "np.linalg.inv(x)", "x.dot(y)", "pow(x, y)", "x.argsort()"),
    ],
)
def test_each_kind_of_fault_is_seen(line):
    assert list(faults(line))
    assert not list(faults("2**31, np.linalg.norm(x, axis=1), math.sqrt(x), portable.sin(x)"))
