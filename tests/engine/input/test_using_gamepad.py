import io

import pytest

import stepframe as sf
from stepframe import testing
from stepframe.engine.replay.player import Player, Recording
from stepframe.engine.replay.recorder import Recorder
from support.options import Run, make_game, tap


def note_prompt(world):
    world.resource(Run).seen.append(world.input.label("jump", gamepad=world.input.using_gamepad))


@pytest.mark.parametrize(
    ("use", "counts"),
    [
        (lambda keys: keys.press("pad_a", pad=1), True),
        (lambda keys: keys.move_stick("left", 0, -0.9), True),
        (lambda keys: keys.move_trigger("left", 1), True),
        (lambda keys: keys.move_stick("left", 0.3, 0), False),
        (lambda keys: keys.connect_pad(), False),
    ],
)
def test_a_gamepad_is_in_use_once_something_on_it_goes_down(world, use, counts):
    use(world.input)

    assert world.input.using_gamepad is counts


@pytest.mark.parametrize(
    ("use", "counts"),
    [
        (lambda keys: keys.press("a"), True),
        (lambda keys: keys.press("mouse_left"), True),
        (lambda keys: keys.move_mouse(0, 2), True),
        (lambda keys: keys.scroll(0, 1), True),
        (lambda keys: keys.disconnect_pad(), True),
        (lambda keys: keys.move_mouse(0, 0, to=(5, 5)), False),
        (lambda keys: keys.release("w"), False),
        (lambda keys: keys.release_all(), False),
    ],
)
def test_it_stays_in_use_until_the_keyboard_or_the_mouse_is(world, use, counts):
    world.input.press("w")
    tap(world, "pad_a")

    use(world.input)

    assert world.input.using_gamepad is not counts


def test_snapshots_saves_and_recordings_know_the_device(tmp_path):
    game, file = make_game(note_prompt), io.BytesIO()
    world = game.start()
    with Recorder(world, tmp_path / "a.rec"):
        tap(world, "a", "pad_x")
        snapshot = world.snapshot()
        world.save(file)
        tap(world, "b")
    player = Player(Recording(tmp_path / "a.rec"), game.start())
    list(player.frames())
    world.restore(snapshot)

    assert player.world.resource(Run).seen == ["Space", "Pad A", "Space"]
    assert world.input.using_gamepad
    assert game.load(file).input.using_gamepad


def test_online_each_machine_knows_its_own_device_and_no_step_may_ask():
    def ask(world):
        with pytest.raises(sf.Error, match="cannot read using_gamepad"):
            _ = world.input.using_gamepad

    game = sf.Game(fixed=[ask], actions={"jump": "pad_a"}, players=2)
    match = testing.Match(game, 2, latency=0.1)
    match.peers[1].world.input.press("pad_a")
    match.advance(0.5)

    assert [peer.world.input.using_gamepad for peer in match.peers] == [False, True]
