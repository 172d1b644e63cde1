import io
import itertools
from pathlib import Path

import numpy as np
import pytest

import stepframe as sf
from stepframe import testing
from stepframe.demos.dungeon import bag, game, options, slots
from stepframe.demos.dungeon.parts import LEVELS, Ambush, Fighter, Foe, Lock, Quest
from support import dungeon_bot as bot
from support.blender import needs_blender, run_blender


def caption(world):
    return world.get(world.find("caption"), sf.Text).text


def is_raising_the_gates(world):
    return world.state == "scene" and world.world_position(world.find("West gate")).y > 1


MOMENTS = {
    "start": bot.is_in("playing"),
    "talk": bot.is_in("talking"),
    "key": lambda world: "key" in bag.items_of(world),
    "unlocked": lambda world: not world.count(Lock),
    "loading": bot.is_in("loading"),
    "crypt": bot.is_in("playing"),
    "scene": bot.is_in("scene"),
    "gates": is_raising_the_gates,
    "after the scene": bot.is_in("playing"),
    "fight": bot.is_fighting_the_king,
    "end": lambda world: world.state in ("won", "lost"),
}


SAVED_AT, PLAYED_ON = ("loading", "gates", "fight"), 110


@pytest.fixture(scope="module")
def played():
    """One uninterrupted game by the bot: its snapshots, and its checksums some steps after them."""
    world, snapshots, due, checksums = game.start(), {}, {}, {}

    def note():
        if world.time.tick in due:
            checksums[due[world.time.tick]] = world.checksum()

    for name, has_come in MOMENTS.items():
        bot.run_until(world, lambda _, has_come=has_come: note() or has_come(world))
        snapshots[name] = world.snapshot()
        if name in SAVED_AT:
            due[world.time.tick + PLAYED_ON] = name
    return world, snapshots, checksums


@pytest.fixture
def at(played):
    """Gives a world at a moment of that game."""
    world, snapshots, _ = played

    def restored(moment):
        world.input.release_all()
        world.restore(snapshots[moment])
        return world

    return restored


def put_hero(world, place):
    world.set_world_position(world.find("hero"), place)
    return world


def health(world):
    return world.get(world.find("hero"), Fighter).health


def texts(world):
    return [text.text for _, text in world.query(sf.Text)]


def wait_for(world, state):
    testing.step_until(world, bot.is_in(state), limit=200)


def test_a_bot_plays_from_the_title_to_the_crown_with_a_gamepad(at):
    world = at("end")
    world.step(80)

    assert world.state == "won"
    assert "Crowned!" in texts(world)
    assert world.resource(Quest).level == "crypt"
    assert [kind for kind in bag.items_of(world) if kind] == ["runeblade", "sword"]


def test_the_key_is_on_a_floor_above_a_floor(at):
    world = at("key")
    here, mesh = world.world_position(world.find("hero")), world.resource(sf.NavMesh)

    corners = mesh.path(here, here * (1, 0, 1), world)

    assert (corners[0, 1], corners[-1, 1]) == pytest.approx((4, 0), abs=0.05)
    assert corners[:, 0].max() > 5  # The stairs are across the hall.


def test_the_gate_stays_shut_without_the_key(at):
    world = put_hero(at("start"), (0, 0, -30.5))
    testing.press_keys(world, "e")
    world.input.press("w")
    world.step(60)

    assert "Locked. The key cannot be far." in texts(world)
    assert world.world_position(world.find("hero")).z > -32


def test_guards_who_see_the_hero_wait_behind_the_gate_and_come_once_it_opens(at):
    world = at("unlocked")
    guards = [each for each, pose, _ in world.query(sf.Transform, Foe) if pose.position.z < -33]
    agents = [world.get(each, sf.NavAgent) for each in guards]
    assert [agent.status for agent in agents] == ["unreachable"] * 3
    assert [world.get(world.get(each, Foe).bar, sf.Hud).opacity for each in guards] == [1] * 3

    put_hero(world, (0, 0, -26))

    testing.step_until(world, lambda _: world.world_position(guards).z.min() > -31.5, limit=400)


