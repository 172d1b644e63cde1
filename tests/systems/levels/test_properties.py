"""Extras, and what `spawn_level` makes of them."""

import enum
import json
import pickle
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from typing import Literal

import numpy as np
import pytest

import stepframe as sf
from stepframe.engine.assets.model import NodeLight
from support.gltf_builder import GltfBuilder

CUBE = (sf.Primitive(sf.Mesh.cube((1, 4, 2)), sf.Material()),)
FLAT = (sf.Primitive(sf.Mesh([(0, 0, 0), (1, 0, 0), (0, 0, 1)]), sf.Material()),)
LINE = (sf.Primitive(sf.Mesh([(0, 0, 0), (1, 0, 0)], mode="lines"), sf.Material()),)


class Team(enum.Enum):
    RED = 1
    BLUE = 2


@dataclass
class Loot:
    item: str
    count: int = 1


@dataclass
class Guard:
    speed: float = 2
    awake: bool = False
    team: Team = Team.RED
    mood: Literal["calm", "wild"] = "calm"
    route: list[int] = field(default_factory=list)
    loot: tuple[Loot, ...] = ()
    post: "sf.Vec3 | None" = None
    boss: int | None = None
    notes: object = None


class Coin:
    pass


class Spin(sf.ColumnComponent):
    rate: sf.Float
    on: sf.Bool = False
    axis: sf.Vec3 = sf.Vec3(0, 1, 0)


def fussy(size: int):
    if size < 0:
        raise ValueError("too small")
    return Coin(), None, sf.Tint("red")


KNOWN = [Guard, Coin, Spin, Team, fussy, sf.HingeJoint, sf.Character, sf.PointLight]


def level(*nodes, world=None, properties=KNOWN, **options):
    world = world or sf.Game().start()
    model = sf.make_model([*nodes, sf.Node("Tower", extras={"_": 1})], name="cave.glb")
    sf.spawn_level(world, model, properties=properties, **options)
    return world


def made(extras, kind):
    world = level(sf.Node("It", extras=extras))
    return world.components(world.find("It")).get(kind)


def test_extras_are_an_immutable_copy_that_equals_the_original():
    given = {"a": [1, {"b": [2.5, None]}], "c": True}
    node = sf.Node(extras=given)

    assert node.extras == given == pickle.loads(pickle.dumps(node.extras))
    assert node.extras["a"][1]["b"] == [2.5, None]
    assert node.extras["a"] != [1]
    assert hash(node) == hash(sf.Node(extras=dict(reversed(given.items()))))
    for target, key in ((node.extras, "c"), (node.extras["a"], 0), (node.extras["a"][1], "b")):
        with pytest.raises(TypeError):
            target[key] = 0
    given["a"].clear()
    assert len(node.extras["a"]) == 2


def test_extras_serve_wherever_what_json_loads_would():
    text = '{"b": [1, [2.5], {"c": null}], "a": true}'
    extras = sf.Node(extras=json.loads(text)).extras

    assert json.dumps(extras) == text
    assert isinstance(extras, dict)
    assert isinstance(extras["b"], list)
    assert (extras | {"a": 0})["a"] == 0
    assert extras["b"][1] + [3] == [2.5, 3]


@pytest.mark.parametrize("given", [{"a": 1}, [2, 1]])
def test_no_method_of_a_dict_or_a_list_changes_extras(given):
    held = sf.Node(extras={"it": given}).extras["it"]
    methods = set(vars(type(given))) - set(vars(object))

    for name, arguments in product(methods, [(), (0,), ("a",), (0, 0), ([("b", 0)],), (2,)]):
        with suppress(TypeError, LookupError, ValueError):
            getattr(held, name)(*arguments)
        assert held == given, name


@pytest.mark.parametrize("extras", [[1], {"a": object()}, {1: 2}, {"a": {"b": b""}}])
def test_extras_from_code_hold_only_what_a_file_could(extras):
    with pytest.raises(sf.Error, match="A Node's extras"):
        sf.Node(extras=extras)


