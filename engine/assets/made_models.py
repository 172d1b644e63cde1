"""Models that are made in code: checking them, and the form in which a save holds one."""

import dataclasses
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from stepframe.engine import checks
from stepframe.engine.arrays import frozen
from stepframe.engine.assets import limits
from stepframe.engine.assets.clip import Clip, Clips
from stepframe.engine.assets.extras import NO_EXTRAS
from stepframe.engine.assets.material import Material
from stepframe.engine.assets.mesh import MAX_JOINTS, Mesh
from stepframe.engine.assets.model import Model, Node, NodeCamera, NodeLight, NodeSkin, Primitive
from stepframe.engine.errors import BadTypeError, BadValueError, describe
from stepframe.engine.value import note_made


def make_model(
    nodes: Iterable[Node],
    clips: Iterable[Clip] = (),
    *,
    name: str = "model",
    extras: Mapping[str, Any] = NO_EXTRAS,
) -> Model:
    """A model for `spawn_model`, from nodes that refer to each other by their places in `nodes`.

    A clip's channels target those places, or the nodes' names. A save holds it by its content.
    """
    given = _each(nodes, Node, "A model's nodes")
    limits.check("A model", len(given), limits.NODES, "nodes")
    skins: dict[NodeSkin, NodeSkin] = {}
    checked = tuple(_node(each, index, len(given), skins) for index, each in enumerate(given))
    kept = Clips(_each(clips, Clip, "A model's clips"))
    for clip in kept:
        _check_clip(clip, checked)
    path = Path(checks.instance(name, str, "A model's name"))
    model = Model(path, checked, kept, (_roots(checked),), 0, extras)
    note_made(model)
    return model


def saved_form_of(model: Model) -> dict[str, Any]:
    """Plain data and assets. Two models that would save alike give equal ones."""
    skins = list(dict.fromkeys(node.skin for node in model.nodes if node.skin))
    places = {skin: index for index, skin in enumerate(skins)}

    def form(node: Node) -> dict[str, Any]:
        return vars(node) | {
            "primitives": [_primitive_form(each) for each in node.primitives],
            "skin": places[node.skin] if node.skin else None,
            "camera": node.camera and vars(node.camera).copy(),
            "light": node.light and vars(node.light).copy(),
        }

    return {
        "name": model.path.name,
        "nodes": [form(node) for node in model.nodes],
        "skins": [[list(skin.joints), skin.inverse_bind.tolist()] for skin in skins],
        "clips": list(model.clips),
        "scenes": [list(scene) for scene in model.scenes],
        "scene": model.scene,
    } | ({"extras": model.extras} if model.extras else {})


def _primitive_form(primitive: Primitive) -> tuple[Any, ...]:
    plain = primitive.mesh, primitive.material
    if primitive.material_extras:
        return *plain, primitive.variants, primitive.material_extras
    return (*plain, primitive.variants) if primitive.variants else plain


def model_from_saved(saved: dict[str, Any]) -> Model:
    skins = [NodeSkin(tuple(joints), matrices) for joints, matrices in saved["skins"]]

    def node(form: dict[str, Any]) -> Node:
        parts: dict[str, Any] = {
            "primitives": tuple(Primitive(*parts) for parts in form["primitives"]),
            "skin": None if form["skin"] is None else skins[form["skin"]],
            "camera": form["camera"] and NodeCamera(**form["camera"]),
            "light": form["light"] and NodeLight(**form["light"]),
        }
        return Node(**form | parts)

    extras = saved.get("extras", NO_EXTRAS)
    model = make_model(map(node, saved["nodes"]), saved["clips"], name=saved["name"], extras=extras)
    scenes = tuple(tuple(scene) for scene in saved["scenes"])
    if scenes == model.scenes:
        return model
    if not set(model.scenes[0]).issuperset(root for scene in scenes for root in scene):
        raise BadValueError("A model's scene has a node that is not a root.")
    scene = checks.integer(saved["scene"], "A model's scene", 0, len(scenes) - 1)
    return dataclasses.replace(model, scenes=scenes, scene=scene)


def _each(given: Any, kind: type, what: str) -> tuple[Any, ...]:
    if not checks.is_iterable(given) or isinstance(given, str):
        raise BadTypeError(f"{what} must be a list of {kind.__name__}, not {describe(given)}.")
    return tuple(
        checks.instance(each, kind, f"Each of {what[0].lower()}{what[1:]}") for each in given
    )


def _indices(given: Any, what: str, count: int) -> tuple[int, ...]:
    listed = _each(given, object, what)
    return tuple(
        checks.integer(each, f"Each of {what[0].lower()}{what[1:]}", 0, count - 1)
        for each in listed
    )


