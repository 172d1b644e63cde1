"""Write api.md, and the list of signatures that tests hold the engine to, from the source.

.venv/bin/python docs/make_api.py
"""

import re
from functools import cache
from pathlib import Path

import griffe

HERE = Path(__file__).resolve().parent
REFERENCE, SURFACE = HERE / "api.md", HERE.parent / "tests" / "surface.txt"

# Classes that a game is handed but never makes, with where it gets them.
REACHED = {
    "engine.clock.clock.Clock": "world.time",
    "engine.input.state.Input": "world.input",
    "engine.world.storage.Storage": "world.storage",
    "engine.assets.clip.Clips": "model.clips",
    "engine.render.frame.Frame": "FramePlanner.plan(...)",
    "engine.render.frame.View": "frame.views[i]",
    "engine.render.commands.Command": "frame.commands[i]",
    "systems.render.renderer.RenderStats": "renderer.stats",
}
# Of these, the rest is for the engine's own kernels and back ends.
PROMISED = {
    "Frame": {"size", "commands", "views", "lights_dropped", "shadows_dropped", "dump"},
    "View": {"camera", "entities", "view_matrix", "projection_matrix"},
    "Command": {"op"},
    "Drawing": {
        *("camera", "layer_mask", "alpha", "view_matrix", "projection_matrix", "eye"),
        *("matrices", "shows", "add"),
    },
    "Storage": {"entities", "version", "has", "rows", "row", "columns"},
}
# Classes whose constructor is the engine's business.
NOT_MADE = {"Drawing", "Model", "ModelInstance", "Session", "Snapshot", "World"}
NOT_MADE |= {"Peer", "Pictures", "PlayerInput", "PreloadStatus", "SaveSlot", "Step"}
# Members that many classes inherit, and that are described once.
SHARED = {"many": "ColumnComponent", "entities": "ColumnComponent", "replace": "Material"}

INTRODUCTION = """\
# API reference

Every public name, with `import stepframe as sf`. `docs/make_api.py` writes this page from the
source. Every [column component](#sfcolumncomponent) has `many` and `entities`, and every immutable
value has `replace`, as a [material](#sfmaterial) does.
"""


@cache
def public():
    """Each public object by the name that a game writes, and whether a game may call it."""
    package = griffe.load("stepframe", resolve_aliases=True)
    found = {}
    modules = {"sf": package, "sf.maths": package["maths"], "testing": package["testing"]}
    modules |= {name: package[name] for name in ("online", "learning")}
    for prefix, module in modules.items():
        for name in sorted(map(str, module.exports), key=str.lower):
            found[f"{prefix}.{name}"] = module[name].final_target, name not in NOT_MADE
    return found | {label: (package[path], False) for path, label in REACHED.items()}


def members(kind, *, inherited=True):
    for name, member in kind.all_members.items():
        is_shared = member.inherited and SHARED.get(name, kind.name) != kind.name
        declared = [each.members[name] for each in (kind, *kind.mro()) if name in each.members]
        is_ours = any(each.labels == {"class-attribute"} and each.annotation for each in declared)
        is_ours |= name.startswith("_") or name == "close_extras"  # A hook of Gymnasium's.
        is_ours |= name not in PROMISED.get(kind.name, {name})
        if not (is_ours or (is_shared and not inherited)):
            yield name, member


def arguments(target, *, typed):
    """The parameters of a function or of a class's constructor."""
    if target.is_class:
        makers = [target.all_members.get(name) for name in ("__init__", "__new__")]
        target = next(filter(None, makers), None)
    parts, kinds = [], griffe.ParameterKind
    for each in target.parameters if target is not None else ():
        star = {kinds.var_positional: "*", kinds.var_keyword: "**"}.get(each.kind, "")
        if each.kind == kinds.keyword_only and not any(part.startswith("*") for part in parts):
            parts.append("*")
        note = f": {each.annotation}" if typed and each.annotation else ""
        default = "" if star or each.default is None else f"{' = ' if note else '='}{each.default}"
        parts += [f"{star}{each.name}{note}{default}"] * (each.name not in ("self", "cls"))
    text = re.sub(r"\b(checks|math)\.", "", ", ".join(parts))
    return re.sub(r"\b_[A-Z_]+\b", "...", text)


def signatures():
    lines = []
    for label, (target, callable_) in public().items():
        takes = (target.is_function or target.is_class) and callable_
        lines.append(f"{label}({arguments(target, typed=False)})" if takes else label)
        for name, member in members(target) if target.is_class else ():
            call = f"({arguments(member, typed=False)})" if member.is_function else ""
            lines.append(f"{label}.{name}{call}")
    return "\n".join(lines) + "\n"


def prose(target):
    return target.docstring.value if target.docstring else ""


def heading(name, target):
    if not target.is_function:
        note = getattr(target, "annotation", None)
        return f"{name}: {note}" if note and str(note) != "Any" else name
    result = "" if str(target.returns) == "None" else f" -> {target.returns}"
    return f"{name}({arguments(target, typed=True)}){result}"


def section(label, target, callable_):
    parts = [f"## {label}"]
    if target.is_function:
        parts.append(f"`{heading(target.name, target)}`")
    elif target.is_class and callable_ and (given := arguments(target, typed=True)):
        parts.append(f"`{target.name}({given})`")
    parts.append(prose(target))
    if target.is_class:
        listed = list(members(target, inherited=False))
        bare = [name for name, member in listed if not prose(member)]
        parts.append(f"Has {', '.join(f'`{name}`' for name in bare)}." if bare else "")
        described = [(heading(*each), prose(each[1])) for each in listed if prose(each[1])]
        parts.append(
            "\n".join(f"- `{head}`  \n  {' '.join(text.split())}" for head, text in described)
        )
    return "\n\n".join(filter(None, parts))


def reference():
    sections = [section(label, *entry) for label, entry in public().items()]
    return "\n".join([INTRODUCTION, "\n\n".join(sections), ""])


if __name__ == "__main__":
    REFERENCE.write_text(reference(), "utf-8", newline="\n")
    SURFACE.write_text(signatures(), "utf-8", newline="\n")
