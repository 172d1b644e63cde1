"""Material variants: choosing one, and keeping it through rollbacks, saves and new exports."""

import numpy as np
import pytest

import stepframe as sf
from support.gltf_builder import GltfBuilder

EXTENSION = "KHR_materials_variants"
GAME = sf.Game()


def export(path, winter=0.5, names=("summer", "winter")):
    """A boot of two primitives and a lace. Each material is told by its red."""
    gltf = GltfBuilder()
    gltf.use(EXTENSION)
    gltf.json["extensions"] = {EXTENSION: {"variants": [{"name": name} for name in names]}}
    gltf.json["asset"]["generator"] = "x" * (path.stat().st_size if path.exists() else 0)
    noise = gltf.texture(np.random.default_rng(0).integers(0, 256, (64, 64, 3)))

    def part(usual, *reds):
        mappings = [
            {"material": gltf.material((red, 0, 0, 1), texture=noise), "variants": [index]}
            for index, red in enumerate(reds)
            if red
        ]
        own = gltf.material((usual, 0, 0, 1))
        return gltf.primitive(material=own, extensions={EXTENSION: {"mappings": mappings}})

    gltf.node(name="boot", mesh=gltf.mesh(part(0.1, 0.4, winter), part(0.2, None, 0.6)))
    gltf.node(name="lace", mesh=gltf.mesh(part(0.3)))
    return gltf.write(path)


@pytest.fixture
def boot(tmp_path):
    return sf.load_model(export(tmp_path / "boot.glb"))


def reds(world):
    return sorted(look.material.color[0] for _, look in world.query(sf.Renderable))


@pytest.mark.parametrize(
    ("variant", "expected"),
    [(None, [0.1, 0.2, 0.3]), ("summer", [0.2, 0.3, 0.4]), ("winter", [0.3, 0.5, 0.6])],
)
def test_a_variant_is_chosen_at_spawning_or_later(boot, variant, expected):
    spawned, in_bulk, changed = (GAME.start() for _ in range(3))

    sf.spawn_model(spawned, boot, variant=variant)
    sf.spawn_models(in_bulk, boot, 1, variant=variant)
    sf.set_variant(changed, sf.spawn_model(changed, boot, variant="winter"), variant)

    assert boot.variants == ("summer", "winter")
    assert reds(spawned) == reds(in_bulk) == reds(changed) == expected


def test_other_instances_and_the_games_own_materials_are_left_alone(world, boot):
    root, _ = sf.spawn_models(world, boot, 2)
    lace = world.get(root, sf.ModelInstance).find("lace")
    world.add(lace, world.get(lace, sf.Renderable).replace(material=sf.Material("red")))
    before = world.snapshot()

    sf.set_variant(world, root, "winter")

    assert reds(world) == [0.1, 0.2, 0.3, 0.5, 0.6, 1]
    world.restore(before)
    assert reds(world) == [0.1, 0.1, 0.2, 0.2, 0.3, 1]


def test_a_save_names_a_variants_materials_and_follows_a_new_export(world, boot, tmp_path):
    root = sf.spawn_model(world, boot, variant="winter")
    world.save(tmp_path / "game.save")
    assert (tmp_path / "game.save").stat().st_size < 64 * 64 * 3
    assert GAME.load(tmp_path / "game.save").checksum() == world.checksum()

    export(boot.path, winter=0.9)
    loaded = GAME.load(tmp_path / "game.save")

    assert reds(loaded) == [0.3, 0.6, 0.9]
    sf.set_variant(loaded, root, "summer")
    assert reds(loaded) == [0.2, 0.3, 0.4]


def test_a_model_made_in_code_has_variants_too(world, tmp_path):
    cube = sf.Primitive(sf.Mesh.cube(), sf.Material("blue"), (("hot", sf.Material("red")),))
    root = sf.spawn_model(world, sf.make_model([sf.Node(primitives=(cube,))]))
    world.save(tmp_path / "game.save")
    loaded = GAME.load(tmp_path / "game.save")

    sf.set_variant(loaded, root, "hot")

    assert reds(loaded) == [1]
    with pytest.raises(sf.Error, match="pairs of a name and a Material"):
        sf.make_model([sf.Node(primitives=(sf.Primitive(cube.mesh, cube.material, (("a", 1),)),))])


def test_variants_with_no_name_or_the_same_one_are_told_apart(tmp_path):
    model = sf.load_model(export(tmp_path / "boot.glb", names=("a", "a", None)))

    assert model.variants == ("a", "a 1", "2")


def test_an_unknown_variant_is_refused_and_nothing_is_spawned(world, boot):
    with pytest.raises(sf.Error, match=r"no variant named 'wintr'\. Did you mean 'winter'"):
        sf.spawn_model(world, boot, variant="wintr")

    assert reds(world) == []