def test_a_shield_stops_blows_and_a_beaten_hero_tries_the_level_again(at):
    world = at("crypt")
    carried = bag.items_of(world).copy()
    world.despawn(world.find("skeleton"))
    foe = world.find("skeleton")
    world.set_world_position(foe, (0, 4, -2.3))
    bag.give(world, "potion")
    world.get(world.find("hero"), Fighter).health = 8
    world.input.press("mouse_right")
    testing.step_until(world, lambda _: any(e.name == "strike" for e in world.events(sf.ClipEvent)))
    assert health(world) == 8

    world.input.release("mouse_right")
    wait_for(world, "lost")
    world.step(80)
    testing.click_button(world, "Try again")
    wait_for(world, "playing")

    assert (health(world), world.count(Foe), world.count(Ambush)) == (100, 7, 1)
    assert bag.items_of(world) == carried


def test_the_hermit_gives_one_gift_and_a_potion_heals(at):
    world = at("talk")
    for answer in ("How do I get there?", "Something to drink.", "Farewell."):
        testing.click_button(world, answer)
    testing.press_keys(world, "e")
    assert "I have nothing more. Keep your shield up." in texts(world)
    testing.press_keys(world, "enter", "q")
    assert bag.items_of(world)[:4] == ["sword", "potion", "potion", None]

    world.get(world.find("hero"), Fighter).health = 20
    testing.press_keys(world, "q", "tab")
    assert health(world) == 70
    testing.drag_item(world, "slot 2", "slot 0")
    testing.drag_item(world, "slot 0", "slot 2")
    testing.drag_item(world, "slot 2", "slot 8")
    assert bag.items_of(world) == ["sword", *[None] * 7, "potion"]
    testing.click_button(world, "slot 8")
    assert (health(world), bag.items_of(world)[8]) == (100, None)


def test_feet_stand_on_their_own_stairs_and_heads_turn(at):
    world = put_hero(at("start"), (0, 1, -10.5))
    hero, hermit = world.find("hero"), world.find("hermit")
    world.set_world_rotation(hero, sf.Quat.facing((1, 0, 0)))
    world.step(45)

    left, right = (world.find(f"{side}_foot", under=hero) for side in ("left", "right"))
    assert world.world_position(right).y - world.world_position(left).y == pytest.approx(
        0.2, abs=0.02
    )

    put_hero(world, (1.5, 1.6, -4))
    world.set_world_rotation(hero, sf.Quat())
    world.step(45)
    for one, other in itertools.permutations((hero, hermit)):
        gaze = world.world_rotation(world.find("head", under=one)) @ (0, 0, -1)
        assert gaze.angle_to(world.world_position(other) - world.world_position(one)) < 0.1


@pytest.mark.parametrize("moment", SAVED_AT)
def test_a_save_plays_on_in_a_fresh_game_as_it_would_have(at, played, moment):
    file, (_, _, checksums) = io.BytesIO(), played
    at(moment).save(file)

    loaded = game.load(file)

    assert bot.run(loaded, PLAYED_ON).checksum() == checksums[moment]
    assert loaded.state == "playing"


def test_a_slot_saved_from_the_pause_menu_resumes_the_scene_in_the_next_run(at, tmp_path):
    first, second = game.start(user_folder=tmp_path), game.start(user_folder=tmp_path)
    first.restore(at("gates").snapshot())
    testing.press_keys(first, "escape")
    testing.click_button(first, "Save")
    testing.click_button(first, "Slot 2")

    testing.click_button(second, "Load")
    assert [second.get(second.find(name), sf.Button).enabled for name in slots.NAMES] == [0, 1, 0]
    testing.press_keys(second, "enter")

    assert (second.state, caption(second)) == ("scene", "Guards! Find our visitor a tomb.")
    first.step(20)
    second.step(20)
    assert ["Saved in Slot 2" in texts(world) for world in (first, second)] == [True, False]
    for name in ("camera", "king", "West gate"):
        here, there = (world.world_position(world.find(name)) for world in (first, second))
        assert here.tolist() == there.tolist()