def test_a_file_loads_whatever_its_extras_are(tmp_path):
    gltf = GltfBuilder()
    for extras in ("text", [1], 3, None, {"a": json.loads("[" * 99 + "]" * 99)}):
        gltf.node(extras=extras)

    with pytest.warns(sf.StepframeWarning, match=r"nodes\[4\].extras are nested"):
        model = sf.load_model(gltf.write(tmp_path / "odd.gltf"))

    assert [node.extras for node in model.nodes] == [{}] * 5


def test_extras_of_a_made_model_and_those_in_a_component_are_saved(tmp_path):
    game, extras = sf.Game(types=[Guard, Team]), {"a": [1, {"b": "c"}], "float": float("inf")}
    part = sf.Primitive(sf.Mesh.cube(), sf.Material(), material_extras={"m": 1})
    node = sf.Node("It", primitives=(part,), extras=extras, data_extras={"d": 2})
    world = game.start()
    root = sf.spawn_model(world, sf.make_model([node], extras={"s": 3}))
    world.add(root, Guard(notes=[node.extras, node.extras["a"], node, sf.Node(primitives=CUBE)]))
    world.save(tmp_path / "game.save")
    checksum = world.checksum()
    del world

    loaded = game.load(tmp_path / "game.save")

    model = loaded.get(root, sf.ModelInstance).model
    assert (model.nodes[0], model.extras) == (node, {"s": 3})
    assert loaded.get(root, Guard).notes == [extras, extras["a"], node, sf.Node(primitives=CUBE)]
    assert loaded.checksum() == checksum


@pytest.mark.parametrize(
    ("extras", "wanted"),
    [
        ({"Guard": ""}, Guard()),
        ({"Guard": {}}, Guard()),
        ({"Guard": 0}, Guard(0.0)),
        ({"Guard.speed": 4, "Guard": {"speed": 3, "awake": 1.0}}, Guard(4.0, True)),
        ({"Guard.team": "BLUE", "Guard.mood": "wild"}, Guard(team=Team.BLUE, mood="wild")),
        ({"Guard.team": 2}, Guard(team=Team.BLUE)),
        ({"Guard.route": ["Tower", {"name": "It", "type": "Object"}]}, Guard(route=[3, 2])),
        ({"Guard.loot": [{"item": "key", "count": 2.0}]}, Guard(loot=(Loot("key", 2),))),
        ({"Guard.post": [1, 2, 3]}, Guard(post=sf.Vec3(1, 2, 3))),
        ({"Guard.boss": "Tower"}, Guard(boss=3)),
        ({"Guard.boss": ""}, Guard()),
        (
            {"Guard.notes": {"a": [{"name": "Ice", "type": "Material"}]}},
            Guard(notes={"a": ["Ice"]}),
        ),
    ],
)
def test_a_value_is_fitted_to_its_fields_annotation(extras, wanted):
    assert repr(made(extras, Guard)) == repr(wanted)


def test_markers_enums_columns_functions_and_the_engines_components_are_made():
    spin = made({"Spin": 2, "Spin.on": 1, "Spin.axis": [1, 0, 0]}, Spin)

    assert (spin.rate, spin.on, spin.axis.tolist()) == (2, True, [1, 0, 0])
    assert isinstance(made({"Coin": 1.0}, Coin), Coin)
    assert made({"Coin": 0}, Coin) is None
    assert made({"Team": "BLUE"}, Team) is Team.BLUE
    assert made({"fussy": 1}, sf.Tint).color.tolist() == [1, 0, 0]
    assert made({"PointLight": "red", "PointLight.range": 4}, sf.PointLight).range == 4
    assert made({"HingeJoint": "Tower", "RigidBody.ccd": 1}, sf.HingeJoint).other == 3


