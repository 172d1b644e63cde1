"""`spawn_level`: a model whose nodes say what they are, by custom properties and by their names."""

import re
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, SupportsIndex, get_args

from stepframe.components.bodies import RigidBody
from stepframe.components.colliders import Collider
from stepframe.components.fitted_collider import FittedCollider
from stepframe.components.lights import DirectionalLight, PointLight, SpotLight
from stepframe.engine import checks
from stepframe.engine.animation.library import library_of
from stepframe.engine.assets.model import Model, Node
from stepframe.engine.errors import BadTypeError, BadValueError, StateError, describe, warn
from stepframe.engine.physics.shapes import Kind, Triple
from stepframe.engine.world import attach
from stepframe.engine.world.world import World
from stepframe.systems.models.node_colliders import (
    MESH_SHAPES,
    collider_for,
    is_sheared,
    meshes_of,
    shape_that_suits,
)
from stepframe.systems.models.properties import Properties, PropertyReader, blamed_on, makers_of
from stepframe.systems.models.spawning import light_of, plan_for, spawn_planned

_SUFFIXES: dict[str, dict[str, Any]] = {
    "col": {"collider": "mesh"},
    "convcol": {"collider": "convex"},
    "colonly": {"collider": "mesh", "visible": False},
    "convcolonly": {"collider": "convex", "visible": False},
    "rigid": {"RigidBody": "dynamic"},
    "trigger": {"trigger": True},
}
"""The properties that the ending of a name stands for. All but the last are Godot's."""
_SUFFIX = re.compile(rf"-({'|'.join(_SUFFIXES)})(?:\.\d+)?$", re.IGNORECASE | re.ASCII)


def spawn_level(
    world: World,
    model: Model,
    *components: object,
    properties: Properties = (),
    ignore: Iterable[str] = (),
    colliders: Literal["mesh", "convex"] | None = None,
    parent: SupportsIndex | None = None,
    name: str | None = None,
    scene: int | None = None,
    lights: bool = True,
    cameras: bool = False,
    variant: str | None = None,
) -> int:
    """As `spawn_model`, and its nodes' custom properties become components.

    `properties` lists classes or functions, each for the property of its name, or is a dict of them
    by name. `collider`, `trigger`, `visible`, `shadows` and `RigidBody` are built in. Any other
    property is an error, unless it matches a pattern in `ignore`. `colliders` is the shape for each
    mesh that has no `collider` of its own. If it raises, nothing is spawned.
    """
    options = scene, lights, cameras, variant
    plan = plan_for(world, model, components, *options)
    own = makers_of(properties)
    usual = None if colliders is None else checks.choice(colliders, "colliders", MESH_SHAPES)
    root = world.storage.next_entity
    entities = plan.instance(model, root + 1).nodes
    reader = PropertyReader(model, entities, _BUILT_IN | own, _patterns(ignore))
    level = _Level(model, reader, usual, lights)
    for node in plan.order:
        level.read(node)
    if world.storage.next_entity != root:
        raise StateError("A property's function has spawned an entity. Spawn after spawn_level.")
    if own and not any(node.extras or node.data_extras for node in model.nodes):
        warn(
            f"{model.path} has no custom properties. Blender exports them only if you tick "
            "Include > Custom Properties."
        )
    if level.sheared:
        warn(
            f"{model.path}: a collider does not fit a node that is turned under an unevenly scaled "
            f"parent, as {level.sheared[0]!r} is ({len(level.sheared)} in all). In Blender, select "
            "the parents and choose Object > Apply > Scale."
        )
    plan = plan_for(world, model, components, *options, frozenset(level.undrawn))
    spawn_planned(world, model, plan, components, parent, name)
    try:
        for node, source, component in level.parts:
            with blamed_on(model, node, source):
                world.add(entities[node], component)
    except BaseException:
        world.despawn(root)
        raise
    return root


