import copy
import enum
import gc
import io
import pickle
import weakref
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest

import stepframe as sf
from support.saves import edit_save

STONE = sf.Material("gray")
calls = []


@dataclass
class Chunk:
    heights: np.ndarray


class Biome(enum.Enum):
    HILLS = 1


class Style(NamedTuple):
    biome: Biome
    lift: float


def grid(heights, lift=0.0):
    side = len(heights)
    z, x = np.mgrid[:side, :side]
    corner = (z * side + x)[:-1, :-1].ravel()
    corners = corner[:, None] + [0, side, 1, 1, side, side + 1]
    return sf.Mesh(np.stack([x, heights + lift, z], -1).reshape(-1, 3), corners)


def version(function, name="ground"):
    """The derived function of another run of the game, which has made nothing yet."""
    function.__qualname__ = name
    return sf.derived(function)


def first_version():
    return version(lambda heights: calls.append(1) or grid(heights))


def land(ground, count=3, **options):
    game = sf.Game(types=[Chunk, ground], **options)
    world = game.start()
    for number in range(count):
        chunk = Chunk(world.rng.integers(0, 9, (24, 24), np.uint8))
        mesh = ground(chunk.heights)
        place = sf.Transform((30 * number, 0, 0))
        world.spawn(place, chunk, sf.Renderable(mesh, STONE), sf.Collider.mesh(mesh))
    return game, world


def saved(world):
    world.save(file := io.BytesIO())
    return file


def heights_shown(world, entity=1):
    return world.get(entity, sf.Renderable).mesh.positions[:, 1].reshape(24, 24)


def test_a_save_holds_the_arguments_once_and_no_mesh_and_another_run_makes_them_again():
    _, world = land(first_version(), 20)
    calls.clear()
    file = saved(world)
    assert not calls
    assert len(file.getvalue()) < 20 * 24 * 24

    loaded = sf.Game(types=[Chunk, first_version()]).load(file)

    assert len(calls) == 20
    assert loaded.checksum() == world.checksum()
    assert np.array_equal(heights_shown(loaded, 7), world.get(7, Chunk).heights)
    assert loaded.get(7, sf.Collider).source is loaded.get(7, sf.Renderable).mesh
    hit = sf.cast_ray(loaded, (33, 20, 5), (0, -1, 0), 30)
    assert hit.point[1] == pytest.approx(world.get(2, Chunk).heights[5, 3], abs=1e-4)


def test_restores_and_loads_make_no_mesh_that_still_lives():
    ground = first_version()
    game, world = land(ground)
    mesh, snapshot, file = world.get(1, sf.Renderable).mesh, world.snapshot(), saved(world)
    world.despawn(1)
    calls.clear()

    world.restore(snapshot)
    world.load(file)
    (other := game.start()).restore(snapshot)

    assert not calls
    assert world.get(1, sf.Renderable).mesh is other.get(1, sf.Renderable).mesh is mesh


def test_a_mesh_that_is_behind_its_chunk_is_loaded_as_it_was():
    _, world = land(first_version())
    before = heights_shown(world).copy()
    world.get(1, Chunk).heights[:] = 0

    loaded = sf.Game(types=[Chunk, first_version()]).load(saved(world))

    assert np.array_equal(heights_shown(loaded), before)
    assert not loaded.get(1, Chunk).heights.any()
    assert loaded.checksum() == world.checksum()


def test_equal_calls_share_a_mesh_while_it_lives_and_other_calls_do_not():
    ground = version(lambda heights, lift=0: grid(heights, lift))
    flat = np.zeros((2, 2))
    mesh = ground(flat, 1)

    assert ground(lift=1, heights=flat.T.copy()) is mesh
    others = ground(flat, 1.0), ground(flat, 2), ground(flat.astype("f4"), 1), ground(flat + 1, 1)
    assert len({mesh, *others}) == 5
    gone = weakref.ref(mesh)
    del mesh
    gc.collect(0)
    assert gone() is None


def test_the_checksum_follows_the_arguments():
    ground, sums = first_version(), set()
    for height in (0, 1, 1):
        world = sf.Game().start()
        world.spawn(sf.Renderable(ground(np.full((2, 2), height)), STONE))
        sums.add(world.checksum())

    assert len(sums) == 2