@pytest.mark.parametrize(
    ("kind", "component"),
    [("point", sf.PointLight), ("spot", sf.SpotLight), ("directional", sf.DirectionalLight)],
)
def test_a_light_casts_shadows_if_it_is_marked_and_keeps_the_files_values(kind, component):
    light = NodeLight(kind, (1, 0, 0), 7, 0, 0, 0.5)
    nodes = [sf.Node(light=light, data_extras={"shadows": 1}), sf.Node(light=light)]

    lit, unlit = level(*nodes), level(*nodes, lights=False)

    found = {entity: (each.shadows, each.intensity) for entity, each in lit.query(component)}
    assert found == {2: (True, 7), 3: (False, 7)}
    assert unlit.count(component) == 0


def test_shadows_are_for_a_light_that_a_property_makes_too():
    assert made({"shadows": 1, "PointLight.range": 4}, sf.PointLight).shadows


def test_each_spawn_gets_lists_of_its_own():
    model = sf.make_model([sf.Node(extras={"Guard.notes": [1]})])
    world = sf.Game().start()
    for _ in range(2):
        sf.spawn_level(world, model, properties=[Guard])
    (_, first), (_, second) = world.query(Guard)

    first.notes.append(2)

    assert second.notes == [1]


@pytest.mark.parametrize(
    ("extras", "name", "message"),
    [
        ({"Gaurd": 1}, "Gaurd", "Did you mean 'Guard'"),
        ({"colider.size": 1}, "colider.size", "Did you mean 'collider'"),
        ({"shadows": 1}, "shadows", "It is no light"),
        ({"Guard.sped": 1}, "Guard", "no field 'sped'. Did you mean 'speed'"),
        ({"Guard": "fast"}, "Guard", "Guard.speed must be a finite number, not 'fast'"),
        ({"Guard": float("nan")}, "Guard", "finite number"),
        ({"Guard.awake": "false"}, "Guard", "0 or 1"),
        ({"Guard.team": "BLEU"}, "Guard", "Did you mean 'BLUE'"),
        ({"Guard.boss": "Towr"}, "Guard", "No node is named 'Towr'. Did you mean 'Tower'"),
        ({"Guard.route": "Tower"}, "Guard", "must be a list"),
        ({"Guard.post": [1, 2]}, "Guard", "a list of 3"),
        ({"Guard.loot": [{"item": 1}]}, "Guard", r"Guard.loot\[0\].item must be a string"),
        ({"Spin": ""}, "Spin", "Add the property Spin.rate"),
        ({"Coin": "gold"}, "Coin", "0 or 1"),
        ({"fussy": 1.5}, "fussy", "a whole number"),
        ({"fussy": -1}, "fussy", "ValueError: too small"),
        ({"Coin": 1, "fussy": 1}, "fussy", "one Coin"),
        ({"collider": "cube"}, "collider", "There are: box, sphere"),
        ({"collider": "mesh"}, "collider", "no mesh"),
        ({"collider.bounce": 2}, "collider", "at most 1"),
        ({"collider": 1, "trigger": 1}, "trigger", "Put one of them on a child"),
        ({"RigidBody": "static"}, "RigidBody", "There are: dynamic, kinematic, fixed"),
        ({"HingeJoint": ""}, "HingeJoint", "RigidBody"),
        ({"RigidBody": "", "Character": ""}, "Character", "RigidBody"),
    ],
)
def test_a_mistake_names_the_file_the_node_and_the_property_and_spawns_nothing(
    extras, name, message
):
    world = sf.Game().start()
    nodes = sf.Node("Fine", extras={"Coin": 1}), sf.Node("It", extras=extras)

    with pytest.raises(sf.AssetError, match=message) as caught:
        level(*nodes, world=world)

    assert str(caught.value).startswith(f"cave.glb: the node 'It', property {name!r}: ")
    assert world.count() == 0


def test_a_node_whose_name_is_shared_is_told_by_its_parent():
    with pytest.raises(sf.AssetError, match="the node 'Tower' under 'Keep'"):
        level(sf.Node("Keep", (1,)), sf.Node("Tower", extras={"oops": 1}))


def test_ignoring_everything_still_makes_what_is_known():
    world = level(sf.Node("It", extras={"oops": 1, "Coin": 1}), ignore=["*"])

    assert world.count(Coin) == 1
    assert world.extras(world.find("It"))["oops"] == 1