def _floats(given: Any, what: str, length: int | None) -> tuple[float, ...]:
    """Not rounded to float32, so that checking twice changes nothing."""
    checks.finite_floats(given, what, length)
    return tuple(np.asarray(given, np.float64).tolist())


def _node(node: Node, index: int, count: int, skins: dict[NodeSkin, NodeSkin]) -> Node:
    """`skins` has those that are checked already, so that nodes which share one go on doing so."""

    def its(field: str) -> str:
        return f"The {field} of node {index}"

    given = _each(node.primitives, Primitive, its("primitives"))
    primitives = tuple(_primitive(each, index) for each in given)
    rotation = _floats(node.rotation, its("rotation"), 4)
    if not any(rotation):
        raise BadValueError(f"{its('rotation')} is all zeros. No rotation is (0, 0, 0, 1).")
    if node.skin is not None and checks.instance(node.skin, NodeSkin, its("skin")) not in skins:
        skins[node.skin] = _skin(node.skin, index, count)
    checked = Node(
        checks.instance(node.name, str, its("name")),
        _indices(node.children, its("children"), count),
        _floats(node.position, its("position"), 3),
        rotation,
        _floats(node.scale, its("scale"), 3),
        primitives,
        None if node.skin is None else skins[node.skin],
        _weights(_floats(node.weights, its("weights"), None), primitives, index),
        None if node.camera is None else checks.instance(node.camera, NodeCamera, its("camera")),
        None if node.light is None else checks.instance(node.light, NodeLight, its("light")),
        node.extras,
        node.data_extras,
    )
    used = max((len(each.mesh._joint_spheres) for each in primitives), default=0)
    if checked.skin and used > len(checked.skin.joints):
        raise BadValueError(
            f"A mesh of node {index} uses joint {used - 1}, but its skin has only "
            f"{len(checked.skin.joints)} joints. Give the skin every joint that the mesh names."
        )
    return checked


def _primitive(primitive: Primitive, index: int) -> Primitive:
    checks.instance(primitive.mesh, Mesh, f"A mesh of node {index}")
    checks.instance(primitive.material, Material, f"A material of node {index}")
    what = f"The variants of a primitive of node {index}"
    given: Any = primitive.variants
    pairs = _each(given.items() if isinstance(given, Mapping) else given, tuple, what)
    for pair in pairs:
        if len(pair) != 2 or not (
            pair[0] and isinstance(pair[0], str) and isinstance(pair[1], Material)
        ):
            raise BadTypeError(
                f"{what} must be pairs of a name and a Material, not {describe(pair)}."
            )
    return dataclasses.replace(primitive, variants=pairs)


def _weights(
    given: tuple[float, ...], parts: tuple[Primitive, ...], index: int
) -> tuple[float, ...]:
    targets = {len(each.mesh._morph_reach) for each in parts} - {0}
    weights = given or (0.0,) * max(targets, default=0)
    if targets - {len(weights)}:
        raise BadValueError(
            f"Node {index} has {len(weights)} weights, but a mesh with another number of morph "
            "targets. Give each of its meshes one target for each weight."
        )
    return weights


def _skin(skin: NodeSkin, index: int, count: int) -> NodeSkin:
    joints = _indices(skin.joints, f"The joints of node {index}'s skin", count)
    checks.integer(len(joints), f"The number of joints in node {index}'s skin", 1, MAX_JOINTS)
    what = f"The inverse_bind of node {index}'s skin"
    matrices = checks.finite_floats(skin.inverse_bind, what, len(joints), 4, 4)
    if np.abs(matrices[:, 3] - (0, 0, 0, 1)).max() > 1e-3:
        raise BadValueError(f"{what} must end in rows of (0, 0, 0, 1). Transpose its matrices.")
    return NodeSkin(joints, frozen(matrices))


def _check_clip(clip: Clip, nodes: tuple[Node, ...]) -> None:
    for channel in clip.channels:
        target = channel.target
        if isinstance(target, int) and target >= len(nodes):
            raise BadValueError(
                f"The clip {clip.name!r} moves node {target}, but the model has {len(nodes)} nodes."
            )


def _roots(nodes: tuple[Node, ...]) -> tuple[int, ...]:
    children = [child for node in nodes for child in node.children]
    roots = sorted(set(range(len(nodes))).difference(children))
    reached = list(roots)
    if len(set(children)) == len(children):
        for index in reached:  # It grows meanwhile.
            reached += nodes[index].children
    if len(reached) != len(nodes) or len(set(children)) < len(children):
        raise BadValueError(
            "A model's nodes do not form trees. Make each the child of one node at most, and none "
            "its own ancestor."
        )
    return tuple(roots)
