"""Each of our benchmark workloads does what it says, at a tiny size. Nothing here checks a time."""

import importlib
import mmap
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import stepframe as sf
from support import churn, memory
from support.needs import models_folder

FOLDER = Path(__file__).parents[1] / "benchmarks"
NAMES = "by_hand", "common", "compare", "ours", "small_game", "targets"

sys.path.insert(0, str(FOLDER))
try:
    by_hand, common, compare, ours, small_game, targets = map(importlib.import_module, NAMES)
    soak = importlib.import_module("soak")
    effects = importlib.import_module("effects")
finally:
    sys.path.remove(str(FOLDER))


@pytest.fixture
def run(offscreen, monkeypatch, tmp_path):
    """`run(name, n)` gives a workload's figures, picture and world after two frames."""
    worlds, draw = [], sf.Renderer.draw

    def watched(renderer, world):
        worlds.append(world)
        draw(renderer, world)

    def go(name, n):
        frame, finish = getattr(ours, name)(n)
        frame()
        frame()
        figures = finish(tmp_path / "picture.png")
        with Image.open(tmp_path / "picture.png") as image:
            picture = np.asarray(image)[..., :3]
        assert picture.any(), "The picture is black."
        assert (worlds[-1].time.alpha, worlds[-1]) == (pytest.approx(0.5), worlds[-2])
        return SimpleNamespace(**figures, picture=picture, world=worlds[-1])

    monkeypatch.setattr(sf.Renderer, "draw", watched)
    return go


def figures_of(name, n):
    frame, finish = getattr(ours, name)(n)
    frame()
    frame()
    return finish(None)


def matrices_of(world):
    return np.array([world.world_matrix(e)[:3] for e, _ in world.query(sf.Renderable)])


@pytest.mark.parametrize("turning", [by_hand.quaternions, by_hand.closed_form])
@pytest.mark.parametrize("name", ["swarm", "hierarchy"])
def test_a_peer_by_hand_moves_the_same_cubes_as_we_do(run, name, turning):
    drawn, write = run(name, 50), getattr(by_hand, name)(50, turning)
    assert (drawn.instances, drawn.draw_calls) == (50, 1)
    drawn.world.step(28)
    theirs = np.zeros((50, 3, 4), np.float32)
    for _ in range(30):
        write(theirs)
    if name == "hierarchy":
        theirs = theirs.reshape(common.CHAIN, -1, 3, 4).swapaxes(0, 1).reshape(-1, 3, 4)
    np.testing.assert_allclose(matrices_of(drawn.world), theirs, atol=1e-3)


def test_the_replaced_swarm_looks_like_the_plain_one(run):
    plain, replaced = run("swarm", 50), run("replaced", 50)
    assert (replaced.instances, replaced.world.count(sf.Renderable)) == (50, 100)
    assert sum(not replaced.world.exists(entity) for entity in range(1, 101)) == 25
    np.testing.assert_array_equal(replaced.picture, plain.picture)


def test_the_unlit_swarm_covers_the_same_pixels_in_one_colour(run):
    unlit, covered = run("unlit", 50), run("swarm", 50).picture.any(axis=2)
    assert len(np.unique(unlit.picture[covered], axis=0)) == 1
    assert unlit.picture[covered].any()


def test_each_of_four_views_shows_the_whole_swarm(run):
    drawn = run("views", 100)
    assert drawn.instances == 400
    assert drawn.picture.reshape(2, 90, 2, 160, 3).any(axis=(1, 3, 4)).all()


def test_the_static_camera_turns_and_sees_a_tenth(run):
    drawn = run("static", 2000)
    [(_, pose, _)] = drawn.world.query(sf.Transform, sf.Camera)
    assert 160 < drawn.instances < 250
    assert pose.forward.x == pytest.approx(-np.sin(2 * common.PAN * common.DT), rel=1e-3)


def test_churn_replaces_a_hundredth_in_each_step(run):
    drawn = run("churn", 300)
    assert drawn.instances == 300
    assert sum(not drawn.world.exists(entity) for entity in range(1, 301)) == 6


@pytest.mark.parametrize("name", ["crowd", "fade"])
def test_every_fox_is_in_view_at_a_phase_of_its_own(run, name):
    models_folder()
    drawn = run(name, 4)
    roots = [root for root, _ in drawn.world.query(sf.Animator)]
    heights = {round(float(sf.deformed_vertices(drawn.world, e)[:, 1].mean()), 4) for e in roots}
    assert drawn.instances == len(heights) == 4


def test_a_cross_fade_changes_the_foxes(run):
    models_folder()
    worlds = [run(name, 1).world for name in ("crowd", "fade")]
    for world in worlds:
        world.step(common.FRAMES)
    one, two = (sf.deformed_vertices(world, next(world.query(sf.Animator))[0]) for world in worlds)
    assert np.abs(one - two).max() > 0.05