@pytest.mark.parametrize(
    "options",
    [
        {"properties": Guard},
        {"properties": [Guard()]},
        {"properties": [lambda: None]},
        {"properties": [Coin, type("Coin", (), {})]},
        {"ignore": "oops"},
        {"colliders": True},
    ],
)
def test_bad_arguments_are_refused(options):
    with pytest.raises(sf.Error, match=next(iter(options))):
        level(**options)


def test_a_function_that_spawns_is_refused_since_links_would_be_wrong():
    world = sf.Game().start()
    spawns = {"odd": lambda: world.spawn() and None}

    with pytest.raises(sf.Error, match="Spawn after spawn_level"):
        level(sf.Node(extras={"odd": 1}), world=world, properties=spawns)


def sort_of(world, name):
    """The shape of a node's collider, whether that is a trigger, and whether the node is drawn."""
    parts = world.components(world.find(name))
    collider = parts.get(sf.Collider)
    return collider and collider.shape, bool(collider and collider.trigger), sf.Renderable in parts


@pytest.mark.parametrize(
    ("name", "primitives", "extras", "wanted"),
    [
        ("Protocol", CUBE, {}, (None, False, True)),
        ("A-column", CUBE, {}, (None, False, True)),
        ("A-COL.012", CUBE, {}, ("mesh", False, True)),
        ("A-convcol", CUBE, {}, ("convex", False, True)),
        ("A-convcolonly", CUBE, {}, ("convex", False, False)),
        ("A-colonly", (), {}, ("box", False, False)),
        ("A-colonly", CUBE, {"collider": "box", "visible": 1}, ("box", False, True)),
        ("A-col", CUBE, {"collider": 0}, (None, False, True)),
        ("A-rigid", FLAT, {}, ("mesh", False, True)),
        ("A-trigger", CUBE, {}, ("convex", True, False)),
        ("A-trigger", FLAT, {}, ("box", True, False)),
        ("A", CUBE, {"trigger": "sphere", "visible": 1}, ("sphere", True, True)),
        ("A", CUBE, {"collider": 1.0}, ("mesh", False, True)),
        ("A", CUBE, {"collider.bounce": 1, "RigidBody": ""}, ("convex", False, True)),
    ],
)
def test_names_and_properties_mark_colliders(name, primitives, extras, wanted):
    assert sort_of(level(sf.Node(name, primitives=primitives, extras=extras)), name) == wanted


@pytest.mark.parametrize(
    ("extras", "size"),
    [
        ({"collider": "box"}, (1, 4, 2)),
        ({"collider": "sphere"}, (4, 4, 4)),
        ({"collider": "capsule"}, (2, 4, 2)),
        ({"collider": "box", "collider.size": 3}, (3, 3, 3)),
        ({"collider": {"shape": "box", "size": [3, 2, 1]}}, (3, 2, 1)),
    ],
)
def test_a_shape_is_fitted_round_the_mesh_unless_its_size_is_given(extras, size):
    world = level(sf.Node("It", primitives=CUBE, extras=extras))

    assert world.get(world.find("It"), sf.Collider).size == size


def test_meshes_with_no_mark_take_the_levels_or_that_of_an_empty_above():
    world = level(
        sf.Node("Rock", primitives=CUBE, extras={"trigger": 0}),
        sf.Node("Wire", primitives=LINE),
        sf.Node("Plants", (3,), extras={"collider": "none"}),
        sf.Node("Fern", primitives=CUBE),
        sf.Node("Proxies-convcolonly", (5,), extras={"collider.friction": 0}),
        sf.Node("Proxy", (6,), primitives=CUBE),
        sf.Node("Sheet", primitives=FLAT),
        sf.Node("Ghost-colonly", (8,), primitives=CUBE),
        sf.Node("Lamp", primitives=CUBE),
        colliders="mesh",
    )

    assert sort_of(world, "Rock") == sort_of(world, "Lamp") == ("mesh", False, True)
    assert sort_of(world, "Wire") == sort_of(world, "Fern") == (None, False, True)
    assert sort_of(world, "Proxy") == ("convex", False, False)
    assert sort_of(world, "Sheet") == ("mesh", False, False)
    assert world.get(world.find("Proxy"), sf.Collider).friction == 0