def parts(style, detail, seeds):
    calls.append(1)
    assert (type(style), type(detail), type(seeds)) == (Style, sf.Mesh, tuple)
    mesh = grid(np.eye(24), style.lift)
    hull = sf.Collider.convex(detail.positions * seeds[1])
    return sf.Renderable(mesh, STONE), sf.Collider.mesh(mesh), None, (hull, sf.Mesh.cube())


def test_colliders_renderables_and_tuples_are_rebuilt_by_one_call():
    make = version(parts)
    world = sf.Game(types=[make, Style, Biome]).start()
    look, solid, nothing, (hull, cube) = make(Style(Biome.HILLS, 2.0), sf.Mesh.cube(2), [1, 3])
    world.spawn(sf.Transform(), look, solid.replace(friction=0.1))
    world.spawn(sf.Transform(), hull, sf.Renderable(cube, STONE))
    world.spawn(sf.Renderable(sf.Mesh.cube(), STONE))
    file = saved(world)
    calls.clear()

    loaded = sf.Game(types=[version(parts), Style, Biome]).load(file)

    assert (nothing, len(calls)) == (None, 1)
    assert len(file.getvalue()) < 3000
    assert loaded.checksum() == world.checksum()
    assert loaded.get(1, sf.Collider).source is loaded.get(1, sf.Renderable).mesh is not look.mesh
    assert loaded.get(1, sf.Collider).friction == 0.1
    assert loaded.get(2, sf.Collider).source.positions.max() == 3
    assert loaded.get(3, sf.Renderable).mesh is sf.Mesh.cube()


def test_a_changed_function_is_used_and_warned_of_unless_the_save_version_says_so():
    file = saved(land(first_version())[1])
    lifted = version(lambda heights, lift=5: grid(heights, lift))

    with pytest.warns(sf.StepframeWarning, match="ground gives another mesh") as warned:
        sf.Game(types=[Chunk, lifted]).load(file)
    loaded = sf.Game(types=[Chunk, lifted], save_version=2).load(file)

    assert len(warned) == 1
    assert np.array_equal(heights_shown(loaded), loaded.get(1, Chunk).heights + 5)


def test_a_function_and_its_parameter_can_be_renamed_and_move_into_a_feature():
    _, world = land(first_version())
    terrain = sf.Feature("terrain", types=[version(lambda field: grid(field), "soil")])
    renamed = {"ground": "terrain.soil", "ground.heights": "terrain.soil.field"}

    loaded = sf.Game(types=[Chunk], features=[terrain], renamed=renamed).load(saved(world))

    assert np.array_equal(heights_shown(loaded), heights_shown(world))


@pytest.mark.parametrize("in_step", [False, True])
@pytest.mark.parametrize(
    ("types", "words"),
    [
        ([], r"holds a ground, which this game does not know. Add that to Game\(types"),
        ([type("ground", (), {})], "calls ground, which is not marked"),
        (
            [version(lambda heights: 1 / 0)],
            "ground failed to make an asset again: ZeroDivision",
        ),
        ([version(lambda heights, seed: None)], "calls ground with heights, which no longer fits"),
        ([version(lambda heights: None)], "needs an asset that ground gave as its result"),
    ],
)
def test_a_save_that_cannot_be_rebuilt_is_refused_at_the_call(types, words, in_step):
    file = saved(land(first_version(), 1)[1])

    def load(world):
        with pytest.raises(sf.AssetError, match=words):
            world.load(file)

    world = sf.Game(fixed=[load], types=[Chunk, *types]).start()
    world.spawn(name="kept")
    world.step() if in_step else load(world)

    assert (world.count(), world.name(1)) == (1, "kept")


def test_a_load_in_a_step_makes_each_mesh_once():
    file = saved(land(first_version())[1])
    world = sf.Game(fixed=[lambda it: it.load(file)], types=[Chunk, first_version()]).start()
    calls.clear()

    world.step()

    assert len(calls) == world.count(sf.Collider) == 3


def test_a_save_cannot_pass_off_a_function_as_a_class(tmp_path):
    game, world = land(first_version(), 1)
    world.save(path := tmp_path / "a.save")
    edit_save(path, lambda document, _: document["objects"][-1].update(type="ground"))
    edit_save(
        path, lambda document, _: document["groups"][0]["components"][0].update(type="ground")
    )

    with pytest.raises(sf.AssetError, match="damaged"):
        game.load(path)


