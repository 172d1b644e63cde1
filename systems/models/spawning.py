"""Turning a loaded model into entities."""

from collections.abc import Iterable
from typing import Any, NamedTuple, SupportsIndex
from weakref import WeakKeyDictionary

from stepframe.components.animator import Animator
from stepframe.components.camera import Camera
from stepframe.components.lights import DirectionalLight, PointLight, SpotLight
from stepframe.components.model_instance import ModelInstance
from stepframe.components.renderable import Morph, Renderable, Skin
from stepframe.components.transform import Transform
from stepframe.engine import checks
from stepframe.engine.animation.library import library_of
from stepframe.engine.animation.repertoire import Repertoire
from stepframe.engine.arrays import Longs
from stepframe.engine.assets.model import Model, Node, NodeLight, NodeSkin
from stepframe.engine.errors import BadTypeError, BadValueError, describe
from stepframe.engine.storage.component import Many
from stepframe.engine.world.attach import Each
from stepframe.engine.world.prefabs import ROOT, Member, Prefab
from stepframe.engine.world.world import World
from stepframe.systems.models.variants import checked_variant


def spawn_model(
    world: World,
    model: Model,
    *components: object,
    parent: SupportsIndex | None = None,
    name: str | None = None,
    scene: int | None = None,
    lights: bool = False,
    cameras: bool = False,
    variant: str | None = None,
) -> int:
    """Spawn a model under a new root, and return that. Nothing plays until asked.

    The root has `components`, a `Transform` unless they hold one, an `Animator` and a
    `ModelInstance`. A mesh with several primitives gets a child for each. `variant` is one of
    `model.variants`. A glTF character faces +Z: turn it with `look_at(..., model_front=True)`.
    """
    plan = plan_for(world, model, components, scene, lights, cameras, variant)
    return spawn_planned(world, model, plan, components, parent, name)


def spawn_planned(
    world: World,
    model: Model,
    plan: "Plan",
    components: tuple[object, ...],
    parent: SupportsIndex | None,
    name: str | None,
) -> int:
    storage = world.storage
    storage.check_room(plan.prefab, 1)
    root = world.spawn(*_root_parts(model, components), parent=parent, name=name)
    # Ids are given in order, so an instance can name nodes that are yet to be spawned.
    instance = plan.instance(model, root + 1)
    world.add(root, instance)
    storage.spawn_under([root], plan.prefab, [plan.skins(instance)])
    return root


def spawn_models(
    world: World,
    model: Model,
    n: SupportsIndex,
    *components: object,
    parent: SupportsIndex | None = None,
    scene: int | None = None,
    lights: bool = False,
    cameras: bool = False,
    variant: str | None = None,
) -> Longs:
    """As `spawn_model`, `n` times, and return the roots. `components` are as for `spawn_many`."""
    plan = plan_for(world, model, components, scene, lights, cameras, variant)
    count = checks.integer(n, "The number of models to spawn", 0)
    storage = world.storage
    storage.check_room(plan.prefab, count)
    first = storage.next_entity + count
    instances = [plan.instance(model, first + each * plan.prefab.size) for each in range(count)]
    own = Each(instances, sample=plan.instance(model, first))
    roots = world.spawn_many(count, *_root_parts(model, components), own, parent=parent)
    storage.spawn_under(roots.tolist(), plan.prefab, [plan.skins(each) for each in instances])
    return roots


class _Options(NamedTuple):
    scene: int
    lights: bool
    cameras: bool
    variant: str | None
    undrawn: frozenset[int]
    """The nodes whose meshes get no `Renderable`."""


class Plan:
    """What one of a model's scenes becomes. It does not keep the model alive."""

    def __init__(self, model: Model, options: _Options) -> None:
        self.order = order = _parents_first(model, model.scenes[options.scene])
        """The scene's nodes, with parents before their children."""
        places = {node: place for place, node in enumerate(order)}
        self._places = [places.get(node) for node in range(len(model.nodes))]
        """By node, its index among the members, or None if it is outside the scene."""
        first_users = {skin: node for node in reversed(order) if (skin := model.nodes[node].skin)}
        self._skinned = list(first_users.values())
        """For each skin, a node that has it."""
        samples = self.skins(self.instance(model, 1))
        skins = dict(zip(first_users, samples, strict=True))
        self.prefab = Prefab(_members(model, places, skins, options), samples)

    def instance(self, model: Model, first: int) -> ModelInstance:
        """For a tree whose first member is the entity `first`."""
        nodes = [0 if place is None else first + place for place in self._places]
        return ModelInstance(model, tuple(nodes))

    def skins(self, instance: ModelInstance) -> list[Any]:
        return [Skin._of_node(instance, node) for node in self._skinned]


