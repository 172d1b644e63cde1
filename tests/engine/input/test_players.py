"""Each player's actions at one machine."""

import io

import numpy as np
import pytest

import stepframe as sf
from stepframe import testing

ACTIONS = {
    "move": [sf.WASD, sf.LEFT_STICK],
    "jump": ["space", "pad_a"],
    "gas": "pad_right_trigger",
    "look": [sf.MouseLook(0.5), sf.RIGHT_STICK],
    "aim": [sf.MouseAim(), sf.DPAD],
}


def start(players=3, **options):
    return sf.Game(actions=ACTIONS, players=players, **options).start()


def test_all_players_join_in_the_first_step_and_only_then():
    seen = []
    world = start(fixed=[lambda w: seen.append((w.events(sf.PlayerJoined), w.players))])
    assert world.players == ()

    world.step(2)

    assert seen == [([sf.PlayerJoined(n) for n in range(3)], (0, 1, 2)), ([], (0, 1, 2))]


def test_a_restore_to_before_the_first_step_has_them_join_again():
    world = start()
    before = world.snapshot()
    world.step()
    world.restore(before)
    assert world.players == ()

    world.step()

    assert len(world.events(sf.PlayerJoined)) == 3


def test_player_0_has_the_keyboard_the_mouse_and_pad_0_and_player_n_has_pad_n():
    world = start()
    world.input.press("d")
    world.input.press("pad_a", pad=2)
    world.input.move_stick("left", 0, 1, pad=1)
    world.input.move_trigger("right", 1, pad=0)
    world.input.move_mouse(4, 2, to=(640 + 360, 0))
    world.step()
    players = [world.input.player(n) for n in world.players]

    assert [each.axis2("move") for each in players] == [(1, 0), (0, 1), (0, 0)]
    assert [each.pressed("jump") for each in players] == [False, False, True]
    assert [each.value("gas") for each in players] == [1, 0, 0]
    assert [each.axis2("look") for each in players] == [(2, -1), (0, 0), (0, 0)]
    assert [each.axis2("aim") for each in players] == [(1, 1), (0, 0), (0, 0)]
    assert players[2].presses == {"jump"}


def test_one_players_press_counts_while_another_holds_the_action():
    world = start()
    world.input.press("space")
    world.step()
    world.input.press("pad_a", pad=1)
    world.input.press("pad_a", pad=0)
    world.step()

    assert [world.input.player(n).pressed("jump") for n in (0, 1)] == [False, True]


@pytest.mark.parametrize("players", [None, 2])
def test_what_is_set_is_fed_as_it_is_until_it_is_set_again(players):
    world = start(players)
    player = world.input.player(0)
    player.set(move=np.float32([0.125, -1]), jump=True, gas=0.05)
    seen = []
    for _ in range(2):
        world.step()
        seen.append((player.axis2("move"), player.pressed("jump"), player.held("jump")))
    assert seen == [((0.125, -1), True, True), ((0.125, -1), False, True)]
    assert (player.value("gas"), player.held("gas")) == (0.05, False)
    assert world.input.axis2("move") == (0.125, -1)
    assert world.input.held("jump")

    world.input.release_all()
    player.set(jump=False)
    world.step()

    assert player.released("jump")
    assert player.axis2("move") == (0.125, -1)


def test_a_tap_that_is_set_between_two_steps_reaches_one_step_and_one_frame():
    steps, frames = [], []
    world = start(
        fixed=[lambda w: steps.append(w.input.player(1).pressed("jump"))],
        frame=[lambda w: frames.append(w.input.player(1).pressed("jump"))],
    )
    world.input.player(1).set(jump=True)
    world.input.player(1).set(jump=False)
    for _ in range(6):
        world.advance(1 / 120)

    assert sum(steps) == sum(frames) == 1


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ({"jmup": True}, "no action named 'jmup'.*jump"),
        ({"space": True}, "no action named 'space'"),
        ({"move": 1}, r"takes \(x, y\)"),
        ({"move": (0, 0, 0)}, r"takes \(x, y\)"),
        ({"move": (float("nan"), 0)}, "finite"),
        ({"move": (2, 0)}, "at most 1"),
        ({"gas": (1, 0)}, "must be a number"),
        ({"gas": -1}, "at least 0"),
    ],
)
def test_a_bad_value_is_refused_and_nothing_is_set(actions, message):
    world = start()
    with pytest.raises(sf.Error, match=message):
        world.input.player(0).set(jump=True, **actions)
    assert not world.input.player(0).held("jump")


def test_a_number_that_is_no_players_is_refused():
    with pytest.raises(sf.Error, match=r"Game's players.*at most 2, not 3"):
        start().input.player(3)
    with pytest.raises(sf.Error, match="players must be an integer"):
        sf.Game(players=0)


def test_only_frame_systems_may_ask_who_is_local():
    assert start().local_player == 0
    with pytest.raises(sf.Error, match="only a frame system"):
        start(fixed=[lambda w: w.local_player]).step()


def test_the_window_the_pointer_and_unused_keys_stay_out_of_the_checksum():
    calm, busy = start(), start()
    busy.input.window_size = 300, 200
    busy.input.move_mouse(5, 5)
    busy.input.press("f7")
    calm.step()
    busy.step()

    assert calm.checksum() == busy.checksum()


def walk(world):
    for event in world.events(sf.PlayerJoined):
        world.spawn(sf.Transform(), name=str(event.player))
    for player in world.players:
        keys = world.input.player(player)
        place = world.get(world.find(str(player)), sf.Transform)
        place.position += (*keys.axis2("move"), keys.pressed("jump") + keys.held("jump"))


def test_players_and_what_is_set_survive_a_save():
    game = sf.Game(fixed=[walk], actions=ACTIONS, players=2)
    world, file = game.start(), io.BytesIO()
    world.step()
    world.input.player(1).set(move=(0.3, 0), jump=True)
    world.input.press("w")
    world.save(file)
    loaded = game.load(io.BytesIO(file.getvalue()))
    world.step(3)
    loaded.step(3)

    assert loaded.checksum() == world.checksum()
    assert np.allclose(loaded.get(loaded.find("1"), sf.Transform).position, (0.9, 0, 4))


def test_a_recording_keeps_what_is_set(tmp_path):
    game = sf.Game(fixed=[walk], actions=ACTIONS, players=2)
    world = game.start()
    with testing.record(world, tmp_path / "run.rec"):
        world.input.player(1).set(move=(0.3, 0.7), jump=True)
        world.step(3)

    assert testing.replay(game, tmp_path / "run.rec").checksum() == world.checksum()


def test_a_players_input_that_the_game_keeps_reads_the_loaded_world():
    game = sf.Game(lambda w: w.set_resource([w.input.player(1)]), actions=ACTIONS, players=2)
    file = io.BytesIO()
    game.start().save(file)
    loaded = game.load(io.BytesIO(file.getvalue()))
    loaded.input.press("pad_a", pad=1)

    assert loaded.resource(list)[0].held("jump")