def test_a_skipped_scene_leaves_everything_where_a_watched_one_does(at):
    def stage(world):
        things = [world.find(name) for name in ("hero", "king", "West gate", "East gate")]
        assert [door.open for _, door in world.query(sf.NavDoor)] == [True, True]
        assert all(foe.awake for _, foe in world.query(Foe))
        assert world.has(world.find("camera"), sf.Orbit)
        return world.world_position(things)

    watched = stage(at("after the scene"))
    world = at("scene")
    testing.press_keys(world, "e")
    world.step()

    assert world.state == "playing"
    assert np.abs(stage(world) - watched).max() < 0.2


def test_a_fight_is_deterministic(at):
    fight = at("fight").snapshot()
    from_the_fight = sf.Game(
        lambda world: world.restore(fight),
        fixed=game.fixed,
        late=game.late,
        frame=game.frame,
        states=[sf.State("nothing"), *game.states],  # The title's level would only be thrown away.
        actions=game.actions,
        settings=options.Options,
    )

    testing.assert_deterministic(from_the_fight, steps=12, play=bot.play)


def test_a_key_is_rebound_in_the_settings_and_the_hud_names_it(at):
    world = at("start")
    testing.press_keys(world, "escape")
    testing.click_button(world, "Settings")
    testing.set_checkbox(world, "shadows", False)
    testing.click_button(world, "bag 0")
    testing.press_keys(world, "i", "escape", "escape", "i")

    assert world.state == "bag"
    assert "[I]  Bag" in world.get(world.find("hints"), sf.Text).text
    assert not world.get(world.find("camera"), sf.Camera).shadows


def test_two_buttons_at_once_close_only_one_screen(at):
    world = at("start")
    testing.press_keys(world, "pad_start", "pad_a+pad_b")

    assert world.state == "playing"


@pytest.mark.parametrize(("key", "menu"), [("escape", "paused"), ("tab", "bag")])
@pytest.mark.parametrize(
    ("moment", "node", "state"), [("start", "hermit", "talking"), ("crypt", "Threshold", "scene")]
)
def test_a_menu_opens_over_what_begins_in_the_same_step(at, key, menu, moment, node, state):
    world = at(moment)
    put_hero(world, world.world_position(world.find(node)) + sf.Vec3(0.7, 0, 0))
    testing.press_keys(world, f"e+{key}")
    assert world.state == menu

    testing.press_keys(world, "escape")
    assert world.state == state


@pytest.mark.parametrize(
    "state", ["menu", "talking", "bag", "paused", "settings", "save", "load", "won", "lost"]
)
def test_every_screen_fits_a_window_of_640_by_360(at, state):
    world = at("start")
    world.input.window_size = 640, 360
    world.set_state(state) if state == "menu" else world.push_state(state)
    world.step(75 if state in ("won", "lost") else 1)

    boxes = [sf.hud_rect(world, each) for each, _ in world.query(sf.Panel)]
    assert boxes
    for x, y, width, height in boxes:
        assert 0 <= x <= 640 - width
        assert 0 <= y <= 360 - height


@needs_blender
def test_the_levels_are_what_their_script_builds(tmp_path):
    def objects(path):
        return [
            (node.name, node.extras, np.round(node.position, 3).tolist(), len(node.primitives))
            for node in sf.load_model(path).nodes
        ]

    root = Path(__file__).parents[2]
    run_blender(root / "examples/dungeon_levels.py", tmp_path)

    for file in (f"{name}.glb" for name in LEVELS):
        assert objects(tmp_path / file) == objects(root / "demos/dungeon/levels" / file)