def _patterns(ignore: Iterable[str]) -> list[str]:
    if isinstance(ignore, str) or not checks.is_iterable(ignore):
        raise BadTypeError(f"ignore must be a list of names, not {describe(ignore)}.")
    return [checks.instance(each, str, "Each of ignore") for each in ignore]


class _Mark(NamedTuple):
    """What `collider` or `trigger` asks for."""

    shape: Any
    """A kind of collider, True for the usual one, or "none"."""
    options: dict[str, Any]


class _Visible(NamedTuple):
    is_visible: bool


class _Shadows(NamedTuple):
    are_cast: bool


def _marker(**fixed: Any) -> Any:
    def mark(
        shape: Literal[Kind, "none", True, False] = True,
        size: Triple | float | None = None,
        offset: Triple | None = None,
        friction: float | None = None,
        bounce: float | None = None,
        layers: int | None = None,
        layer_mask: int | None = None,
    ) -> _Mark:
        given = {"size": size, "offset": offset, "friction": friction, "bounce": bounce}
        options = given | {"layers": layers, "layer_mask": layer_mask}
        return _Mark(shape or "none", {k: v for k, v in options.items() if v is not None} | fixed)

    return mark


def _visible(value: bool) -> _Visible:
    return _Visible(value)


def _shadows(value: bool) -> _Shadows:
    return _Shadows(value)


_BUILT_IN = {
    "collider": _marker(),
    "trigger": _marker(trigger=True),
    "visible": _visible,
    "shadows": _shadows,
    "RigidBody": RigidBody,
}
_NO_COMPONENTS = _Mark, _Visible, _Shadows
_LIGHTS = DirectionalLight, PointLight, SpotLight


class _Above(NamedTuple):
    """What a node hands down to its descendants."""

    mark: _Mark
    is_visible: bool = True
    stretched: tuple[Node, ...] = ()
    """It and its ancestors, nearest first, up to the highest that is scaled unevenly."""