@pytest.mark.parametrize(
    ("scale", "turn", "is_sheared"),
    [((3, 1, 1), 0.5, True), ((3, 1, 1), np.pi / 2, False), ((2, 5, -2), 0.5, False)],
)
def test_a_collider_that_cannot_follow_its_sheared_mesh_is_warned_of(
    recwarn, scale, turn, is_sheared
):
    level(
        sf.Node("Hall", (1,), scale=scale),
        sf.Node("Corner", (2,), rotation=sf.Quat.from_euler(y=turn)),
        sf.Node("Rock-col", primitives=CUBE),
    )

    assert ["'Rock-col' is (1 in all)" in str(each.message) for each in recwarn] == [
        True
    ] * is_sheared


def test_spawn_model_takes_no_notice_of_marks():
    world = sf.Game().start()
    node = sf.Node("A-colonly", primitives=CUBE, extras={"trigger": "oops"})

    sf.spawn_model(world, sf.make_model([node]))

    assert sort_of(world, "A-colonly") == (None, False, True)


def export(path, **nodes):
    """Each node is a shape and the heights of its primitives. Equal meshes are shared."""
    gltf, meshes = GltfBuilder(), {}
    for name, (shape, *heights) in nodes.items():
        if (key := tuple(heights)) not in meshes:
            corners = np.float32([(-1, 1, -1), (-1, 1, 3), (3, 1, -1), (0, 0, 0)])
            parts = (gltf.primitive(corners * (1, h, 1), [0, 1, 2, 0, 1, 3]) for h in heights)
            meshes[key] = gltf.mesh(*parts)
        extras = {"collider": shape, "visible": 0, "_heights": heights}
        gltf.node(name=name, mesh=meshes[key], translation=(10 * ord(name), 0, 0), extras=extras)
    if path.exists():  # A file is read again when its size changes.
        gltf.json["asset"]["generator"] = "x" * path.stat().st_size
    return gltf.write(path)


def test_a_saves_colliders_are_fitted_to_a_new_export_unless_the_game_reshaped_them(tmp_path):
    path, game = tmp_path / "level.glb", sf.Game()
    shapes = {"a": "mesh", "b": "mesh", "c": "box", "d": "convex", "e": "box", "f": "box"}
    export(path, **{name: (shape, 1) for name, shape in shapes.items()}, g=("mesh", 1, 2))
    world = game.start()
    sf.spawn_level(world, sf.load_model(path))
    world.add(world.find("c"), world.get(world.find("c"), sf.Collider).replace(bounce=1))
    world.add(world.find("e"), sf.Collider.box(0.5))
    world.remove(world.find("f"), sf.Collider)
    world.save(tmp_path / "game.save")
    taller = {name: (shape, 1 if name == "b" else 3) for name, shape in reversed(shapes.items())}
    export(path, z=("box", 1), g=("mesh", 1, 2, 5), **taller)

    loaded = game.load(tmp_path / "game.save")

    hits = sf.cast_rays(loaded, [(10 * ord(name), 9, 0) for name in "abcdefg"], (0, -1, 0), 20)
    assert np.allclose(9 - hits.distance, [3, 1, 3, 3, 0.25, -np.inf, 5], atol=1e-3)
    assert loaded.get(loaded.find("c"), sf.Collider).bounce == 1
    assert loaded.extras(loaded.find("a"))["_heights"] == [3]


def test_an_annotation_that_only_a_type_checker_knows_spoils_no_other():
    def guard(notes: "Unknown", awake: "bool"):  # noqa: F821
        return Guard(notes=notes, awake=awake)

    world = level(sf.Node("It", extras={"guard": [1], "guard.awake": 1}), properties=[guard])

    assert repr(world.get(world.find("It"), Guard)) == repr(Guard(notes=[1], awake=True))