def test_a_function_that_is_not_listed_is_named_by_a_save_and_needs_no_listing_otherwise(world):
    world.spawn(sf.Renderable(first_version()(np.eye(2)), STONE))
    world.restore(world.snapshot())

    with pytest.raises(TypeError, match=r"Renderable.mesh, on entity 1, .* Game\(types=\[ground"):
        saved(world)


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda: first_version()(Chunk(np.eye(2))), "for heights, which it cannot keep a copy"),
        (lambda: first_version()(sf.Game().start()), "cannot keep a copy"),
        (lambda: first_version()(({},)), "cannot keep a copy"),
        (lambda: first_version()(sf.Mesh([], dynamic=True)), "cannot keep a copy"),
        (lambda: version(lambda: np.eye(2))(), "A derived function returns a Mesh"),
        (lambda: version(lambda: sf.Mesh([], dynamic=True))(), "gave a dynamic mesh"),
        (lambda: version(lambda *heights: None), "named parameters only"),
        (lambda: sf.derived(Chunk), "marks a function"),
        (lambda: sf.Game(types=[grid]), "Mark a function with @sf.derived"),
    ],
)
def test_misuse_is_explained(misuse, words):
    with pytest.raises(sf.Error, match=words):
        misuse()


def test_it_cannot_change_what_it_is_given():
    with pytest.raises(ValueError, match="read-only"):
        version(lambda heights: heights.fill(1))(np.eye(2))


@sf.derived
def flat(side):
    """A square."""
    return grid(np.zeros((side, side)))


def test_it_is_pickled_copied_and_held_as_a_function_is(world):
    world.set_resource(Chunk(flat))
    world.restore(world.snapshot())

    assert pickle.loads(pickle.dumps(flat)) is copy.deepcopy(flat) is world.resource(Chunk).heights
    assert (flat.__name__, flat.__doc__) == ("flat", "A square.")


@pytest.mark.parametrize("older", ["the same shape", "a copy"])
def test_a_load_gives_the_stock_shape_that_the_game_gets_whatever_else_is_alive(older):
    size = 7.25 if older == "a copy" else 7.5
    kept = sf.Mesh.cube(size)
    if older == "a copy":
        kept = sf.Mesh(kept.positions, kept.indices, normals=kept.normals, uvs=kept.uvs)
    for other in range(300):  # More than are cached.
        sf.Mesh.plane(1000 + other)
    world = sf.Game().start()
    box = world.spawn(sf.Renderable(sf.Mesh.cube(size), STONE))

    loaded = sf.Game().load(saved(world))

    assert loaded.get(box, sf.Renderable).mesh is sf.Mesh.cube(size)
    assert (kept is sf.Mesh.cube(size)) == (older == "the same shape")


def noises(seed):
    calls.append(1)
    chance = np.random.default_rng(seed)
    picture = sf.Texture(chance.integers(0, 256, (128, 128, 3)), filter="nearest")
    return sf.Sound(chance.uniform(-1, 1, 50_000), 8000), picture


def noisy_world(make):
    world = sf.Game(types=[make]).start()
    sound, picture = make(3)
    world.spawn(sf.SoundSource(sound), sf.Hud(), sf.HudImage(picture.replace(wrap="clamp")))
    return world


def test_a_sound_and_a_texture_are_saved_as_their_call():
    world, file = noisy_world(version(noises, "noises")), io.BytesIO()
    world.save(file)
    (sound, picture), again = noises(3), version(noises, "noises")
    calls.clear()

    loaded = sf.Game(types=[again]).load(file)

    assert len(file.getvalue()) < 3000
    assert (loaded.checksum(), calls) == (world.checksum(), [1])
    heard, seen = loaded.get(1, sf.SoundSource).sound, loaded.get(1, sf.HudImage).texture
    assert np.array_equal(heard.samples, sound.samples)
    assert np.array_equal(seen.image.pixels, picture.image.pixels)
    assert (heard.rate, seen.filter, seen.wrap) == (8000, "nearest", ("clamp", "clamp"))


def test_a_load_gives_back_the_sound_that_the_game_holds_without_a_call():
    make = version(noises, "noises")
    world, file = noisy_world(make), io.BytesIO()
    sound = world.get(1, sf.SoundSource).sound
    calls.clear()

    world.save(file)

    assert sf.Game(types=[make]).load(file).get(1, sf.SoundSource).sound is sound
    assert calls == []


def test_a_texture_that_can_be_updated_is_not_derived():
    with pytest.raises(sf.Error, match="gave a dynamic texture"):
        version(lambda: sf.Texture([[0]], dynamic=True))()