_plans: WeakKeyDictionary[Model, dict[_Options, Plan]] = WeakKeyDictionary()


def plan_for(
    world: World,
    model: Model,
    components: tuple[object, ...],
    scene: int | None,
    lights: bool,
    cameras: bool,
    variant: str | None,
    undrawn: frozenset[int] = frozenset(),
) -> Plan:
    """It also checks the arguments."""
    checks.instance(world, World, "world")
    if not isinstance(model, Model):
        raise BadTypeError(f"spawn_model takes a Model, not {describe(model)}. Use sf.load_model.")
    for kind in map(_kind_of, components):
        if issubclass(kind, (Animator, ModelInstance)):
            name = kind.__name__
            raise BadValueError(f"spawn_model makes the {name} itself. Get it from the root.")
    last = len(model.scenes) - 1
    index = model.scene if scene is None else checks.integer(scene, "scene", 0, last)
    parts = checks.flag(lights, "lights"), checks.flag(cameras, "cameras")
    options = _Options(index, *parts, checked_variant(model, variant), undrawn)
    plans = _plans.setdefault(model, {})
    if options not in plans:
        plans[options] = Plan(model, options)
    return plans[options]


def _kind_of(component: object) -> type:
    return component.kind if isinstance(component, Many) else type(component)


def _root_parts(model: Model, components: tuple[object, ...]) -> tuple[object, ...]:
    """All but the `ModelInstance`."""
    own = () if Transform in map(_kind_of, components) else (Transform(),)
    return *own, *components, Animator._playing_from(Repertoire(library_of(model)))


def _members(
    model: Model,
    places: dict[int, int],
    skins: dict[NodeSkin, Any],
    options: _Options,
) -> list[Member]:
    """The nodes in the order of `places`, then the primitives that need entities of their own."""
    parents = library_of(model).outline.parents
    members, further = [], []
    for index, place in places.items():
        node = model.nodes[index]
        parts: list[object] = [Transform(node.position, node.rotation, node.scale)]
        parts += _extra_parts(node, options.lights, options.cameras)
        primitives = [] if index in options.undrawn else _drawn_parts(node, skins, options.variant)
        if len(primitives) == 1:
            parts += primitives[0]
        else:
            further += [Member(place, [Transform(), *each]) for each in primitives]
        parent = places.get(parents[index], ROOT) if index in parents else ROOT
        members.append(Member(parent, parts))
    return members + further


def _parents_first(model: Model, roots: Iterable[int]) -> list[int]:
    order: dict[int, None] = {}
    waiting = list(roots)[::-1]
    while waiting:
        node = waiting.pop()
        order[node] = None
        waiting += model.nodes[node].children[::-1]
    return list(order)


def _drawn_parts(
    node: Node, skins: dict[NodeSkin, Skin | None], variant: str | None
) -> list[list[object]]:
    skin = [skins[node.skin]] if node.skin else []
    return [[Renderable(each.mesh, each.material_in(variant)), *skin] for each in node.primitives]


def _extra_parts(node: Node, lights: bool, cameras: bool) -> list[object]:
    parts: list[object] = [Morph(node.weights)] if node.weights else []
    if lights and node.light:
        parts.append(light_of(node.light))
    if cameras and (lens := node.camera):
        height = lens.orthographic_height
        parts.append(Camera(lens.fov_y, near=lens.near, far=lens.far, orthographic_height=height))
    return parts


def light_of(light: NodeLight) -> object:
    """The component for a file's light."""
    if light.kind == "directional":
        return DirectionalLight(light.color, light.intensity)
    if light.kind == "point":
        return PointLight(light.color, light.intensity, range=light.range)
    return SpotLight(
        light.color, light.intensity, range=light.range, inner=light.inner, outer=light.outer
    )