class _Level:
    """What each node is to get. Parents are read before their children."""

    def __init__(
        self, model: Model, reader: PropertyReader, usual: str | None, lights: bool
    ) -> None:
        self._model, self._reader, self._has_lights = model, reader, lights
        self._parents = library_of(model).outline.parents
        self._above: dict[int | None, _Above] = {None: _Above(_Mark(usual or "none", {}))}
        self._colliders: dict[object, list[Any]] = {}
        self.undrawn: set[int] = set()
        self.sheared: list[str] = []
        """The names of the nodes whose colliders cannot take their shape."""
        self.parts: list[tuple[int, str, object]] = []
        """A node, the property that gave it a component, and that component."""

    def read(self, index: int) -> None:
        node = self._model.nodes[index]
        sources = _implied_by_name(node), node.data_extras, node.extras
        made = list(self._reader.read(index, *sources)) if any(sources) else []
        parts = [(name, each) for name, each in made if not isinstance(each, _NO_COMPONENTS)]
        for name, each in made:
            if isinstance(each, _Shadows):
                with blamed_on(self._model, index, name):
                    self._set_shadows(node, parts, each.are_cast)
        source, own = self._own_mark(index, made)
        mark, is_visible, stretched = self._above[self._parents.get(index)]
        if any(isinstance(each, RigidBody) and each.kind == "dynamic" for _, each in parts):
            mark = mark._replace(shape="convex")
        has_collider = any(type(each) is Collider for _, each in parts)  # One of the game's.
        with blamed_on(self._model, index, source):
            colliders = [] if has_collider and not own else self._shared(node, own, mark)
        said = next((each.is_visible for _, each in made if isinstance(each, _Visible)), None)
        if node.primitives:
            is_trigger = bool(colliders) and colliders[0].trigger
            if not (is_visible and not is_trigger if said is None else said):
                self.undrawn.add(index)
        else:  # An empty speaks for the meshes below it.
            mark = own if own and own.shape in (*MESH_SHAPES, "none") else mark
            is_visible = is_visible if said is None else said
        if colliders and stretched and is_sheared((node, *stretched)):
            self.sheared.append(node.name)
        if stretched or (node.children and len(set(map(abs, node.scale))) > 1):
            stretched = node, *stretched
        self._above[index] = _Above(mark, is_visible, stretched)
        self._keep(index, [(source, each) for each in colliders] + parts)

    def _set_shadows(self, node: Node, parts: list[tuple[str, object]], are_cast: bool) -> None:
        """Of the lights among `parts`, to which the file's is added if there are none."""
        lights: list[Any] = [each for _, each in parts if isinstance(each, _LIGHTS)]
        if not lights and not node.light:
            raise BadValueError("It is no light. Remove the property, or export Punctual Lights.")
        if not lights and node.light and self._has_lights:
            lights.append(light_of(node.light))
            parts.append(("shadows", lights[0]))
        for light in lights:
            light.shadows = are_cast

    def _shared(self, node: Node, own: _Mark | None, handed_down: _Mark) -> list[Any]:
        """As `_colliders`, but worked out once for all linked duplicates."""
        if not node.primitives:
            return _colliders(node, own, handed_down)
        key = meshes_of(node), node.skin, repr(own), repr(handed_down)
        if key not in self._colliders:
            self._colliders[key] = _colliders(node, own, handed_down)
        return self._colliders[key]

    def _own_mark(self, index: int, made: list[tuple[str, object]]) -> tuple[str, _Mark | None]:
        """With the name of its property."""
        marks = [(name, each) for name, each in made if isinstance(each, _Mark)]
        shaped = [(name, each) for name, each in marks if each.shape != "none"]
        if len(shaped) > 1:
            with blamed_on(self._model, index, shaped[1][0]):
                raise BadValueError("It has a collider and a trigger. Put one of them on a child.")
        # `collider = none` overrides what is handed down, but `trigger = 0` says nothing.
        solid = [(name, each) for name, each in marks if "trigger" not in each.options]
        return next(iter(shaped + solid), ("", None))

    def _keep(self, index: int, parts: list[tuple[str, Any]]) -> None:
        """Check them before anything is spawned. A joint goes after the body that it needs."""
        parts.sort(key=lambda p: hasattr(p[1], "_check_needs") and type(p[1]) is not RigidBody)
        kinds: list[type] = []
        for source, component in parts:
            kinds.append(type(component))
            with blamed_on(self._model, index, source):
                attach.check_component(component)
                attach.check_distinct(kinds)
        self.parts += [(index, *each) for each in parts]


def _implied_by_name(node: Node) -> dict[str, Any]:
    if not (match := _SUFFIX.search(node.name)):
        return {}
    suffix = match[1].lower()
    if suffix.endswith("only") and not (node.primitives or node.children):
        return {"collider": "box"}
    return _SUFFIXES[suffix]


def _colliders(node: Node, own: _Mark | None, handed_down: _Mark) -> list[Any]:
    """None, a `Collider`, or one and its `FittedCollider`."""
    shape, options = own or handed_down
    if shape is True:
        shape = _usual_shape(node, "trigger" in options, handed_down)
    if shape in MESH_SHAPES and not node.primitives:
        if own and not node.children:
            raise BadValueError(f"It has no mesh for a {shape} collider. Use 'box' or 'sphere'.")
        return []
    if shape in MESH_SHAPES and not own:
        shape = None if node.skin else shape_that_suits(node, shape)
    if shape not in get_args(Kind):
        return []
    collider = collider_for(node, shape, **options)
    is_fitted = shape in MESH_SHAPES or options.keys().isdisjoint(("size", "offset"))
    return [collider, FittedCollider(collider)] if is_fitted and node.primitives else [collider]


def _usual_shape(node: Node, is_trigger: bool, handed_down: _Mark) -> Kind:
    if not node.primitives:
        return "box"
    if is_trigger:
        return "convex" if shape_that_suits(node, "convex") == "convex" else "box"
    return "convex" if handed_down.shape == "convex" else "mesh"