def test_the_mixed_scene_has_all_of_its_parts(run):
    models_folder()
    drawn = run("mixed", 400)
    world = drawn.world
    looks = {look for _, look in world.query(sf.Renderable, without=[sf.Skin])}
    assert len(looks) == 200 + 1  # And the floor.
    assert sum(look.material.alpha_mode == "blend" for look in looks) == 5
    assert (world.count(sf.PointLight), world.count(sf.Animator)) == (32, 1)
    assert sum(not world.exists(entity) for entity in range(1, 402)) == 2
    assert drawn.instances > 300
    assert drawn.shadow_draw_calls > 0


@pytest.mark.parametrize(("name", "n"), [("particles", 300), ("emitters", 3)])
def test_fountains_keep_about_as_many_particles_as_asked(run, name, n):
    world = run(name, n).world
    alive = sum(len(sf.read_particles(world, e)) for e, _ in world.query(sf.Emitter))
    assert alive == pytest.approx(300, rel=0.15)


def test_every_sprite_is_drawn(run):
    assert run("sprites", 20).instances == 20


def test_a_counter_changes_only_the_first_gauge(run):
    changed = (run("hud", 3).picture != run("counter", 3).picture).any(axis=2)
    assert changed[:18, :64].any()
    assert not changed[:, 64:].any()


def test_the_small_game_shows_a_lit_cube(renderer):
    renderer.draw(small_game.game.start())
    red, _, blue, _ = renderer.read()[32, 32]
    assert red > 100 > blue


@pytest.mark.parametrize(
    ("name", "steps"), [("start", 1), ("step", 2), ("loop_x", 2), ("loop_vector", 2)]
)
def test_every_entity_of_a_small_world_moves(name, steps):
    moved = pytest.approx(steps * common.DT)
    assert figures_of(name, 10) == {"least": moved, "most": moved, "entities": 10}


@pytest.mark.parametrize("name", ["rollback", "rollback_churn"])
def test_a_rollback_undoes_a_step_that_changed_the_world(name):
    assert figures_of(name, 200) == {"changed": True, "restored": True}


def test_the_boxes_fall():
    assert 0.99 < figures_of("boxes", 4)["height"] < 0.999


def test_the_knight_loads_with_all_of_its_clips():
    models_folder()
    figures = figures_of("load", 1)
    assert figures["clips"] == 76
    assert figures["meshes"] > 0


def test_every_target_names_a_workload_that_there_is():
    for run in {run for rows in targets.GROUPS.values() for row in rows for run in row.runs}:
        if run.script == "ours":
            assert run.workload in ours.WORKLOADS
        elif run.script != "arena":
            source = (FOLDER / f"{run.script}.py").read_text("utf-8")
            assert f"def {run.workload}(" in source or f" import {run.workload}\n" in source


@pytest.mark.parametrize(("limit", "met"), [(0.5, "yes"), (0.4, "**no**")])
def test_a_row_is_judged_by_the_median_of_its_rounds_ratios(limit, met):
    mine, other = targets.ours("swarm", 1), targets.ours("swarm", 2)
    rounds = [
        {mine: {"median": a, "p99": 3 * a, "frames": 200}, other: {"median": b}}
        for a, b in ((1, 2), (4, 5), (3, 30), (2, 4), (9, 1))
    ]
    assert compare.cells(targets.Row("A", mine, limit, "B", other), rounds) == [
        "A", "3.00 ms", "9.00 (3.0 x, **over**)", "B", "4.00 ms", "0.500", "1.00",
        f"{limit} x", met,
    ]  # fmt: skip


@pytest.fixture
def short_soak(offscreen, monkeypatch):
    """`short_soak(leak)` runs 20 frames of the soak, and calls `leak(world)` in each step."""
    if not memory.CAN_READ_HEAP:
        pytest.skip("the soak needs Linux with glibc")
    monkeypatch.setattr(soak, "WARM_UP", 30)
    monkeypatch.setattr(soak, "READINGS", 2)

    def run(leak):
        monkeypatch.setattr(churn, "game", sf.Game(churn.setup, fixed=[churn.churn, leak]))
        soak.main(["20"])

    return run


def test_the_soak_passes_when_nothing_leaks(short_soak, capsys):
    short_soak(lambda world: None)

    assert capsys.readouterr().out.endswith("Nothing grew.\n")


def test_the_soak_fails_and_names_all_that_grew(short_soak):
    kept = []

    def leak(world):
        kept.append(np.ones(100_000, np.uint8))
        pages = mmap.mmap(-1, 1_000_000)  # Outside the heap, as columns are.
        pages.write(bytes(1_000_000))
        kept.append(pages)
        kept.extend(object() for _ in range(20))
        kept.extend(renderable for _, renderable in world.query(sf.Renderable))

    grown = "resident bytes, .* heap bytes, .* Python blocks, .* GL objects"
    with pytest.raises(SystemExit, match=grown):
        short_soak(leak)


@pytest.mark.parametrize("name", ["temporal", "outline"])
def test_an_effect_that_was_switched_off_leaves_nothing_behind(renderer, monkeypatch, name):
    """`measure` itself compares what is drawn, sent and held."""
    monkeypatch.setattr(effects, "ROUNDS", 1)

    _, stats = effects.measure(renderer, effects.effects(None)[name], frames=1)

    assert stats["on"].uploaded_bytes > stats["off"].uploaded_bytes
